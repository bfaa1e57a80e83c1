"""What the Python interfaces need around a caller's DataFrame: its pairs, and a place to work."""

import atexit
import tempfile
import uuid
from collections.abc import Callable

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location, Place, locate
from linker_spark.io.tables import MAX_ROWS, as_text
from linker_spark.pairs.columns import Roles
from linker_spark.pairs.files import PairFile, from_table, normalise_repeated, pair_file
from linker_spark.pairs.labels import stray_label
from linker_spark.pairs.rows import PARSED, PairRows, parsed
from linker_spark.runtime.on_spark import SparkRows, quoted
from linker_spark.runtime.spark import runs_locally

SOURCE = "the DataFrame"
_MAX_ROWS_FETCHED = 100_000


def text_columns(rows: DataFrame, **columns: str) -> DataFrame:
    """The named columns as text, each under its keyword."""
    for name in columns.values():
        if name not in rows.columns:
            raise LinkerError(f"The DataFrame has no column '{name}'; it has {', '.join(rows.columns)}.")
    return rows.select(*(rows[quoted(name)].cast("string").alias(role) for role, name in columns.items()))


def scratch_folder(spark: SparkSession, shared: Place | None) -> Location | None:
    """A folder that executors can reach; none on a cluster unless one is given.

    It lasts until Python exits, since a DataFrame may read it at any time.
    """
    shared = shared or (tempfile.gettempdir() if runs_locally(spark) else None)
    if not shared:
        return None
    scratch = locate(shared) / f"linker-{uuid.uuid4().hex}"
    atexit.register(scratch.delete)
    return scratch


def frame_pair_rows(
    frame: DataFrame, x: str = "x", y: str = "y", label: str | None = None, *, lazy: bool = False
) -> PairRows:
    """The pairs of a caller's DataFrame. A row that lacks a term has an empty one, unless it has a label.

    Unless they must stay `lazy`, only the named columns are kept, and a few rows on one machine are
    fetched at once, since they take less time in place than one more Spark job would.
    """
    named = {"x": x, "y": y} | ({"label": label} if label else {})
    narrow = text_columns(frame, **named)
    if lazy:
        return _on_spark(frame, named, 0, is_binary=False)
    head = SparkRows.of(narrow.limit(_MAX_ROWS_FETCHED + 1)).collect()
    file = _pair_file(head, {role: role for role in named}, lambda row: f"{SOURCE}, row {row + 1}")
    if len(head) <= _MAX_ROWS_FETCHED and runs_locally(frame.sparkSession):
        return PairRows.of(file, SOURCE)
    size = len(head) if len(head) <= _MAX_ROWS_FETCHED else narrow.count()
    return _on_spark(narrow, {role: role for role in named}, size, is_binary=file.is_binary)


def _on_spark(frame: DataFrame, named: dict[str, str], size: int, *, is_binary: bool) -> PairRows:
    rows = SparkRows.of(frame)
    schema = pa.schema([*rows.schema, *PARSED])

    def parse(batch: pa.Table) -> pa.Table:
        file = _pair_file(batch, named, _anywhere)
        if is_binary and not file.is_binary:
            raise stray_label(file.written_labels, file.where)
        return parsed(file, np.zeros(len(file)))

    def in_memory() -> PairFile:
        table = SparkRows.of(frame.limit(MAX_ROWS + 1)).collect()
        return from_table(table, labelled="label" in named, source=SOURCE)

    parsed_rows = rows.map(parse, schema)
    term_columns = named["x"], named["y"]
    return PairRows(
        lambda _: parsed_rows, size, SOURCE, term_columns, is_binary, _anywhere, in_memory, rows.engine
    )


def _pair_file(table: pa.Table, named: dict[str, str], where: Callable[[int], str]) -> PairFile:
    if "label" in named:
        return pair_file(table, Roles(*map(table.column_names.index, named.values())), True, SOURCE, where)
    x, y = (normalise_repeated(as_text(table[named[end]]).fill_null("")) for end in "xy")
    return PairFile(table, x, y, None, False, (named["x"], named["y"]), where)


def _anywhere(_: int) -> str:
    """A DataFrame's rows have no numbers."""
    return f"a row of {SOURCE}"
