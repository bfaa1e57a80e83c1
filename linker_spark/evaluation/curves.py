"""Precision-recall curves: a method over values of β², a model over its thresholds, and the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.evaluation.scoring import Evaluation
from linker_spark.evidence.paths import Examples
from linker_spark.evidence.sources import Sources
from linker_spark.models.base import BINARY, Model, TrainingRows
from linker_spark.models.baselines.manual import manual_whitelists
from linker_spark.models.options import BETA2
from linker_spark.models.registry import find_method
from linker_spark.models.scores import classification_scores, f_beta, ratio, threshold_counts
from linker_spark.models.training import count_classes, labelled_examples, training_rows
from linker_spark.models.whitelist.model import Whitelist
from linker_spark.pairs.datasets import Dataset
from linker_spark.pairs.rows import PairRows
from linker_spark.runtime.failures import plain_errors
from linker_spark.runtime.progress import Progress

Point = dict[str, Any]  # `precision`, `recall`, `f1`, and a `label` that says how to get it
Curves = dict[str, list[Point]]

PAPER_BETA2S = (1e-5, *(round(0.05 * step, 2) for step in range(1, 40)))
MAX_THRESHOLDS = 100


def sweep(
    method: str,
    dataset: Dataset,
    sources: Sources,
    *,
    beta2s: Sequence[float] = PAPER_BETA2S,
    seed: int = 0,
    **options: Any,
) -> list[Point]:
    """Fits the train split for each β², tunes the penalty on validation, and scores the test split."""
    model_class, progress = find_method(method), Progress()
    if not takes_beta2(model_class):
        raise LinkerError(f"--method {method} has no --beta2 to sweep.")
    test = _test_split(dataset)
    with plain_errors():
        training = training_rows(model_class, dataset.train_rows, dataset.val_rows, sources, seed, options)
        if training.classes != BINARY:
            raise LinkerError("A sweep of β² needs true and false labels.")
        scored = replace(training, splits=[test], counts=count_classes(test, BINARY)[None])
        counts = model_class.count_accepted(model_class.sweep_rows(training, beta2s), scored)
    points = [
        _point(f"β² = {beta2:g}", own, scored.positives) | {"beta2": beta2}
        for own, beta2 in zip(counts, beta2s, strict=True)
    ]
    progress.report(f"{method}: {len(beta2s)} values of β² swept")
    return points


def takes_beta2(method: type[Model]) -> bool:
    return any(option.name == BETA2.name for option in method.options)


def scored_split(dataset: Dataset, sources: Sources) -> Examples:
    """The test split in memory."""
    return labelled_examples([_test_split(dataset).in_memory()], sources, BINARY)


def score(model: Model, examples: Examples, label: str) -> Point:
    scores = classification_scores(examples.labels, model.classify(examples.evidence)[examples.pair], BINARY)
    return {"label": label} | {name: scores[name] for name in ("precision", "recall", "f1")}


def baseline_curves(examples: Examples, match: str) -> Curves:
    """One point for each of the paper's manual whitelists, if one of the resources is a WordNet."""
    examples = replace(examples, evidence=examples.evidence.unrestricted())
    lists = manual_whitelists(examples.evidence.sources, match)
    return {name: [score(whitelist, examples, "manual whitelist")] for name, whitelist in lists.items()}


def dataset_baselines(dataset: Dataset, sources: Sources, match: str) -> Curves:
    """As `baseline_curves`, on a test split of any size."""
    if not (lists := manual_whitelists(sources, match)):
        return {}
    test = _test_split(dataset)
    scored = TrainingRows([test], count_classes(test, BINARY)[None], sources, BINARY, {}, 0)
    counts = Whitelist.count_accepted(list(lists.values()), scored)
    return {
        name: [_point("manual whitelist", own, scored.positives)]
        for name, own in zip(lists, counts, strict=True)
    }


def threshold_curve(evaluation: Evaluation) -> list[Point]:
    """Empty unless the model gives scores."""
    truth = evaluation.examples.labels
    scores = np.array([answer.score for answer in evaluation.answers], float)[evaluation.examples.pair]
    if np.isnan(scores).all() or not truth.any():
        return []
    thresholds, true, false = threshold_counts(
        np.where(np.isnan(scores), evaluation.predicted, scores), truth
    )
    return [
        {
            "label": f"score ≥ {thresholds[i]:.3g}",
            "precision": true[i] / (true[i] + false[i]),
            "recall": true[i] / true[-1],
        }
        for i in np.unique(np.linspace(0, len(thresholds) - 1, MAX_THRESHOLDS).astype(int))
    ]


def curve_rows(curves: Mapping[str, list[Point]]) -> list[dict[str, Any]]:
    columns = ("beta2", "precision", "recall", "f1")
    return [
        {"method": name} | {c: point.get(c) for c in columns} for name, own in curves.items() for point in own
    ]


def _test_split(dataset: Dataset) -> PairRows:
    if dataset.test_rows is None:
        raise LinkerError("The dataset has no test file to draw the curve from.")
    return dataset.test_rows


def _point(label: str, accepted: np.ndarray, positives: int) -> Point:
    true, false = accepted
    scores = ratio(true, true + false), ratio(true, positives), f_beta(true, false, positives, 1)
    return {"label": label} | dict(zip(("precision", "recall", "f1"), map(float, scores), strict=True))
