"""Runs both phases for many pairs over adjacency lists. Both strategies end here."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from linker_spark.graph.adjacency import Adjacency
from linker_spark.search.kernel import frontiers
from linker_spark.search.kernel.edge_filter import EdgeFilter, make_edge_filter
from linker_spark.search.kernel.frontiers import NEITHER, NO_PATH, OUT_OF_ROOM, Balls, X, Y, make_balls
from linker_spark.search.kernel.path_types import TOO_MANY, Rows, Walk, make_walk, read_types
from linker_spark.search.kernel.step_codes import FIRST, LAST, StepCodes
from linker_spark.search.settings import LONGEST_PATH, MAX_PATH_TYPES, SearchSettings
from linker_spark.steps import SAME_CONCEPT, SAME_TERM

_ROWS_PER_PIECE = 200_000
_DONE = 0
_FILTERS_KEPT = 8


class Queries(NamedTuple):
    """As in `Ends`, with nodes numbered as the adjacency lists number them."""

    offsets: np.ndarray
    nodes: np.ndarray
    is_term: np.ndarray
    pairs: np.ndarray


class Rules(NamedTuple):
    """Which paths count. `allowed` and `naming` have an item for each step."""

    allowed: np.ndarray
    naming: np.ndarray
    same_term: bool
    same_concept: bool
    witness_only: bool


@dataclass(frozen=True)
class Piece:
    """The results for a run of pairs, in numbers."""

    pairs: range
    lengths: np.ndarray  # for each pair of the run; NO_PATH if none
    rows: Rows
    layers: dict[int, np.ndarray]  # for a pair with too many types: rows of src, dst, step, depth


def make_rules(codes: StepCodes, settings: SearchSettings) -> Rules:
    """The settings as the kernel reads them."""
    types, excluded = settings.edge_types, codes.allowed(settings.excluded)
    same_term, same_concept = (
        (types is None or name in types) and name not in settings.excluded
        for name in (SAME_TERM, SAME_CONCEPT)
    )
    # Terms share no concept by a naming edge that neither may take.
    is_gone = (excluded[::2] >> FIRST & excluded[1::2] >> LAST & 1).astype(bool).repeat(2)
    allowed = codes.allowed(types) & ~excluded
    return Rules(allowed, codes.naming & ~is_gone, same_term, same_concept, settings.witness_only)


class Kernel:
    """Searches one graph on one thread. Pages that a search never touches cost nothing."""

    def __init__(self, graph: Adjacency, steps: int, room: int = 1 << 16) -> None:
        self._graph, self._steps = graph, steps
        self._nodes = len(graph.offsets) - 1
        self._balls = make_balls(self._nodes)
        self._shared = np.empty(self._nodes, np.int32)
        self._layers = np.zeros((LONGEST_PATH, 2), np.int64)
        self._filters = lru_cache(_FILTERS_KEPT)(
            lambda allowed: make_edge_filter(graph, np.frombuffer(allowed, np.uint8).copy())
        )
        self._make_room(room)

    def search(self, queries: Queries, rules: Rules, max_lengths: np.ndarray) -> Iterator[Piece]:
        """The pairs' results, in at least one piece. Where pieces end depends on the results alone."""
        total, width = len(queries.pairs), int(max_lengths.max(initial=1))
        lengths = np.empty(total, np.int32)
        capacity = min(_ROWS_PER_PIECE, total * MAX_PATH_TYPES) + MAX_PATH_TYPES
        edge_filter, pair = self.edge_filter(rules.allowed), 0
        while True:
            first, row, layers = pair, 0, {}
            rows = Rows(
                np.empty(capacity, np.int32),
                np.empty(capacity, np.int64),
                np.empty((capacity, width), np.int32),
                np.empty((capacity, width), np.int32),
            )
            layered_edges = 0
            while pair < total and row + layered_edges < _ROWS_PER_PIECE:
                outcome, pair, row = _search_pairs(
                    self._graph, edge_filter, queries, rules, max_lengths, self._balls, self._shared,
                    self._walk, self._edges, self._layers, lengths, rows, pair, row,
                    _ROWS_PER_PIECE - layered_edges,
                )  # fmt: skip
                if outcome == OUT_OF_ROOM:
                    self._make_room(4 * len(self._edges))
                elif outcome == TOO_MANY:
                    layers[pair - 1] = self._layered_graph(lengths[pair - 1])
                    layered_edges += len(layers[pair - 1])
            yield Piece(range(first, pair), lengths[first:pair], Rows(*(part[:row] for part in rows)), layers)
            if pair == total:
                return

    def edge_filter(self, allowed: np.ndarray) -> EdgeFilter:
        """The filter for those steps, with what earlier searches noted of the hubs."""
        return self._filters(allowed.tobytes())

    def _make_room(self, room: int) -> None:
        self._edges = np.empty((room, 4), np.int32)
        self._walk = make_walk(self._nodes, self._steps, room)

    def _layered_graph(self, length: int) -> np.ndarray:
        edges = self._edges[: self._layers[:length].max()].copy()
        for depth, (begin, end) in enumerate(self._layers[:length]):
            edges[begin:end, 3] = depth
        return edges


