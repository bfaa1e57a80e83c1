"""The few relational steps of a build that the engine lacks. Spark does its own, without calling Python."""

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from linker_spark.arrays import whole
from linker_spark.runtime.engine import Rows
from linker_spark.runtime.on_spark import SparkRows


def frame_of(rows: Rows) -> DataFrame:
    """The DataFrame behind rows that are on Spark."""
    assert isinstance(rows, SparkRows)
    return rows.frame


def count(rows: Rows) -> int:
    """The number of rows."""
    return rows.frame.count() if isinstance(rows, SparkRows) else len(rows.collect())


def split(rows: Rows, column: str, *values: object) -> tuple[Rows, Rows]:
    """The rows that have one of a few values in the column, and the others."""
    if isinstance(rows, SparkRows):
        chosen = F.col(column).isin(*values)
        return SparkRows.of(rows.frame.where(chosen)), SparkRows.of(rows.frame.where(~chosen))
    among = pc.field(column).isin(pa.array(values, rows.schema.field(column).type))
    return rows.map(lambda t: t.filter(among), rows.schema), rows.map(lambda t: t.filter(~among), rows.schema)


def having(edges: Rows, end: str, keys: Rows, *, wanted: bool = True) -> Rows:
    """The edges whose `src` or `dst` is a concept in the first column of `keys`, or else the others."""
    if isinstance(edges, SparkRows):
        listed = frame_of(keys).select(F.col(keys.schema.names[0]).alias("listed"))
        matches = (F.col(end) == F.col("listed")) & ~F.col(f"{end}_is_term")
        return SparkRows.of(edges.frame.join(listed, matches, how="left_semi" if wanted else "left_anti"))
    table = edges.collect()
    found = pc.and_not(pc.is_in(table[end], whole(keys.collect()[0])), table[f"{end}_is_term"])
    return edges.engine.rows(table.filter(found if wanted else pc.invert(found)))


def without_concepts(edges: Rows, keys: Rows) -> Rows:
    """The edges that touch none of these concepts."""
    return having(having(edges, "src", keys, wanted=False), "dst", keys, wanted=False)


def ends_of(edges: Rows) -> Rows:
    """A column of the keys at both ends of the edges, with repeats."""
    if isinstance(edges, SparkRows):
        return SparkRows.of(edges.frame.select(F.explode(F.array("src", "dst")).alias("key")))
    table = edges.collect()
    return edges.engine.rows(pa.table({"key": pa.concat_arrays([whole(table["src"]), whole(table["dst"])])}))
