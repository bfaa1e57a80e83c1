"""Where to cut a model's scores, chosen on rows that it was not fitted to."""

import numpy as np

from linker_spark.models.base import Training
from linker_spark.models.scores import threshold_counts
from linker_spark.models.tuning import choose

# Of the cuts tested for `min_precision`, each accepts about this many times the pairs of the one before.
_GROWTH = 1.02


def choose_threshold(training: Training, held_out: np.ndarray, refitted: np.ndarray | None = None) -> float:
    """The cut that best meets `min_precision` or `beta2`, given each row's held-out probability.

    `refitted` has the rows' probabilities under the model that is kept, if that was fitted anew.
    """
    labels = training.examples.labels
    levels, true, false = threshold_counts(held_out, labels)
    # Halfway down to the next score, since a pair just below the last one accepted is most like it.
    cuts = (levels + np.append(levels[1:], 0)) / 2
    if training.options["min_precision"] is not None:
        size = np.floor(np.log(true + false) / np.log(_GROWTH))
        true, false = true * (levels > 0), false * (levels > 0)  # a score of 0 is never accepted
        kept = (np.diff(size, append=np.inf) > 0) | (np.append(levels[1:], 0) == 0)
        cuts, true, false = cuts[kept], true[kept], false[kept]
    if refitted is None:
        return float(cuts[choose(training, true, false)])
    by_label = (np.sort(refitted[labels == label]) for label in (1, 0))
    counts = np.column_stack([len(scores) - np.searchsorted(scores, cuts) for scores in by_label])
    return float(cuts[choose(training, true, false, counts)])
