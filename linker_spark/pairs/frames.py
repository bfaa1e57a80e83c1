"""What the Python interfaces need around a caller's DataFrame: its pairs, and a place to work."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location, Place, locate
from linker_spark.io.tables import MOST_ROWS
from linker_spark.pairs.files import PairFile, from_table
from linker_spark.runtime.dataframes import configured
from linker_spark.runtime.spark import runs_locally

SOURCE = "the DataFrame"


def text_columns(rows: DataFrame, **columns: str) -> DataFrame:
    """The named columns as text, each under its keyword."""
    for name in columns.values():
        if name not in rows.columns:
            raise LinkerError(f"The DataFrame has no column '{name}'; it has {', '.join(rows.columns)}.")
    return rows.select(*(rows[f"`{name}`"].cast("string").alias(role) for role, name in columns.items()))


def collect_text(rows: DataFrame) -> pa.Table:
    with configured(rows.sparkSession, {"spark.sql.execution.arrow.pyspark.enabled": "true"}):
        collected = rows.limit(MOST_ROWS + 1).toPandas()
    if len(collected) > MOST_ROWS:
        raise LinkerError(f"The DataFrame has over {MOST_ROWS:,} pairs. Split it.")
    schema = pa.schema((name, pa.string()) for name in rows.columns)
    return pa.Table.from_pandas(collected, schema, preserve_index=False)


def labelled_pairs(rows: DataFrame, x: str, y: str, label: str) -> PairFile:
    return from_table(collect_text(text_columns(rows, x=x, y=y, label=label)), labelled=True, source=SOURCE)


@contextmanager
def scratch_folder(spark: SparkSession, shared: Place | None) -> Iterator[Location | None]:
    """A folder that executors can reach, removed afterwards; none on a cluster unless one is given."""
    shared = shared or (tempfile.gettempdir() if runs_locally(spark) else None)
    scratch = locate(shared) / f"linker-{uuid.uuid4().hex}" if shared else None
    try:
        yield scratch
    finally:
        if scratch:
            scratch.delete()
