"""The interface behind every `--method`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence, Examples
from linker_spark.evidence.sources import Sources
from linker_spark.io.provenance import Resource
from linker_spark.io.storage import Location
from linker_spark.models.options import Option

BINARY = ["false", "true"]


@dataclass(frozen=True)
class Training:
    """What `Model.fit` is given. It never holds the test split."""

    examples: Examples  # the rows of the train file, then those of the validation file
    train_rows: int
    classes: list[str]  # sorted; BINARY for a yes-or-no relation
    options: Mapping[str, Any]  # one value for each of the method's options
    seed: int
    notes: dict[str, Any] = field(default_factory=dict)  # for `fit` to fill: shown, and saved with the model

    @property
    def train(self) -> Examples:
        return self.examples.take(np.arange(self.train_rows))

    @property
    def val(self) -> Examples | None:
        rows = np.arange(self.train_rows, len(self.examples))
        return self.examples.take(rows) if len(rows) else None

    def with_options(self, **options: Any) -> "Training":
        return replace(self, options={**self.options, **options}, notes={})


@dataclass(frozen=True)
class Verdicts:
    """A model's answer for each pair of an `Evidence`."""

    labels: np.ndarray  # an index into the classes
    probabilities: np.ndarray | None = None  # pairs × classes
    witnesses: pa.Table | None = None  # rows like `Evidence.paths`: at most one a pair, the one that decided
    reasons: Sequence[str | None] | None = None  # in words; by default, which term or path is missing
    statuses: pa.Table | None = None  # like `Evidence.statuses`, from a model that searches for itself


class Model(ABC):
    """A trained classifier of pairs. The first line of a subclass's docstring is its `--help`.

    `predict` may be called from several threads at once.
    """

    method: ClassVar[str]
    options: ClassVar[tuple[Option, ...]] = ()
    many_classes: ClassVar[bool] = False
    needs_paths: ClassVar[bool] = True
    # If set, larger inputs are predicted as Spark tasks of this many pairs, and the model must pickle.
    pairs_per_task: ClassVar[int | None] = None

    @classmethod
    @abstractmethod
    def fit(cls, training: Training) -> Self: ...

    @abstractmethod
    def predict(self, evidence: Evidence) -> Verdicts: ...

    @abstractmethod
    def save(self, folder: Location) -> dict[str, Any]:
        """Returns the parameters for `model.json`, and writes any too large for it into the folder."""

    @classmethod
    @abstractmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self: ...

    @classmethod
    def sweep(cls, training: Training, beta2s: Sequence[float]) -> list[Self]:
        """One model for each β²."""
        return [cls.fit(training.with_options(beta2=beta2)) for beta2 in beta2s]

    def classify(self, evidence: Evidence) -> np.ndarray:
        """The labels of `predict`, for models that can give them sooner alone."""
        return self.predict(evidence).labels

    def check(self, sources: Sources) -> None:
        """Reports anything about the resources that would keep the model from working."""
        return

    def describe(self, resources: Sequence[Resource]) -> list[str]:
        """Lines that tell a person what was learned."""
        return []

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """Tables for the report, by title, such as the top paths of each class."""
        return {}

    def with_match(self, match: str) -> Self:
        raise LinkerError(f"--match applies to whitelists, and this is a {self.method} model.")
