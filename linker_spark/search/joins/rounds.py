"""The driver's loop. Every round ends in files, so a lost executor or driver costs one round at most."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, to_numpy, whole
from linker_spark.graph.dictionary import hash_prefixes
from linker_spark.runtime.engine import Engine, Rows, choose_engine
from linker_spark.runtime.progress import Progress
from linker_spark.search.job import SearchJob
from linker_spark.search.joins import group
from linker_spark.search.joins.exchange import exchange
from linker_spark.search.joins.nodes import NAME_LOOKUP, TERM_LOOKUP, ask_for_terms, write_named_parts
from linker_spark.search.joins.scan import EDGE_LOOKUP, write_hubs
from linker_spark.search.joins.workspace import Limits, Report, Workspace
from linker_spark.search.stored import Part, pair_hashes

_DEFAULT_LIMITS = Limits()
_CHUNKS_PER_GROUP = 4
_SAMPLED_PER_GROUP = 64
_KEYS = pa.schema([("x", pa.int64()), ("y", pa.int64())])


@dataclass(frozen=True)
class _Checkpoint:
    """The next round, and each group's latest report."""

    round: int
    reports: dict[int, Report]

    def after(self, reports: Mapping[int, Sequence[int]]) -> "_Checkpoint":
        return _Checkpoint(self.round + 1, self.reports | _as_reports(reports))

    def requests(self, *, is_open: bool) -> dict[int, int]:
        return {
            own: report.requests for own, report in self.reports.items() if bool(report.open_pairs) == is_open
        }


def search_by_joins(
    job: SearchJob, pairs: Rows, count: int, limits: Limits = _DEFAULT_LIMITS, engine: Engine | None = None
) -> list[Part]:
    """Runs the rounds that an earlier run has not finished. `count` is about how many pairs are asked."""
    engine = engine or choose_engine(math.inf)  # a graph that needs joins is no small work
    work, progress, record = Workspace(job, limits), Progress(), job.scratch / "checkpoint.json"
    if not record.exists():
        groups = job.write_chunks(pairs, _group_of(pairs, count, _count_groups(work, count)))
        engine.run(partial(write_hubs, work), [None])
        texts = dict(zip(groups, engine.run(partial(ask_for_terms, work), groups), strict=True))
        reports = exchange(engine, work, TERM_LOOKUP, work.folder("texts"), texts, partial(group.start, work))
        record.write_json(asdict(_Checkpoint(0, {}).after(reports)))
    saved = record.read_json()
    state = _Checkpoint(saved["round"], _as_reports(saved["reports"]))

    while requests := state.requests(is_open=True):
        number, folder = state.round, work.round(state.round)
        advance = partial(group.advance, work, number)
        state = state.after(exchange(engine, work, EDGE_LOOKUP, folder / "requests", requests, advance))
        record.write_json(asdict(state))
        folder.delete()
        left = sum(report.open_pairs for report in state.reports.values())
        progress.report(f"{job.graph.name}, round {number}: {left:,} pairs are still open")
    unnamed, write = state.requests(is_open=False), partial(write_named_parts, work)
    parts = exchange(engine, work, NAME_LOOKUP, work.folder("unnamed"), unnamed, write)
    return [Part(**part) for own in parts.values() for part in own]


def _as_reports(reports: Mapping[int, Sequence[int]]) -> dict[int, Report]:
    return {int(own): Report(*report) for own, report in reports.items()}


def _count_groups(work: Workspace, count: int) -> int:
    """Larger groups share more of what they fetch, but in a large graph they would have to wait for room."""
    chunks = work.job.chunks_for(count)
    for_room = work.job.graph.manifest["counts"]["edges"] // work.limits.group_edges
    return min(max(math.ceil(chunks / _CHUNKS_PER_GROUP), for_room), chunks)


def _group_of(pairs: Rows, count: int, groups: int) -> Callable[[pa.Table], np.ndarray]:
    """Even groups, cut from a sample so that the pairs of one term stay together and share its lists."""
    every = np.uint64(max(count // (_SAMPLED_PER_GROUP * groups), 1))

    def sampled(batch: pa.Table) -> pa.Table:
        own = batch.filter(from_numpy(pair_hashes(batch) % every == 0))
        return pa.Table.from_arrays([from_numpy(_keys(own, end)) for end in "xy"], schema=_KEYS)

    if groups == 1:
        return lambda batch: np.zeros(len(batch), int)
    sample = pairs.map(sampled, _KEYS).collect()
    end = min("yx", key=lambda end: len(np.unique(to_numpy(sample[end]) >> 31)))
    bounds = np.sort(to_numpy(sample[end]))[:: max(math.ceil(len(sample) / groups), 1)][1:]
    return lambda batch: np.searchsorted(bounds, _keys(batch, end))


def _keys(pairs: pa.Table, end: str) -> np.ndarray:
    """The hash of one end, above that of the pair."""
    return (hash_prefixes(whole(pairs[end])) | pair_hashes(pairs) >> np.uint64(33)).view(np.int64)
