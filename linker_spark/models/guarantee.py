"""The statistics of `--min-precision`: which candidate model may promise a precision, from counts alone.

Each candidate gets an exact binomial test on the held-out pairs that it accepts. The tests share one
level, set so that all of them together err in at most one run of ten (Westfall and Young's min-p method).
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.models.scores import ratio

RISK = 0.1
_SIMULATED_RUNS = 10_000
_LABEL_MULTIPLES = 1.1 ** np.arange(1, 60)  # of the labels at hand, tried for the advice in a refusal


class PrecisionNotPromisedError(LinkerError):
    """The labels cannot show that any model has the precision that was asked for."""

    def __init__(self, message: str, offer: float | None = None) -> None:
        super().__init__(message)
        self.offer = offer  # the highest `min_precision` that the same training would grant


@dataclass(frozen=True)
class Candidates:
    """Models from strict to lenient, by the distinct held-out pairs that each accepts."""

    true: np.ndarray
    false: np.ndarray
    positives: int  # true pairs among all that were held out
    false_weight: float = 1.0  # how many false pairs in use each labelled one stands for

    def passing(self, precision: float) -> np.ndarray:
        """Which candidates may promise the precision."""
        from scipy.special import bdtr

        # The share of false pairs among the accepted, as labelled, that leaves exactly this precision in use.
        error_rate = (1 - precision) / (1 - precision + precision * self.false_weight)
        accepted = self.true + self.false
        # One that could not pass whatever its labels are does not count as a try.
        tested = ((1 - error_rate) ** accepted <= RISK) & ((1 - error_rate) * accepted <= self.positives)
        if not tested.any():
            return tested
        p_values = bdtr(self.false, accepted, error_rate)
        level = _shared_level(np.unique(accepted[tested]), error_rate)
        return tested & (self.true > 0) & (p_values < level)

    def best(self, precision: float) -> int | None:
        """The candidate of highest recall that may promise the precision, if any may."""
        passing = self.passing(precision)
        merit = self.true + ratio(self.true, self.true + self.false) / 2
        return int(np.argmax(passing * merit)) if passing.any() else None

    def highest_promise(self, below: float) -> float | None:
        """The highest precision, in hundredths, that some candidate may promise."""
        from scipy.special import betaincinv

        alone = betaincinv(np.maximum(self.true, 1e-9), self.false + 1, RISK).max(initial=0)
        ceiling = min(below, alone / (alone + self.false_weight * (1 - alone)))
        hundredths = range(math.floor(100 * ceiling), 0, -1)
        return next((each / 100 for each in hundredths if self.passing(each / 100).any()), None)

    def labels_multiple(self, precision: float) -> float | None:
        """How many times the labels would show the precision, if new ones are like the old."""
        accepted = self.true + self.false
        # Half an error is added, or a few pairs without one would be taken for a flawless model.
        error_rates = (self.false + 0.5) / (accepted + 1)

        def is_enough(multiple: float) -> bool:
            sizes = np.rint(accepted * multiple).astype(np.int64)
            false = np.rint(sizes * error_rates).astype(np.int64)
            grown = replace(self, true=sizes - false, false=false, positives=round(self.positives * multiple))
            return bool(grown.passing(precision).any())

        first = bisect_left(_LABEL_MULTIPLES.tolist(), True, key=is_enough)
        return float(_LABEL_MULTIPLES[first]) if first < len(_LABEL_MULTIPLES) else None


def choose_with_guarantee(candidates: Candidates, precision: float, labelled_pairs: int) -> int:
    """The candidate to keep. If there is none, the error says what could be promised instead."""
    if (best := candidates.best(precision)) is not None:
        return best
    offer = "They cannot promise any precision."
    if promise := candidates.highest_promise(precision):
        recall = candidates.true[candidates.best(promise)] / candidates.positives
        offer = f"They can promise --min-precision {promise:g}, at a recall of about {recall:.2f}."
    advice = (
        f"More labels alone are unlikely to reach {precision:g}: add resources, or look for wrong labels."
    )
    if multiple := candidates.labels_multiple(precision):
        more = math.ceil(float(f"{labelled_pairs * (multiple - 1):.2g}"))
        advice = f"To promise {precision:g} would take about {more:,} more labelled pairs like them."
    kind = "precision" if candidates.false_weight == 1 else "reweighted precision"
    raise PrecisionNotPromisedError(
        f"These {labelled_pairs:,} labelled pairs cannot promise a {kind} of {precision:g} "
        f"in 9 runs of 10. {offer} {advice}",
        promise,
    )


def allowing_for_refit(
    true: np.ndarray, false: np.ndarray, refitted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The counts to test, given the held-out ones and each refitted candidate's own (true, false).

    The model that is kept is fitted to all folds, and may accept what no fold's model did. So it is
    credited with the fewer true pairs, and charged with the more false ones.
    """
    return np.minimum(true, refitted[:, 0]), np.maximum(false, refitted[:, 1])


def _shared_level(sizes: np.ndarray, error_rate: float) -> float:
    """The p-value that the luckiest candidate beats in one run of ten, when none deserves to.

    Each simulated candidate accepts the pairs of the one before and some more, all with this error rate.
    """
    from scipy.special import bdtr

    random = np.random.default_rng(0)
    errors, lowest = np.zeros(_SIMULATED_RUNS, np.int64), np.ones(_SIMULATED_RUNS)
    for size, added in zip(sizes, np.diff(sizes, prepend=0), strict=True):
        errors += random.binomial(added, error_rate, _SIMULATED_RUNS)
        fewest = errors.min()
        p_values = bdtr(np.arange(fewest, errors.max() + 1), size, error_rate)
        lowest = np.minimum(lowest, p_values[errors - fewest])
    bonferroni = RISK / len(sizes)  # always safe, and exact for one candidate
    return float(np.clip(np.quantile(lowest, RISK, method="lower"), bonferroni, RISK))
