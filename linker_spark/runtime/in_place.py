"""The engine with no JVM: batches stream through a pool of threads."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from linker_spark.arrays import from_numpy, split_by, to_numpy, whole
from linker_spark.io.storage import Location
from linker_spark.runtime.engine import Engine, Item, Result, Rows, Stage, recut, tables_of
from linker_spark.runtime.progress import Progress

_BATCH_ROWS = 1 << 16
_SECONDS_BETWEEN_REPORTS = 10


@dataclass(frozen=True)
class InPlace(Engine):
    max_rows_in_one_file = math.inf
    rows_per_task = _BATCH_ROWS

    threads: int = 1

    def rows(self, table: pa.Table) -> Rows:
        return LocalRows(self, table.schema, lambda: recut([table], _BATCH_ROWS))

    def read_parquet(self, place: Location, schema: pa.Schema) -> Rows:
        def read() -> Iterator[pa.Table]:
            for batch in place.read_batches(schema.names, _BATCH_ROWS):
                yield pa.Table.from_batches([batch]).select(schema.names).cast(schema)

        return LocalRows(self, schema, read)

    def generate(
        self, read: Callable[[Item], pa.Table | Iterable[pa.Table]], items: Sequence[Item], schema: pa.Schema
    ) -> Rows:
        return LocalRows(self, schema, lambda: self.stream(read, items))

    def run(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return list(self._in_order(work, items))

    def stream(
        self, stage: Callable[[Item], pa.Table | Iterable[pa.Table]], items: Iterable[Item]
    ) -> Iterator[pa.Table]:
        if self.threads == 1:
            return chain.from_iterable(tables_of(stage(item)) for item in items)
        return chain.from_iterable(self._in_order(lambda item: list(tables_of(stage(item))), items))

    def _in_order(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Unlike `Executor.map`, it reads only as far ahead as keeps the threads busy."""
        with ThreadPoolExecutor(self.threads) as pool:
            running: deque[Future[Result]] = deque()
            for item in items:
                running.append(pool.submit(work, item))
                if len(running) > self.threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()


@dataclass(frozen=True, eq=False)
class LocalRows(Rows):
    engine: InPlace
    schema: pa.Schema
    batches: Callable[[], Iterable[pa.Table]]

    def map(self, stage: Stage, schema: pa.Schema, batch_rows: int | None = None) -> "LocalRows":
        return LocalRows(
            self.engine, schema, lambda: self.engine.stream(stage, recut(self.batches(), batch_rows))
        )

    def map_groups(self, keys: Sequence[str], stage: Stage, schema: pa.Schema) -> Rows:
        def grouped() -> Iterator[pa.Table]:
            table = self.collect().combine_chunks()
            count = len(table) // _BATCH_ROWS + 1
            codes = (whole(table[key]).dictionary_encode(null_encoding="encode").indices for key in keys)
            batch_of_row = sum((to_numpy(own) for own in codes), np.zeros(len(table), int)) % count
            for rows in filter(len, split_by(batch_of_row, count, np.arange(len(table)))):
                yield table.take(from_numpy(rows))

        return LocalRows(self.engine, self.schema, grouped).map(stage, schema)

    def select(self, *columns: str) -> Rows:
        schema = pa.schema(map(self.schema.field, columns))
        return LocalRows(self.engine, schema, lambda: (table.select(columns) for table in self.batches()))

    def union(self, other: Rows) -> Rows:
        assert isinstance(other, LocalRows)
        return LocalRows(self.engine, self.schema, lambda: chain(self.batches(), other.batches()))

    def aggregate(self, keys: Sequence[str], **functions: str) -> Rows:
        names = [*keys, *functions]

        def reduce(table: pa.Table) -> pa.Table:
            reduced = table.group_by(keys, use_threads=False).aggregate(list(functions.items()))
            columns = [*keys, *(f"{name}_{function}" for name, function in functions.items())]
            return reduced.select(columns).rename_columns(names).cast(schema)

        schema = pa.schema(map(self.schema.field, names))
        partial = self.map(reduce, schema)
        return LocalRows(self.engine, schema, lambda: recut([reduce(partial.collect())], _BATCH_ROWS))

    def first(self, count: int, by: str) -> pa.Table:
        def lowest(table: pa.Table) -> pa.Table:
            return table.take(pc.sort_indices(table[by])[:count])

        best = pa.Table.from_batches([], self.schema)
        for table in self.map(lowest, self.schema).batches():
            best = lowest(pa.concat_tables([best, table]))
        return best

    def kept(self, folder: Location) -> Rows:
        tables = list(self.batches())
        return LocalRows(self.engine, self.schema, lambda: tables)

    def sort(self, by: str) -> Rows:
        return LocalRows(self.engine, self.schema, lambda: recut([self.collect().sort_by(by)], _BATCH_ROWS))

    def spread(self, by: str, tasks: int, folder: Location) -> Rows:
        return self

    def reporting(self, doing: str) -> Rows:
        def counted() -> Iterator[pa.Table]:
            progress, done, reported = Progress(), 0, time.monotonic()
            for table in self.batches():
                done += len(table)
                if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                    progress.report(f"{doing}: {done:,} rows")
                    reported = time.monotonic()
                yield table

        return LocalRows(self.engine, self.schema, counted)

    def write_parquet(self, place: Location, *, in_parts: bool) -> None:
        file = place / "part-00000.parquet" if in_parts else place
        with file.create() as stream, pq.ParquetWriter(stream, self.schema, compression="zstd") as writer:
            for table in filter(len, self.batches()):
                writer.write_table(table)

    def write_text(self, place: Location, *, in_parts: bool, header: str = "") -> None:
        with (place / "part-00000.txt" if in_parts else place).create() as stream:
            stream.write(f"{header}\n".encode() if header else b"")
            for table in self.batches():
                stream.write(b"\n".join([*table[0].cast(pa.binary()).to_pylist(), b""]))

    def collect(self) -> pa.Table:
        return pa.concat_tables(list(self.batches()) or [pa.Table.from_batches([], self.schema)])
