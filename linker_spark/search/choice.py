"""How `--strategy auto` decides."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import psutil

from linker_spark.errors import LinkerError
from linker_spark.graph.index_writer import MOST_NODES
from linker_spark.graph.store import Graph
from linker_spark.io.storage import cache_folder
from linker_spark.runtime.spark import get_spark, local_cores, run_tasks
from linker_spark.search.broadcast import chunk_size

AUTO, JOINS, BROADCAST = "auto", "joins", "broadcast"
_MOST_CHUNKS_IN_PLACE = 8  # about what starting Spark costs
_SMALL_INDEX = 200 * 10**6


@dataclass(frozen=True)
class Choice:
    strategy: str
    in_place: bool
    reason: str


@dataclass(frozen=True)
class Host:
    memory: int
    free_disk: int


def choose(graph: Graph, pairs: int, strategy: str) -> Choice:
    if strategy not in (AUTO, JOINS, BROADCAST):
        raise LinkerError(f"The strategy must be auto, joins or broadcast, not '{strategy}'.")
    if strategy != AUTO:
        return Choice(strategy, False, "as asked")
    if graph.manifest["counts"]["nodes"] > MOST_NODES:
        return Choice(JOINS, False, f"an index holds at most {MOST_NODES:,} nodes")
    size, on_this_host = _index_size(graph)
    if is_quick(graph, pairs):
        return Choice(BROADCAST, True, "in this process, which is quicker than Spark for so few pairs")
    if on_this_host and local_cores():
        choice = choose_by_size(size, _measure_host(0), needs_copy=False)
        on_one_machine = Choice(BROADCAST, True, "in this process, since Spark would have no other machine")
        return on_one_machine if choice.strategy == BROADCAST else choice
    hosts = run_tasks(_measure_host, range(get_spark().sparkContext.defaultParallelism))
    smallest = Host(min(host.memory for host in hosts), min(host.free_disk for host in hosts))
    return choose_by_size(size, smallest, needs_copy=not on_this_host)


def is_quick(graph: Graph, pairs: int) -> bool:
    """Whether the search takes less time than starting Spark would."""
    size, on_this_host = _index_size(graph)
    return pairs <= _MOST_CHUNKS_IN_PLACE * chunk_size(graph) and (on_this_host or size <= _SMALL_INDEX)


def choose_by_size(size: int, host: Host, *, needs_copy: bool) -> Choice:
    """A mapped index lives in the page cache, outside the executors' heaps, which get the other half."""
    index = f"the index takes {_gigabytes(size)}"
    if size > host.memory / 2:
        return Choice(
            JOINS, False, f"{index}, over half of an executor host's {_gigabytes(host.memory)} of memory"
        )
    if needs_copy and 2 * size > host.free_disk:
        return Choice(
            JOINS,
            False,
            f"{index}, over half of an executor host's {_gigabytes(host.free_disk)} of free disk",
        )
    return Choice(BROADCAST, False, f"{index}, and executor hosts have {_gigabytes(host.memory)} of memory")


def _index_size(graph: Graph) -> tuple[int, bool]:
    """Estimated if the graph has no index. Also says whether the index is on this host."""
    stored, counts = (graph.folder / "index").size(), graph.manifest["counts"]
    return stored or 16 * counts["edges"] + 90 * counts["nodes"], graph.folder.is_local and stored > 0


def _measure_host(_: int) -> Host:
    cache = Path(cache_folder().path)
    cache.mkdir(parents=True, exist_ok=True)
    return Host(psutil.virtual_memory().total, shutil.disk_usage(cache).free)


def _gigabytes(size: int) -> str:
    return f"{size / 1e9:.2f} GB"
