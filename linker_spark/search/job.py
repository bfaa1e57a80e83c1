"""Some searches of one graph, as both strategies receive them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, split_by, to_numpy
from linker_spark.graph.store import Graph
from linker_spark.io.storage import Location, not_shared
from linker_spark.runtime.engine import Rows
from linker_spark.search.choice import search_seconds
from linker_spark.search.settings import SearchSettings

MAX_CHUNKS = 20_000  # below this, a chunk is about a second's work
PAIR = pa.schema([("x", pa.string()), ("y", pa.string())])
SEARCH = pa.field("search", pa.int32())
_CHUNK = pa.field("chunk", pa.int32())


@dataclass(frozen=True)
class SearchJob:
    """Results go in `folder` as parts whose names start with `prefix`. `scratch` allows resuming."""

    graph: Graph
    searches: Sequence[SearchSettings]
    folder: Location
    prefix: str
    scratch: Location

    def chunks_for(self, count: int) -> int:
        """How many chunks so many pairs make. It depends on the work, and not on the cluster."""
        return min(max(math.ceil(search_seconds(self.graph, count)), 1), MAX_CHUNKS)

    def write_chunks(self, pairs: Rows, chunk_of: Callable[[pa.Table], np.ndarray]) -> list[int]:
        """Splits the pairs into files, once, and returns the chunks that have any.

        A row's chunk depends on that row alone, so a task that runs again writes the same files.
        """
        record = self.scratch / "chunks.json"
        if record.exists():
            return record.read_json()
        (self.scratch / "started").write_text("")

        def number(batch: pa.Table) -> pa.Table:
            return batch.append_column(_CHUNK, from_numpy(chunk_of(batch).astype(np.int32)))

        def write(batch: pa.Table) -> pa.Table:
            self.check_shared()
            numbers = to_numpy(batch["chunk"])
            present = np.flatnonzero(np.bincount(numbers))
            rows = split_by(numbers, int(present[-1]) + 1, np.arange(len(batch)))
            for chunk in present.tolist():
                self._chunk_file(chunk).write_table(batch.drop_columns("chunk").take(from_numpy(rows[chunk])))
            return pa.Table.from_arrays([from_numpy(present.astype(np.int32))], ["chunk"])

        numbered = pairs.map(number, pairs.schema.append(_CHUNK))
        written = sorted(numbered.map_groups(["chunk"], write, pa.schema([_CHUNK])).collect()[0].to_pylist())
        record.write_json(written)
        return written

    def read_chunk(self, chunk: int) -> dict[int, pa.Table]:
        """The chunk's pairs for each search that has any, in order of y, since neighbours share lists."""
        rows = pa.Table.from_batches(list(self._chunk_file(chunk).read_batches()))
        rows = rows.sort_by([("y", "ascending"), ("x", "ascending")])
        pairs = rows.select(PAIR.names)
        if SEARCH.name not in rows.column_names:
            return dict.fromkeys(range(len(self.searches)), pairs)
        by_search = split_by(to_numpy(rows[SEARCH.name]), len(self.searches), np.arange(len(rows)))
        return {search: pairs.take(from_numpy(own)) for search, own in enumerate(by_search) if len(own)}

    def check_shared(self) -> None:
        """On an executor: results written to a disk of its own would be lost without a trace."""
        for place in (self.scratch / "started", self.graph.folder):
            if not place.exists():
                raise not_shared(place)

    def _chunk_file(self, chunk: int) -> Location:
        return self.scratch / "chunks" / f"{chunk}.parquet"
