"""The part of a graph that one group holds during a round."""

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, to_numpy
from linker_spark.graph.adjacency import build_adjacency, distinct, positions
from linker_spark.search.joins.layout import LIST_ENTRIES


class Subgraph:
    """Nodes are numbered in the order of their ids, as in the index, so witnesses come out the same."""

    def __init__(self, entries: pa.Table, other_nodes: list[np.ndarray], types: int) -> None:
        node, neighbour, step = (to_numpy(entries[column]) for column in LIST_ENTRIES.names)
        self.ids = distinct(np.concatenate([node, neighbour, *other_nodes]))
        self.adjacency = build_adjacency(
            len(self.ids), types, self.number(node), self.number(neighbour), step
        )

    def number(self, ids: np.ndarray) -> np.ndarray:
        return positions(self.ids, ids)

    def lists(self, chosen: np.ndarray) -> pa.Table:
        """The entries of the nodes where `chosen` is true."""
        offsets, neighbours, steps = self.adjacency
        degrees = np.diff(offsets)
        kept = np.repeat(chosen, degrees)
        columns = np.repeat(self.ids[chosen], degrees[chosen]), self.ids[neighbours[kept]], steps[kept]
        return pa.Table.from_arrays([from_numpy(column) for column in columns], schema=LIST_ENTRIES)
