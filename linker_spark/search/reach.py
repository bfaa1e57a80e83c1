"""From one end alone: the terms that a walk of listed steps can reach."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from linker_spark.arrays import scalar
from linker_spark.graph.adjacency import Adjacency
from linker_spark.search.kernel import frontiers
from linker_spark.search.kernel.edge_filter import EdgeFilter, make_edge_filter, narrow, place
from linker_spark.search.kernel.frontiers import Balls, X, make_balls
from linker_spark.search.kernel.search import Queries, make_rules
from linker_spark.search.kernel.step_codes import FIRST, LAST
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from linker_spark.terms import CONCEPT_PREFIX

_ROWS_PER_PIECE = 200_000


def reachable_terms(
    searcher: Searcher, given: pa.Array, side: int, settings: SearchSettings
) -> Iterator[tuple[np.ndarray, pa.Array]]:
    """Pieces of (row of `given`, term at the other end), which hold every pair that such a search finds.

    They may hold more, since a walk may cross its own end, lack a required edge, or say only that two terms
    share a concept. From an `id:KEY`, a concept that no listed step names is given by its own `id:KEY`.
    """
    index = searcher.index
    ends = searcher.find_ends(pa.Table.from_arrays([given, given], ["x", "y"]), settings)
    queries = Queries(ends.offsets, ends.nodes, ends.is_term, ends.pairs)
    nodes = len(index.adjacency.offsets) - 1
    balls, last_owner = make_balls(nodes), np.zeros(nodes, np.int32)
    found, rules = np.empty((2, _ROWS_PER_PIECE + 2 * nodes), np.int32), make_rules(searcher.codes, settings)
    edge_filter, row = make_edge_filter(index.adjacency, rules.allowed), 0
    while row < len(given):
        row, size = _reach(
            index.adjacency, edge_filter, rules.naming, queries, side, settings.max_length, balls, last_owner,
            found, row,
        )  # fmt: skip
        owners, reached = found[:, :size]
        by_key, reached = reached < 0, np.maximum(reached, ~reached)
        is_term = index.are_terms(reached)
        yield owners[is_term & ~by_key], index.terms_of(reached[is_term & ~by_key])
        if (unnamed := by_key & ~is_term).any():
            keys, _ = index.keys_and_names(reached[unnamed])
            yield owners[unnamed], pc.binary_join_element_wise(scalar(CONCEPT_PREFIX), keys, scalar(""))


@njit(cache=True, nogil=True)
def _reach(
    graph: Adjacency,
    edge_filter: EdgeFilter,
    naming: np.ndarray,
    queries: Queries,
    side: int,
    max_length: int,
    balls: Balls,
    last_owner: np.ndarray,
    found: np.ndarray,
    first_row: int,
) -> tuple[int, int]:
    """Fills `found` with (row, node), or ~node if it goes by its key. Returns the next row and size."""
    offsets, neighbours, steps = graph
    allowed, hub_degree, _, shortlists = edge_filter
    own_role, far_role = (FIRST, LAST) if side == X else (LAST, FIRST)
    size = 0
    for row in range(first_row, len(queries.pairs)):
        if size >= _ROWS_PER_PIECE:
            return row, size
        query = queries.pairs[row, side]
        nodes = queries.nodes[queries.offsets[query] : queries.offsets[query + 1]]
        balls.roles[side] = own_role * queries.is_term[query]
        frontiers.start(balls, nodes[: len(nodes) * (side == X)], nodes[: len(nodes) * (side != X)])
        for node in nodes:
            last_owner[node] = row + 1
            found[0, size], found[1, size] = row, node
            size += 1
        by_keys = not queries.is_term[query]
        for depth in range(max_length + by_keys):
            rim = frontiers.level(balls, side, depth)
            role = far_role | balls.roles[side] * (depth == 0)
            for node in rim:
                low, high, is_named = offsets[node], offsets[node + 1], False
                if high - low >= hub_degree:
                    low, high = narrow(steps, edge_filter, low, high, side)
                for entry in range(low, high if depth < max_length else low):
                    at = place(shortlists, entry)
                    if allowed[steps[at] ^ side] >> role & 1:
                        is_named |= naming[steps[at]] and steps[at] & 1 == 1
                        if last_owner[neighbours[at]] != row + 1:
                            last_owner[neighbours[at]] = row + 1
                            found[0, size], found[1, size] = row, neighbours[at]
                            size += 1
                if by_keys and depth > 0 and not is_named:
                    found[0, size], found[1, size] = row, ~node
                    size += 1
            if len(rim) == 0 or depth + 1 == max_length + by_keys:
                break
            frontiers.expand(graph, edge_filter, balls, side)
        frontiers.clear(balls)
    return len(queries.pairs), size
