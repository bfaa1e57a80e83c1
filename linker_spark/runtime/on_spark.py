"""The engine on Spark: rows are a DataFrame, and stages run in `mapInArrow`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema
from pyspark.sql.types import StructField, StructType

from linker_spark.arrays import deserialised, serialised, strings, to_numpy
from linker_spark.io.storage import Location
from linker_spark.runtime.dataframes import written_out
from linker_spark.runtime.engine import Engine, Item, Result, Rows, Stage, recut, tables_of
from linker_spark.runtime.failures import plain_errors
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import get_spark, reporting, run_tasks, spark_schema

# The batches of one partition in, and others out.
_Step = Callable[[Iterable[pa.Table]], Iterable[pa.Table]]


_GROUP, _ORDER = "_linker_group", "_linker_order"
_PARCEL = pa.schema({"rows": pa.binary()})
_ROWS_PER_TASK = 50_000


class OnSpark(Engine):
    """Without a session of the caller's, it starts one on first use."""

    max_rows_in_one_file = 1_000_000
    rows_per_task = 500_000

    def __init__(self, session: SparkSession | None = None) -> None:
        self._session = session

    @cached_property
    def spark(self) -> SparkSession:
        return self._session or get_spark()

    def rows(self, table: pa.Table) -> Rows:
        return self.generate(
            lambda start: table.slice(start, _ROWS_PER_TASK),
            range(0, len(table), _ROWS_PER_TASK),
            table.schema,
        )

    def read_parquet(self, place: Location, schema: pa.Schema) -> Rows:
        frame = self.spark.read.schema(spark_schema(schema)).parquet(place.spark_pattern)
        return SparkRows(self, schema, frame)

    def generate(
        self, read: Callable[[Item], pa.Table | Iterable[pa.Table]], items: Sequence[Item], schema: pa.Schema
    ) -> Rows:
        def read_each(numbers: pa.Table) -> Iterator[pa.Table]:
            for number in numbers["id"].to_pylist():
                yield from tables_of(read(items[number]))

        numbers = self.spark.range(0, len(items), 1, max(len(items), 1))
        return SparkRows(self, pa.schema({"id": pa.int64()}), numbers).map(read_each, schema)

    def run(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return run_tasks(work, items)


@dataclass(frozen=True, eq=False)
class SparkRows(Rows):
    """Stages that follow each other share one `mapInArrow`, so rows cross to the JVM only once."""

    engine: OnSpark
    schema: pa.Schema
    source: DataFrame
    steps: tuple[_Step, ...] = ()
    # A caller's columns keep what Arrow cannot say of them, such as that a struct is an ML vector.
    own_fields: Mapping[tuple[str, pa.DataType], StructField] = field(default_factory=dict)
    doing: str = ""

    @classmethod
    def of(cls, frame: DataFrame) -> "SparkRows":
        schema = to_arrow_schema(frame.schema)
        own = {(column.name, column.type): given for column, given in zip(schema, frame.schema, strict=True)}
        return cls(OnSpark(frame.sparkSession), schema, frame, own_fields=own)

    @cached_property
    def frame(self) -> DataFrame:
        """The rows as a DataFrame."""
        if not self.steps:
            return self.source
        kinds = StructType(
            [
                self.own_fields.get((column.name, column.type))
                or StructField(column.name, from_arrow_type(column.type, prefer_timestamp_ntz=True))
                for column in self.schema
            ]
        )
        names = self.source.columns
        numbered = self.source.toDF(*map(str, range(len(names))))  # `mapInArrow` fails on a dot in a name
        return numbered.mapInArrow(partial(_apply, names, self.steps, to_arrow_schema(kinds)), kinds)

    def map(self, stage: Stage, schema: pa.Schema, batch_rows: int | None = None) -> "SparkRows":
        return self._then(partial(recut, rows=batch_rows), partial(_each, stage, self.schema), schema=schema)

    def map_groups(self, keys: Sequence[str], stage: Stage, schema: pa.Schema) -> "SparkRows":
        hashed = self.frame.withColumn(_GROUP, F.xxhash64(*keys))
        grouped = self._with(hashed.repartition(_GROUP).sortWithinPartitions(_GROUP))
        return grouped._then(_whole_groups).map(stage, schema)

    def select(self, *columns: str) -> "SparkRows":
        schema = pa.schema(map(self.schema.field, columns))
        if self.steps:
            return self.map(lambda table: table.select(columns), schema)
        return replace(self._with(self.frame.select(*map(quoted, columns))), schema=schema)

    def union(self, other: Rows) -> "SparkRows":
        assert isinstance(other, SparkRows)
        if other.steps:
            nullable = {key: StructField(own.name, own.dataType) for key, own in self.own_fields.items()}
            other = replace(other, own_fields=nullable)
        return self._with(self.frame.unionByName(other.frame))

    def aggregate(self, keys: Sequence[str], **functions: str) -> "SparkRows":
        narrow = self.select(*keys, *functions)
        reduced = [getattr(F, function)(name).alias(name) for name, function in functions.items()]
        return narrow._with(narrow.frame.groupBy(*keys).agg(*reduced) if reduced else narrow.frame.distinct())

    def first(self, count: int, by: str) -> pa.Table:
        return self._with(self.frame.orderBy(by).limit(count)).collect()

    def kept(self, folder: Location) -> "SparkRows":
        with self._computing():
            return self._with(written_out(self.frame, folder))

    def sort(self, by: str) -> "SparkRows":
        return self._with(self.frame.orderBy(by))

    def spread(self, by: str, tasks: int, folder: Location) -> "SparkRows":
        return self._with(self.kept(folder).frame.repartitionByRange(tasks, by).sortWithinPartitions(by))

    def reporting(self, doing: str) -> "SparkRows":
        return replace(self, doing=doing)

    def write_parquet(self, place: Location, *, in_parts: bool) -> None:
        (self if in_parts else self._in_one_partition())._write("parquet", place, in_parts)

    def write_text(self, place: Location, *, in_parts: bool, header: str = "") -> None:
        lines = self if in_parts else self._in_one_partition()
        if header:
            lines = lines._then(
                partial(_after, pa.Table.from_arrays([strings([header])], schema=self.schema))
            )
        lines._write("text", place, in_parts)
        if not place.size():  # no task ran
            place.delete()
            place.write_text(f"{header}\n" if header else "")

    def collect(self) -> pa.Table:
        with self._computing():
            if hasattr(self.frame, "toArrow"):  # Spark 4
                return self.frame.toArrow().cast(self.schema)
            parcels = self.map(
                lambda table: pa.table([[serialised(table)]], schema=_PARCEL), _PARCEL
            ).frame.collect()
        return pa.concat_tables(
            [self.schema.empty_table(), *(deserialised(row[0]).cast(self.schema) for row in parcels)]
        )

    def _in_one_partition(self) -> "SparkRows":
        """`coalesce(1)` would leave all the work to one task, and need not keep the order."""
        numbered = self.frame.withColumn(_ORDER, F.monotonically_increasing_id())
        return self._with(numbered.repartition(1).sortWithinPartitions(_ORDER).drop(_ORDER))

    def _write(self, format: str, place: Location, in_parts: bool) -> None:
        """Spark writes only folders, so a single file is its one part, moved."""
        folder = place if in_parts else place.parent / f"_{place.name}"
        with self._computing():
            self.frame.write.format(format).save(folder.spark_uri)
        if not in_parts:
            for part in folder.files():
                part.move_to(place)
            folder.delete()

    @contextmanager
    def _computing(self) -> Iterator[None]:
        with plain_errors(), reporting(Progress(), self.doing) if self.doing else nullcontext():
            yield

    def _with(self, frame: DataFrame) -> "SparkRows":
        return replace(self, source=frame, steps=())

    def _then(self, *steps: _Step, schema: pa.Schema | None = None) -> "SparkRows":
        return replace(self, steps=(*self.steps, *steps), schema=schema or self.schema)


def quoted(column: str) -> str:
    """A column's name as Spark must be given it, since it reads a dot as a field of a struct."""
    return "`" + column.replace("`", "``") + "`"


def _apply(
    names: list[str], steps: Sequence[_Step], schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    tables: Iterable[pa.Table] = (pa.Table.from_arrays(batch.columns, names) for batch in batches)
    for step in steps:
        tables = step(tables)
    for table in tables:
        yield from table.cast(schema).combine_chunks().to_batches()


def _each(stage: Stage, schema: pa.Schema, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    for table in tables:
        yield from tables_of(stage(table.cast(schema)))


def _after(first: pa.Table, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    yield first
    yield from tables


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
