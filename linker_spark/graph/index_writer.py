"""Writes a graph's index: flat arrays that a search maps into memory.

Nodes are numbered in the order of their ids. Memory holds about 20 bytes a node; the edges pass
through a block at a time.
"""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import to_numpy
from linker_spark.errors import LinkerError
from linker_spark.graph import dictionary
from linker_spark.graph.adjacency import Packing, both_ways, positions
from linker_spark.graph.store import Graph
from linker_spark.io.storage import Location, cache_folder

INDEX_VERSION = 1
DESCRIPTION = "index.json"
TEXT_COLUMNS = ("key", "name", "term")
MAX_NODES = 2**31 - 1
_ENTRIES_PER_BLOCK = 1 << 24


def write_index(graph: Graph, folder: Location) -> None:
    """Writes the graph's index to a folder."""
    if graph.manifest["counts"]["nodes"] > MAX_NODES:
        raise LinkerError(f"An index holds at most {MAX_NODES:,} nodes. Build the graph with --no-index.")
    ids = np.concatenate([to_numpy(batch["id"]) for batch in (graph.folder / "nodes").read_batches(["id"])])
    rows = np.argsort(ids)
    with (folder / "rows").create() as stream:
        stream.write(rows.astype(np.int32))
    ids = ids[rows]
    del rows
    _write_texts(graph, ids, folder)
    _write_adjacency(graph, ids, folder)
    sizes = {file.name: file.size() for file in folder.files() if file.name != DESCRIPTION}
    description = {"version": INDEX_VERSION, "fingerprint": graph.fingerprint, "sizes": sizes}
    (folder / DESCRIPTION).write_json(description)


def _write_texts(graph: Graph, ids: np.ndarray, folder: Location) -> None:
    entries = []
    with ExitStack() as stack:
        data = {column: stack.enter_context((folder / f"{column}.bytes").create()) for column in TEXT_COLUMNS}
        ends = {
            column: stack.enter_context((folder / f"{column}.offsets").create()) for column in TEXT_COLUMNS
        }
        for column in TEXT_COLUMNS:
            ends[column].write(np.zeros(1, np.int64))
        for batch in (graph.folder / "nodes").read_batches(["id", "folded", *TEXT_COLUMNS]):
            for column in TEXT_COLUMNS:
                offsets, encoded = dictionary.text_buffers(batch[column])
                ends[column].write(offsets[1:] + data[column].tell())
                data[column].write(encoded)
            entries += _dictionary_entries(batch, positions(ids, to_numpy(batch["id"])))
    merged = np.concatenate(entries)
    merged.sort()
    with (folder / "dictionary").create() as stream:
        stream.write(merged)


def _dictionary_entries(batch: pa.RecordBatch, nodes: np.ndarray) -> list[np.ndarray]:
    has_folded = to_numpy(batch["folded"].is_valid())
    return [
        dictionary.entries(pc.coalesce(batch["term"], batch["key"]), nodes),
        dictionary.entries(batch["folded"].drop_null(), nodes[has_folded]),
    ]


def _write_adjacency(graph: Graph, ids: np.ndarray, folder: Location) -> None:
    nodes_per_block = _ENTRIES_PER_BLOCK * len(ids) // (2 * graph.manifest["counts"]["edges"] + 1)
    packing = Packing(len(ids), len(graph.edge_types), nodes_per_block.bit_length())
    spill_parent = Path(cache_folder().path)  # a temporary folder may be in memory
    spill_parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=spill_parent) as spill, ExitStack() as stack:
        files = [Path(spill, str(block)) for block in range(packing.blocks)]
        for file in files:
            file.touch()
        for batch in graph.batches("edges", ["src", "dst", "type"], 1 << 22):
            src, dst = (positions(ids, to_numpy(batch[end])) for end in ("src", "dst"))
            blocks = packing.pack(*both_ways(src, dst, 2 * to_numpy(batch["type"])))
            for file, packed in zip(files, blocks, strict=True):
                with file.open("ab") as stream:
                    stream.write(packed.data)
        offsets, neighbours, steps = (
            stack.enter_context((folder / name).create()) for name in ("offsets", "neighbours", "steps")
        )
        offsets.write(np.zeros(1, np.int64))
        written = 0
        for block, file in enumerate(files):
            degrees, block_neighbours, block_steps = packing.unpack(block, np.fromfile(file, np.int64))
            file.unlink()
            offsets.write(written + np.cumsum(degrees))
            neighbours.write(block_neighbours)
            steps.write(block_steps)
            written += len(block_steps)
