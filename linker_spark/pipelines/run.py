"""`run`: `extract-paths`, `train` and `evaluate` in one go."""

from collections.abc import Sequence
from typing import Any

from linker_spark.evaluation import curves as curve
from linker_spark.evaluation.curves import Curves
from linker_spark.evidence.sources import Sources, open_sources
from linker_spark.graph.store import BUNDLED_WORDNET, Graph, open_graph
from linker_spark.io.outputs import MANIFEST, write_output
from linker_spark.io.storage import Place
from linker_spark.models.registry import DEFAULT_METHOD, find_method, resolve_options
from linker_spark.models.trained import MODEL, TrainedModel
from linker_spark.pairs.datasets import Dataset
from linker_spark.pairs.rows import all_terms
from linker_spark.pipelines.evaluate import EVALUATION, evaluate
from linker_spark.pipelines.extract_paths import extract_paths
from linker_spark.pipelines.train import places_read, train
from linker_spark.search.choice import AUTO
from linker_spark.search.settings import SearchSettings
from linker_spark.search.stored import PATHS, count_and_fingerprint

RUN = "run"

_RUN_BETA2S = (0.01, 0.05, 0.25, 0.5, 1, 2)
_MAX_ROWS_TO_SWEEP = 50_000


def run(
    dataset: Dataset,
    output: Place,
    *,
    title: str,
    graphs: Sequence[Place | Graph] = (),
    search: SearchSettings | None = None,
    strategy: str = AUTO,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    overrides: Place | None = None,
    overwrite: bool = False,
    **options: Any,
) -> tuple[TrainedModel, dict[str, Any] | None]:
    """Writes `paths`, `model` and, if the dataset has a test split, `evaluation`. Returns its metrics too.

    A search that was finished or begun is kept for the next run, whatever that one's training flags.
    """
    resolve_options(find_method(method), options)  # a wrong flag should not wait for the search
    splits = [split for split in (dataset.train_rows, dataset.val_rows, dataset.test_rows) if split]
    pairs = all_terms(splits)
    opened, search = [open_graph(graph) for graph in graphs or [BUNDLED_WORDNET]], search or SearchSettings()
    inputs = {"graphs": [[g.name, g.fingerprint] for g in opened], "pairs": count_and_fingerprint(pairs)[1]}
    settings = {"max_length": search.max_length, "exact_terms": search.exact_terms, "strategy": strategy}
    with write_output(
        output,
        RUN,
        inputs=inputs,
        settings=settings,
        overwrite=overwrite,
        resumable=True,
        reads=[*places_read(dataset, [], opened, options), overrides],
        reuse=[PATHS],
    ) as out:
        paths = [out.stage(PATHS)]
        if not (paths[0] / MANIFEST).exists():
            extract_paths(opened, pairs, paths[0], settings=search, strategy=strategy)
        options |= {"method": method, "seed": seed, "overrides": overrides, "strategy": strategy}
        trained = train(paths, dataset, out.folder / MODEL, overwrite=True, **options)
        if dataset.test_rows is None:
            return trained, None
        sources = open_sources(paths=paths, scratch=out.scratch, strategy=strategy)
        metrics = evaluate(
            trained,
            splits[-1],
            out.folder / EVALUATION,
            title=title,
            curves=_other_trade_offs(trained, dataset, splits[0].size, sources),
            overwrite=True,
            paths=paths,
            strategy=strategy,
        )
    return trained, metrics


def _other_trade_offs(trained: TrainedModel, dataset: Dataset, rows: int, sources: Sources) -> Curves:
    """A short sweep around a whitelist, which has no threshold to move, where that is quick."""
    training = trained.training
    if (
        trained.model.method != DEFAULT_METHOD
        or rows > _MAX_ROWS_TO_SWEEP
        or not sources.searches_quickly(rows)
    ):
        return {}
    options = {
        "beta2": None,
        "min_precision": None,
        "fitness": None,
        "regularization": training["regularization"],
    }
    points = curve.sweep(
        DEFAULT_METHOD,
        dataset,
        sources,
        beta2s=_RUN_BETA2S,
        seed=training["seed"],
        **training["options"] | options,
    )
    return {"whitelists at other β²": points}
