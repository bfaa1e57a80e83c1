"""Models with one weight vector, trained on Jansche's smoothed F_β: probabilities stand in for counts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from linker_spark.evidence.paths import Evidence, Examples
from linker_spark.io.storage import Location
from linker_spark.models import tuning
from linker_spark.models.base import Model, Predictions, Training
from linker_spark.models.options import BETA2, MIN_PRECISION, PREVALENCE, REGULARIZATION
from linker_spark.models.scores import f_beta
from linker_spark.models.thresholds import choose_threshold
from linker_spark.models.unseen_terms import NOT_SCORED, lexical_folds, note_unseen_terms, term_groups

Gradient = Callable[[np.ndarray], np.ndarray]

SMOOTH_F_OPTIONS = (BETA2, MIN_PRECISION, PREVALENCE, REGULARIZATION)
MAX_ITERATIONS = 200
_NEAR_ZERO = 1e-9
_BETA2_FOR_PRECISION = 0.05  # so that the fit tells the surest pairs from the likely ones


def sigmoid(values: np.ndarray) -> np.ndarray:
    """Probabilities from log-odds, without overflow."""
    return 0.5 + 0.5 * np.tanh(values / 2)


class Design(ABC):
    """The pairs of one evidence, as a function of the weights. The last weight is a bias."""

    width: int

    @abstractmethod
    def forward(self, weights: np.ndarray) -> tuple[np.ndarray, Gradient]:
        """Each pair's probability, and what turns a gradient over those into one over the weights."""


class LinearDesign(Design):
    """Logistic regression."""

    def __init__(self, features: np.ndarray) -> None:
        self._features = features
        self.width = features.shape[1] + 1

    def forward(self, weights: np.ndarray) -> tuple[np.ndarray, Gradient]:
        features = self._features
        probabilities = sigmoid((features @ weights[:-1].astype(features.dtype)).astype(float) + weights[-1])

        def gradient(over_pairs: np.ndarray) -> np.ndarray:
            slopes = over_pairs * probabilities * (1 - probabilities)
            return np.append(slopes.astype(features.dtype) @ features, slopes.sum())

        return probabilities, gradient


@dataclass(frozen=True, eq=False)
class SmoothFModel(Model):
    """A model with one weight vector and a threshold.

    A subclass says how pairs become a `Design`, by settings that are saved with the weights.
    """

    penalties: ClassVar[tuple[float, ...]] = (1e-3, 1e-4, 1e-5)  # the strongest first
    memorises_terms: ClassVar[bool] = False

    settings: dict[str, Any]
    weights: np.ndarray
    threshold: float = 0.5

    @classmethod
    @abstractmethod
    def choose_settings(cls, training: Training) -> dict[str, Any]:
        """What `build_design` needs to know of the training data and the options."""

    @classmethod
    @abstractmethod
    def build_design(cls, settings: dict[str, Any], evidence: Evidence) -> Design:
        """The pairs as a function of the weights."""

    @classmethod
    def design(cls, settings: dict[str, Any], evidence: Evidence) -> Design:
        """The pairs' design, built once for all the models that share these settings."""
        built_for, design = evidence.derived.get(cls, (None, None))
        if built_for is not settings:
            design = cls.build_design(settings, evidence)
            evidence.derived[cls] = settings, design
        return design

    @classmethod
    def fit(cls, training: Training) -> Self:
        training = tuning.without_repeats(training)
        settings = cls.choose_settings(training)
        design, examples = cls.design(settings, training.examples.evidence), training.examples
        fitter, penalties = _Fitter(design, tuning.false_weight(training)), cls._penalties(training)
        by_precision = training.options["min_precision"] is not None
        penalty, threshold = penalties[0], 0.5
        beta2 = _BETA2_FOR_PRECISION if by_precision else training.options["beta2"]
        # A penalty tuned on the rows that test `min_precision` would flatter their precision.
        if len(penalties) > 1 and not by_precision:
            accepted = np.array([fitter.cross_validate(training, beta2, each) for each in penalties]) >= 0.5
            best = tuning.choose(training, accepted @ examples.labels, accepted @ (1 - examples.labels))
            penalty = penalties[best]
        weights = fitter.fit(examples, [beta2], penalty)[0]
        if by_precision:
            held_out = fitter.cross_validate(training, beta2, penalty)
            threshold = choose_threshold(training, held_out, design.forward(weights)[0][examples.pair])
        training.notes["regularization"] = penalty
        if cls.memorises_terms:
            predicted = np.full(len(examples), NOT_SCORED)
            groups = term_groups(examples.evidence.pairs, training.seed)[examples.pair]
            for fitted, held in lexical_folds(groups):
                predicted[held] = fitter.refit_and_score(examples, fitted, held, beta2, penalty) >= threshold
            note_unseen_terms(training, predicted)
        return cls(settings, weights, threshold)

    @classmethod
    def sweep(cls, training: Training, beta2s: Sequence[float]) -> list[Self]:
        settings = cls.choose_settings(training)
        fitter = _Fitter(cls.design(settings, training.examples.evidence), tuning.false_weight(training))
        fits = zip(
            *(fitter.fit(training.train, beta2s, each) for each in cls._penalties(training)), strict=True
        )
        judged = training.val or training.train
        return [
            cls(settings, candidates[np.argmax([fitter.score(each, judged, beta2) for each in candidates])])
            for beta2, candidates in zip(beta2s, fits, strict=True)
        ]

    def predict(self, evidence: Evidence) -> Predictions:
        scores = self.design(self.settings, evidence).forward(self.weights)[0]
        return Predictions((scores >= self.threshold).astype(int), np.column_stack([1 - scores, scores]))

    def save(self, folder: Location) -> dict[str, Any]:
        return {"threshold": self.threshold, "settings": self.settings, "weights": self.weights.tolist()}

    @classmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self:
        return cls(parameters["settings"], np.array(parameters["weights"]), parameters["threshold"])

    @classmethod
    def _penalties(cls, training: Training) -> tuple[float, ...]:
        given = training.options["regularization"]
        return cls.penalties if given is None else (given,)


