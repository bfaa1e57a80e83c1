"""From regression scores to probabilities, fitted to the scores of pairs that were left out."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

_PENALTY = 0.1  # keeps a model that made no mistake on a few pairs from claiming certainty
_FEATURE_PENALTY = 0.5


@dataclass(frozen=True)
class Calibration:
    """A softmax over the scores, and over further features of the pairs if there are any."""

    slopes: np.ndarray  # partitions × classes
    intercepts: np.ndarray
    weights: np.ndarray  # features × classes

    @classmethod
    def fit(cls, scores: np.ndarray, counts: np.ndarray, features: np.ndarray | None = None) -> "Calibration":
        """The likeliest calibration of `scores`, which is partitions × pairs × classes.

        `counts` has each pair's rows of each class.
        """
        partitions, pairs, classes = scores.shape
        further = np.zeros((pairs, 0)) if features is None else features.astype(float)
        penalties = np.repeat([_PENALTY, _FEATURE_PENALTY], [1 + partitions, further.shape[1]])[:, None]

        def unpacked(parameters: np.ndarray) -> "Calibration":
            rows = parameters.reshape(-1, classes)
            return cls(rows[1 : 1 + partitions], rows[0], rows[1 + partitions :])

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            own, rows = unpacked(parameters), parameters.reshape(-1, classes)
            logs = log_softmax(own.logits(scores) + own.intercepts + further @ own.weights, axis=1)
            errors = np.exp(logs) * counts.sum(axis=1, keepdims=True) - counts
            gradient = np.vstack(
                [errors.sum(axis=0), np.einsum("pic,ic->pc", scores, errors), further.T @ errors]
            )
            return (penalties * rows**2).sum() / 2 - (counts * logs).sum(), (
                gradient + penalties * rows
            ).ravel()

        free, rising = [(None, None)] * classes, [(0, None)] * classes
        bounds = free + rising * partitions + free * further.shape[1]
        return unpacked(minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B").x)

    def logits(self, scores: np.ndarray) -> np.ndarray:
        """Log-odds without the intercepts, so that it also serves for each input's part of the scores."""
        return np.einsum("...pic,pc->...ic", scores, self.slopes)

    def probabilities(self, scores: np.ndarray, features: np.ndarray | None = None) -> np.ndarray:
        """Each pair's probability of each class."""
        further = 0 if features is None else features @ self.weights
        return softmax(self.logits(scores) + self.intercepts + further, axis=1)

    def with_odds_divided(self, false_weight: float) -> Self:
        """The calibration for use where each false pair of the training data stands for this many."""
        return replace(self, intercepts=self.intercepts - np.log([1, false_weight]))
