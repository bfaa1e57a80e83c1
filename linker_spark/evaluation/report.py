"""The HTML report of one evaluation. Its scores are of all the pairs, and its details of a sample."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, to_numpy
from linker_spark.evaluation import analysis
from linker_spark.evaluation.curves import Curves, baseline_curves, threshold_curve
from linker_spark.evaluation.metrics import caveats
from linker_spark.evaluation.pages import render_page
from linker_spark.evaluation.scoring import Evaluation
from linker_spark.evidence.wording import readable_type
from linker_spark.inference.transform import PREDICTED, TRUTH
from linker_spark.models.tuning import describe_scores
from linker_spark.models.whitelist.matching import LISTED, Matcher
from linker_spark.pairs.rows import ROW, X, Y
from linker_spark.pairs.sampling import draw_pairs
from linker_spark.pairs.seen import pair_hashes
from linker_spark.runtime.engine import Rows

MAX_SAMPLE_ROWS = 20_000
_EXAMPLES = 3
_DRAWN_PATHS = 8
_OUTCOMES = [["true negative", "false positive"], ["false negative", "true positive"]]


def sample_rows(answers: Rows, *, errors_first: bool = False) -> pa.Table:
    """Some distinct labelled pairs of what `answered` gave, in their own order."""
    rows = draw_pairs(
        answers, (X, Y), MAX_SAMPLE_ROWS, postponed=_is_right if errors_first else None
    ).sort_by(ROW)
    keys = np.column_stack([pair_hashes(rows[X], rows[Y]), to_numpy(rows[TRUTH])])
    return rows.take(from_numpy(np.sort(np.unique(keys, axis=0, return_index=True)[1])))


def render_report(
    title: str, metrics: dict[str, Any], sample: Evaluation, listed: Evaluation, curves: Curves
) -> str:
    """`listed` has the rows of the searchable table. `curves` are drawn beside the model's own point."""
    predictor = sample.predictor
    trained, matcher = predictor.trained, predictor.matcher
    validated = trained.training.get("cross_validated")
    searches, missed = predictor.sources.by_name.values(), analysis.false_negatives(listed)
    return render_page(
        "evaluation/report.html",
        title,
        metrics=metrics,
        caveats=caveats(metrics),
        method=trained.model.method,
        is_binary=trained.is_binary,
        resources=predictor.sources.by_name,
        cross_validated=validated and describe_scores(validated),
        unseen_terms=trained.training.get("unseen_terms"),
        curves=trained.is_binary and _curves(metrics, sample, curves),
        paths=list(_commonest_paths(sample)),
        matcher=matcher,
        edge_types=matcher and _edge_types(sample, matcher),
        required=[key for source in searches for key in source.settings.get("require", ())],
        tables=trained.model.tables(),
        missed={cause.heading: _examples(listed, rows) for cause, rows in missed.items()},
        predictions=list(_predictions(listed)),
    )


def _is_right(rows: pa.Table) -> np.ndarray:
    return to_numpy(rows[TRUTH]) == to_numpy(rows[PREDICTED])


def _curves(metrics: dict[str, Any], sample: Evaluation, given: Curves) -> Curves:
    predictor = sample.predictor
    curves = {"this model": [metrics | {"label": predictor.trained.model.method}]}
    if thresholds := threshold_curve(sample):
        curves["this model, by threshold"] = thresholds
    match = predictor.matcher.match if predictor.matcher else LISTED
    return curves | given | baseline_curves(sample.examples, match)


def _commonest_paths(sample: Evaluation) -> Iterator[tuple[int, str, tuple[Any, ...]]]:
    sources = sample.predictor.sources
    graphs = sources.graph_names
    kinds: Counter[tuple[str, tuple[str, ...]]] = Counter()
    first: dict[tuple[str, tuple[str, ...]], int] = {}
    for row in np.flatnonzero(sample.predicted == sample.examples.labels).tolist():
        answer = sample.answer(row)
        if answer.steps and answer.resource in graphs:
            kind = str(answer.resource), tuple(answer.steps)
            kinds[kind] += 1
            first.setdefault(kind, row)
    for (resource, steps), count in kinds.most_common(_DRAWN_PATHS):
        relations = sources.relations(resource)
        naming = [] if relations is None else relations.filter(relations["naming"])["key"].to_pylist()
        x, y = sample.terms(row := first[resource, steps])
        nodes = [x, *(sample.answer(row).via or []), y]
        yield count, resource, (nodes, steps, sources.type_names(resource), naming)


def _edge_types(sample: Evaluation, matcher: Matcher) -> list[dict[str, Any]]:
    sources, truth = sample.predictor.sources, sample.examples.labels == 1
    every_name = {key: name for own in sources.by_name for key, name in sources.type_names(own).items()}
    rows: list[dict[str, Any]] = []
    for effect in analysis.type_effects(sample, matcher):
        names = sources.type_names(effect.resource) if effect.resource in sources.by_name else every_name
        needed = effect.needed
        telling = effect.used if needed is None or not len(needed) else needed
        rows.append(
            {
                "resource": effect.resource,
                "key": effect.edge_type,
                "name": readable_type(effect.edge_type, names),
                "used": len(effect.used),
                "counts": [None if needed is None else int(kind[needed].sum()) for kind in (truth, ~truth)],
                "examples": [_examples(sample, telling[kind[telling]]) for kind in (truth, ~truth)],
            }
        )
    return sorted(rows, key=lambda row: (-(row["counts"][0] or 0), -row["used"]))


def _predictions(listed: Evaluation) -> Iterator[tuple[Any, ...]]:
    trained = listed.predictor.trained
    truth, predicted, is_binary = (
        listed.examples.labels.tolist(),
        listed.predicted.tolist(),
        trained.is_binary,
    )
    for row in np.argsort(listed.examples.labels == listed.predicted, kind="stable").tolist():
        answer, is_right = listed.answer(row), truth[row] == predicted[row]
        outcome = _OUTCOMES[truth[row]][predicted[row]] if is_binary else ("wrong", "right")[is_right]
        score = "" if answer.score is None else f" ({answer.score:.2f})"
        labels = trained.classes[truth[row]], trained.classes[predicted[row]] + score
        why = " · ".join(filter(None, (answer.path, answer.reason)))
        yield *listed.terms(row), *labels, is_right, outcome, why


def _examples(evaluation: Evaluation, rows: np.ndarray) -> str:
    return "; ".join(dict.fromkeys(" → ".join(evaluation.terms(row)) for row in rows[:_EXAMPLES].tolist()))
