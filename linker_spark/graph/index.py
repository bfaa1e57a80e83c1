"""A graph's index, mapped into memory. All processes on a host share one copy."""

import fcntl
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import from_numpy, scalar
from linker_spark.errors import LinkerError
from linker_spark.graph import dictionary
from linker_spark.graph.adjacency import Adjacency
from linker_spark.graph.index_writer import DESCRIPTION, INDEX_VERSION, TEXT_COLUMNS, write_index
from linker_spark.graph.store import Graph
from linker_spark.io.storage import Location, cache_folder, locate
from linker_spark.log import log

_KEPT_UNUSED_SECONDS = 14 * 24 * 3600


class Index:
    """A graph's adjacency lists and its nodes' texts, by node number."""

    def __init__(self, graph: Graph) -> None:
        self._folder = _local_index(graph)
        self.adjacency = Adjacency(
            self._array("offsets", np.int64),
            self._array("neighbours", np.int32),
            self._array("steps", np.int32),
        )
        self._rows = self._array("rows", np.int32)
        self._dictionary = self._array("dictionary", np.uint64)
        self.texts = {
            column: pa.LargeStringArray.from_buffers(
                len(self._rows), self._buffer(f"{column}.offsets"), self._buffer(f"{column}.bytes")
            )
            for column in TEXT_COLUMNS
        }

    def keys_and_names(self, nodes: np.ndarray) -> tuple[pa.Array, pa.Array]:
        """The key and the display name of each node."""
        return self._text("key", nodes), self._text("name", nodes)

    def terms_of(self, nodes: np.ndarray) -> pa.Array:
        """Empty for a concept."""
        return self._text("term", nodes)

    def are_terms(self, nodes: np.ndarray) -> np.ndarray:
        """Which nodes are terms."""
        ends = np.frombuffer(self.texts["term"].buffers()[1], np.int64)
        return ends[self._rows[nodes] + 1] > ends[self._rows[nodes]]

    def candidates(self, texts: pa.Array) -> pa.Table:
        """`id`, `key` and `term` of each node whose term, folded term or key may be among the texts."""
        nodes = dictionary.look_up(self._dictionary, texts)
        terms = self.terms_of(nodes)
        terms = pc.if_else(pc.equal(terms, scalar("")), pa.nulls(len(nodes), pa.string()), terms)
        return pa.Table.from_arrays(
            [from_numpy(nodes), self._text("key", nodes), terms], ["id", "key", "term"]
        )

    def _text(self, column: str, nodes: np.ndarray) -> pa.Array:
        return self.texts[column].take(from_numpy(self._rows[nodes])).cast(pa.string())

    def _buffer(self, name: str) -> pa.Buffer:
        with pa.memory_map((self._folder / name).path) as file:
            return file.read_buffer() if file.size() else pa.allocate_buffer(0)

    def _array(self, name: str, dtype: type) -> np.ndarray:
        array: np.ndarray = np.frombuffer(self._buffer(name), dtype)
        array.flags.writeable = False
        return array


def has_index(graph: Graph, folder: Location) -> bool:
    """Whether the folder holds a whole index of this graph, in today's layout."""
    try:
        description = (folder / DESCRIPTION).read_json()
    except (OSError, LinkerError):
        return False
    current = description["version"] == INDEX_VERSION and description["fingerprint"] == graph.fingerprint
    return current and all(
        folder.inside(name).info().size == size for name, size in description["sizes"].items()
    )


def _local_index(graph: Graph) -> Location:
    """The graph's own index if it is on this host; else a copy in the cache, fetched or built once."""
    stored = graph.folder / "index"
    if stored.is_local and has_index(graph, stored):
        return stored
    cache = Path((cache_folder() / "indexes").path)
    cache.mkdir(parents=True, exist_ok=True)
    cached = locate(cache / f"{graph.fingerprint}-{INDEX_VERSION}")
    with open(f"{cached}.lock", "w") as lock:  # opening also records the time of last use
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not has_index(graph, cached):
            _evict_unused(cache)
            cached.delete()
            if has_index(graph, stored):
                log.info("Fetching the index of %s", graph.name)
                stored.copy_to(cached)
            else:
                log.info("Indexing %s, once", graph.name)
                write_index(graph, cached)
    return cached


def _evict_unused(cache: Path) -> None:
    for lock in cache.glob("*.lock"):
        if time.time() - lock.stat().st_mtime > _KEPT_UNUSED_SECONDS:
            locate(lock.with_suffix("")).delete()
