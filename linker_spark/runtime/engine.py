"""The one engine. A stage is a function from a batch of Arrow rows to another, and `Rows` applies it.

`choose_engine` alone decides whether that happens on Spark or in place. Nothing else needs to know.
"""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import ClassVar, TypeVar

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy
from linker_spark.io.parquet import row_groups
from linker_spark.io.storage import Location
from linker_spark.runtime.jvm import machine_memory
from linker_spark.runtime.spark import local_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

# A stage whose output is much larger than its input yields it in pieces.
Stage = Callable[[pa.Table], pa.Table | Iterable[pa.Table]]

_SIZE = pa.schema({"rows": pa.int64()})

SPARK_START_SECONDS = 10
# Past this, Spark's start hardly shows, and its spilling and retries begin to matter.
MAX_SECONDS_IN_PLACE = 120
MAX_SHARE_OF_MEMORY = 1 / 3  # which is what a local Spark would take for its heap


class Rows(ABC):
    """A table that is computed when it is used, a batch at a time, and each time that it is used."""

    engine: "Engine"
    schema: pa.Schema

    @abstractmethod
    def map(self, stage: Stage, schema: pa.Schema, batch_rows: int | None = None) -> "Rows":
        """The stage's output for each batch, in order. Batches are recut to `batch_rows` if it is given."""

    @abstractmethod
    def map_groups(self, keys: Sequence[str], stage: Stage, schema: pa.Schema) -> "Rows":
        """As `map`, with all rows of equal keys in one batch, which may hold other groups too."""

    @abstractmethod
    def select(self, *columns: str) -> "Rows": ...

    @abstractmethod
    def union(self, other: "Rows") -> "Rows": ...

    @abstractmethod
    def aggregate(self, keys: Sequence[str], **functions: str) -> "Rows":
        """A row for each distinct value of the keys, with the `sum`, `min` or `max` of each named column."""

    @abstractmethod
    def first(self, count: int, by: str) -> pa.Table:
        """The rows with the lowest values of a column, in its order."""

    @abstractmethod
    def kept(self, folder: Location) -> "Rows":
        """The same rows, computed once, now. Spark writes them to `folder` as Parquet."""

    @abstractmethod
    def sort(self, by: str) -> "Rows":
        """Spark computes the rows twice to sort them, so keep dear ones first."""

    @abstractmethod
    def spread(self, by: str, tasks: int, folder: Location) -> "Rows":
        """Rows that are in order of a column, cut anew so that every core gets a share. See `kept`."""

    @abstractmethod
    def reporting(self, doing: str) -> "Rows":
        """The same rows. While they are computed, the user is told now and then how many are done."""

    @abstractmethod
    def write_parquet(self, place: Location, *, in_parts: bool) -> None:
        """Writes the rows in order, as one file or as a folder of parts."""

    @abstractmethod
    def write_text(self, place: Location, *, in_parts: bool, header: str = "") -> None:
        """As `write_parquet`, for one column of text, each value a line. `header` starts each part."""

    @abstractmethod
    def collect(self) -> pa.Table:
        """For counts and samples. Rows that grow with the input never come to the driver."""

    def count(self) -> int:
        """How many rows there are."""
        sizes = self.map(
            lambda batch: pa.Table.from_arrays([from_numpy(np.array([len(batch)]))], schema=_SIZE), _SIZE
        )
        return sum(sizes.collect()[0].to_pylist())

    def written(self, place: Location, *, in_parts: bool = True) -> "Rows":
        """Writes Parquet, and returns its rows. Unlike `kept` ones, they stay in order and out of memory."""
        self.write_parquet(place, in_parts=in_parts)
        schema = self.schema
        return self.engine.generate(
            lambda groups: (table.cast(schema) for table in groups.read()),
            row_groups(place, self.engine.rows_per_task),
            schema,
        )


class Engine(ABC):
    """Where rows come from."""

    max_rows_in_one_file: ClassVar[float]  # past this, one writer would keep the others waiting
    rows_per_task: ClassVar[int]  # of a file that can be cut anywhere

    @abstractmethod
    def rows(self, table: pa.Table) -> Rows:
        """The rows of a table that is already here."""

    @abstractmethod
    def read_parquet(self, place: Location, schema: pa.Schema) -> Rows:
        """The columns of `schema` from a Parquet file or folder."""

    @abstractmethod
    def generate(
        self, read: Callable[[Item], pa.Table | Iterable[pa.Table]], items: Sequence[Item], schema: pa.Schema
    ) -> Rows:
        """What `read` gives for each item, such as a piece of a file. Each item is a task."""

    @abstractmethod
    def run(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`work(item)` for each item, as a task each. Results must be small."""


def choose_engine(core_seconds: float, *, holds_gil: bool = False, bytes_held: float = 0) -> Engine:
    """Spark on a cluster, and on one machine for work that repays its start. Choosing starts no JVM.

    Work that holds Python's lock, as parsing does, gains nothing from threads. `bytes_held` is what
    grouping or keeping rows would hold in memory, where Spark would spill it.
    """
    from linker_spark.runtime.in_place import InPlace

    cores = local_cores()
    if _is_in_task():
        return InPlace(threads=1)
    if cores and bytes_held <= MAX_SHARE_OF_MEMORY * machine_memory():
        in_place = core_seconds if holds_gil else core_seconds / cores
        if in_place <= min(SPARK_START_SECONDS + core_seconds / cores, MAX_SECONDS_IN_PLACE):
            return InPlace(threads=1 if holds_gil else cores)
    from linker_spark.runtime.on_spark import OnSpark

    return OnSpark()


def tables_of(output: pa.Table | Iterable[pa.Table]) -> Iterator[pa.Table]:
    """What a stage returned, whether it is one table or several."""
    return iter([output] if isinstance(output, pa.Table) else output)


def recut(tables: Iterable[pa.Table], rows: int | None) -> Iterator[pa.Table]:
    """The same rows in batches of that size, none of them empty."""
    if rows is None:
        yield from filter(len, tables)
        return
    held: list[pa.Table] = []
    for table in tables:
        held.append(table)
        if (count := sum(map(len, held))) >= rows:
            joined, full = pa.concat_tables(held), count - count % rows
            yield from (joined.slice(start, rows).combine_chunks() for start in range(0, full, rows))
            held = [joined.slice(full)]
    if sum(map(len, held)):
        yield pa.concat_tables(held).combine_chunks()


def _is_in_task() -> bool:
    pyspark = sys.modules.get("pyspark")
    return bool(pyspark and pyspark.TaskContext.get())
