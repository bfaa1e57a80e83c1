"""Precision, recall and what follows from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_Z_95 = 1.959964


def ratio(part: Any, total: Any) -> Any:
    """`part / total`, and 0 where the total is."""
    return part / np.where(total == 0, 1, total)


def f_beta(true_positives: Any, false_positives: Any, positives: Any, beta2: Any) -> Any:
    """The F-measure with weight β², from counts or arrays of them."""
    return ratio((1 + beta2) * true_positives, beta2 * positives + true_positives + false_positives)


def precision_interval(true_positives: float, false_positives: float, weight: float = 1) -> list[float]:
    """Wilson's 95% interval, in a stream where each false positive stands for `weight` of them."""
    accepted = true_positives + false_positives
    if not accepted:
        return [0.0, 1.0]
    centre = true_positives + _Z_95**2 / 2
    spread = _Z_95 * np.sqrt(true_positives * false_positives / accepted + _Z_95**2 / 4)
    ends = np.clip(np.array([centre - spread, centre + spread]) / (accepted + _Z_95**2), 0, 1)
    return (ends / (ends + weight * (1 - ends))).tolist()


def threshold_counts(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct score from the highest down, with the true and false rows that reach it."""
    thresholds, level = np.unique(-scores, return_inverse=True)
    true, false = (np.bincount(level[rows], minlength=len(thresholds)) for rows in (truth == 1, truth == 0))
    return -thresholds, true.cumsum(), false.cumsum()


def classification_scores(
    truth: np.ndarray, predicted: np.ndarray, classes: Sequence[str], counts: np.ndarray | None = None
) -> dict[str, Any]:
    """Precision, recall, F1 and the counts behind them. Each entry is one row, or `counts` of them.

    The top-level scores are those of `true`, or else the classes' mean weighted by support.
    """
    size = len(classes)
    cells = np.bincount(truth.astype(np.int64) * size + predicted, counts, minlength=size**2)
    confusion, rows = cells.astype(np.int64).reshape(size, size), int(cells.sum())
    right, support, claimed = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    by_class = {
        "precision": ratio(right, claimed),
        "recall": ratio(right, support),
        "f1": f_beta(right, claimed - right, support, 1),
    }
    binary = list(classes) == ["false", "true"]
    weights = np.array([0, 1]) if binary else ratio(support, rows)
    scores: dict[str, Any] = {name: float(values @ weights) for name, values in by_class.items()}
    scores |= {"accuracy": float(ratio(right.sum(), rows)), "rows": rows}
    if binary:
        (true_negatives, false_positives), (false_negatives, true_positives) = confusion.tolist()
        return scores | {
            "precision_interval": precision_interval(true_positives, false_positives),
            "true_positives": true_positives,
            "false_positives": false_positives,
            "false_negatives": false_negatives,
            "true_negatives": true_negatives,
        }
    scores["classes"] = {
        label: {name: float(values[i]) for name, values in by_class.items()} | {"support": int(support[i])}
        for i, label in enumerate(classes)
    }
    return scores | {"confusion": confusion.tolist()}
