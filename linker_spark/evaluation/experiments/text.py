"""The text methods on each dataset: test F1 on all pairs, and on those that have a path."""

from typing import Any

import numpy as np

from linker_spark.arrays import to_numpy
from linker_spark.corpus.extract import extract_text_paths
from linker_spark.corpus.store import Corpus
from linker_spark.errors import LinkerError
from linker_spark.evaluation.experiments import Result
from linker_spark.evaluation.scoring import evaluate
from linker_spark.evaluation.term_groups import scores_among
from linker_spark.evaluation.workbench import UnavailableError, Workbench
from linker_spark.models.prediction import Predictor
from linker_spark.models.sources import open_sources
from linker_spark.models.training import train_model
from linker_spark.outputs import MANIFEST
from linker_spark.pairs import Dataset, distinct_pairs
from linker_spark.progress import log
from linker_spark.search.stored import StoredPaths
from linker_spark.storage import locate


def run(experiment: dict[str, Any], workbench: Workbench) -> Result:
    if not workbench.corpus:
        return Result(skipped=["every dataset: pass --corpus, such as the output of WikiExtractor"])
    result, cases = Result(), []
    for case in experiment["cases"]:
        try:
            cases.append((case, workbench.dataset(case["dataset"])))
        except UnavailableError as error:
            result.skipped.append(str(error))
    if cases:
        paths = _paths(workbench, [dataset for _, dataset in cases])
        for case, dataset in cases:
            result.rows += _rows(experiment["methods"], case, dataset, paths, workbench)
    return result


def _paths(workbench: Workbench, datasets: list[Dataset]) -> StoredPaths:
    """The corpus is parsed once for all the datasets, or not at all if it is already a paths folder."""
    if (locate(workbench.corpus[0]) / MANIFEST).exists():
        return StoredPaths(workbench.corpus[0])
    splits = (split for dataset in datasets for split in (dataset.train, dataset.val, dataset.test) if split)
    corpus, folder = Corpus.open(workbench.corpus), workbench.scratch / "text paths"
    return extract_text_paths(corpus, distinct_pairs(splits), folder, overwrite=True)


def _rows(
    methods: dict[str, Any], case: dict[str, Any], dataset: Dataset, paths: StoredPaths, workbench: Workbench
) -> list[dict[str, Any]]:
    name = case["dataset"]
    if dataset.test is None:
        raise LinkerError(f"The dataset {name} has no test file.")
    every: dict[str, Any] = {"dataset": name, "pairs": "all", "share": 1.0}
    joined: dict[str, Any] = {"dataset": name, "pairs": "with a path"}
    for label, spec in methods.items():
        every[label] = None
        if spec.get("only") not in (None, case["task"]):
            continue
        log.info("%s: %s", name, label)
        method = spec["method"]
        options = workbench.method_options(method, spec.get("options", {}) | spec.get(case["task"], {}))
        sources = open_sources(paths=[paths])
        trained = train_model(method, dataset.train, dataset.val, sources, seed=workbench.seed, **options)
        evaluation = evaluate(Predictor(trained, paths=[paths.folder]), dataset.test)
        evidence = evaluation.examples.evidence
        scores = scores_among(evaluation, np.isin(np.arange(len(evidence)), to_numpy(evidence.paths["pair"])))
        every[label] = evaluation.metrics["f1"]
        joined |= {"share": scores["rows"] / len(dataset.test), label: scores["f1"]}
    return [every | case.get("published", {}), joined]
