"""The broadcast strategy: every host maps the whole index, and each task searches a chunk of pairs."""

from functools import partial

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy
from linker_spark.graph.store import Graph
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import get_spark, in_threads, local_cores, run_tasks
from linker_spark.search.job import SearchJob
from linker_spark.search.searcher import shared_searcher
from linker_spark.search.stored import write_part

_CHUNKS_PER_CORE_AND_REPORT = 16


def chunk_size(graph: Graph) -> int:
    """About a second's work, since a pair's cost grows with the graph's hubs. Resuming relies on it."""
    return min(max(10**10 // (graph.manifest["counts"]["edges"] + 1), 64), 50_000)


def search_by_broadcast(job: SearchJob, pairs: pa.Table, *, in_place: bool) -> None:
    progress, size = Progress(), chunk_size(job.graph)
    finished = {file.name for file in (job.scratch / "chunks").files()}
    starts = [start for start in range(0, max(len(pairs), 1), size) if str(start) not in finished]
    cores = (local_cores() or 1) if in_place else get_spark().sparkContext.defaultParallelism
    batch = _CHUNKS_PER_CORE_AND_REPORT * cores
    for first in range(0, len(starts), batch):
        chunks = [
            (start, pairs.take(from_numpy(np.arange(start, min(start + size, len(pairs))))))
            for start in starts[first : first + batch]
        ]
        (in_threads if in_place else run_tasks)(partial(_search_chunk, job), chunks)
        searched = min(chunks[-1][0] + size, len(pairs))
        progress.report(f"{job.graph.name}: {searched:,} of {len(pairs):,} pairs searched")


def _search_chunk(job: SearchJob, chunk: tuple[int, pa.Table]) -> None:
    start, pairs = chunk
    job.check_shared()
    for piece, found in enumerate(shared_searcher(job.graph).search_in_pieces(pairs, job.settings)):
        write_part(job.folder, f"{job.prefix}-{start:09}-{piece:04}", found)
    (job.scratch / "chunks" / str(start)).write_text("")
