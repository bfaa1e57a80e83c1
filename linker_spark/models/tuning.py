"""Cross-validation, and choosing among candidates by their held-out counts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Examples
from linker_spark.models.base import Training
from linker_spark.models.scores import f_beta, precision_interval, ratio, threshold_counts

FOLDS = 5


def fold_of_rows(examples: Examples, seed: int) -> np.ndarray:
    """A fold for each row. A pair's rows share one, and each class is spread evenly."""
    label = np.zeros(len(examples.evidence), int)
    np.maximum.at(label, examples.pair, examples.labels)
    order = np.lexsort((np.random.default_rng(seed).random(len(label)), label))
    return (np.argsort(order) % FOLDS)[examples.pair]


def held_out_scores(training: Training, score: Callable[[Examples, Examples], np.ndarray]) -> np.ndarray:
    """`score(rows to fit, rows to score)` for each fold, put back in the order of the rows."""
    examples = training.examples
    fold = fold_of_rows(examples, training.seed)
    rows = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]
    scores = np.concatenate([score(examples.take(fitted), examples.take(held)) for fitted, held in rows])
    return scores[np.argsort(np.concatenate([held for _, held in rows]))]


def false_weight(training: Training) -> float:
    """How many false pairs in use each false row stands for, at the given prevalence."""
    prevalence = training.options.get("prevalence")
    if prevalence is None:
        return 1.0
    share = training.examples.labels.mean()
    return float((1 - prevalence) / prevalence * share / (1 - share))


def choose(training: Training, true: np.ndarray, false: np.ndarray, spare: float = 0) -> int:
    """The candidate that best meets `min_precision` or `beta2`, given the held-out rows each accepted.

    Its cross-validated scores go into the training notes. Of equals, the first is chosen.
    As far as it can, it leaves unused a `spare` share of the errors that `min_precision` allows.
    """
    weight, positives = false_weight(training), int(training.examples.labels.sum())
    precision = ratio(true, true + weight * false)

    wanted = training.options.get("min_precision")
    if wanted is None:
        best = np.argmax(f_beta(true, weight * false, positives, training.options["beta2"]))
    else:
        reaching = (precision >= wanted) & (true > 0)
        if not reaching.any():
            closest = held_out_summary(training, true[precision.argmax()], false[precision.argmax()])
            raise LinkerError(
                f"No model reaches a cross-validated precision of {wanted:g}. The most precise has "
                f"{describe_scores(closest)}. Ask for less, or add labels or resources."
            )
        reaching &= precision >= min(wanted + spare * (1 - wanted), precision.max())
        best = np.argmax(reaching * (true + precision / 2))
    training.notes["cross_validated"] = held_out_summary(training, true[best], false[best])
    return int(best)


def held_out_summary(training: Training, true: float, false: float) -> dict[str, Any]:
    """The scores of a candidate that accepted so many held-out rows of each kind."""
    weight = false_weight(training)
    return {
        "precision": float(ratio(true, true + weight * false)),
        "precision_interval": precision_interval(true, false, weight),
        "recall": float(true / training.examples.labels.sum()),
    }


def candidate_thresholds(training: Training, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Places to cut held-out probabilities, one for each row, with the true and false rows at or above each.

    Only `min_precision` moves the cut from one half.
    """
    labels = training.examples.labels
    if training.options.get("min_precision") is None:
        accepted = scores[None] >= 0.5
        return np.array([0.5]), accepted @ labels, accepted @ (1 - labels)
    return threshold_counts(scores, labels)


def describe_scores(scores: dict[str, Any]) -> str:
    low, high = scores["precision_interval"]
    return (
        f"precision {scores['precision']:.3f} (95% interval {low:.3f} to {high:.3f}) "
        f"at recall {scores['recall']:.3f}"
    )
