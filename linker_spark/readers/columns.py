"""Python where Arrow has no function, run on as few values as will do."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc


def map_distinct(values: pa.Array, change: Callable[[str], Any], type: pa.DataType = pa.string()) -> pa.Array:  # noqa: B008
    """For columns with few distinct values, such as predicates and classes."""
    encoded = values.dictionary_encode()
    return pa.array([change(value) for value in encoded.dictionary.to_pylist()], type).take(encoded.indices)


def passes(values: pa.Array, test: Callable[[str], bool]) -> pa.Array:
    """Whether each value passes the test, which runs once for each distinct value."""
    return map_distinct(values, test, pa.bool_())


def map_where(values: pa.Array, mask: pa.Array, change: Callable[[str], str | None]) -> pa.Array:
    """The values, changed where the mask is true."""
    mask = mask.fill_null(False)
    if not mask.true_count:
        return values
    return pc.replace_with_mask(values, mask, map_distinct(values.filter(mask), change))


def distinct(*columns: pa.Array) -> pa.Array:
    """The distinct values of some columns, without nulls."""
    return pc.unique(pa.chunked_array(columns)).drop_null()


def without_nulls(*columns: pa.Array) -> list[pa.Array]:
    """The rows that have a value in every column."""
    return pa.record_batch(list(columns), names=list(map(str, range(len(columns))))).drop_null().columns
