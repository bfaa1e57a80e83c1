"""Cross-validation, and choosing among candidates by their held-out counts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from linker_spark.evidence.paths import Examples
from linker_spark.models.base import Tally, Training
from linker_spark.models.guarantee import RISK, Candidates, allowing_for_refit, choose_with_guarantee
from linker_spark.models.scores import f_beta, precision_interval, ratio

FOLDS = 5


class Tuned(Protocol):
    """What a choice among candidates reads of a training, and where it writes its scores."""

    @property
    def options(self) -> Mapping[str, Any]: ...

    @property
    def notes(self) -> dict[str, Any]: ...

    @property
    def tally(self) -> Tally: ...


def fold_of_rows(examples: Examples, seed: int) -> np.ndarray:
    """A fold for each row. A pair's rows share one, and each class is spread evenly."""
    label = np.zeros(len(examples.evidence), int)
    np.maximum.at(label, examples.pair, examples.labels)
    return fold_of_pairs(label, seed)[examples.pair]


def fold_of_pairs(labels: np.ndarray, seed: int) -> np.ndarray:
    """A fold for each of the distinct pairs, given their classes in the pairs' sorted order."""
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    return np.argsort(order) % FOLDS


def without_repeats(training: Training) -> Training:
    """What `min_precision` learns from: each pair and label once, since a repeat proves nothing."""
    if training.options["min_precision"] is None:
        return training
    examples = training.examples
    rows = np.sort(np.unique(examples.pair * len(training.classes) + examples.labels, return_index=True)[1])
    return replace(training, examples=examples.take(rows), train_rows=int((rows < training.train_rows).sum()))


def false_weight(training: Tuned) -> float:
    """How many false pairs in use each false row stands for, at the given prevalence."""
    prevalence = training.options.get("prevalence")
    if prevalence is None:
        return 1.0
    share = training.tally.positives / training.tally.rows
    return float((1 - prevalence) / prevalence * share / (1 - share))


def choose(training: Tuned, true: np.ndarray, false: np.ndarray, refitted: np.ndarray | None = None) -> int:
    """The candidate that best meets `min_precision` or `beta2`, given the held-out rows each accepted.

    Its cross-validated scores go into the training notes. Of equals, the first is chosen.
    For `min_precision` the rows must be `without_repeats`, and if the model that is kept is fitted anew,
    `refitted` has the true and false rows that it accepts, for each candidate.
    """
    weight, positives = false_weight(training), training.tally.positives
    wanted = training.options.get("min_precision")
    if wanted is None:
        best = int(np.argmax(f_beta(true, weight * false, positives, training.options["beta2"])))
    else:
        tested = (true, false) if refitted is None else allowing_for_refit(true, false, refitted)
        best = choose_with_guarantee(Candidates(*tested, positives, weight), wanted, training.tally.rows)
        training.notes["guarantee"] = {"precision": wanted, "confidence": 1 - RISK}
    training.notes["cross_validated"] = held_out_summary(training, true[best], false[best])
    return best


def held_out_summary(training: Tuned, true: float, false: float) -> dict[str, Any]:
    """The scores of a candidate that accepted so many held-out rows of each kind."""
    weight, tally = false_weight(training), training.tally
    independent = tally.rows / tally.squared_repeats  # Kish's share: repeats narrow no interval
    summary = {
        "precision": float(ratio(true, true + weight * false)),
        "precision_interval": precision_interval(true * independent, false * independent, weight),
        "recall": float(true / tally.positives),
    }
    if (prevalence := training.options.get("prevalence")) is not None:
        summary |= {"prevalence": prevalence, "plain_precision": float(ratio(true, true + false))}
    return summary


def describe_scores(scores: dict[str, Any]) -> str:
    """A `held_out_summary` in words."""
    low, high = scores["precision_interval"]
    text = (
        f"precision {scores['precision']:.3f} (95% interval {low:.3f} to {high:.3f}) "
        f"at recall {scores['recall']:.3f}"
    )
    if "prevalence" in scores:
        text += f", reweighted to a prevalence of {scores['prevalence']:g}"
    if "plain_precision" in scores:
        text += f"; the plain precision is {scores['plain_precision']:.3f}"
    return text
