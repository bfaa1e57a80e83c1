"""Splits pairs into blocks of like pairs, so that exact regression in each takes linear time in all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from linker_spark.models.hybrid.inputs import Inputs, PathInputs, ReadingInputs, TermInputs

# The share of x in a pair's place. The first keeps a pair with its reverse, and the others each term's pairs.
SHARES_OF_X = (0.5, 0.99, 0.01)
_SAMPLED_ROWS = 2000


@dataclass(frozen=True)
class Partition:
    """Sends each pair to a block, down a complete binary tree.

    Node i sends a pair on to node 2i + 1, or if it is past the cut to 2i + 2.
    """

    share_of_x: float
    directions: np.ndarray
    cuts: np.ndarray

    @classmethod
    def fit(cls, inputs: Sequence[Inputs], share_of_x: float, max_rows: int) -> tuple[Self, list[np.ndarray]]:
        """Halves each block along its widest direction. Also returns the rows of each block."""
        places = _places(inputs, share_of_x)
        splits = 2 ** max(0, math.ceil(math.log2(len(places) / max_rows))) - 1
        directions, cuts = np.zeros((splits, places.shape[1]), np.float32), np.zeros(splits, np.float32)
        nodes = [np.arange(len(places))]
        for node in range(splits):
            rows = nodes[node]
            sample = places[rows[:: math.ceil(len(rows) / _SAMPLED_ROWS)]]
            centred = sample - sample.mean(axis=0)
            directions[node] = np.linalg.eigh(centred.T @ centred)[1][:, -1]
            along = places[rows] @ directions[node]
            low, high = np.array_split(np.argsort(along, kind="stable"), 2)
            cuts[node] = (along[low[-1]] + along[high[0]]) / 2
            nodes += [np.sort(rows[low]), np.sort(rows[high])]
        return cls(share_of_x, directions, cuts), nodes[splits:]

    def block_of_rows(self, inputs: Sequence[Inputs]) -> np.ndarray:
        """The number of each pair's block."""
        places = _places(inputs, self.share_of_x)
        node = np.zeros(len(places), int)
        for _ in range(len(self.cuts).bit_length()):
            node = 2 * node + 1 + (np.einsum("ij,ij->i", places, self.directions[node]) > self.cuts[node])
        return node - len(self.cuts)


def _places(inputs: Sequence[Inputs], share_of_x: float) -> np.ndarray:
    for own in inputs:
        if isinstance(own, TermInputs):
            vectors = own.vectors.astype(np.float32)
            return share_of_x * vectors[own.ends[:, 0]] + (1 - share_of_x) * vectors[own.ends[:, 1]]
    columns = [own.measures for own in inputs if isinstance(own, PathInputs)]
    columns += [own.states for own in inputs if isinstance(own, ReadingInputs)]
    return np.hstack([*columns, np.zeros((len(columns[0]), 1))], dtype=np.float32)
