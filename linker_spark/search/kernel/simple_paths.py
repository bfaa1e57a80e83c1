"""A bounded, depth-first search for the shortest paths that use a required edge and repeat no node.

No quick exact method is known. It may miss such a path in a crowded neighbourhood, but gives no other.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from linker_spark.graph.adjacency import Adjacency
from linker_spark.search.kernel import frontiers
from linker_spark.search.kernel.edge_filter import EdgeFilter, narrow, place
from linker_spark.search.kernel.frontiers import Balls, X, Y, level
from linker_spark.search.settings import LONGEST_PATH, MAX_PATH_TYPES

MAX_EFFORT = 1_000_000  # list entries read by one attempt
_MIN_EFFORT = 200


class Trail(NamedTuple):
    """Working memory. A path is a row of its steps, and a row of the nodes that they lead to."""

    is_taken: np.ndarray  # for each node of one copy; all false between searches
    steps: np.ndarray
    nodes: np.ndarray


def make_trail(nodes: int) -> Trail:
    """For one thread, and a graph of so many nodes before it was doubled."""
    steps, via = np.empty((2, MAX_PATH_TYPES + 1, LONGEST_PATH), np.int32)
    return Trail(np.zeros(nodes, bool), steps, via)


@njit(cache=True, nogil=True)
def find_simple_paths(
    doubled: Adjacency,
    edge_filter: EdgeFilter,
    is_required: np.ndarray,
    balls: Balls,
    xs: np.ndarray,
    ys: np.ndarray,
    shortest: int,
    longest: int,
    max_effort: int,
    trail: Trail,
) -> tuple[int, int]:
    """The length and number of the paths that it leaves in `trail`. `ys` are in the second copy.

    A ball around y tells how far each node is from it at least. It grows whenever that is cheaper than
    going on without it.
    """
    offsets = doubled.offsets
    frontiers.start(balls, xs[:0], ys)
    _take_ends(trail.is_taken, xs, ys, True)
    length, count = shortest, 0
    while length <= longest:
        rim, growth = level(balls, Y, balls.depths[Y]), 0
        for node in rim:
            growth += offsets[node + 1] - offsets[node]
        can_grow = len(rim) > 0 and growth <= max_effort and balls.depths[Y] + 1 < length
        effort = min(growth + _MIN_EFFORT, max_effort) if can_grow else max_effort
        count, is_complete = _descend(doubled, edge_filter, is_required, balls, xs, length, effort, trail)
        if can_grow and not is_complete:
            frontiers.expand(doubled, edge_filter, balls, Y + len(xs[:0]))  # a literal would compile it again
        elif count or not is_complete:
            break
        else:
            length += 1
    _take_ends(trail.is_taken, xs, ys, False)
    frontiers.clear(balls)
    return min(length, longest), count


@njit(inline="always")
def _take_ends(is_taken: np.ndarray, xs: np.ndarray, ys: np.ndarray, taken: bool) -> None:
    for nodes in (xs, ys):
        for node in nodes:
            is_taken[node % len(is_taken)] = taken


@njit(cache=True, nogil=True)
def _descend(
    doubled: Adjacency,
    edge_filter: EdgeFilter,
    is_required: np.ndarray,
    balls: Balls,
    xs: np.ndarray,
    length: int,
    effort: int,
    trail: Trail,
) -> tuple[int, bool]:
    """Lists the paths of just that length. Returns how many, and whether the effort was enough."""
    offsets, neighbours, steps = doubled
    allowed, hub_degree, _, shortlists = edge_filter
    is_taken, marks, copy = trail.is_taken, balls.marks, len(trail.is_taken)
    beyond = balls.depths[Y] + 1 if len(level(balls, Y, balls.depths[Y])) else length
    path_steps, path_nodes = trail.steps[MAX_PATH_TYPES], trail.nodes[MAX_PATH_TYPES]
    entries, count = np.empty((length, 2), np.int64), 0
    for start in xs:
        depth, node, is_new = 0, start, True
        while depth >= 0:
            if is_new:
                low, high = offsets[node], offsets[node + 1]
                if high - low >= hub_degree:
                    low, high = narrow(steps, edge_filter, low, high, X + len(xs[:0]))
                entries[depth, 0], entries[depth, 1], is_new = low, high, False
            if entries[depth, 0] == entries[depth, 1] or effort <= 0 or count == MAX_PATH_TYPES:
                depth -= 1
                if depth >= 0:
                    is_taken[path_nodes[depth] % copy] = False
                continue
            at, left = place(shortlists, entries[depth, 0]), length - depth - 1
            entries[depth, 0] += 1
            effort -= 1
            node, role = neighbours[at], balls.roles[X] * (depth == 0) | balls.roles[Y] * (left == 0)
            # A path crosses at its first required edge, and stays across.
            is_across = is_required[steps[at]] or (depth > 0 and path_nodes[depth - 1] >= copy)
            if (node >= copy) != is_across or not allowed[steps[at]] >> role & 1:
                continue
            if (frontiers.depth_of(marks[node]) if marks[node] else beyond) > left:
                continue
            path_steps[depth], path_nodes[depth] = steps[at], node
            if left == 0:
                for step in range(length):
                    trail.steps[count, step], trail.nodes[count, step] = path_steps[step], path_nodes[step]
                count += 1
            elif not is_taken[node % copy]:
                is_taken[node % copy], is_new = True, True
                depth += 1
    return count, effort > 0
