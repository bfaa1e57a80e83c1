"""The driver's loop. Every round ends in files, so a lost executor or driver costs one round at most."""

from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from linker_spark.arrays import from_numpy, to_numpy, whole
from linker_spark.runtime.engine import Rows
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import get_spark, run_tasks, spark_schema
from linker_spark.search.job import SearchJob
from linker_spark.search.joins.fetch import estimate_hubs, fetch, list_entries
from linker_spark.search.joins.group import advance
from linker_spark.search.joins.layout import KINDS, OPEN_PAIRS, REQUESTS, Layout, Limits
from linker_spark.search.joins.names import write_candidates, write_named_results
from linker_spark.search.kernel.search import make_rules
from linker_spark.search.kernel.step_codes import StepCodes
from linker_spark.search.settings import NOTHING_FOUND
from linker_spark.search.stored import Part, part_names, read_part, write_part

_DEFAULT_LIMITS = Limits()
_MOST_PAIRS_PER_LANE_AND_TERM = 5_000


@dataclass(frozen=True)
class _Checkpoint:
    groups: int
    dealt_groups: list[int]
    round: int
    open_groups: list[int]
    requests: list[int]  # rows of each kind


def search_by_joins(job: SearchJob, pairs: Rows, count: int) -> list[Part]:
    """Searches in rounds, each a join with the edge table."""
    job.write_chunks(pairs, 1)
    parts = []
    for search, own in job.read_chunk(0).items():
        one = SearchJob(
            job.graph, [job.searches[search]], job.folder, f"{job.prefix}-{search}", job.scratch / str(search)
        )
        (one.scratch / "started").write_text("")
        _search(one, own)
        names = [name for name in part_names(job.folder) if name.startswith(f"{one.prefix}-")]
        parts += [Part.of(read_part(job.folder, name), name, search) for name in names]
    return parts


def _search(job: SearchJob, pairs: pa.Table, limits: Limits = _DEFAULT_LIMITS, groups: int = 0) -> None:
    """`groups` is by default one for each core, or more if the graph is large."""
    if not len(pairs):
        write_part(job.folder, job.prefix, NOTHING_FOUND)
        return
    spark, progress = get_spark(), Progress()
    entries = list_entries(
        job.graph.read(spark, "edges"), make_rules(StepCodes(job.graph.edge_types), job.searches[0])
    )
    record = job.scratch / "checkpoint.json"
    if not record.exists():
        for_size = job.graph.manifest["counts"]["edges"] // limits.per_group
        layout = Layout(job, groups or max(spark.sparkContext.defaultParallelism, for_size), limits)
        record.write_json(asdict(_start(spark, layout, entries, pairs)))
    state = _Checkpoint(**record.read_json())
    layout = Layout(job, state.groups, limits)

    while state.open_groups:
        if any(state.requests):
            _fetch(spark, layout, entries, state)
        reports = run_tasks(partial(advance, layout, state.round), state.open_groups)
        open_groups = [report.group for report in reports if report.open_pairs]
        requests = [sum(report.requests[kind] for report in reports) for kind in range(KINDS)]
        state = _Checkpoint(state.groups, state.dealt_groups, state.round + 1, open_groups, requests)
        record.write_json(asdict(state))
        layout.round(state.round - 1).delete()
        settled = len(pairs) - sum(report.open_pairs for report in reports)
        progress.report(f"{job.graph.name}, round {state.round}: {settled:,} of {len(pairs):,} pairs settled")
    write_named_results(spark, layout, state.dealt_groups)


def _start(spark: SparkSession, layout: Layout, entries: DataFrame, pairs: pa.Table) -> _Checkpoint:
    write_candidates(spark, layout, pairs)
    total = 2 * layout.job.graph.manifest["counts"]["edges"]
    if total > 4 * layout.limits.sampled:  # a smaller graph has no list too dear to fetch
        hubs = estimate_hubs(entries, layout.limits.sampled / total)
        hubs.write.parquet(layout.shared("hubs").spark_uri, mode="overwrite")
    dealt = _deal(layout, pairs)
    return _Checkpoint(layout.groups, dealt, 0, dealt, [0] * KINDS)


def _deal(layout: Layout, pairs: pa.Table) -> list[int]:
    """Keeps the pairs of a popular term in one lane, where they share its lists. Returns the groups used."""
    shared_end = min(
        (whole(pairs[end]).dictionary_encode() for end in "yx"), key=lambda end: len(end.dictionary)
    )
    terms = to_numpy(shared_end.indices)
    sizes = np.bincount(terms)
    order = np.lexsort((terms, -sizes[terms]))
    starts_hand = (np.diff(terms[order], prepend=-1) != 0) | (
        np.arange(len(pairs)) % _MOST_PAIRS_PER_LANE_AND_TERM == 0
    )
    lanes, groups = np.divmod(
        (np.cumsum(starts_hand) - 1) % (layout.groups * layout.lanes_per_group), layout.groups
    )
    dealt = np.unique(groups).tolist()
    for group in dealt:
        own = groups == group
        bits = lanes[own] + layout.word_and_first_bit(group)[1]
        columns = [*pairs.select(["x", "y"]).take(from_numpy(order[own])).columns, from_numpy(bits)]
        nothing = from_numpy(np.zeros_like(bits))
        layout.of_group(0, "open", group).write_table(
            pa.table([*columns, nothing, nothing], schema=OPEN_PAIRS)
        )
    return dealt


def _fetch(spark: SparkSession, layout: Layout, entries: DataFrame, state: _Checkpoint) -> None:
    folder = layout.round(state.round)
    requests = spark.read.schema(spark_schema(REQUESTS)).parquet((folder / "requests").spark_pattern)
    rows = []
    for group in state.open_groups:
        word, bit = layout.word_and_first_bit(group)
        mask = np.uint64((1 << layout.lanes_per_group) - 1 << bit).astype(np.int64)
        rows.append(f"({group}, {word}, CAST('{mask}' AS BIGINT))")
    lanes = spark.sql(f"SELECT * FROM VALUES {', '.join(rows)} AS lanes(`group`, word, mask)")
    fetched = fetch(entries, requests, state.requests, lanes)
    fetched.write.parquet(
        (folder / "fetched").spark_uri, mode="overwrite", partitionBy="group", compression="snappy"
    )
