"""The first phase: grow a frontier from each end until they meet, then keep the edges in between."""

from typing import NamedTuple

import numpy as np
from numba import njit

from linker_spark.graph.adjacency import Adjacency
from linker_spark.search.kernel.edge_filter import EdgeFilter, lead_of_x, narrow, place
from linker_spark.search.settings import LONGEST_PATH

X, Y, NEITHER = 0, 1, 2
NO_PATH, OUT_OF_ROOM = -1, -2
SRC, DST, STEP, NEXT = 0, 1, 2, 3  # the columns of a layered graph's edges

_ON_PATH = 128
_SHARED = 127
_PROBE_COST = 24  # a binary search, in list entries scanned
_NODE_COST = 8  # finding a node's list, likewise


class Balls(NamedTuple):
    """What has been reached from each end. `marks` is all zeros between searches."""

    marks: np.ndarray  # for each node, its side and depth
    reached: np.ndarray  # for each side, nodes in the order reached
    starts: np.ndarray  # for each side, where each depth starts in `reached`
    depths: np.ndarray
    roles: np.ndarray  # for each side, the role of its outermost step
    listed: np.ndarray  # room for one more set of nodes


def make_balls(nodes: int) -> Balls:
    """For one thread, and a graph of so many nodes."""
    return Balls(
        np.zeros(nodes, np.uint8),
        np.empty((2, nodes + 1), np.int32),
        np.zeros((2, LONGEST_PATH + 3), np.int64),
        np.zeros(2, np.int64),
        np.zeros(2, np.int64),
        np.empty(nodes, np.int32),
    )


@njit(inline="always")
def _mark(side: int, depth: int) -> int:
    return 1 + 64 * side + depth


@njit(inline="always")
def depth_of(mark: int) -> int:
    """How far a marked node is from its end."""
    return (mark - 1) & 63


@njit(inline="always")
def level(balls: Balls, side: int, depth: int) -> np.ndarray:
    """The nodes at that depth from one end."""
    return balls.reached[side][balls.starts[side, depth] : balls.starts[side, depth + 1]]


@njit(inline="always")
def _role(balls: Balls, side: int, depth: int) -> int:
    return balls.roles[side] if depth == 0 else 0


@njit(cache=True, nogil=True)
def start(balls: Balls, xs: np.ndarray, ys: np.ndarray) -> bool:
    """Marks both ends, and tells whether they share a node."""
    overlap = False
    for side in range(2):
        nodes = xs if side == X else ys
        for i in range(len(nodes)):
            overlap |= balls.marks[nodes[i]] != 0
            balls.marks[nodes[i]] = _mark(side, 0)
            balls.reached[side, i] = nodes[i]
        balls.starts[side, 1] = len(nodes)
        balls.depths[side] = 0
    return overlap


@njit(cache=True, nogil=True)
def clear(balls: Balls) -> None:
    """Readies the balls for the next pair."""
    marks = balls.marks
    for side in range(2):
        for node in balls.reached[side][: balls.starts[side, balls.depths[side] + 1]]:
            marks[node] = 0


@njit(cache=True, nogil=True)
def expand(graph: Adjacency, edge_filter: EdgeFilter, balls: Balls, side: int) -> None:
    """Grows one side by a step."""
    offsets, neighbours, steps = graph
    allowed, hub_degree, _, shortlists = edge_filter
    marks, reached, depth = balls.marks, balls.reached[side], balls.depths[side]
    role, mark, end = _role(balls, side, depth), _mark(side, depth + 1), balls.starts[side, depth + 1]
    for node in level(balls, side, depth):
        low, high = offsets[node], offsets[node + 1]
        if high - low >= hub_degree:  # tested here, since a call for each node would double the time
            low, high = narrow(steps, edge_filter, low, high, side)
        for entry in range(low, high):
            at = place(shortlists, entry)
            neighbour = neighbours[at]
            is_new = (marks[neighbour] == 0) & allowed[steps[at] ^ side] >> role & 1
            marks[neighbour] |= mark * is_new  # no branch, which the processor would guess wrong
            reached[end] = neighbour
            end += is_new
    balls.depths[side] = depth + 1
    balls.starts[side, depth + 2] = end


@njit(cache=True, nogil=True)
def _cheaper(offsets: np.ndarray, xs: np.ndarray, ys: np.ndarray, probing: bool, lead: int) -> int:
    """The side whose lists cost less to read, x's less `lead`. It looks at no more lists than it must."""
    cost_x, cost_y = _NODE_COST * len(xs) - lead, _NODE_COST * len(ys)
    cap_x, cap_y = (_PROBE_COST * len(ys), _PROBE_COST * len(xs)) if probing else (1 << 40, 1 << 40)
    i = j = 0
    while True:
        if cost_x <= cost_y:
            if i == len(xs):
                return X
            cost_x += min(offsets[xs[i] + 1] - offsets[xs[i]], cap_x)
            i += 1
        else:
            if j == len(ys):
                return Y
            cost_y += min(offsets[ys[j] + 1] - offsets[ys[j]], cap_y)
            j += 1


