"""The interface behind every `--method`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence, Examples
from linker_spark.evidence.sources import Sources
from linker_spark.io.provenance import Resource
from linker_spark.io.storage import Location
from linker_spark.models.causes import Cause
from linker_spark.models.examples import BINARY as BINARY
from linker_spark.models.examples import held, labelled_examples
from linker_spark.models.options import Option

if TYPE_CHECKING:
    from linker_spark.models.whitelist.matching import Matcher
    from linker_spark.pairs.rows import PairRows


class Tally(NamedTuple):
    """What choosing among models needs to know of the labelled rows."""

    rows: int
    positives: int
    squared_repeats: int  # the sum, over the pairs, of the square of their number of rows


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

    @property
    def tally(self) -> Tally:
        repeats = np.bincount(self.examples.pair)
        return Tally(len(self.examples), int(self.examples.labels.sum()), int(np.square(repeats).sum()))

    def with_options(self, **options: Any) -> "Training":
        return replace(self, options={**self.options, **options}, notes={})


@dataclass(frozen=True)
class TrainingRows:
    """What `Model.fit_rows` is given: labelled rows of any number, left where they are."""

    splits: Sequence["PairRows"]  # train, and then validation if that is used
    counts: np.ndarray  # of rows: splits × classes
    sources: Sources
    classes: list[str]
    options: Mapping[str, Any]
    seed: int
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def positives(self) -> int:
        """How many rows of a yes-or-no relation are true."""
        return int(self.counts[:, 1].sum())

    def in_memory(self) -> Training:
        """For a method that must hold its rows. Its notes are these."""
        files = [held(split) for split in self.splits]
        examples = labelled_examples(files, self.sources, self.classes)
        return Training(examples, len(files[0]), self.classes, self.options, self.seed, self.notes)


@dataclass(frozen=True)
class Predictions:
    """A model's answer for each pair of an `Evidence`."""

    labels: np.ndarray  # an index into the classes
    probabilities: np.ndarray | None = None  # pairs × classes
    witnesses: pa.Table | None = None  # rows like `Evidence.paths`: at most one a pair, the one that decided
    reasons: pa.Array | Sequence[str | None] | None = None  # by default, which term or path is missing
    statuses: pa.Table | None = None  # like `Evidence.statuses`, from a model that searches for itself
    causes: np.ndarray | Cause = Cause.SCORED_LOW  # the code of each reason


class Model(ABC):
    """A trained classifier of pairs. The first line of a subclass's docstring is its `--help`.

    `predict` may be called from several threads at once.
    """

    method: ClassVar[str]
    options: ClassVar[tuple[Option, ...]] = ()
    many_classes: ClassVar[bool] = False
    needs_paths: ClassVar[bool] = True
    # For a slow model: about how many pairs one core predicts in a minute.
    pairs_per_task: ClassVar[int | None] = None

    @classmethod
    def fit(cls, training: Training) -> Self:
        """Learns from rows that are in memory. A method has this, or else `fit_rows`."""
        raise NotImplementedError

    @classmethod
    def fit_rows(cls, training: TrainingRows) -> Self:
        """Learns from rows of any number, if the method can do so without holding them."""
        return cls.fit(training.in_memory())

    @abstractmethod
    def predict(self, evidence: Evidence) -> Predictions: ...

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

    @classmethod
    def sweep_rows(cls, training: TrainingRows, beta2s: Sequence[float]) -> list[Self]:
        """As `sweep`, for a method that has `fit_rows`."""
        return cls.sweep(training.in_memory(), beta2s)

    @classmethod
    def count_accepted(cls, models: Sequence[Self], rows: TrainingRows) -> np.ndarray:
        """For each model of a yes-or-no relation, how many true rows it accepts, and how many false ones."""
        examples = rows.in_memory().examples
        accepted = np.array([model.classify(examples.evidence)[examples.pair] for model in models])
        return accepted @ np.column_stack([examples.labels, 1 - examples.labels])

    @property
    def matcher(self) -> "Matcher | None":
        """What applies the model's list of edge types, if it is one."""
        return None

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
