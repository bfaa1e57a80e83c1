"""The second phase: read the distinct sequences of steps off a layered graph of shortest paths."""

from typing import NamedTuple

import numpy as np
from numba import njit

from linker_spark.search.kernel.frontiers import DST, NEXT, OUT_OF_ROOM, SRC, STEP
from linker_spark.search.settings import MAX_PATH_TYPES

TOO_MANY = -3
_SATURATED = 2**63 - 1
_NODE, _PARENT, _COUNT, _LAST_STEP = 0, 1, 2, 3
_FROM, _TO, _BELOW = 0, 1, 2


class Walk(NamedTuple):
    """A prefix is a sequence of steps. It owns a run of entries: one for each node that it leads to."""

    first_edge: np.ndarray  # for each node, 1 + its first edge; all zeros between searches
    entry_of: np.ndarray  # for each node, its latest entry
    first_move: np.ndarray  # for each step, 1 + its first move; all zeros between prefixes
    used_steps: np.ndarray
    prefix_ends: np.ndarray
    entries: np.ndarray
    moves: np.ndarray  # the edges that leave one prefix, chained by step


class Rows(NamedTuple):
    """Path types found, with a witness each."""

    pair: np.ndarray
    sequences: np.ndarray  # of nodes
    steps: np.ndarray
    via: np.ndarray


def make_walk(nodes: int, steps: int, room: int) -> Walk:
    """For one thread, and layered graphs of up to `room` edges."""
    return Walk(
        np.zeros(nodes, np.int32),
        np.zeros(nodes, np.int32),
        np.zeros(steps, np.int32),
        np.empty(steps, np.int32),
        np.empty((2, MAX_PATH_TYPES + 1), np.int64),
        np.empty((room, 4), np.int64),
        np.empty((room, 3), np.int32),
    )


@njit(inline="always")
def _add(a: int, b: int) -> int:
    return _SATURATED if a > _SATURATED - b else a + b


@njit(cache=True, nogil=True)
def read_types(
    walk: Walk,
    edges: np.ndarray,
    length: int,
    xs: np.ndarray,
    first_only: bool,
    rows: Rows,
    row: int,
) -> int:
    """Appends the path types to `rows`, and returns the next free row.

    A witness is the path whose nodes, read from y, come first by number, however the edges are ordered.
    """
    for edge in range(len(edges)):
        edges[edge, NEXT] = walk.first_edge[edges[edge, SRC]]
        walk.first_edge[edges[edge, SRC]] = edge + 1
    prefixes = _walk_layers(walk, edges, length, xs, first_only)
    for edge in range(len(edges)):
        walk.first_edge[edges[edge, SRC]] = 0
    if prefixes < 0:
        return prefixes

    entries, ends = walk.entries, walk.prefix_ends[length & 1]
    for prefix in range(prefixes):
        count, best = 0, ends[prefix]
        for entry in range(ends[prefix], ends[prefix + 1]):
            count = _add(count, entries[entry, _COUNT])
            if entries[entry, _NODE] < entries[best, _NODE]:
                best = entry
        rows.sequences[row + prefix] = count
        for depth in range(length - 1, -1, -1):
            rows.steps[row + prefix, depth] = entries[best, _LAST_STEP]
            rows.via[row + prefix, depth] = entries[best, _NODE]
            best = entries[best, _PARENT]
    return row + prefixes


@njit(cache=True, nogil=True)
def _walk_layers(walk: Walk, edges: np.ndarray, length: int, xs: np.ndarray, first_only: bool) -> int:
    """Extends all prefixes a layer at a time, merging equal ones. Returns how many reach the end."""
    first_edge, entry_of, first_move, used_steps, prefix_ends, entries, moves = walk
    size = 0
    for node in xs:
        if first_edge[node]:
            entries[size, _NODE], entries[size, _COUNT] = node, 1
            size += 1
    prefix_ends[0, 0], prefix_ends[0, 1] = 0, size
    prefixes = 1
    # Types that each cross most of a large layered graph are too dear to list, however few they are.
    effort_left = 16 * len(edges) + 2_000_000
    for depth in range(length):
        ends, next_ends = prefix_ends[depth & 1], prefix_ends[1 - (depth & 1)]
        next_ends[0], extended = size, 0
        for prefix in range(prefixes):
            count = used = 0
            for entry in range(ends[prefix], ends[prefix + 1]):
                edge = first_edge[entries[entry, _NODE]] - 1
                while edge >= 0:
                    step = edges[edge, STEP]
                    if first_move[step] == 0:
                        used_steps[used] = step
                        used += 1
                    moves[count, _FROM], moves[count, _TO] = entry, edges[edge, DST]
                    moves[count, _BELOW] = first_move[step]
                    count += 1
                    first_move[step] = count
                    edge = edges[edge, NEXT] - 1
            effort_left -= count
            fault = OUT_OF_ROOM if size + count > len(entries) else 0
            if not first_only and (effort_left < 0 or extended + used > MAX_PATH_TYPES):
                fault = TOO_MANY
            lowest = used_steps[0]
            for step in used_steps[:used]:
                lowest = min(lowest, step)
            for step in used_steps[:used]:
                move, begin = first_move[step] - 1, size
                first_move[step] = 0
                if fault or (first_only and step != lowest):
                    continue
                while move >= 0:
                    parent, node = moves[move, _FROM], moves[move, _TO]
                    entry = entry_of[node]
                    if begin <= entry < size and entries[entry, _NODE] == node:
                        entries[entry, _COUNT] = _add(entries[entry, _COUNT], entries[parent, _COUNT])
                        if entries[parent, _NODE] < entries[entries[entry, _PARENT], _NODE]:
                            entries[entry, _PARENT] = parent
                    else:
                        entry_of[node] = size
                        entries[size, _NODE], entries[size, _PARENT] = node, parent
                        entries[size, _COUNT], entries[size, _LAST_STEP] = entries[parent, _COUNT], step
                        size += 1
                    move = moves[move, _BELOW] - 1
                extended += 1
                next_ends[extended] = size
            if fault:
                return fault
        prefixes = extended
    return prefixes
