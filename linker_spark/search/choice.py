"""Which strategy suits a graph, and what a search of it costs."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import psutil

from linker_spark.errors import LinkerError
from linker_spark.graph.index_writer import MAX_NODES
from linker_spark.graph.store import Graph
from linker_spark.io.storage import cache_folder
from linker_spark.runtime.engine import SPARK_START_SECONDS, choose_engine

AUTO, JOINS, BROADCAST = "auto", "joins", "broadcast"
_SMALL_INDEX = 200 * 10**6
_HOST_PROBES = 16


@dataclass(frozen=True)
class Choice:
    """A strategy, with the reason that is logged and stored."""

    strategy: str
    reason: str


@dataclass(frozen=True)
class Host:
    """What a host has for an index, in bytes."""

    memory: int
    free_disk: int


def needs_joins(graph: Graph, strategy: str = AUTO) -> bool:
    """False if a task, or this process, may call `shared_searcher(graph)`. One machine starts no JVM."""
    return choose(graph, strategy).strategy == JOINS


def search_seconds(graph: Graph, pairs: int) -> float:
    """Roughly how long one core takes to search the graph's index for so many pairs."""
    return pairs / pairs_per_second(graph)


def pairs_per_second(graph: Graph) -> int:
    """Roughly what one core searches. A pair's cost grows with the graph's hubs."""
    return min(max(10**10 // (graph.manifest["counts"]["edges"] + 1), 64), 50_000)


def is_quick(graph: Graph, pairs: int) -> bool:
    """Whether the search takes less time than starting Spark would."""
    size, on_this_host = _index_size(graph)
    return search_seconds(graph, pairs) <= SPARK_START_SECONDS and (on_this_host or size <= _SMALL_INDEX)


def choose(graph: Graph, strategy: str) -> Choice:
    """The strategy asked for, or under `auto` the one that the hosts have room for."""
    if strategy not in (AUTO, JOINS, BROADCAST):
        raise LinkerError(f"The strategy must be auto, joins or broadcast, not '{strategy}'.")
    if strategy != AUTO:
        return Choice(strategy, "as asked")
    if graph.manifest["counts"]["nodes"] > MAX_NODES:
        return Choice(JOINS, f"an index holds at most {MAX_NODES:,} nodes")
    size, on_this_host = _index_size(graph)
    if size <= _SMALL_INDEX:
        return Choice(BROADCAST, "as the index is small")
    hosts = choose_engine(0).run(_measure_host, range(_HOST_PROBES))
    smallest = Host(min(host.memory for host in hosts), min(host.free_disk for host in hosts))
    return choose_by_size(size, smallest, needs_copy=not on_this_host)


def choose_by_size(size: int, host: Host, *, needs_copy: bool) -> Choice:
    """A mapped index lives in the page cache, outside the executors' heaps, which get the other half."""
    index = f"the index takes {_gigabytes(size)}"
    if size > host.memory / 2:
        return Choice(JOINS, f"{index}, over half of a host's {_gigabytes(host.memory)} of memory")
    if needs_copy and 2 * size > host.free_disk:
        return Choice(JOINS, f"{index}, over half of a host's {_gigabytes(host.free_disk)} of free disk")
    return Choice(BROADCAST, f"{index}, and hosts have {_gigabytes(host.memory)} of memory")


def _index_size(graph: Graph) -> tuple[int, bool]:
    """Estimated if the graph has no index. Also says whether the index is on this host."""
    stored, counts = (graph.folder / "index").size(), graph.manifest["counts"]
    return stored or 16 * counts["edges"] + 90 * counts["nodes"], graph.folder.is_local and stored > 0


def _measure_host(_: int) -> Host:
    cache = Path(cache_folder().path)
    nearest = next(folder for folder in (cache, *cache.parents) if folder.exists())
    return Host(psutil.virtual_memory().total, shutil.disk_usage(nearest).free)


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:.2f} GB"
