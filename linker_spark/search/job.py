"""Some searches of one graph, as both strategies receive them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, split_by, to_numpy
from linker_spark.graph.store import Graph
from linker_spark.io.storage import Location, not_shared
from linker_spark.runtime.engine import Rows
from linker_spark.search.settings import SearchSettings
from linker_spark.search.stored import pair_hashes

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

    def write_chunks(self, pairs: Rows, chunks: int) -> list[int]:
        """Splits the pairs into files by their hash, once. Returns the chunks that are not empty.

        A chunk depends on the pairs alone, so a task that runs again writes the same parts.
        """
        record = self.scratch / "chunks.json"
        if record.exists():
            return record.read_json()
        (self.scratch / "started").write_text("")

        def number(batch: pa.Table) -> pa.Table:
            hashes = pair_hashes(batch) >> np.uint64(32)
            return batch.append_column(_CHUNK, from_numpy((hashes % np.uint64(chunks)).astype(np.int32)))

        def write(batch: pa.Table) -> pa.Table:
            self.check_shared()
            numbers = to_numpy(batch["chunk"])
            present = np.flatnonzero(np.bincount(numbers))
            rows = split_by(numbers, chunks, np.arange(len(batch)))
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
