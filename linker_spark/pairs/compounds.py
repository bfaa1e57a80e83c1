"""Noun compounds given as one phrase, in a column named `compound` or `phrase`."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError


def split_compounds(phrases: pa.Array, where: Callable[[int], str]) -> tuple[pa.Array, pa.Array]:
    """The modifiers and heads of normalised phrases. The head is the last word."""
    parts = pc.split_pattern(phrases, " ", max_splits=1, reverse=True)
    if (row := pc.index(pc.list_value_length(parts), 1).as_py()) >= 0:
        raise LinkerError(
            f"{where(row)}: the compound '{phrases[row]}' is one word. Put a space before its head."
        )
    return pc.list_element(parts, 0), pc.list_element(parts, 1)