def smoothed_f(
    probabilities: np.ndarray, true: np.ndarray, false: np.ndarray, beta2: float
) -> tuple[float, np.ndarray]:
    """F_β of the expected counts, and its gradient. `true` and `false` are each pair's rows."""
    scale = beta2 * true.sum() + probabilities @ (true + false) + _NEAR_ZERO
    score = (1 + beta2) * (probabilities @ true) / scale
    return score, ((1 + beta2) * true - score * (true + false)) / scale


def _likelihood(probabilities: np.ndarray, true: np.ndarray, false: np.ndarray) -> tuple[float, np.ndarray]:
    yes, no, rows = probabilities + _NEAR_ZERO, 1 - probabilities + _NEAR_ZERO, true.sum() + false.sum()
    return (true @ np.log(yes) + false @ np.log(no)) / rows, (true / yes - false / no) / rows


@dataclass(frozen=True)
class _Fitter:
    design: Design
    false_weight: float

    def fit(self, examples: Examples, beta2s: Sequence[float], penalty: float) -> list[np.ndarray]:
        """Smoothed F has poor local optima, so each fit starts from the most likely weights."""
        true, false = self._rows(examples)
        start = self._maximise(lambda p: _likelihood(p, true, false), np.zeros(self.design.width), penalty)
        return [
            self._maximise(partial(smoothed_f, true=true, false=false, beta2=beta2), start, penalty)
            for beta2 in beta2s
        ]

    def cross_validate(self, training: Training, beta2: float, penalty: float) -> np.ndarray:
        """Each row's probability under the weights that were fitted without its fold."""
        examples = training.examples
        fold, scores = tuning.fold_of_rows(examples, training.seed), np.zeros(len(examples))
        for held in (fold == number for number in np.unique(fold)):
            scores[held] = self.refit_and_score(examples, ~held, held, beta2, penalty)
        return scores

    def refit_and_score(
        self, examples: Examples, fitted: np.ndarray, held: np.ndarray, beta2: float, penalty: float
    ) -> np.ndarray:
        """The probabilities of the `held` rows, under weights from the `fitted` ones."""
        weights = self.fit(examples.take(fitted), [beta2], penalty)[0]
        return self.design.forward(weights)[0][examples.pair[held]]

    def score(self, weights: np.ndarray, examples: Examples, beta2: float) -> float:
        true, false = self._rows(examples)
        accepted = self.design.forward(weights)[0] >= 0.5
        return f_beta(accepted @ true, accepted @ false, true.sum(), beta2)

    def _rows(self, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        pairs = len(examples.evidence)
        true = np.bincount(examples.pair, examples.labels, pairs)
        return true, np.bincount(examples.pair, 1 - examples.labels, pairs) * self.false_weight

    def _maximise(
        self, measure: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, penalty: float
    ) -> np.ndarray:
        from scipy.optimize import minimize

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            probabilities, gradient = self.design.forward(weights)
            value, slopes = measure(probabilities)
            penalised = np.append(weights[:-1], 0)
            return penalty * penalised @ penalised - value, 2 * penalty * penalised - gradient(slopes)

        return minimize(
            loss, start, jac=True, method="L-BFGS-B", options={"maxiter": MAX_ITERATIONS, "ftol": 1e-6}
        ).x
