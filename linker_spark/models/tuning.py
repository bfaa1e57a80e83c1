"""Cross-validation, and choosing among candidates by their held-out counts."""

from dataclasses import replace
from typing import Any

import numpy as np

from linker_spark.evidence.paths import Examples
from linker_spark.models.base import Training
from linker_spark.models.guarantee import RISK, Candidates, allowing_for_refit, choose_with_guarantee
from linker_spark.models.scores import f_beta, precision_interval, ratio

FOLDS = 5


def fold_of_rows(examples: Examples, seed: int) -> np.ndarray:
    """A fold for each row. A pair's rows share one, and each class is spread evenly."""
    label = np.zeros(len(examples.evidence), int)
    np.maximum.at(label, examples.pair, examples.labels)
    order = np.lexsort((np.random.default_rng(seed).random(len(label)), label))
    return (np.argsort(order) % FOLDS)[examples.pair]


def without_repeats(training: Training) -> Training:
    """What `min_precision` learns from: each pair and label once, since a repeat proves nothing."""
    if training.options["min_precision"] is None:
        return training
    examples = training.examples
    rows = np.sort(np.unique(examples.pair * len(training.classes) + examples.labels, return_index=True)[1])
    return replace(training, examples=examples.take(rows), train_rows=int((rows < training.train_rows).sum()))


def false_weight(training: Training) -> float:
    """How many false pairs in use each false row stands for, at the given prevalence."""
    prevalence = training.options.get("prevalence")
    if prevalence is None:
        return 1.0
    share = training.examples.labels.mean()
    return float((1 - prevalence) / prevalence * share / (1 - share))


def choose(
    training: Training, true: np.ndarray, false: np.ndarray, refitted: np.ndarray | None = None
) -> int:
    """The candidate that best meets `min_precision` or `beta2`, given the held-out rows each accepted.

    Its cross-validated scores go into the training notes. Of equals, the first is chosen.
    For `min_precision` the rows must be `without_repeats`, and if the model that is kept is fitted anew,
    `refitted` has the true and false rows that it accepts, for each candidate.
    """
    weight, positives = false_weight(training), int(training.examples.labels.sum())
    wanted = training.options.get("min_precision")
    if wanted is None:
        best = int(np.argmax(f_beta(true, weight * false, positives, training.options["beta2"])))
    else:
        tested = (true, false) if refitted is None else allowing_for_refit(true, false, refitted)
        best = choose_with_guarantee(Candidates(*tested, positives, weight), wanted, len(training.examples))
        training.notes["guarantee"] = {"precision": wanted, "confidence": 1 - RISK}
    training.notes["cross_validated"] = held_out_summary(training, true[best], false[best])
    return best


def held_out_summary(training: Training, true: float, false: float) -> dict[str, Any]:
    """The scores of a candidate that accepted so many held-out rows of each kind."""
    weight, repeats = false_weight(training), np.bincount(training.examples.pair)
    independent = repeats.sum() / np.square(repeats).sum()  # Kish's share: repeats narrow no interval
    summary = {
        "precision": float(ratio(true, true + weight * false)),
        "precision_interval": precision_interval(true * independent, false * independent, weight),
        "recall": float(true / training.examples.labels.sum()),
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
