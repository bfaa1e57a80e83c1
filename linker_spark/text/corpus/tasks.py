"""What the text jobs add to the engine: tasks sized for a parser, and results that outlive a kill."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from linker_spark.io.storage import Location
from linker_spark.runtime.engine import Engine, Rows
from linker_spark.runtime.failures import plain_errors
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import reporting

Item = TypeVar("Item")

MAX_TASKS = 20_000  # of one stage; more work makes them larger


def checkpoint(file: Location, compute: Callable[[], Iterable[pa.Table]], schema: pa.Schema) -> Location:
    """Saves a task's rows as `file` and returns it. If an interrupted run saved it, nothing is computed."""
    if not file.exists():
        InPlace().generate(lambda _: compute(), [file], schema).write_parquet(file, in_parts=False)
    return file


@contextmanager
def running(progress: Progress, doing: str) -> Iterator[None]:
    """Reports on the block's tasks, and raises a `LinkerError` of theirs without Spark's wrapping."""
    with plain_errors(), reporting(progress, doing):
        yield


def small_partitions(engine: Engine, groups: int) -> AbstractContextManager[None]:
    """Spreads the block's shuffles over about so many tasks.

    Spark sizes a task by its bytes, and would give one core 64 MB of text: ten minutes of parsing.
    """
    if isinstance(engine, InPlace):
        return nullcontext()
    from linker_spark.runtime.dataframes import configured
    from linker_spark.runtime.spark import get_spark

    settings = {
        "spark.sql.shuffle.partitions": str(min(2 * groups + 1, MAX_TASKS)),
        "spark.sql.adaptive.advisoryPartitionSizeInBytes": "256k",
        "spark.sql.adaptive.coalescePartitions.minPartitionSize": "16k",
    }
    return configured(get_spark(), settings)


def map_each_group(
    rows: Rows, keys: Sequence[str], stage: Callable[[pa.Table], pa.Table], schema: pa.Schema
) -> Rows:
    """As `Rows.map_groups`, for a stage that takes one group at a time."""

    def each(table: pa.Table) -> Iterator[pa.Table]:
        numbered = table.select(keys).append_column("at", pa.array(np.arange(len(table))))
        for group in numbered.group_by(keys, use_threads=False).aggregate([("at", "list")])["at_list"]:
            yield stage(table.take(group.values))

    return rows.map_groups(keys, each, schema)


def filled_table(schema: pa.Schema, length: int, **columns: Any) -> pa.Table:
    """A table of so many rows. A single value fills its column, and a column that is not given is null."""

    def column(field: pa.Field) -> Any:
        values = columns.get(field.name)
        is_single = values is None or isinstance(values, str | int)
        return pa.repeat(pa.scalar(values, field.type), length) if is_single else values

    return pa.table(list(map(column, schema)), schema=schema)


def in_groups(items: Iterable[Item], size_of: Callable[[Item], int], size: int) -> Iterator[list[Item]]:
    """Runs of items, each ending with the one that brings it to `size`."""
    group: list[Item] = []
    total = 0
    for item in items:
        group.append(item)
        total += size_of(item)
        if total >= size:
            yield group
            group, total = [], 0
    if group:
        yield group
