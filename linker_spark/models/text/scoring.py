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
from linker_spark.models.base import BINARY, Model, Predictions, Training
from linker_spark.models.thresholds import choose_threshold
from linker_spark.models.tuning import fold_of_rows, without_repeats
from linker_spark.models.unseen_terms import (
    NOT_SCORED,
    lexical_folds,
    note_unseen_terms,
    score_note,
    term_groups,
)

if TYPE_CHECKING:
    from linker_spark.models.text.bags import PathBags

_DESCRIBED_PATHS = 3
_GUARANTEE_FOLDS = (3, 4)  # of five, set aside to test `min_precision`
# A fit is slow, so terms are held out a third at a time, and only until this many rows are scored.
_TERM_GROUPS, _ENOUGH_UNSEEN_ROWS = 3, 50


@dataclass(frozen=True)
class Scores:
    """What a scorer says of some pairs, and of their paths."""

    pairs: np.ndarray  # pairs × classes, probabilities
    bags: "PathBags | None" = None
    paths: np.ndarray | None = None  # paths of `bags` × classes: what each would say alone


class Scorer(ABC):
    """Gives pairs a probability for each class. It must pickle, to be sent to executors."""

    @classmethod
    @abstractmethod
    def fit(cls, train: Examples, val: Examples, classes: int, options: dict[str, Any], seed: int) -> Self:
        """Learns from `train`, and tunes on `val`."""

    @abstractmethod
    def score(self, evidence: Evidence) -> Scores:
        """The probabilities of the pairs."""

    @abstractmethod
    def save(self, folder: Location) -> dict[str, Any]:
        """Writes the weights into the folder, and returns the other parameters."""

    @classmethod
    @abstractmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self:
        """Reads what `save` wrote."""


@dataclass(frozen=True)
class ScoringModel(Model):
    """A scorer, with the threshold that turns its probabilities into answers."""

    scorer: Scorer
    threshold: float | None  # of the probability of true; None for many classes
    top_paths: list[dict[str, Any]]

    many_classes = True
    pairs_per_task = 50_000

    @classmethod
    @abstractmethod
    def scorer_class(cls) -> type[Scorer]:
        """The kind of scorer, imported only now, since it may need the text extra."""

    @classmethod
    def scorer_options(cls, training: Training) -> dict[str, Any]:
        """What `Scorer.fit` is given."""
        return dict(training.options)

    @classmethod
    def memorises_terms(cls, training: Training) -> bool:
        """Whether the scorer reads the terms themselves."""
        return False

    @classmethod
    def fit(cls, training: Training) -> Self:
        model = cls.sweep(training, [training.options["beta2"]])[0]
        if cls.memorises_terms(training):
            note_unseen_terms(training, model._predict_as_unseen(training))
        return model

    @classmethod
    def sweep(cls, training: Training, beta2s: Sequence[float]) -> list[Self]:
        """One model for each β². That moves only the threshold, so one fit serves them all."""
        binary = training.classes == BINARY
        if cls.needs_paths:
            require_corpus(training, cls.method)
        if not binary and training.options["min_precision"] is not None:
            raise LinkerError("--min-precision needs true and false labels.")
        train, val, judged = _split(training)
        scorer = cls._fit_scorer(training, train, val)
        scores = scorer.score(train.evidence)
        shown = {1: BINARY[1]} if binary else dict(enumerate(training.classes))
        top = (
            []
            if scores.bags is None or scores.paths is None
            else scores.bags.top_paths(scores.paths, train, shown)
        )

        held_out, models = scores.pairs[judged.pair], []
        for beta2 in beta2s:
            judging = replace(training.with_options(beta2=beta2), examples=judged)
            models.append(cls(scorer, choose_threshold(judging, held_out[:, 1]) if binary else None, top))
            if "guarantee" in judging.notes:
                training.notes["guarantee"] = judging.notes["guarantee"]
        training.notes["validation"] = score_note(training, judged.labels, models[0]._labels(held_out))
        return models

    @classmethod
    def _fit_scorer(cls, training: Training, train: Examples, val: Examples) -> Scorer:
        options = cls.scorer_options(training)
        return cls.scorer_class().fit(train, val, len(training.classes), options, training.seed)

    def _predict_as_unseen(self, training: Training) -> np.ndarray:
        """The class of some rows, at this model's threshold, by a scorer that never saw their terms."""
        log.info("Fitting again without some of the terms, to score on those")
        examples = training.examples
        predicted = np.full(len(examples), NOT_SCORED)
        groups = term_groups(examples.evidence.pairs, training.seed, _TERM_GROUPS)[examples.pair]
        for fitted, held in lexical_folds(groups):
            try:
                scorer = self._fit_scorer(training, *_train_and_val(_only(training, fitted)))
            except LinkerError:  # too little is left to learn from
                continue
            pairs, row = np.unique(examples.pair[held], return_inverse=True)
            predicted[held] = self._labels(scorer.score(examples.evidence.take(pairs)).pairs)[row]
            if (predicted != NOT_SCORED).sum() >= _ENOUGH_UNSEEN_ROWS:
                break
        return predicted

    def predict(self, evidence: Evidence) -> Predictions:
        scores = self.scorer.score(evidence)
        labels = self._labels(scores.pairs)
        if scores.bags is None or scores.paths is None:
            return Predictions(labels, scores.pairs)
        # A false pair is shown with the path that came closest to true.
        argued = labels if self.threshold is None else np.ones_like(labels)
        return Predictions(labels, scores.pairs, scores.bags.witnesses(scores.paths, argued))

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
    """Refuses to train a text method on the paths of graphs alone."""
    if not any(resource.kind == CORPUS for resource in training.examples.evidence.sources.resources):
        raise LinkerError(
            f"--method {method} learns from text. Pass the --paths that extract-text-paths wrote."
        )


def _split(training: Training) -> tuple[Examples, Examples, Examples]:
    """The rows to fit, those to tune on, and those that set the threshold.

    The last two are the same, except that a guarantee needs more rows, which nothing was tuned on.
    """
    if training.options["min_precision"] is None:
        train, val = _train_and_val(training)
        return train, val, val
    training = without_repeats(training)
    aside = np.isin(fold_of_rows(training.examples, training.seed), _GUARANTEE_FOLDS)
    train, val = _train_and_val(_only(training, np.flatnonzero(~aside)))
    return train, val, training.examples.take(np.flatnonzero(aside))


def _only(training: Training, rows: np.ndarray) -> Training:
    train_rows = int((rows < training.train_rows).sum())
    return replace(training, examples=training.examples.take(rows), train_rows=train_rows)


def _train_and_val(training: Training) -> tuple[Examples, Examples]:
    """The rows to fit and to tune on. If validation lacks several classes, a fifth of all stand in."""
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
