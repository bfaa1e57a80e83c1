"""Arrow arrays from Python and numpy values, and back.

`pa.array`, `pa.scalar` and `to_numpy` import pandas, which alone takes a third of the second that
`explain` may use. Code on its route converts through these functions instead.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa


def whole(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The values as one array."""
    if isinstance(array, pa.Array):
        return array
    return pa.concat_arrays(array.chunks or [pa.nulls(0, array.type)])


def strings(values: Sequence[str]) -> pa.Array:
    """An array of these strings."""
    encoded = [value.encode() for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


@lru_cache(maxsize=256)
def scalar(value: str) -> pa.Scalar:
    """A string as a compute function takes it."""
    return strings([value])[0]


def from_numpy(values: np.ndarray) -> pa.Array:
    """An array of these numbers or booleans."""
    if values.dtype == bool:
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def to_numpy(array: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A writable copy of numbers or booleans that hold no nulls."""
    if array.type == pa.bool_():
        return to_numpy(array.cast(pa.uint8())).view(bool)
    return np.array(np.from_dlpack(whole(array)))


def optional_strings(values: Sequence[str | None]) -> pa.Array:
    """As `strings`, with null for None. It is quick if most are."""
    present = [row for row, value in enumerate(values) if value is not None]
    rows = np.full(len(values), -1)
    rows[present] = np.arange(len(present))
    return take_or_null(strings([values[row] or "" for row in present]), rows)


def repeated(value: str, times: int) -> pa.Array:
    """An array of one string, so many times."""
    return strings([value]).take(from_numpy(np.zeros(times, np.int8)))


def compacted(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` with its inverse, for small numbers, and with no sort."""
    present = np.bincount(numbers) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[numbers]


def split_by(groups: np.ndarray, count: int, values: np.ndarray) -> list[np.ndarray]:
    """The values of each group from 0 to `count` - 1, in their own order."""
    narrow = groups.astype(np.min_scalar_type(count))  # numpy sorts these by radix
    ends = np.cumsum(np.bincount(narrow, minlength=count))
    return np.split(values[np.argsort(narrow, kind="stable")], ends[:-1])


def take_or_null(values: pa.Array | pa.ChunkedArray, rows: np.ndarray) -> pa.Array:
    """`values[rows]`, with null where the row is negative."""
    buffers = [from_numpy(rows >= 0).buffers()[1], pa.py_buffer(np.maximum(rows, 0).astype(np.int64))]
    return whole(values).take(pa.Array.from_buffers(pa.int64(), len(rows), buffers))


def only_where(wanted: np.ndarray, values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The values, with null in place of those not wanted."""
    return take_or_null(values, np.where(wanted, np.arange(len(wanted)), -1))


def first_rows(groups: np.ndarray, count: int, wanted: np.ndarray | None = None) -> np.ndarray:
    """For each group from 0 to `count` - 1, the first wanted row that belongs to it, or -1."""
    rows = (np.arange(len(groups)) if wanted is None else np.flatnonzero(wanted))[::-1]
    first = np.full(count, -1)
    first[groups[rows]] = rows
    return first


def serialised(table: pa.Table) -> bytes:
    """The table as one value, which crosses to and from Spark's rows in bulk."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def deserialised(parcel: bytes) -> pa.Table:
    """The table that was `serialised`."""
    return pa.ipc.open_stream(parcel).read_all()
