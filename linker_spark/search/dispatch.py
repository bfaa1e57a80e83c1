"""Searches one graph by the strategy asked for, or by the one that suits it."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa

from linker_spark.graph.store import Graph
from linker_spark.io.storage import Location
from linker_spark.log import log
from linker_spark.runtime.engine import Rows, choose_engine
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.spark import in_threads, local_cores
from linker_spark.search.broadcast import search_by_broadcast
from linker_spark.search.choice import AUTO, BROADCAST, JOINS, Choice, choose, needs_joins, search_seconds
from linker_spark.search.choice import pairs_per_second as chunk_size
from linker_spark.search.job import PAIR, SEARCH, SearchJob
from linker_spark.search.searcher import shared_searcher
from linker_spark.search.settings import NOTHING_FOUND, Found, SearchSettings, Thinning, keep_all
from linker_spark.search.stored import Part, count_and_fingerprint, read_part


def search_rows(
    graph: Graph, pairs: Rows, searches: Sequence[SearchSettings], folder: Location, strategy: str = AUTO
) -> list[list[Callable[[], Found]]]:
    """Searches any number of pairs. For each search, returns a reader of each part written under `folder`.

    `pairs` has distinct, normalised `x` and `y`. With a `search` column, a row is asked under that one of
    `searches`, and otherwise under all. A pair's rows lie in one part, and executors can call the readers.
    """
    work, is_assigned = folder / f"search-{uuid.uuid4().hex}", SEARCH.name in pairs.schema.names
    job = SearchJob(graph, searches, work / "found", "part", work / "scratch")
    try:
        pairs = pairs.select(*PAIR.names, *[SEARCH.name] * is_assigned).kept(job.scratch / "pairs")
        count = count_and_fingerprint(pairs)[0] * (1 if is_assigned else len(searches))
        parts = run_search(job, pairs, count, choose_for(job, strategy))
    finally:
        job.scratch.delete()
    readers: list[list[Callable[[], Found]]] = [[] for _ in searches]
    for part in parts:
        readers[part.search].append(partial(read_part, job.folder, part.name))
    return readers


def search_graph(
    graph: Graph,
    pairs: pa.Table,
    settings: SearchSettings,
    scratch: Location,
    strategy: str = AUTO,
    thin: Thinning = keep_all,
) -> Found:
    """As `search_rows`, for few enough pairs that they and their results are held in memory."""
    engine = choose_engine(search_seconds(graph, len(pairs)))
    if isinstance(engine, InPlace) and not needs_joins(graph, strategy):
        size, searcher = chunk_size(graph), shared_searcher(graph)
        chunks = [pairs.slice(start, size) for start in range(0, max(len(pairs), 1), size)]
        return Found.concat(in_threads(lambda chunk: searcher.search(chunk, settings, thin), chunks))
    work = scratch / f"search-{uuid.uuid4().hex}"
    try:
        (readers,) = search_rows(graph, InPlace().rows(pairs), [settings], work, strategy)
        return Found.concat([NOTHING_FOUND, *in_threads(lambda read: thin(read()), readers)])
    finally:
        work.delete()


def choose_for(job: SearchJob, strategy: str) -> Choice:
    """The strategy for all of a job's searches."""
    if any(search.require is not None for search in job.searches):
        return Choice(BROADCAST, "which --require needs")
    return choose(job.graph, strategy)


def run_search(job: SearchJob, pairs: Rows, count: int, choice: Choice) -> list[Part]:
    """Writes the job's parts, or those that an earlier run left undone. `count` sizes the work."""
    if not count:
        return []
    log.info("%s: searching by %s, %s", job.graph.name, choice.strategy, choice.reason)
    job = replace(job, graph=reachable_graph(job.graph, job.scratch))
    if choice.strategy == JOINS:
        from linker_spark.search.joins.rounds import search_by_joins  # imports pyspark

        return search_by_joins(job, pairs, count)
    return search_by_broadcast(job, pairs, count)


def reachable_graph(graph: Graph, scratch: Location) -> Graph:
    """The graph where executors can read it. One that only the driver has is copied under `scratch`."""
    drivers_own = graph.is_bundled or (graph.folder.is_local and not scratch.is_local)
    if not drivers_own or local_cores():
        return graph
    copy, whole = scratch / f"graph-{graph.fingerprint}", scratch / f"graph-{graph.fingerprint}.copied"
    if not whole.exists():
        graph.folder.copy_to(copy)
        whole.write_text("")
    return replace(graph, folder=copy)
