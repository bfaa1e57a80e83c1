"""A join of the groups' requests with one of the graph's tables, which is read where it lies.

Shuffling the table would cost many times as much as scanning it, so the requests go to the table.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, strings, to_numpy
from linker_spark.io.storage import Location
from linker_spark.runtime.engine import Engine
from linker_spark.runtime.in_place import InPlace
from linker_spark.search.joins.workspace import Workspace

GROUP = pa.field("group", pa.int32())
MAX_GROUPS_PER_BAND = 256
MAX_FILES_PER_TASK = 8
MAX_SPARE_PARTITIONS = 150
_RESULTS = pa.schema([GROUP, ("result", pa.string())])


@dataclass(frozen=True)
class Lookup:
    """`probe(work, requests, files)` yields `answers` from some of the table's files.

    Its requests come with a `group` column, and each of its answers has one.
    """

    table: str
    requests: pa.Schema
    answers: pa.Schema
    probe: Callable[[Workspace, pa.Table, list[Location]], Iterator[pa.Table]]


def write_requests(folder: Location, group: int, requests: pa.Table) -> int:
    """Leaves a group's requests for `exchange`, and returns how many they are."""
    (folder / f"{group}.parquet").write_table(requests)
    return len(requests)


def exchange(
    engine: Engine,
    work: Workspace,
    lookup: Lookup,
    folder: Location,
    requests: Mapping[int, int],
    receive: Callable[[int, pa.Table], Any],
) -> dict[int, Any]:
    """Calls `receive(group, answers)` in a task for each group, and returns the results by way of JSON.

    `requests` says how many each group has left in `folder`. Each band of groups scans the table once.
    """
    files = (work.job.graph.folder / lookup.table).files()
    size = min(max(len(files) // MAX_FILES_PER_TASK, 1), MAX_FILES_PER_TASK)
    bands = _bands({group: rows for group, rows in requests.items() if rows}, work.limits.band_requests)

    def scan(item: tuple[int, int]) -> Iterator[pa.Table]:
        work.job.check_shared()
        groups, first = bands[item[0]], item[1]
        tables = [(folder / f"{group}.parquet").read_table(lookup.requests) for group in groups]
        owners = np.repeat(np.array(groups, np.int32), list(map(len, tables)))
        asked = pa.concat_tables(tables).append_column(GROUP, from_numpy(owners))
        return lookup.probe(work, asked, files[first : first + size])

    def deliver(answers: pa.Table) -> Iterator[pa.Table]:
        owners = to_numpy(answers[GROUP.name])
        for group in np.unique(owners).tolist():
            own = answers.filter(from_numpy(owners == group))
            result = strings([json.dumps(receive(group, own))])
            yield pa.Table.from_arrays([from_numpy(np.array([group], np.int32)), result], schema=_RESULTS)

    items = [(band, first) for band in range(len(bands)) for first in range(0, len(files), size)]
    with _task_for_each(engine, len(requests)):
        answers = engine.generate(scan, items, lookup.answers)
        rows = answers.map_groups([GROUP.name], deliver, _RESULTS).collect().to_pylist() if items else []
    results = {row["group"]: json.loads(row["result"]) for row in rows}
    unanswered, nothing = [group for group in requests if group not in results], lookup.answers.empty_table()
    results |= zip(unanswered, engine.run(lambda group: receive(group, nothing), unanswered), strict=True)
    return {group: results[group] for group in requests}


def _bands(requests: Mapping[int, int], limit: int) -> list[list[int]]:
    """Runs of groups whose requests a task can hold together."""
    bands: list[list[int]] = []
    size = 0
    for group, rows in requests.items():
        if not bands or size + rows > limit or len(bands[-1]) == MAX_GROUPS_PER_BAND:
            bands.append([])
            size = 0
        bands[-1].append(group)
        size += rows
    return bands


def _task_for_each(engine: Engine, groups: int) -> AbstractContextManager[None]:
    """Spark would size tasks by their bytes, which say little of a group's work.

    So it gets partitions to spare, and merges only the empty ones.
    """
    if isinstance(engine, InPlace):
        return nullcontext()
    from linker_spark.runtime.dataframes import configured
    from linker_spark.runtime.spark import get_spark

    settings = {
        "spark.sql.shuffle.partitions": str(groups + min(7 * groups, MAX_SPARE_PARTITIONS)),
        "spark.sql.adaptive.advisoryPartitionSizeInBytes": "1",
        "spark.sql.adaptive.coalescePartitions.minPartitionSize": "1",
    }
    return configured(get_spark(), settings)
