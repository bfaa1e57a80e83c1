"""The hybrid on each dataset: its test scores on the published split, and on a lexical one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.evidence.sources import Sources
from linker_spark.experiments.kinds import Result
from linker_spark.experiments.workbench import UnavailableError, Workbench
from linker_spark.log import log
from linker_spark.models.hybrid.model import Hybrid
from linker_spark.models.hybrid.predictions import labels_of
from linker_spark.models.scores import classification_scores, threshold_counts
from linker_spark.models.training import labelled_examples, prepare_training
from linker_spark.pairs.files import read_pairs
from linker_spark.pairs.splits import split_lexically

_BINS = 10


def run(experiment: dict[str, Any], workbench: Workbench) -> Result:
    result = Result()
    for case in experiment["cases"]:
        name = case["dataset"]
        options = workbench.method_options(
            Hybrid.method, experiment.get("options", {}) | case.get("options", {})
        )
        try:
            dataset, sources = workbench.dataset(name), workbench.sources(name, case.get("graphs", []))
        except UnavailableError as error:
            result.skipped.append(f"{name}: {error}")
            continue
        if dataset.test is None:
            raise LinkerError(f"The dataset {name} has no test file.")
        lexical = split_lexically(read_pairs(workbench.find(name, "pairs"), labelled=True), workbench.seed)
        splits = {
            "published": (dataset.train, dataset.val, dataset.test),
            "lexical": (lexical["train"], lexical["val"], lexical["test"]),
        }
        for split, files in splits.items():
            log.info("%s, %s split", name, split)
            row = {"dataset": name, "split": split} | _scores(case, files, sources, workbench.seed, options)
            result.rows.append(row | (case.get("published", {}) if split == "published" else {}))
    return result


def _scores(
    case: dict[str, Any], files: Sequence[Any], sources: Sources, seed: int, options: dict[str, Any]
) -> dict[str, Any]:
    train, val, test_file = files
    training = prepare_training(Hybrid, train, val, sources, seed, options)
    model, test = Hybrid.fit(training), labelled_examples([test_file], sources, training.classes)
    probabilities = np.asarray(model.predict(test.evidence).probabilities)[test.pair]

    def scored(threshold: float | None) -> dict[str, Any]:
        return classification_scores(test.labels, labels_of(probabilities, threshold), training.classes)

    row = {"test rows": len(test), "F1": scored(model.threshold)["f1"]}
    row["calibration error"] = calibration_error(probabilities, test.labels)
    if "precision" not in case:
        return row
    _, true, false = threshold_counts(probabilities[:, 1], test.labels)
    reaching = true[true >= case["precision"] * (true + false)]
    row |= {"P": case["precision"], "recall at P": float(reaching.max(initial=0) / true[-1])}
    try:
        asked = scored(Hybrid.fit(training.with_options(min_precision=case["precision"])).threshold)
    except LinkerError:  # no threshold reaches it in training
        return row
    return row | {"asked for P: precision": asked["precision"], "asked for P: recall": asked["recall"]}


def calibration_error(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """The mean gap between confidence in the likeliest class and accuracy, over ten bins of confidence."""
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    return float(
        np.abs(np.bincount((confidence * _BINS).astype(int), confidence - right)).sum() / len(labels)
    )
