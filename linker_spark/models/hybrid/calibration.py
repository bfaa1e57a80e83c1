"""From regression scores to probabilities, fitted to the scores of pairs that were left out."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

_PENALTY = 0.1  # keeps a model that made no mistake on a few pairs from claiming certainty


@dataclass(frozen=True)
class Calibration:
    slopes: np.ndarray  # partitions × classes
    intercepts: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, counts: np.ndarray) -> "Calibration":
        """`scores` is partitions × pairs × classes, and `counts` has each pair's rows of each class."""
        partitions, _, classes = scores.shape

        def unpacked(parameters: np.ndarray) -> "Calibration":
            return cls(parameters[classes:].reshape(partitions, classes), parameters[:classes])

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            calibration = unpacked(parameters)
            logs = log_softmax(calibration.logits(scores) + calibration.intercepts, axis=1)
            errors = np.exp(logs) * counts.sum(axis=1, keepdims=True) - counts
            gradient = np.append(errors.sum(axis=0), np.einsum("pic,ic->pc", scores, errors))
            return _PENALTY / 2 * parameters @ parameters - (
                counts * logs
            ).sum(), gradient + _PENALTY * parameters

        bounds = [(None, None)] * classes + [(0, None)] * (partitions * classes)
        return unpacked(minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B").x)

    def logits(self, scores: np.ndarray) -> np.ndarray:
        """Without the intercepts, so that it also serves for each input's part of the scores."""
        return np.einsum("...pic,pc->...ic", scores, self.slopes)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.logits(scores) + self.intercepts, axis=1)
