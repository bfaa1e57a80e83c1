"""What the learned text methods share: fitted on the train file, with a threshold set on validation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence, Examples
from linker_spark.io.provenance import CORPUS, Resource
from linker_spark.io.storage import Location
from linker_spark.log import log
from linker_spark.models.base import BINARY, Model, Training, Verdicts
from linker_spark.models.scores import classification_scores
from linker_spark.models.thresholds import choose_threshold
from linker_spark.models.tuning import fold_of_rows

if TYPE_CHECKING:
    from linker_spark.models.text.bags import PathBags

_DESCRIBED_PATHS = 3


@dataclass(frozen=True)
class Scores:
    pairs: np.ndarray  # pairs × classes, probabilities
    bags: "PathBags | None" = None
    paths: np.ndarray | None = None  # paths of `bags` × classes: what each would say alone


class Scorer(ABC):
    """It must pickle, to be sent to executors."""

    @classmethod
    @abstractmethod
    def fit(
        cls, train: Examples, val: Examples, classes: int, options: dict[str, Any], seed: int
    ) -> Self: ...

    @abstractmethod
    def score(self, evidence: Evidence) -> Scores: ...

    @abstractmethod
    def save(self, folder: Location) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self: ...


@dataclass(frozen=True)
class ScoringModel(Model):
    scorer: Scorer
    threshold: float | None  # of the probability of true; None for many classes
    top_paths: list[dict[str, Any]]

    many_classes = True
    pairs_per_task = 50_000

    @classmethod
    @abstractmethod
    def scorer_class(cls) -> type[Scorer]: ...

    @classmethod
    def scorer_options(cls, training: Training) -> dict[str, Any]:
        return dict(training.options)

    @classmethod
    def fit(cls, training: Training) -> Self:
        return cls.sweep(training, [training.options["beta2"]])[0]

    @classmethod
    def sweep(cls, training: Training, beta2s: Sequence[float]) -> list[Self]:
        """β² moves only the threshold, so one fit serves them all."""
        binary = training.classes == BINARY
        if cls.needs_paths:
            require_corpus(training, cls.method)
        if not binary and training.options["min_precision"] is not None:
            raise LinkerError("--min-precision needs true and false labels.")
        train, val = _train_and_val(training)
        options = cls.scorer_options(training)
        scorer = cls.scorer_class().fit(train, val, len(training.classes), options, training.seed)
        scores = scorer.score(train.evidence)
        shown = {1: BINARY[1]} if binary else dict(enumerate(training.classes))
        top = (
            []
            if scores.bags is None or scores.paths is None
            else scores.bags.top_paths(scores.paths, train, shown)
        )

        held_out = scores.pairs[val.pair]
        thresholds = [
            choose_threshold(replace(training.with_options(beta2=beta2), examples=val), held_out[:, 1])
            if binary
            else None
            for beta2 in beta2s
        ]
        models = [cls(scorer, threshold, top) for threshold in thresholds]
        validated = classification_scores(val.labels, models[0]._labels(held_out), training.classes)
        training.notes["validation"] = {
            name: validated[name] for name in ("precision", "recall", "f1", "rows")
        }
        log.info("Validation: F1 %.3f on %s rows", validated["f1"], f"{len(val):,}")
        return models

    def predict(self, evidence: Evidence) -> Verdicts:
        scores = self.scorer.score(evidence)
        labels = self._labels(scores.pairs)
        if scores.bags is None or scores.paths is None:
            return Verdicts(labels, scores.pairs)
        # A false pair is shown with the path that came closest to true.
        argued = labels if self.threshold is None else np.ones_like(labels)
        return Verdicts(labels, scores.pairs, scores.bags.witnesses(scores.paths, argued))

    def save(self, folder: Location) -> dict[str, Any]:
        return {"threshold": self.threshold, "top_paths": self.top_paths, **self.scorer.save(folder)}

    @classmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self:
        return cls(
            cls.scorer_class().load(parameters, folder), parameters["threshold"], parameters["top_paths"]
        )

    def describe(self, resources: Sequence[Resource]) -> list[str]:
        best: dict[str, list[str]] = {}
        for row in self.top_paths:
            best.setdefault(row["class"], []).append(row["path"])
        return [
            f"{name}: {'; '.join([*dict.fromkeys(paths)][:_DESCRIBED_PATHS])}" for name, paths in best.items()
        ]

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        return {"Top paths of each class": self.top_paths} if self.top_paths else {}

    def _labels(self, probabilities: np.ndarray) -> np.ndarray:
        if self.threshold is None:
            return probabilities.argmax(axis=1)
        return (probabilities[:, 1] >= self.threshold).astype(np.int64)


def require_corpus(training: Training, method: str) -> None:
    if not any(resource.kind == CORPUS for resource in training.examples.evidence.sources.resources):
        raise LinkerError(
            f"--method {method} learns from text. Pass the --paths that extract-text-paths wrote."
        )


def _train_and_val(training: Training) -> tuple[Examples, Examples]:
    """Without a validation file that has several classes, a fifth of the rows stand in for it."""
    val = training.val
    if val is not None and len(np.unique(val.labels)) > 1:
        return training.train, val
    examples = training.examples
    held = fold_of_rows(examples, training.seed) == 0
    train, val = examples.take(np.flatnonzero(~held)), examples.take(np.flatnonzero(held))
    if min(len(np.unique(part.labels)) for part in (train, val)) < 2:
        raise LinkerError(
            "There are too few labelled pairs to hold some out. Give at least five of each class."
        )
    return train, val
