"""The part of a graph that one group holds during a round."""

import numpy as np

from linker_spark.arrays import from_numpy, to_numpy
from linker_spark.graph.adjacency import build_adjacency
from linker_spark.search.joins.workspace import EDGE, IN, OUT


class Subgraph:
    """Nodes are numbered in the order of their ids, as in the index, so witnesses come out the same."""

    def __init__(self, edges: np.ndarray, other_nodes: list[np.ndarray], types: int) -> None:
        mentions = [edges["src"], edges["dst"], *other_nodes]
        encoded = from_numpy(np.concatenate(mentions)).dictionary_encode()
        order = np.argsort(ids := to_numpy(encoded.dictionary))
        numbers = np.empty(len(ids), np.int32)
        numbers[order] = np.arange(len(ids))
        bounds = np.cumsum(list(map(len, mentions)))[:-1]
        src, dst, *self.other_nodes = np.split(numbers[to_numpy(encoded.indices)], bounds)
        self.ids = ids[order]
        self.adjacency = build_adjacency(len(ids), types, src, dst, 2 * edges["type"])

    def edges(self, halves: np.ndarray) -> np.ndarray:
        """The edges in those halves of each node's list."""
        offsets, neighbours, steps = self.adjacency
        nodes = np.repeat(np.arange(len(halves), dtype=np.int32), np.diff(offsets))
        outs, ins = (halves & 0b11 * half != 0 for half in (OUT, IN))
        kept = np.flatnonzero((steps & 1 == 0) & (outs[nodes] | ins[neighbours]))
        return np.rec.fromarrays([self.ids[nodes[kept]], self.ids[neighbours[kept]], steps[kept] >> 1], EDGE)
