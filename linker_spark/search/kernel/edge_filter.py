"""A filter on steps, with the few entries that it lets through in each hub's list.

A class such as *human* has millions of members and a few superclasses. A whitelist that only climbs
would read the whole list for every pair, so the entries that it can use are noted on the first visit.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from linker_spark.graph.adjacency import Adjacency

HUB_DEGREE = 256
_MIN_SAVING = 8  # a list is at least this many times as long as its shortlist
MAX_NOTED = 1 << 20
_UNSEEN, _WHOLE = 0, 1


class EdgeFilter(NamedTuple):
    """The steps that a search may take, with its notes on hubs.

    It serves one graph and one thread.
    """

    allowed: np.ndarray
    hub_degree: int
    spans: np.ndarray  # for each hub and side: _UNSEEN, _WHOLE, or the begin and end of its shortlist
    shortlists: np.ndarray  # places in the graph's lists; the first item is where the next list begins


def make_edge_filter(graph: Adjacency, allowed: np.ndarray) -> EdgeFilter:
    """A filter with no notes yet. Where every step is allowed, no node counts as a hub."""
    entries = 0 if allowed.all() else len(graph.steps)
    spans = np.zeros((entries // HUB_DEGREE, 2, 2), np.int32)
    shortlists = np.empty(2 + min(2 * entries // _MIN_SAVING, MAX_NOTED), np.int64)
    shortlists[0] = 1
    return EdgeFilter(allowed, HUB_DEGREE if entries else len(graph.steps) + 1, spans, shortlists)


@njit(cache=True, nogil=True)
def narrow(steps: np.ndarray, edge_filter: EdgeFilter, low: int, high: int, side: int) -> tuple[int, int]:
    """The range to read for the hub whose list is `low:high`. A negative entry is one of `shortlists`."""
    allowed, _, spans, shortlists = edge_filter
    hub = low // HUB_DEGREE  # no two lists so long begin so close
    if spans[hub, side, 0] == _UNSEEN:
        begin = end = shortlists[0]
        limit = min(begin + (high - low) // _MIN_SAVING, len(shortlists) - 1)
        for at in range(low, high):
            if allowed[steps[at] ^ side]:
                if end == limit:
                    spans[hub, side, 0] = _WHOLE
                    return low, high
                shortlists[end] = at
                end += 1
        shortlists[0] = end
        spans[hub, side, 0], spans[hub, side, 1] = begin - len(shortlists), end - len(shortlists)
    if spans[hub, side, 0] == _WHOLE:
        return low, high
    return spans[hub, side, 0], spans[hub, side, 1]


@njit(inline="always")
def place(shortlists: np.ndarray, entry: int) -> int:
    """Where an entry of such a range is in the graph's lists."""
    return entry if entry >= 0 else shortlists[entry]


@njit(cache=True, nogil=True)
def lead_of_x(graph: Adjacency, edge_filter: EdgeFilter, xs: np.ndarray, ys: np.ndarray) -> int:
    """How many more entries the shortlists spare the frontier of x than that of y."""
    offsets, _, steps = graph
    hub_degree, lead = edge_filter.hub_degree, 0
    for side in range(2):
        for node in ys if side else xs:
            low, high = offsets[node], offsets[node + 1]
            if high - low >= hub_degree:
                begin, end = narrow(steps, edge_filter, low, high, side)
                lead += (1 - 2 * side) * (high - low - (end - begin))
    return lead
