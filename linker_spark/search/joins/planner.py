"""Works out what each open pair of a group must fetch next."""

from typing import NamedTuple

import numpy as np
from numba import njit

from linker_spark.graph.adjacency import Adjacency
from linker_spark.search.joins.layout import BRIDGE, EXPAND, TOUCH
from linker_spark.search.kernel import frontiers
from linker_spark.search.kernel.edge_filter import Usable
from linker_spark.search.kernel.frontiers import Balls, X, Y, level
from linker_spark.search.kernel.search import Queries, Rules
from linker_spark.search.kernel.step_codes import FIRST, LAST

WAITING = -1  # as `covered`: the pair fetches nothing this round


class Plan(NamedTuple):
    complete: np.ndarray  # for each node, the sides whose list is held whole
    estimates: np.ndarray  # for each side and node, the size of its list in the whole graph
    bits: np.ndarray  # for each pair, its lane
    ruled_out: np.ndarray
    # The rest is filled in.
    covered: np.ndarray
    decidable: np.ndarray  # for each pair, whether the lists held already settle it
    wanted: np.ndarray  # for each kind, side and node, the lanes that ask for it
    kept: np.ndarray  # for each node, whether a pair still needs the list that is held


@njit(cache=True, nogil=True)
def plan_round(
    graph: Adjacency,
    usable: Usable,
    queries: Queries,
    rules: Rules,
    from_x: Balls,
    from_y: Balls,
    plan: Plan,
    max_length: int,
    cheap: int,
    budget: int,
) -> None:
    """Regrows each pair's balls as far as whole lists reach, and asks for what lies at their rims.

    The balls grow apart, since a meeting at a shared concept need not end a search.
    """
    balls = (from_x, from_y)
    costs, needs_end = np.zeros(2, np.int64), np.zeros(2, np.bool_)
    for pair in range(len(queries.pairs)):
        for side in range(2):
            query = queries.pairs[pair, side]
            nodes = queries.nodes[queries.offsets[query] : queries.offsets[query + 1]]
            balls[side].roles[side] = (FIRST if side == X else LAST) * queries.is_term[query]
            frontiers.start(balls[side], nodes[: len(nodes) * (side == X)], nodes[: len(nodes) * (side == Y)])
            # Telling whether the terms share a concept takes their own lists.
            is_missing = _missing(plan, nodes, side) > 0
            needs_end[side] = is_missing and queries.is_term[query] and not rules.same_concept
        while True:
            rims = level(from_x, X, from_x.depths[X]), level(from_y, Y, from_y.depths[Y])
            radius = from_x.depths[X] + from_y.depths[Y]
            costs[X], costs[Y] = _missing(plan, rims[X], X), _missing(plan, rims[Y], Y)
            decidable = radius >= max_length or len(rims[X]) == 0 or len(rims[Y]) == 0
            if decidable or min(costs[X], costs[Y]) > 0:
                break
            side = X if costs[X] == 0 and (costs[Y] > 0 or len(rims[X]) <= len(rims[Y])) else Y
            frontiers.expand(graph, usable, balls[side], side)

        cheaper = X if costs[X] <= costs[Y] else Y
        kind, both = EXPAND, max(costs[X], costs[Y]) <= cheap and radius + 1 < max_length
        covered = radius + 1 + both
        if costs[cheaper] > cheap and plan.ruled_out[pair] < radius + 2:
            kind, both = (TOUCH if plan.ruled_out[pair] <= radius else BRIDGE), True
            covered = radius + (1 if kind == TOUCH else 2)
        if needs_end[X] or needs_end[Y]:
            kind, both, covered, decidable = EXPAND, True, 0, False
        plan.decidable[pair] = decidable
        if not decidable:
            plan.covered[pair] = min(covered, max_length)
            for side in range(2):
                budget -= _keep(graph, plan, balls[side], side)
                if needs_end[side] if covered == 0 else both or side == cheaper:
                    fetched = _ask(plan, kind, side, rims[side], plan.bits[pair])
                    budget -= fetched if kind == EXPAND or (kind == BRIDGE and side == cheaper) else 0
                    budget -= len(rims[side]) * (kind != EXPAND)
        frontiers.clear(from_x)
        frontiers.clear(from_y)
        if budget < 0:
            return


@njit(cache=True, nogil=True)
def _missing(plan: Plan, nodes: np.ndarray, side: int) -> int:
    cost = 0
    for node in nodes:
        if not plan.complete[node] >> side & 1:
            cost += plan.estimates[side, node]
    return cost


@njit(cache=True, nogil=True)
def _keep(graph: Adjacency, plan: Plan, balls: Balls, side: int) -> int:
    size = 0
    for node in balls.reached[side][: balls.starts[side, balls.depths[side] + 1]]:
        if plan.complete[node] and not plan.kept[node]:
            plan.kept[node] = True
            size += graph.offsets[node + 1] - graph.offsets[node]
    return size


@njit(cache=True, nogil=True)
def _ask(plan: Plan, kind: int, side: int, nodes: np.ndarray, bit: int) -> int:
    size = 0
    for node in nodes:
        if kind != EXPAND or not plan.complete[node] >> side & 1:
            size += plan.estimates[side, node] * (plan.wanted[kind, side, node] == 0)
            plan.wanted[kind, side, node] |= 1 << bit
    return size
