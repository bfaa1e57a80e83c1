"""Searches for paths that use at least one of some edge types.

The graph is doubled. x starts in one copy and y in the other, and only a required edge leads across.
The shortest walk there may go out to a required edge and come back. Such a detour is no path, and the
pair is then searched again for paths that repeat no node.
"""

import threading
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.graph.adjacency import Adjacency, build_adjacency
from linker_spark.graph.edge_types import find_edge_types
from linker_spark.graph.store import Graph
from linker_spark.search.kernel import simple_paths
from linker_spark.search.kernel.frontiers import DST, NO_PATH, SRC, X, Y, make_balls
from linker_spark.search.kernel.path_types import Rows
from linker_spark.search.kernel.search import Kernel, Piece, Queries, Rules
from linker_spark.search.kernel.step_codes import FIRST, LAST

MAX_EDGES = 20_000_000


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
    if graph.manifest["counts"]["edges"] > MAX_EDGES:
        raise LinkerError(
            f"--require takes graphs of up to {MAX_EDGES:,} edges, and {graph.name} has more. "
            "Cut it down with `linker subgraph`."
        )


class DoubledGraph:
    """Searches for paths with a required edge. It is held in memory, and safe to share between threads."""

    def __init__(self, graph: Graph, adjacency: Adjacency, required: Collection[str]) -> None:
        _refuse_if_too_large(graph)
        self._nodes = nodes = len(adjacency.offsets) - 1
        is_required = np.array([key in required for key in graph.edge_types["key"].to_pylist()])
        forwards = adjacency.steps % 2 == 0
        src = np.repeat(np.arange(nodes, dtype=np.int32), np.diff(adjacency.offsets))[forwards]
        dst, steps = adjacency.neighbours[forwards], adjacency.steps[forwards]
        across = is_required[steps // 2]
        self._is_required = is_required.repeat(2)
        self._adjacency = build_adjacency(
            2 * nodes,
            len(is_required),
            np.concatenate([src, src + nodes, src[across], src[across] + nodes]),
            np.concatenate([dst, dst + nodes, dst[across] + nodes, dst[across]]),
            np.concatenate([steps, steps, steps[across], steps[across]]),
        )
        self._per_thread = threading.local()

    def search(self, queries: Queries, rules: Rules, max_lengths: np.ndarray) -> Iterator[Piece]:
        """As `Kernel.search`, with each path type counted once. Ends that share a node have none."""
        own = self._per_thread
        if not hasattr(own, "kernel"):
            own.kernel = Kernel(self._adjacency, len(self._is_required))
            own.balls, own.trail = make_balls(2 * self._nodes), simple_paths.make_trail(self._nodes)
        pairs = queries.pairs.copy()
        pairs[:, Y] = np.where(self._share_a_node(queries), pairs[:, X], pairs[:, Y] + len(queries.is_term))
        doubled = Queries(
            np.concatenate([queries.offsets[:-1], queries.offsets + len(queries.nodes)]),
            np.concatenate([queries.nodes, queries.nodes + self._nodes]),
            np.tile(queries.is_term, 2),
            pairs,
        )
        for piece in own.kernel.search(doubled, rules._replace(same_term=False), max_lengths):
            yield self._without_detours(piece, doubled, rules, max_lengths)

    def _without_detours(
        self, piece: Piece, queries: Queries, rules: Rules, max_lengths: np.ndarray
    ) -> Piece:
        rows, first = piece.rows._replace(via=piece.rows.via % self._nodes), piece.pairs.start
        lengths = piece.lengths.copy()
        is_detour = self._are_detours(rows, lengths[rows.pair - first], queries)
        kept = [Rows(*(column[~is_detour] for column in rows))]
        has_path = np.isin(piece.pairs, kept[0].pair)
        for pair in np.unique(rows.pair[is_detour]).tolist():
            shortest = int(lengths[pair - first])
            longest = shortest if has_path[pair - first] else int(max_lengths[pair])
            length, steps, via = self._simple_paths(queries, rules, pair, shortest, longest)
            if not has_path[pair - first]:
                lengths[pair - first] = length if len(steps) else NO_PATH
            kept.append(_as_rows(pair, steps, via, rows.steps.shape[1]))
        layers = {
            pair: self._between_ends(edges, queries, pair)
            for pair, edges in piece.layers.items()
            if lengths[pair - first] == piece.lengths[pair - first]
        }
        rows = Rows(*map(np.concatenate, zip(*kept, strict=True)))
        has_one_row = np.isin(rows.pair, list(layers)) | rules.witness_only
        return Piece(
            piece.pairs, lengths, _distinct_types(rows, lengths[rows.pair - first], has_one_row), layers
        )

    def _are_detours(self, rows: Rows, lengths: np.ndarray, queries: Queries) -> np.ndarray:
        """Whether each witness repeats a node, or passes through one that x or y stands for."""
        columns = np.arange(rows.via.shape[1])
        is_inner = columns < lengths[:, None] - 1
        ordered = np.sort(np.where(is_inner, rows.via, -1 - columns), axis=1)
        is_detour = (ordered[:, 1:] == ordered[:, :-1]).any(axis=1)
        inner_rows = np.nonzero(is_inner)[0]
        for side in (X, Y):
            ends = queries.pairs[rows.pair[inner_rows], side]
            is_detour[inner_rows[self._stands_for(queries, ends, rows.via[is_inner])]] = True
        return is_detour

    def _share_a_node(self, queries: Queries) -> np.ndarray:
        """For each pair, whether its ends do, as two spellings of one term may."""
        xs, ys = queries.pairs.T
        sizes = np.diff(queries.offsets)[xs]
        pairs = np.repeat(np.arange(len(xs)), sizes)
        nodes = queries.nodes[np.arange(len(pairs)) + (queries.offsets[xs] - np.cumsum(sizes) + sizes)[pairs]]
        return np.bincount(pairs[self._stands_for(queries, ys[pairs], nodes)], minlength=len(xs)) > 0

    def _stands_for(self, queries: Queries, numbers: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """Whether each of those queries stands for its node, in either copy."""
        owners = np.repeat(np.arange(len(queries.is_term)), np.diff(queries.offsets))
        known = owners * self._nodes + queries.nodes % self._nodes
        return np.isin(numbers.astype(np.int64) * self._nodes + nodes, known)

    def _simple_paths(
        self, queries: Queries, rules: Rules, pair: int, shortest: int, longest: int
    ) -> tuple[int, np.ndarray, np.ndarray]:
        own, (xs, ys) = self._per_thread, _ends(queries, pair)
        own.balls.roles[:] = queries.is_term[queries.pairs[pair]] * (FIRST, LAST)
        length, count = simple_paths.find_simple_paths(
            self._adjacency, own.kernel.edge_filter(rules.allowed), self._is_required, own.balls,
            xs, ys, shortest, longest, simple_paths.MAX_EFFORT, own.trail,
        )  # fmt: skip
        return length, own.trail.steps[:count, :length], own.trail.nodes[:count, :length] % self._nodes

    def _between_ends(self, edges: np.ndarray, queries: Queries, pair: int) -> np.ndarray:
        """A layered graph on the nodes of one copy, with no edge back to x or y. Other detours remain."""
        edges[:, [SRC, DST]] %= self._nodes
        is_back = np.isin(edges[:, DST], np.concatenate(_ends(queries, pair)) % self._nodes)
        return np.unique(edges[~is_back | (edges[:, -1] == edges[:, -1].max())], axis=0)


def _ends(queries: Queries, pair: int) -> list[np.ndarray]:
    return [queries.nodes[queries.offsets[end] : queries.offsets[end + 1]] for end in queries.pairs[pair]]


def _as_rows(pair: int, steps: np.ndarray, via: np.ndarray, width: int) -> Rows:
    padded = np.zeros((2, len(steps), width), np.int32)
    padded[:, :, : steps.shape[1]] = steps, via
    return Rows(np.full(len(steps), pair, np.int32), np.ones(len(steps), np.int64), *padded)


def _distinct_types(rows: Rows, lengths: np.ndarray, has_one_row: np.ndarray) -> Rows:
    """A row for each pair's sequence of steps, or where it `has_one_row`, for the first of them."""
    steps = np.where(np.arange(rows.steps.shape[1]) < lengths[:, None], rows.steps, 0)
    order = np.lexsort([*steps.T[::-1], rows.pair])
    is_first = np.diff(rows.pair[order], prepend=-1) != 0
    is_new = np.diff(steps[order], axis=0, prepend=-1).any(axis=1) & ~has_one_row[order]
    kept = order[is_first | is_new]
    return Rows(rows.pair[kept], np.ones(len(kept), np.int64), rows.steps[kept], rows.via[kept])
