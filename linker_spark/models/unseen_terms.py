"""The score on pairs of new terms, for methods that can memorise the terms that they were trained on."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from linker_spark.arrays import to_numpy, whole
from linker_spark.models.base import Training
from linker_spark.models.scores import classification_scores

NOT_SCORED = -1


def term_groups(pairs: pa.Table, seed: int, groups: int = 4) -> np.ndarray:
    """Pairs × 2: the groups of x and y, when the terms are shared out evenly at random."""
    terms = pa.concat_arrays([whole(pairs[end]) for end in "xy"]).dictionary_encode()
    group = np.random.default_rng(seed).permutation(len(terms.dictionary)) % groups
    return group[to_numpy(terms.indices)].reshape(2, -1).T


def lexical_folds(groups: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each of the `term_groups`, the rows with neither term in it, to fit, and with both, to score."""
    for group in np.unique(groups):
        inside = groups == group
        fitted, held = np.flatnonzero(~inside.any(axis=1)), np.flatnonzero(inside.all(axis=1))
        if len(fitted) and len(held):
            yield fitted, held


def score_note(training: Training, labels: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    """Plain precision, recall and F1, and on how many rows, as the training notes hold them."""
    scores = classification_scores(labels, predicted, training.classes)
    return {name: scores[name] for name in ("precision", "recall", "f1", "rows")}


def note_unseen_terms(training: Training, predicted: np.ndarray) -> None:
    """Records the score, given each row's class from a fit without its terms, or `NOT_SCORED`."""
    if (scored := predicted != NOT_SCORED).any():
        labels = training.examples.labels[scored]
        training.notes["unseen_terms"] = score_note(training, labels, predicted[scored])


def describe_note(note: Mapping[str, Any], *, has_prevalence: bool) -> str:
    """A `score_note` in words."""
    rows = f", on {note['rows']:,} rows" if "rows" in note else ""
    precision = "plain precision" if has_prevalence else "precision"
    return f"{precision} {note['precision']:.3f}, recall {note['recall']:.3f}, F1 {note['f1']:.3f}{rows}"
