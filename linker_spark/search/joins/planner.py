"""Works out, for each open pair of a group, how far it can be searched now, or else what it must fetch."""

from typing import NamedTuple

import numpy as np
from numba import njit

from linker_spark.graph.adjacency import Adjacency
from linker_spark.search.joins.workspace import COVERED, DEPTH, IN, OUT, RULED_OUT, Limits
from linker_spark.search.kernel import frontiers
from linker_spark.search.kernel.edge_filter import EdgeFilter
from linker_spark.search.kernel.frontiers import Balls, X, Y, level
from linker_spark.search.kernel.search import Queries
from linker_spark.search.kernel.step_codes import FIRST, LAST

# The items of `Plan.spent`: edges in lists; edges into the left and the right nodes of bridges; edges
# that the bridges should return; and the number of bridges.
_LISTS, _INTO_BRIDGES, _OVER_BRIDGES, _BRIDGES = 0, 1, 3, 4
SPENT_ITEMS = 5
# What is known of a rim: the edges in its lists, those still to be fetched, and those of them that lead out.
_EDGES, _MISSING, _MISSING_OUT = 0, 1, 2
_LANES = 64


class Plan(NamedTuple):
    """For one search. Its arrays have an item for each node that the group holds."""

    held: np.ndarray  # the halves of its list that are whole
    edges_in: np.ndarray  # for each side, how many edges lead into it in the whole graph, roughly
    edges_out: int  # of an average node
    graph_nodes: int
    max_length: int
    # The rest is filled in.
    wanted: np.ndarray  # the halves to fetch
    lanes: np.ndarray  # for each side, the lanes that ask for a bridge from it
    kept: np.ndarray  # whether a pair still needs what is held of its list
    spent: np.ndarray  # shared by all the group's searches