@njit(cache=True, nogil=True)
def _search_pairs(
    graph: Adjacency,
    edge_filter: EdgeFilter,
    queries: Queries,
    rules: Rules,
    max_lengths: np.ndarray,
    balls: Balls,
    shared: np.ndarray,
    walk: Walk,
    edges: np.ndarray,
    layers: np.ndarray,
    lengths: np.ndarray,
    rows: Rows,
    first_pair: int,
    row: int,
    max_rows: int,
) -> tuple[int, int, int]:
    """Searches until the rows are full or the caller is needed. Returns why, the next pair and row."""
    for pair in range(first_pair, len(queries.pairs)):
        if row >= max_rows:
            return _DONE, pair, row
        x, y = queries.pairs[pair, X], queries.pairs[pair, Y]
        xs = queries.nodes[queries.offsets[x] : queries.offsets[x + 1]]
        ys = queries.nodes[queries.offsets[y] : queries.offsets[y + 1]]
        balls.roles[X], balls.roles[Y] = FIRST * queries.is_term[x], LAST * queries.is_term[y]
        if x == y:
            length = 0 if rules.same_term else NO_PATH
        else:
            length = _distance(
                graph, edge_filter, rules, balls, xs, ys, max_lengths[pair], shared, edges, layers
            )
        if length == OUT_OF_ROOM:
            return OUT_OF_ROOM, pair, row
        lengths[pair] = length
        end, layered = row, False
        if length == 0:
            rows.sequences[row], end = 1, row + 1
        elif length > 0:
            used = edges[: max(layers[0, 1], layers[length - 1, 1])]
            end = TOO_MANY
            for first_only in (rules.witness_only, True):
                if end == TOO_MANY:
                    layered = first_only != rules.witness_only
                    end = read_types(walk, used, length, xs, first_only, rows, row)
            if end == OUT_OF_ROOM:
                return OUT_OF_ROOM, pair, row
        for written in range(row, end):
            rows.pair[written] = pair
        row = end
        if layered:
            return TOO_MANY, pair + 1, row
    return _DONE, len(queries.pairs), row


@njit(cache=True, nogil=True)
def _distance(
    graph: Adjacency,
    edge_filter: EdgeFilter,
    rules: Rules,
    balls: Balls,
    xs: np.ndarray,
    ys: np.ndarray,
    max_length: int,
    shared: np.ndarray,
    edges: np.ndarray,
    layers: np.ndarray,
) -> int:
    """`connect`, under the rules on equal terms and on shared concepts.

    Where sharing a concept is no evidence, a path may start or end at a shared concept but not do
    both. So each end is closed to them in turn, and the shorter result stands.
    """
    if frontiers.start(balls, xs, ys):
        frontiers.clear(balls)
        return 0 if rules.same_term else NO_PATH
    closed = shared[:0]
    if not rules.same_concept:
        if balls.roles[X] and balls.roles[Y]:
            closed = shared[: frontiers.find_shared(graph, rules.naming, balls, shared)]
        elif _term_names_concept(graph, rules.naming, balls):
            frontiers.clear(balls)
            return NO_PATH
    best = NO_PATH
    for attempt in range(3):
        side = attempt & 1 if len(closed) else NEITHER
        if attempt:
            frontiers.start(balls, xs, ys)
        length = frontiers.connect(graph, edge_filter, balls, max_length, side, closed, edges, layers)
        frontiers.clear(balls)
        if side == NEITHER or length == OUT_OF_ROOM or attempt == 2:
            break
        if attempt == 0:
            best = length
        elif best == NO_PATH or 0 < length < best:
            break
    return length


@njit(cache=True, nogil=True)
def _term_names_concept(graph: Adjacency, naming: np.ndarray, balls: Balls) -> bool:
    """Whether one end is a term that names the concept at the other end."""
    for side in range(2):
        if balls.roles[side] and len(frontiers.level(balls, 1 - side, 0)):
            concept = balls.reached[1 - side, 0]
            for node in frontiers.level(balls, side, 0):
                for at in range(graph.offsets[node], graph.offsets[node + 1]):
                    if (
                        graph.neighbours[at] == concept
                        and naming[graph.steps[at]]
                        and not graph.steps[at] & 1
                    ):
                        return True
    return False
