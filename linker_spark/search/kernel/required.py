"""Searches for paths that use at least one of some edge types.

The graph is doubled. x starts in one copy and y in the other, and only a required edge leads across.
"""

import threading
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.graph.adjacency import Adjacency, build_adjacency
from linker_spark.graph.edge_types import find_edge_types
from linker_spark.graph.store import Graph
from linker_spark.search.kernel.search import Kernel, Piece, Queries, Rules

MOST_EDGES = 20_000_000


def required_keys(graphs: Sequence[Graph], patterns: Sequence[str]) -> dict[str, list[str]]:
    """For each graph, the keys that the patterns name in it. Each must name some in at least one."""
    keys: dict[str, set[str]] = {graph.name: set() for graph in graphs}
    for graph in graphs:
        _refuse_if_too_large(graph)
    for pattern in patterns:
        failures = []
        for graph in graphs:
            try:
                keys[graph.name] |= {
                    row["key"] for row in find_edge_types(graph, [pattern], with_ended=False)
                }
            except LinkerError as error:
                failures.append(str(error))
        if len(failures) == len(graphs):
            raise LinkerError(f"--require: {' '.join(failures) or 'the model has no graph.'}")
    return {name: sorted(own) for name, own in keys.items()}


def _refuse_if_too_large(graph: Graph) -> None:
    if graph.manifest["counts"]["edges"] > MOST_EDGES:
        raise LinkerError(
            f"--require takes graphs of up to {MOST_EDGES:,} edges, and {graph.name} has more. "
            "Cut it down with `linker subgraph`."
        )


class DoubledGraph:
    """In memory, and safe to share between threads."""

    def __init__(self, graph: Graph, adjacency: Adjacency, required: Collection[str]) -> None:
        _refuse_if_too_large(graph)
        self._nodes = nodes = len(adjacency.offsets) - 1
        is_required = np.array([key in required for key in graph.edge_types["key"].to_pylist()])
        forwards = adjacency.steps % 2 == 0
        src = np.repeat(np.arange(nodes, dtype=np.int32), np.diff(adjacency.offsets))[forwards]
        dst, steps = adjacency.neighbours[forwards], adjacency.steps[forwards]
        across = is_required[steps // 2]
        self._steps = 2 * len(is_required)
        self._adjacency = build_adjacency(
            2 * nodes,
            len(is_required),
            np.concatenate([src, src + nodes, src[across], src[across] + nodes]),
            np.concatenate([dst, dst + nodes, dst[across] + nodes, dst[across]]),
            np.concatenate([steps, steps, steps[across], steps[across]]),
        )
        self._per_thread = threading.local()

    def search(self, queries: Queries, rules: Rules, max_lengths: np.ndarray) -> Iterator[Piece]:
        """As `Kernel.search`. Equal terms have no path."""
        if not hasattr(self._per_thread, "kernel"):
            self._per_thread.kernel = Kernel(self._adjacency, self._steps)
        pairs = queries.pairs.copy()
        pairs[pairs[:, 0] != pairs[:, 1], 1] += len(queries.is_term)
        doubled = Queries(
            np.concatenate([queries.offsets[:-1], queries.offsets + len(queries.nodes)]),
            np.concatenate([queries.nodes, queries.nodes + self._nodes]),
            np.tile(queries.is_term, 2),
            pairs,
        )
        for piece in self._per_thread.kernel.search(doubled, rules._replace(same_term=False), max_lengths):
            for edges in piece.layers.values():
                edges[:, :2] %= self._nodes
            yield replace(piece, rows=piece.rows._replace(via=piece.rows.via % self._nodes))
