"""Which class each path feature goes with. It picks the path to show, and the report's top paths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from linker_spark.evidence.wording import readable_type
from linker_spark.models.hybrid.inputs import PathInputs
from linker_spark.models.hybrid.path_features import SHAPE, features_of
from linker_spark.models.hybrid.routes import Route

_PRIOR_PAIRS = 3
_TOP_PATHS = 10


@dataclass(frozen=True)
class FeatureLift:
    """How much each path feature of one resource speaks for each class."""

    vocabulary: list[str]
    lifts: np.ndarray  # features × classes: a class's share among the pairs with the feature, less overall

    @classmethod
    def fit(cls, vocabulary: list[str], inputs: PathInputs, targets: np.ndarray) -> Self:
        """From the training pairs' features, and their shares of each class."""
        lifts = inputs.features.T @ (targets - targets.mean(axis=0))
        return cls(vocabulary, lifts / (inputs.features.sum(axis=0)[:, None] + _PRIOR_PAIRS))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {feature: number for number, feature in enumerate(self.vocabulary)}

    def best(self, routes: Sequence[Route], label: int) -> Route:
        """The route that speaks most for the class."""

        def support(route: Route) -> float:
            own = [self._numbers.get(feature) for feature in features_of(route)]
            lift = sum(self.lifts[number, label] for number in own if number is not None) / len(own)
            return lift * route.weight**0.5 if lift > 0 else lift

        return max(routes, key=support)

    def top_paths(self, inputs: PathInputs, label: int, names: Mapping[str, str]) -> list[dict[str, Any]]:
        """The shapes of paths that speak most for the class. A step stands for a run of itself."""
        pairs = (inputs.features > 0).sum(axis=0)
        top: dict[str, dict[str, Any]] = {}
        for number in np.argsort(-self.lifts[:, label], kind="stable"):
            _, kind, *steps = self.vocabulary[number].split("\t")
            lift = float(self.lifts[number, label])
            if kind == SHAPE and lift > 0 and len(top) < _TOP_PATHS:
                path = " ".join(readable_type(step, names) for step in steps) or "same concept"
                top.setdefault(path, {"path": path, "lift": lift, "pairs": int(pairs[number])})
        return list(top.values())
