"""One pass over files of edges, which answers every request of a round.

It relies on how a graph is stored: all the edges of one `src` lie in one file.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba import njit

from linker_spark.arrays import from_numpy, split_by, to_numpy
from linker_spark.io.storage import Location
from linker_spark.search.joins.exchange import GROUP, Lookup
from linker_spark.search.joins.workspace import EDGE, IN, OUT, Workspace

# `left` and `right` ask for a bridge: the edges from any node that points at a left and a right node of
# one lane. A lane is a bit, which stands for a share of a group's pairs.
REQUESTS = pa.schema(
    [
        ("search", pa.int32()),
        ("node", pa.int64()),
        ("halves", pa.uint8()),
        ("left", pa.int64()),
        ("right", pa.int64()),
    ]
)
HUBS = pa.schema([("search", pa.int32()), ("node", pa.int64()), ("left", pa.int64()), ("right", pa.int64())])
# Spark's cost is by the row, so a row carries many edges.
_ANSWERS = pa.schema([GROUP, ("edges", pa.binary())])
_EDGES_PER_ROW = 512
_EDGES_AT_ONCE = 1 << 21
_STORED_EDGES = pa.schema([("src", pa.int64()), ("dst", pa.int64()), ("type", pa.int32())])
_MIN_SIGHTINGS = 8
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_GROUP, _SEARCH, _NODE, _SIDES, _LEFT, _RIGHT = range(6)


class _RequestTable(NamedTuple):
    """A hash table of requests by node. Most nodes have none, and `present` alone turns them away."""

    present: np.ndarray  # for each bucket, a bit for each value of the hash's next five bits
    starts: np.ndarray
    shift: int
    rows: np.ndarray


def edges_of(answers: pa.Table) -> np.ndarray:
    """The EDGE records that a scan sent to a group."""
    return np.frombuffer(b"".join(answers["edges"].to_pylist()), EDGE)


def write_hubs(work: Workspace, _: object) -> None:
    """Estimates how many edges lead into each hub, from one file: it holds a random share of the sources."""
    work.job.check_shared()
    graph = work.job.graph
    _, dst, types = _read_edges(max((graph.folder / "edges").files(), key=lambda file: file.info().size))
    nodes, numbers, sightings = np.unique(dst, return_inverse=True, return_counts=True)
    is_hub, scale = sightings >= _MIN_SIGHTINGS, graph.manifest["counts"]["edges"] / max(len(dst), 1)
    numbers, types = numbers[is_hub[numbers]], types[is_hub[numbers]]
    tables = []
    for search, sides in enumerate(work.sides[:, 1::2]):
        sizes = [np.bincount(numbers, sides[types] >> side & 1, len(nodes))[is_hub] for side in range(2)]
        columns = (
            np.full(is_hub.sum(), search),
            nodes[is_hub],
            *((size * scale).astype(int) for size in sizes),
        )
        tables.append(pa.Table.from_arrays(list(map(from_numpy, columns)), schema=HUBS))
    work.folder("hubs.parquet").write_table(pa.concat_tables(tables))


def _probe(work: Workspace, requests: pa.Table, files: list[Location]) -> Iterator[pa.Table]:
    groups, numbers = np.unique(to_numpy(requests[GROUP.name]), return_inverse=True)
    columns = [numbers, *(to_numpy(requests[column]) for column in REQUESTS.names)]
    by_src, by_dst = (_request_table(columns, half) for half in (OUT, IN))
    found = np.empty((2, _EDGES_AT_ONCE), np.int32)
    for file in files:
        stored, start = _read_edges(file), 0
        while start < len(stored[0]):
            end, size = _match(
                stored[0], stored[1], stored[2], by_src, by_dst, work.sides, len(groups), start, found
            )
            if end == start:
                found = np.empty((2, 2 * found.shape[1]), np.int32)
            for group, own in zip(
                groups, split_by(found[0, :size], len(groups), found[1, :size]), strict=True
            ):
                if len(own):
                    yield _packed(group, np.rec.fromarrays([column[own] for column in stored], EDGE))
            start = end


def _read_edges(file: Location) -> list[np.ndarray]:
    """In order of `src`, as all but the bundled graph are stored."""
    columns = [to_numpy(column) for column in file.read_table(_STORED_EDGES).columns]
    if (columns[0][1:] >= columns[0][:-1]).all():
        return columns
    order = np.argsort(columns[0])
    return [column[order] for column in columns]


def _packed(group: int, edges: np.ndarray) -> pa.Table:
    offsets = np.append(np.arange(0, len(edges), _EDGES_PER_ROW), len(edges)).astype(np.int32) * EDGE.itemsize
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(edges.tobytes())]
    rows = pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)
    return pa.Table.from_arrays([from_numpy(np.full(len(rows), group, np.int32)), rows], schema=_ANSWERS)


def _request_table(columns: list[np.ndarray], half: int) -> _RequestTable:
    sides = columns[_SIDES] // half & 0b11
    wanted = np.flatnonzero(sides | (columns[_LEFT] | columns[_RIGHT]) * (half == IN))
    rows = np.array([(sides if at == _SIDES else column)[wanted] for at, column in enumerate(columns)])
    return _hashed(rows, max(len(wanted).bit_length(), 10))


@njit(cache=True, nogil=True)
def _hashed(columns: np.ndarray, bits: int) -> _RequestTable:
    present, ends, shift = np.zeros(1 << bits, np.uint32), np.zeros((1 << bits) + 1, np.int32), 59 - bits
    for node in columns[_NODE]:
        present[_hash(node, shift) >> 5] |= 1 << (_hash(node, shift) & 31)
        ends[_hash(node, shift) >> 5] += 1
    for at in range(1 << bits):
        ends[at + 1] += ends[at]
    rows = np.empty((columns.shape[1], columns.shape[0]), np.int64)
    for row in range(len(rows)):
        bucket = _hash(columns[_NODE, row], shift) >> 5
        ends[bucket] -= 1  # until it is the bucket's start
        for column in range(len(columns)):
            rows[ends[bucket], column] = columns[column, row]
    return _RequestTable(present, ends, shift, rows)


@njit(inline="always")
def _hash(node: int, shift: int) -> np.int64:
    return np.int64(np.uint64(node) * _MIXER >> np.uint64(shift))


@njit(inline="always")
def _bucket(present: np.ndarray, starts: np.ndarray, shift: int, node: int) -> tuple[int, int]:
    hashed = _hash(node, shift)
    if present[hashed >> 5] >> (hashed & 31) & 1:
        return starts[hashed >> 5], starts[(hashed >> 5) + 1]
    return 0, 0


@njit(cache=True, nogil=True)
def _match(
    src: np.ndarray,
    dst: np.ndarray,
    types: np.ndarray,
    by_src: _RequestTable,
    by_dst: _RequestTable,
    sides: np.ndarray,
    groups: int,
    start: int,
    found: np.ndarray,
) -> tuple[int, int]:
    """Lists (group, edge) for whole sources, while there is room. Returns the next edge, and the size."""
    src_present, src_starts, src_shift, outs = by_src
    dst_present, dst_starts, dst_shift, ins = by_dst
    last_sent, last_source = np.full(groups, -1), np.full(groups, -1)
    left, right = np.zeros(groups, np.int64), np.zeros(groups, np.int64)
    size = 0
    while start < len(src):
        end, before, bridges = start, size, False
        low, high = _bucket(src_present, src_starts, src_shift, src[start])
        while end < len(src) and src[end] == src[start]:
            edge, end = end, end + 1
            if size + groups > found.shape[1]:
                return start, before
            for row in range(low, high):
                group, usable = outs[row, _GROUP], sides[outs[row, _SEARCH], 2 * types[edge]]
                if outs[row, _NODE] == src[edge] and outs[row, _SIDES] & usable and last_sent[group] != edge:
                    found[0, size], found[1, size], last_sent[group] = group, edge, edge
                    size += 1
            first, last = _bucket(dst_present, dst_starts, dst_shift, dst[edge])
            for row in range(first, last):
                if ins[row, _NODE] != dst[edge]:
                    continue
                group, usable = ins[row, _GROUP], np.int64(sides[ins[row, _SEARCH], 2 * types[edge] + 1])
                if ins[row, _SIDES] & usable and last_sent[group] != edge:
                    found[0, size], found[1, size], last_sent[group] = group, edge, edge
                    size += 1
                earlier = -np.int64(last_source[group] == start)
                left[group] = left[group] & earlier | ins[row, _LEFT] * (usable & 1)
                right[group] = right[group] & earlier | ins[row, _RIGHT] * (usable >> 1)
                last_source[group] = start
                bridges |= left[group] & right[group] != 0
        for edge in range(start, end if bridges else start):
            if size + groups > found.shape[1]:
                return start, before
            first, last = _bucket(dst_present, dst_starts, dst_shift, dst[edge])
            for row in range(first, last):
                group = ins[row, _GROUP]
                lanes = (ins[row, _LEFT] | ins[row, _RIGHT]) & left[group] & right[group]
                if lanes and ins[row, _NODE] == dst[edge] and last_sent[group] != edge:
                    found[0, size], found[1, size], last_sent[group] = group, edge, edge
                    size += 1
        start = end
    return start, size


EDGE_LOOKUP = Lookup("edges", REQUESTS, _ANSWERS, _probe)
