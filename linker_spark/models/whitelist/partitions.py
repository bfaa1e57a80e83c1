"""The shards of the training data, held in this process or cached across Spark, behind one interface."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from linker_spark.arrays import deserialised, from_numpy, serialised, split_by, to_numpy
from linker_spark.runtime.engine import Engine, Rows
from linker_spark.runtime.failures import plain_errors
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.spark import in_threads, local_cores
from linker_spark.search.stored import pair_hashes

Result = TypeVar("Result")

_NUMBER = pa.field("shard", pa.int32())
_PARCELS = pa.schema([_NUMBER, ("rows", pa.binary())])
_FAN_IN = 4  # about how many results are summed at a time, and so how many reach the driver


class Partitions(ABC):
    """One value for each share of the pairs. It starts as None, and `receive` brings it its pairs' rows."""

    @abstractmethod
    def receive(self, rows: Rows, change: Callable[[Any, pa.Table], Any]) -> None:
        """Replaces each value with `change(value, its rows)`. A row goes by the hash of its `x` and `y`."""

    @abstractmethod
    def update(self, change: Callable[[Any], Any]) -> None:
        """Replaces each value with `change(value)`."""

    @abstractmethod
    def total(
        self, question: Callable[[Any], Result], add: Callable[[Result, Result], Result] = operator.add
    ) -> Result:
        """The sum of `question(value)` over all. It must be small, and the same in any order."""

    @abstractmethod
    def rows(self, stage: Callable[[Any], pa.Table], schema: pa.Schema) -> Rows:
        """`stage(value)` of each, as the engine's rows."""

    @abstractmethod
    def close(self) -> None:
        """Frees the values."""


def open_partitions(engine: Engine, count: int) -> Partitions:
    """At least so many partitions."""
    return _InPlace(engine, count) if isinstance(engine, InPlace) else _OnSpark(engine, count)


class _InPlace(Partitions):
    def __init__(self, engine: InPlace, count: int) -> None:
        self._engine = engine
        self._held: Sequence[Any] = [None] * count

    def receive(self, rows: Rows, change: Callable[[Any, pa.Table], Any]) -> None:
        table, count = rows.collect(), len(self._held)
        if count == 1:
            self._held = [change(self._held[0], table)]
            return

        def split(batch: pa.RecordBatch) -> list[pa.RecordBatch]:
            shares = split_by(_numbers(pa.Table.from_batches([batch]), count), count, np.arange(len(batch)))
            return [batch.take(from_numpy(own)) for own in shares]

        # Each batch is let go once it is split, so the rows are never held twice.
        schema, batches = table.schema, dict(enumerate(table.to_batches()))
        del table
        shares = in_threads(lambda number: split(batches.pop(number)), list(batches))
        self._held = in_threads(
            lambda i: change(self._held[i], pa.Table.from_batches([own[i] for own in shares], schema)),
            range(count),
        )

    def update(self, change: Callable[[Any], Any]) -> None:
        self._held = in_threads(change, self._held)

    def total(
        self, question: Callable[[Any], Result], add: Callable[[Result, Result], Result] = operator.add
    ) -> Result:
        return reduce(add, in_threads(question, self._held))

    def rows(self, stage: Callable[[Any], pa.Table], schema: pa.Schema) -> Rows:
        return self._engine.generate(stage, self._held, schema)

    def close(self) -> None:
        self._held = []


class _OnSpark(Partitions):
    """A cached RDD, since a round makes many short passes. Spark broadcasts a large population itself."""

    def __init__(self, engine: Any, count: int) -> None:
        self._engine, self._context = engine, engine.spark.sparkContext
        self._count = max(count, self._context.defaultParallelism)
        self._held = self._context.parallelize([None] * self._count, self._count)
        self._superseded: list[Any] = []

    def receive(self, rows: Any, change: Callable[[Any, pa.Table], Any]) -> None:
        count, empty = self._count, pa.Table.from_batches([], rows.schema)

        def number(table: pa.Table) -> pa.Table:
            return table.append_column(_NUMBER, from_numpy(_numbers(table, count)))

        def apply(both: tuple[Any, list[bytes]]) -> Any:
            tables = (deserialised(parcel).cast(empty.schema) for parcel in both[1])
            return change(both[0], pa.concat_tables([empty, *tables]))

        parcels = rows.map(number, rows.schema.append(_NUMBER)).map_groups([_NUMBER.name], _parcels, _PARCELS)
        own = parcels.frame.rdd.map(tuple).partitionBy(count, int).values().glom()
        self._hold(self._held.zip(own).map(apply))

    def update(self, change: Callable[[Any], Any]) -> None:
        self._hold(self._held.map(change))

    def total(
        self, question: Callable[[Any], Result], add: Callable[[Result, Result], Result] = operator.add
    ) -> Result:
        tasks = min(self._count, local_cores() or self._context.defaultParallelism)
        depth = max(1, math.ceil(math.log(tasks, _FAN_IN)))
        with plain_errors():
            result = self._held.coalesce(tasks).map(question).treeReduce(add, depth)
        while self._superseded:
            self._superseded.pop().unpersist()
        return result

    def rows(self, stage: Callable[[Any], pa.Table], schema: pa.Schema) -> Rows:
        from linker_spark.runtime.on_spark import SparkRows

        written = self._held.map(lambda value: (serialised(stage(value)),))
        frame = self._engine.spark.createDataFrame(written, "rows binary")
        return SparkRows.of(frame).map(_unpacked, schema, batch_rows=1)

    def close(self) -> None:
        for held in (*self._superseded, self._held):
            held.unpersist()

    def _hold(self, values: Any) -> None:
        from pyspark import StorageLevel

        self._superseded.append(self._held)
        self._held = values.persist(StorageLevel.MEMORY_AND_DISK)


def _numbers(table: pa.Table, count: int) -> np.ndarray:
    return ((pair_hashes(table) >> np.uint64(32)) % np.uint64(count)).astype(np.int32)


def _parcels(table: pa.Table) -> Iterable[pa.Table]:
    """The rows of each shard as one value, so that they cross to an RDD in bulk."""
    numbers, rows = to_numpy(table[_NUMBER.name]), table.drop_columns(_NUMBER.name).combine_chunks()
    for number in np.unique(numbers).tolist():
        parcel = serialised(rows.filter(from_numpy(numbers == number)))
        yield pa.table([[number], [parcel]], schema=_PARCELS)


def _unpacked(batch: pa.Table) -> Iterable[pa.Table]:
    return (deserialised(parcel) for parcel in batch["rows"].to_pylist())
