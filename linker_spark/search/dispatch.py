"""Searches one graph by the strategy asked for, or by the one that suits it."""

import uuid
from dataclasses import replace

import pyarrow as pa

from linker_spark.graph.store import Graph
from linker_spark.io.storage import Location
from linker_spark.log import log
from linker_spark.runtime.spark import get_spark, in_threads, runs_locally
from linker_spark.search.broadcast import chunk_size, search_by_broadcast
from linker_spark.search.choice import AUTO, JOINS, Choice, choose
from linker_spark.search.job import SearchJob
from linker_spark.search.searcher import shared_searcher
from linker_spark.search.settings import Found, SearchSettings, Thinning, keep_all
from linker_spark.search.stored import read_parts


def search_graph(
    graph: Graph,
    pairs: pa.Table,
    settings: SearchSettings,
    scratch: Location,
    strategy: str = AUTO,
    thin: Thinning = keep_all,
) -> Found:
    """The results in memory. `pairs` has distinct, normalised `x` and `y`."""
    choice = choose(graph, len(pairs), strategy)
    if choice.in_place or settings.require is not None:
        size, searcher = chunk_size(graph), shared_searcher(graph)
        chunks = [pairs.slice(start, size) for start in range(0, max(len(pairs), 1), size)]
        return Found.concat(in_threads(lambda chunk: searcher.search(chunk, settings, thin), chunks))
    work = scratch / f"search-{uuid.uuid4().hex}"
    try:
        run_search(SearchJob(graph, settings, work / "found", "part", work / "scratch"), pairs, choice)
        return read_parts(work / "found", thin)
    finally:
        work.delete()


def run_search(job: SearchJob, pairs: pa.Table, choice: Choice) -> None:
    log.info("%s: searching by %s, %s", job.graph.name, choice.strategy, choice.reason)
    job.announce()
    if not choice.in_place:
        job = _within_reach_of_executors(job)
    if choice.strategy == JOINS:
        from linker_spark.search.joins.rounds import search_by_joins  # imports pyspark

        search_by_joins(job, pairs)
    else:
        search_by_broadcast(job, pairs, in_place=choice.in_place)


def _within_reach_of_executors(job: SearchJob) -> SearchJob:
    """Copies a graph that only the driver can read to where the output is being written."""
    graph = job.graph
    drivers_own = graph.is_bundled or (graph.folder.is_local and not job.scratch.is_local)
    if not drivers_own or runs_locally(get_spark()):
        return job
    graph.folder.copy_to(job.scratch / "graph")
    return replace(job, graph=Graph(job.scratch / "graph", graph.manifest))
