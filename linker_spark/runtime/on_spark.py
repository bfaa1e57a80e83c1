"""The engine on Spark: rows are a DataFrame, and a stage runs in `mapInArrow`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from linker_spark.arrays import to_numpy
from linker_spark.io.storage import Location
from linker_spark.runtime.dataframes import from_arrow, written_out
from linker_spark.runtime.engine import Engine, Item, Result, Rows, Stage, recut, tables_of
from linker_spark.runtime.spark import get_spark, run_tasks, spark_schema

_GROUP = "_group"


class OnSpark(Engine):
    """Without a session of the caller's, it starts one on first use."""

    def __init__(self, session: SparkSession | None = None) -> None:
        self._session = session

    @cached_property
    def spark(self) -> SparkSession:
        return self._session or get_spark()

    def rows(self, table: pa.Table) -> Rows:
        return SparkRows(self, table.schema, from_arrow(self.spark, table))

    def read_parquet(self, place: Location, schema: pa.Schema) -> Rows:
        frame = self.spark.read.schema(spark_schema(schema)).parquet(place.spark_pattern)
        return SparkRows(self, schema, frame)

    def generate(
        self, read: Callable[[Item], pa.Table | Iterable[pa.Table]], items: Sequence[Item], schema: pa.Schema
    ) -> Rows:
        def read_each(numbers: pa.Table) -> Iterator[pa.Table]:
            for number in numbers["id"].to_pylist():
                yield from tables_of(read(items[number]))

        return SparkRows.of(self.spark.range(0, len(items), 1, max(len(items), 1))).map(read_each, schema)

    def run(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return run_tasks(work, items)


@dataclass(frozen=True, eq=False)
class SparkRows(Rows):
    engine: OnSpark
    schema: pa.Schema
    frame: DataFrame

    @classmethod
    def of(cls, frame: DataFrame) -> "SparkRows":
        return cls(OnSpark(frame.sparkSession), to_arrow_schema(frame.schema), frame)

    def map(self, stage: Stage, schema: pa.Schema, batch_rows: int | None = None) -> "SparkRows":
        return self._mapped(self.frame, partial(recut, rows=batch_rows), stage, schema)

    def map_groups(self, keys: Sequence[str], stage: Stage, schema: pa.Schema) -> "SparkRows":
        hashed = self.frame.withColumn(_GROUP, F.xxhash64(*keys))
        return self._mapped(
            hashed.repartition(_GROUP).sortWithinPartitions(_GROUP), _whole_groups, stage, schema
        )

    def select(self, *columns: str) -> "SparkRows":
        schema = pa.schema(map(self.schema.field, columns))
        return SparkRows(self.engine, schema, self.frame.select(*map(quoted, columns)))

    def union(self, other: Rows) -> "SparkRows":
        assert isinstance(other, SparkRows)
        return SparkRows(self.engine, self.schema, self.frame.unionByName(other.frame))

    def aggregate(self, keys: Sequence[str], **functions: str) -> "SparkRows":
        reduced = [getattr(F, function)(name).alias(name) for name, function in functions.items()]
        frame = self.frame.groupBy(*keys).agg(*reduced) if reduced else self.frame.select(*keys).distinct()
        return SparkRows(self.engine, pa.schema(map(self.schema.field, [*keys, *functions])), frame)

    def first(self, count: int, by: str) -> pa.Table:
        return SparkRows(self.engine, self.schema, self.frame.orderBy(by).limit(count)).collect()

    def kept(self, folder: Location) -> "SparkRows":
        return SparkRows(self.engine, self.schema, written_out(self.frame, folder))

    def collect(self) -> pa.Table:
        if hasattr(self.frame, "toArrow"):  # Spark 4
            return self.frame.toArrow().cast(self.schema)
        return pa.Table.from_pylist([row.asDict(recursive=True) for row in self.frame.collect()], self.schema)

    def _mapped(
        self,
        frame: DataFrame,
        cut: Callable[[Iterable[pa.Table]], Iterable[pa.Table]],
        stage: Stage,
        schema: pa.Schema,
    ) -> "SparkRows":
        kinds = spark_schema(schema)
        given, sent = self.schema, to_arrow_schema(kinds)

        def apply(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for table in cut(pa.Table.from_batches([batch]) for batch in batches):
                for output in tables_of(stage(table.cast(given))):
                    yield from output.cast(sent).to_batches()

        return SparkRows(self.engine, schema, frame.mapInArrow(apply, kinds))


def quoted(column: str) -> str:
    """A column's name as Spark must be given it, since it reads a dot as a field of a struct."""
    return "`" + column.replace("`", "``") + "`"


def _whole_groups(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Recuts rows that are sorted by group, so that no group spans two batches."""
    held: list[pa.Table] = []
    for table in filter(len, tables):
        groups = to_numpy(table[_GROUP])
        rows, last = table.drop_columns(_GROUP), int(np.searchsorted(groups, groups[-1]))
        if last:
            yield pa.concat_tables([*held, rows.slice(0, last)])
            held = []
        held.append(rows.slice(last))
    if held:
        yield pa.concat_tables(held)