@njit(cache=True, nogil=True)
def _link(
    graph: Adjacency,
    allowed: np.ndarray,
    role: int,
    marks: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    edges: np.ndarray,
    count: int,
) -> int:
    """Appends the edges from one set to the next. Each set's nodes, and no others, share a mark."""
    offsets, neighbours, steps = graph
    side = _cheaper(offsets, sources, targets, len(sources) > 0, len(sources[:0]))  # no literals
    outer, inner = (sources, targets) if side == X else (targets, sources)
    wanted = marks[inner[0]]
    for node in outer:
        low, high = offsets[node], offsets[node + 1]
        probing = high - low > _PROBE_COST * len(inner)
        for probe in range(len(inner) if probing else 1):
            begin, end = low, high
            if probing:
                size = high - low
                while size > 1:
                    half = size >> 1
                    begin += half * (neighbours[begin + half - 1] < inner[probe])
                    size -= half
                end = begin
                while end < high and neighbours[end] == inner[probe]:
                    end += 1
            for at in range(begin, end):
                if marks[neighbours[at]] == wanted and allowed[steps[at] ^ side] >> role & 1:
                    if count == len(edges):
                        return OUT_OF_ROOM
                    edges[count, side] = node
                    edges[count, 1 - side] = neighbours[at]
                    edges[count, STEP] = steps[at] ^ side
                    count += 1
    return count


@njit(cache=True, nogil=True)
def find_shared(graph: Adjacency, naming: np.ndarray, balls: Balls, shared: np.ndarray) -> int:
    """Lists the concepts that both ends name."""
    offsets, neighbours, steps = graph
    marks, count = balls.marks, 0
    for turn in range(3):
        for node in level(balls, turn & 1, 0):
            for at in range(offsets[node], offsets[node + 1]):
                concept = neighbours[at]
                if not naming[steps[at]] or steps[at] & 1:
                    continue
                if turn == 0 and marks[concept] == 0:
                    marks[concept] = _SHARED
                elif turn > 0 and marks[concept] == _SHARED:
                    marks[concept] = 0
                    if turn == 1:
                        shared[count] = concept
                        count += 1
    return count


@njit(cache=True, nogil=True)
def connect(
    graph: Adjacency,
    edge_filter: EdgeFilter,
    balls: Balls,
    max_length: int,
    closed_side: int,
    closed: np.ndarray,
    edges: np.ndarray,
    layers: np.ndarray,
) -> int:
    """The distance between the started ends. `edges[layers[d, 0]:layers[d, 1]]` are the paths' d-th steps.

    The outermost step of `closed_side` may not touch the `closed` nodes.
    """
    marks, depths, allowed = balls.marks, balls.depths, edge_filter.allowed
    count = len(edges[:0])  # numba would compile `_link` once more for a literal 0
    while True:
        xs, ys = level(balls, X, depths[X]), level(balls, Y, depths[Y])
        if len(xs) == 0 or len(ys) == 0:
            return NO_PATH
        role = _role(balls, X, depths[X]) | _role(balls, Y, depths[Y])
        count = _link(graph, allowed, role, marks, xs, ys, edges, count)
        length = depths[X] + depths[Y] + 1
        if count:
            break
        if length >= max_length:
            return NO_PATH
        closing = length == 1 and closed_side != NEITHER
        for node in closed[: len(closed) * closing]:
            marks[node] = _SHARED
        lead = lead_of_x(graph, edge_filter, xs, ys) if len(edge_filter.spans) else 0
        side = closed_side if closing else _cheaper(graph.offsets, xs, ys, length < 0, lead)
        expand(graph, edge_filter, balls, side)
        for node in closed[: len(closed) * closing]:
            marks[node] = 0

    layers[depths[X], 0], layers[depths[X], 1] = 0, count
    for side in range(2):
        layer = depths[X]
        for depth in range(depths[side] - 1, -1, -1):
            if count == OUT_OF_ROOM:
                break
            size = 0
            for edge in range(layers[layer, 0], layers[layer, 1]):
                node = edges[edge, side]
                if not marks[node] & _ON_PATH:
                    marks[node] |= _ON_PATH
                    balls.listed[size] = node
                    size += 1
            outer, inner = level(balls, side, depth), balls.listed[:size]
            sources, targets = (outer, inner) if side == X else (inner, outer)
            layer += 2 * side - 1
            layers[layer, 0] = count
            count = _link(graph, allowed, _role(balls, side, depth), marks, sources, targets, edges, count)
            layers[layer, 1] = count
    return OUT_OF_ROOM if count == OUT_OF_ROOM else length
