"""From one end alone: the terms that a walk of listed steps can reach."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numba import njit

from linker_spark.graph.adjacency import Adjacency
from linker_spark.search.kernel import frontiers
from linker_spark.search.kernel.edge_filter import Usable, make_usable, narrow, place
from linker_spark.search.kernel.frontiers import Balls, X, make_balls
from linker_spark.search.kernel.search import Queries, make_rules
from linker_spark.search.kernel.step_codes import FIRST, LAST
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings

_ROWS_PER_PIECE = 200_000


def reachable_terms(
    searcher: Searcher, given: pa.Array, side: int, settings: SearchSettings
) -> Iterator[tuple[np.ndarray, pa.Array]]:
    """Pieces of (row of `given`, term at the other end), which hold every pair that such a search finds.

    They may hold more, since a walk may cross its own end or say only that two terms share a concept.
    """
    index = searcher.index
    ends = searcher.find_ends(pa.Table.from_arrays([given, given], ["x", "y"]), settings)
    queries = Queries(ends.offsets, ends.nodes, ends.is_term, ends.pairs)
    nodes = len(index.adjacency.offsets) - 1
    balls, last_owner = make_balls(nodes), np.zeros(nodes, np.int32)
    found = np.empty((2, _ROWS_PER_PIECE + nodes), np.int32)
    usable, row = make_usable(index.adjacency, make_rules(searcher.codes, settings).allowed), 0
    while row < len(given):
        row, size = _reach(
            index.adjacency, usable, queries, side, settings.max_length, balls, last_owner, found, row
        )
        owners, reached = found[:, :size][:, index.are_terms(found[1, :size])]
        yield owners, index.terms_of(reached)


@njit(cache=True, nogil=True)
def _reach(
    graph: Adjacency,
    usable: Usable,
    queries: Queries,
    side: int,
    max_length: int,
    balls: Balls,
    last_owner: np.ndarray,
    found: np.ndarray,
    first_row: int,
) -> tuple[int, int]:
    offsets, neighbours, steps = graph
    allowed, hub_degree, _, shortlists = usable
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
        for depth in range(max_length):
            rim = frontiers.level(balls, side, depth)
            role = far_role | balls.roles[side] * (depth == 0)
            for node in rim:
                low, high = offsets[node], offsets[node + 1]
                if high - low >= hub_degree:
                    low, high = narrow(steps, usable, low, high, side)
                for entry in range(low, high):
                    at = place(shortlists, entry)
                    if allowed[steps[at] ^ side] >> role & 1 and last_owner[neighbours[at]] != row + 1:
                        last_owner[neighbours[at]] = row + 1
                        found[0, size], found[1, size] = row, neighbours[at]
                        size += 1
            if len(rim) == 0 or depth + 1 == max_length:
                break
            frontiers.expand(graph, usable, balls, side)
        frontiers.clear(balls)
    return len(queries.pairs), size
