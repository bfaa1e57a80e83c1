"""What training maximises."""

from dataclasses import dataclass

import numpy as np

from linker_spark.models.scores import f_beta

TIE_BREAK = 1e-13  # a cost for each type, too small to outweigh any example: ties go to the shorter list


@dataclass(frozen=True)
class Objective:
    """F_β over some groups of the labelled rows, less a cost for each listed type.

    Counts have two columns for each group: its true rows, and its false ones.
    """

    beta2: float
    type_cost: float
    groups: tuple[int, ...]
    false_weight: float = 1.0

    def select(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The true and the false rows that this objective sees."""
        columns = 2 * np.array(self.groups)
        return counts[..., columns].sum(axis=-1), counts[..., columns + 1].sum(axis=-1)

    def fitness(self, counts: np.ndarray, totals: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return self.fitness_of(*self.select(counts), totals, sizes)

    def fitness_of(
        self, true: np.ndarray, false: np.ndarray, totals: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        """Of whitelists of those sizes that accept so many of the true and false rows that it sees."""
        score = f_beta(true, false * self.false_weight, self.select(totals)[0], self.beta2)
        return score - (self.type_cost + TIE_BREAK) * sizes

    def may_borrow_from(self, other: "Objective") -> bool:
        """Whether the other's whitelists saw none of the rows that this one holds out."""
        return set(other.groups) <= set(self.groups)