@njit(cache=True, nogil=True)
def plan_pairs(
    graph: Adjacency,
    edge_filter: EdgeFilter,
    queries: Queries,
    pairs: np.ndarray,
    balls: tuple[Balls, Balls],
    plan: Plan,
    limits: Limits,
) -> np.ndarray:
    """Which of the open `pairs` can be searched now, up to their COVERED. The others ask, or wait."""
    is_ready, rims = np.zeros(len(pairs), np.bool_), np.zeros((2, 3), np.int64)
    for row in range(len(pairs)):
        pair, spent = pairs[row], plan.spent
        into_bridges = min(spent[_INTO_BRIDGES + X], spent[_INTO_BRIDGES + Y])
        over_bridges = spent[_OVER_BRIDGES] * (1 + spent[_BRIDGES] // _LANES)
        if spent[_LISTS] + min(2 * into_bridges, over_bridges) > limits.group_edges:
            break
        # The balls grow apart, since a meeting at a shared concept need not end a search.
        for side in range(2):
            nodes = queries.nodes[queries.offsets[pair[side]] : queries.offsets[pair[side] + 1]]
            balls[side].roles[side] = (FIRST if side == X else LAST) * queries.is_term[pair[side]]
            frontiers.start(balls[side], nodes[: len(nodes) * (side == X)], nodes[: len(nodes) * (side == Y)])
        if pair[X] == pair[Y] or len(_rim(balls, X)) == 0 or len(_rim(balls, Y)) == 0:
            pair[COVERED], is_ready[row] = plan.max_length, True
        else:
            is_ready[row] = _plan_pair(graph, edge_filter, pair, balls, plan, limits, rims)
        for side in range(2):
            if not is_ready[row]:
                _keep(graph, plan, _ball(balls, side))
            frontiers.clear(balls[side])
    return is_ready


@njit(cache=True, nogil=True)
def _plan_pair(
    graph: Adjacency,
    edge_filter: EdgeFilter,
    pair: np.ndarray,
    balls: tuple[Balls, Balls],
    plan: Plan,
    limits: Limits,
    rims: np.ndarray,
) -> bool:
    lacks_term = False
    for side in range(2):
        # A term's own edges follow rules of their own, so they always come first.
        depth = max(pair[DEPTH + side], np.int64(balls[side].roles[side] != 0))
        _measure(graph, plan, _rim(balls, side), side, rims[side])
        while balls[side].depths[side] < depth and rims[side, _MISSING] == 0:
            frontiers.expand(graph, edge_filter, balls[side], side)
            _measure(graph, plan, _rim(balls, side), side, rims[side])
        if balls[side].roles[side] and balls[side].depths[side] == 0:
            _ask(plan, _rim(balls, side), OUT | IN, side)
            lacks_term = True
    if lacks_term:
        return False

    met = _any_marked(_ball(balls, X), balls[Y].marks)
    while True:
        pair[DEPTH + X], pair[DEPTH + Y] = balls[X].depths[X], balls[Y].depths[Y]
        radius = pair[DEPTH + X] + pair[DEPTH + Y]
        # Each rim whose lists are whole adds a step. An edge between the rims also leads out of one of them.
        missing_out = rims[X, _MISSING_OUT] + rims[Y, _MISSING_OUT]
        whole_rims = np.int64(rims[X, _MISSING] == 0) + np.int64(rims[Y, _MISSING] == 0)
        covered = radius + max(whole_rims, np.int64(missing_out == 0))
        if covered >= plan.max_length or len(_rim(balls, X)) == 0 or len(_rim(balls, Y)) == 0:
            pair[COVERED] = plan.max_length
            return True
        side = Y if _price(rims[X], limits) > _price(rims[Y], limits) else X
        is_dear = rims[side, _MISSING] > 0 or rims[side, _EDGES] > limits.small_frontier
        if covered > pair[RULED_OUT] and (met or (covered > radius and is_dear)):
            pair[COVERED] = covered
            return True
        if rims[side, _MISSING]:
            break
        frontiers.expand(graph, edge_filter, balls[side], side)
        _measure(graph, plan, _rim(balls, side), side, rims[side])
        met = met or _any_marked(_rim(balls, side), balls[1 - side].marks)

    if rims[side, _MISSING] > max(limits.dear_frontier, missing_out) and pair[RULED_OUT] < radius + 2:
        if missing_out:
            for own in range(2):
                _ask(plan, _rim(balls, own), OUT, own)
        else:
            _ask_for_bridge(graph, edge_filter.allowed, balls, plan, rims)
        pair[COVERED] = radius + (1 if missing_out else 2)
        return False
    for own in range(2):
        is_small = rims[own, _MISSING] <= limits.small_frontier and radius + 1 < plan.max_length
        if own == side or is_small or rims[own, _MISSING] == 0:
            _ask(plan, _rim(balls, own), OUT | IN, own)
            radius += 1
    pair[DEPTH + side] += 1
    pair[COVERED] = min(radius, plan.max_length)
    return False


@njit(inline="always")
def _rim(balls: tuple[Balls, Balls], side: int) -> np.ndarray:
    return level(balls[side], side, balls[side].depths[side])


@njit(inline="always")
def _ball(balls: tuple[Balls, Balls], side: int) -> np.ndarray:
    return balls[side].reached[side][: balls[side].starts[side, balls[side].depths[side] + 1]]


@njit(inline="always")
def _price(rim: np.ndarray, limits: Limits) -> int:
    """Of growing a rim, in edges read. Fetching is dearer than reading, and takes a round."""
    return rim[_EDGES] + (3 * rim[_MISSING] + limits.small_frontier) * (rim[_MISSING] > 0)


@njit(cache=True, nogil=True)
def _measure(graph: Adjacency, plan: Plan, nodes: np.ndarray, side: int, rim: np.ndarray) -> None:
    offsets, held, edges_in = graph.offsets, plan.held, plan.edges_in[side]
    read = missing_in = missing_out = 0
    for node in nodes:
        if held[node] >> side & IN:
            read += offsets[node + 1] - offsets[node]
        else:
            missing_in += edges_in[node]
            missing_out += plan.edges_out * (held[node] >> side & OUT == 0)
    rim[_EDGES] = read + missing_in + missing_out
    rim[_MISSING], rim[_MISSING_OUT] = missing_in + missing_out, missing_out


@njit(cache=True, nogil=True)
def _any_marked(nodes: np.ndarray, marks: np.ndarray) -> bool:
    for node in nodes:  # noqa: SIM110, as numba compiles no generator
        if marks[node]:
            return True
    return False


@njit(cache=True, nogil=True)
def _keep(graph: Adjacency, plan: Plan, nodes: np.ndarray) -> None:
    offsets, held, kept, size = graph.offsets, plan.held, plan.kept, 0
    for node in nodes:
        if held[node] and not kept[node]:
            kept[node] = True
            size += offsets[node + 1] - offsets[node] if held[node] >= IN else plan.edges_out
    plan.spent[_LISTS] += size


@njit(cache=True, nogil=True)
def _ask(plan: Plan, nodes: np.ndarray, halves: int, side: int) -> None:
    held, wanted, edges_in, size = plan.held, plan.wanted, plan.edges_in[side], 0
    for node in nodes:
        new = halves & ~((held[node] | wanted[node]) >> side)
        if new:
            wanted[node] |= new << side
            size += plan.edges_out * (new & OUT) + edges_in[node] * (new >= IN)
    plan.spent[_LISTS] += size


@njit(cache=True, nogil=True)
def _ask_for_bridge(
    graph: Adjacency, allowed: np.ndarray, balls: tuple[Balls, Balls], plan: Plan, rims: np.ndarray
) -> None:
    """For every path of two steps between the rims, whose outward halves are held.

    Its middle node either points at both rims, which the scan looks for, or has an edge from one of them.
    """
    offsets, neighbours, steps = graph
    lane = np.int64(1) << plan.spent[_BRIDGES] % _LANES
    for side in range(2):
        for node in _rim(balls, side):
            plan.spent[_INTO_BRIDGES + side] += plan.edges_in[side, node] * (plan.lanes[side, node] == 0)
            plan.lanes[side, node] |= lane
            for at in range(offsets[node], offsets[node + 1]):
                if not steps[at] & 1 and allowed[steps[at] ^ side]:
                    middle = balls[side].listed[:1]
                    middle[0] = neighbours[at]
                    _ask(plan, middle, OUT, side)
                    _keep(graph, plan, middle)
    # Two edges for each node that would point at both by chance, and as many again.
    plan.spent[_OVER_BRIDGES] += int(4.0 * rims[X, _EDGES] * rims[Y, _EDGES] / plan.graph_nodes)
    plan.spent[_BRIDGES] += 1
