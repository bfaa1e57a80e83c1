"""The broadcast strategy: every host maps the whole index, and each task searches a chunk of pairs."""

from dataclasses import asdict
from functools import partial
from itertools import chain

import numpy as np

from linker_spark.runtime.engine import Rows, choose_engine
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import in_threads, reporting
from linker_spark.search.choice import search_seconds
from linker_spark.search.job import SearchJob
from linker_spark.search.searcher import shared_searcher
from linker_spark.search.stored import Part, pair_hashes, write_part

_CHUNKS_PER_THREAD_AND_REPORT = 16


def search_by_broadcast(job: SearchJob, pairs: Rows, count: int) -> list[Part]:
    """Searches the chunks that an earlier run has not finished. `count` is about how many are asked."""
    progress, seconds, total = Progress(), search_seconds(job.graph, count), np.uint64(job.chunks_for(count))
    chunks = job.write_chunks(pairs, lambda batch: (pair_hashes(batch) >> np.uint64(32)) % total)
    finished = (job.scratch / "finished").files()
    parts = [Part(**part) for own in in_threads(lambda file: file.read_json(), finished) for part in own]
    left = sorted(set(chunks) - {int(file.name) for file in finished})
    engine, size = choose_engine(seconds), max(len(left), 1)
    if isinstance(engine, InPlace):  # Spark takes all the tasks at once, and tells how many are done
        size = _CHUNKS_PER_THREAD_AND_REPORT * engine.threads
    for start in range(0, len(left), size):
        with reporting(progress, f"searching {job.graph.name}"):
            parts += chain(*engine.run(partial(_search_chunk, job), left[start : start + size]))
        searched = sum(sum(part.statuses.values()) for part in parts)
        progress.report(f"{job.graph.name}: {searched:,} pairs searched")
    return parts


def _search_chunk(job: SearchJob, chunk: int) -> list[Part]:
    job.check_shared()
    searcher, parts = shared_searcher(job.graph), []
    for search, pairs in job.read_chunk(chunk).items():
        for piece, found in enumerate(searcher.search_in_pieces(pairs, job.searches[search])):
            name = f"{job.prefix}-{search}-{chunk:05}-{piece:04}"
            write_part(job.folder, name, found)
            parts.append(Part.of(found, name, search))
    (job.scratch / "finished" / str(chunk)).write_json([asdict(part) for part in parts])
    return parts
