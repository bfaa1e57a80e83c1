"""The paper's weighted edge model: a logistic score for each path, pooled over a pair's paths."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from linker_spark.arrays import to_numpy
from linker_spark.evidence.paths import Evidence, first_of_each_pair
from linker_spark.io.provenance import Resource
from linker_spark.models.base import Predictions, Training
from linker_spark.models.options import Option
from linker_spark.models.smooth_f import SMOOTH_F_OPTIONS, Design, Gradient, SmoothFModel, sigmoid

_SHOWN_TYPES = 10


class PathDesign(Design):
    """Scores pairs by their paths, each the count of its edge types. A pair without any has probability 0."""

    def __init__(self, settings: dict[str, Any], evidence: Evidence) -> None:
        from scipy.sparse import csr_array

        numbers = {tuple(edge_type): number for number, edge_type in enumerate(settings["edge_types"])}
        types = evidence.types
        column = np.array([numbers.get(edge_type, -1) for edge_type in types.vocabulary], int)[types.type]
        known = column >= 0
        entries = np.ones(known.sum()), (types.path[known], column[known])
        self._features = csr_array(entries, shape=(len(types.lengths), len(numbers)))
        self._pair, self._pairs = to_numpy(evidence.paths["pair"]), len(evidence)
        self._by_max = settings["pooling"] == "max"
        self.width = len(numbers) + 1

    def logits(self, weights: np.ndarray) -> np.ndarray:
        """The log-odds of each path."""
        return self._features @ weights[:-1] + weights[-1]

    def forward(self, weights: np.ndarray) -> tuple[np.ndarray, Gradient]:
        logits, pair = self.logits(weights), self._pair
        scores = sigmoid(logits)
        if self._by_max:
            pooled = np.zeros(self._pairs)
            np.maximum.at(pooled, pair, scores)
            best = scores == pooled[pair]
            slopes = best * scores * (1 - scores) / np.bincount(pair, best, self._pairs)[pair]
        else:
            # The probabilistic sum, 1 - Π(1 - score): a plain sum could pass 1.
            pooled = -np.expm1(-np.bincount(pair, np.logaddexp(0, logits), self._pairs))
            slopes = (1 - pooled[pair]) * scores

        def gradient(over_pairs: np.ndarray) -> np.ndarray:
            over_paths = over_pairs[pair] * slopes
            return np.append(over_paths @ self._features, over_paths.sum())

        return pooled, gradient


class Weighted(SmoothFModel):
    """a weight for each edge type"""

    method = "weighted"
    options = (
        *SMOOTH_F_OPTIONS,
        Option("pooling", "how a pair's path scores are joined", default="max", choices=("max", "sum")),
    )

    @classmethod
    def choose_settings(cls, training: Training) -> dict[str, Any]:
        edge_types = sorted(map(list, training.examples.evidence.types.vocabulary))
        return {"pooling": training.options["pooling"], "edge_types": edge_types}

    @classmethod
    def build_design(cls, settings: dict[str, Any], evidence: Evidence) -> Design:
        return PathDesign(settings, evidence)

    def predict(self, evidence: Evidence) -> Predictions:
        design = self.design(self.settings, evidence)
        assert isinstance(design, PathDesign)
        predictions = super().predict(evidence)
        best = first_of_each_pair(evidence.paths, -design.logits(self.weights))
        has_path = np.bincount(to_numpy(best["pair"]), minlength=len(evidence)) > 0
        labels = predictions.labels & has_path
        reasons = ["its paths score too low" if low else None for low in has_path & (labels == 0)]
        return replace(predictions, labels=labels, witnesses=best, reasons=reasons)

    def describe(self, resources: Sequence[Resource]) -> list[str]:
        rows = self.tables()["Edge type weights"][:_SHOWN_TYPES]
        heading = f"Weights for {len(self.weights) - 1:,} edge types, with {self.settings['pooling']} pooling"
        return [heading, *("  {weight:+.2f}  {resource}  {edge type}".format_map(row) for row in rows)]

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        weighted = sorted(zip(self.weights.tolist(), self.settings["edge_types"], strict=False), reverse=True)
        ends = weighted if len(weighted) <= 100 else weighted[:50] + weighted[-50:]
        rows = [
            {"resource": resource, "edge type": name, "weight": weight} for weight, (resource, name) in ends
        ]
        return {"Edge type weights": rows}
