"""The text methods on each dataset: test F1 on all pairs, and on those that have a path."""

from dataclasses import replace
from typing import Any

import numpy as np

from linker_spark.arrays import to_numpy
from linker_spark.errors import LinkerError
from linker_spark.evidence.sources import open_sources
from linker_spark.experiments.kinds import Result
from linker_spark.experiments.workbench import UnavailableError, Workbench
from linker_spark.io.outputs import MANIFEST
from linker_spark.io.storage import locate
from linker_spark.log import log
from linker_spark.models.registry import find_method, resolve_options
from linker_spark.models.scores import classification_scores
from linker_spark.models.text.model import LexNet
from linker_spark.models.training import labelled_examples, prepare_training
from linker_spark.pairs.datasets import Dataset
from linker_spark.pairs.files import distinct_pairs
from linker_spark.pipelines.extract_text_paths import extract_text_paths
from linker_spark.search.stored import StoredPaths
from linker_spark.text.corpus.store import Corpus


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
    # The paths are read once for all the methods.
    sources = open_sources(paths=[paths])
    training = prepare_training(LexNet, dataset.train, dataset.val, sources, workbench.seed, {})
    test = labelled_examples([dataset.test], sources, training.classes)
    has_path = np.isin(test.pair, to_numpy(test.evidence.paths["pair"]))
    every: dict[str, Any] = {"dataset": name, "pairs": "all", "share": 1.0}
    joined: dict[str, Any] = {"dataset": name, "pairs": "with a path", "share": float(has_path.mean())}
    for label, spec in methods.items():
        every[label] = None
        if spec.get("only") not in (None, case["task"]):
            continue
        log.info("%s: %s", name, label)
        method = find_method(spec["method"])
        options = workbench.method_options(
            method.method, spec.get("options", {}) | spec.get(case["task"], {})
        )
        model = method.fit(replace(training, options=resolve_options(method, options)))
        predicted = model.classify(test.evidence)[test.pair]
        for row, rows in ((every, np.ones_like(has_path)), (joined, has_path)):
            row[label] = classification_scores(test.labels[rows], predicted[rows], training.classes)["f1"]
    return [every | case.get("published", {}), joined]
