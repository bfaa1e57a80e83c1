"""Runs a reader over its input, a task for each piece, and stages what it finds as Parquet."""

import importlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from types import ModuleType
from typing import Any

from pyspark.sql import SparkSession

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location
from linker_spark.log import log
from linker_spark.readers import pieces
from linker_spark.readers.facts import STAGED_TABLES, Facts
from linker_spark.readers.files import InputFile
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.sink import SAMPLES_PER_REASON, Sink, Tally
from linker_spark.runtime.dataframes import sized_for, written_out
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import reporting, run_tasks, spark_schema

IN_PLACE_BYTES = 16 << 20
_FEW_REJECTS = 5
_TRIED_FILES, _TRIED_LINES = 10, 1000


@dataclass
class Staged:
    folder: Location
    settings: ReadSettings
    records: int = 0
    rows: int = 0  # in `folder`
    rejected: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    samples: list[dict[str, Any]] = field(default_factory=list)

    def facts(self, spark: SparkSession, progress: Progress) -> Facts:
        edges, names, notes = (
            spark.read.schema(spark_schema(schema)).parquet((self.folder / table).spark_pattern)
            for table, schema in STAGED_TABLES.items()
        )
        if (self.folder / "notes").size():
            with sized_for(spark, self.rows), reporting(progress, "joining facts"):
                refined = reader_of(self.settings).refine(Facts(edges, names), notes, self.settings)
                edges = written_out(refined, self.folder / "refined")
        return Facts(edges, names)


def reader_of(settings: ReadSettings) -> ModuleType:
    return importlib.import_module(f"{__package__}.formats.{settings.format.replace('-', '_')}")


def stage(inputs: Inputs, settings: ReadSettings, scratch: Location, progress: Progress) -> Staged:
    jobs = reader_of(settings).plan(inputs, settings)
    staged = Staged(scratch / "staged", settings)
    _try_heads(jobs, settings, scratch / "trial")
    with reporting(progress, "unpacking"):
        tasks = _cut(jobs, settings, scratch / "unpacked", progress)
    small = len(tasks) == 1 or sum(job.file.size for job in jobs) <= IN_PLACE_BYTES
    read = partial(_read_piece, settings, staged.folder)
    with reporting(progress, "reading"):
        tallies = run_tasks(read, [(number, *task) for number, task in enumerate(tasks)], in_place=small)
    (scratch / "unpacked").delete()

    by_job: dict[Job, list[Tally]] = {}
    for (job, _), tally in zip(tasks, tallies, strict=True):
        by_job.setdefault(job, []).append(tally)
    for job, own in by_job.items():
        _add_file(staged, job.file, own)
    report_unclosed = getattr(reader_of(settings), "report_unclosed", None)
    # Summed over all files, since a dump may have been cut into several.
    if report_unclosed and sum(tally.unclosed for tally in tallies) > 0 and not settings.limit:
        report_unclosed(next(job.file for job, own in by_job.items() if sum(t.unclosed for t in own) > 0))
    staged.rows = sum(tally.facts for tally in tallies)
    progress.report(f"read {staged.records:,} records")
    if not any((staged.folder / table).exists() for table in ("edges", "notes")):
        raise no_edges(staged)
    for table in STAGED_TABLES:
        (staged.folder / table / "_empty").write_text("")  # Spark refuses a missing folder
    return staged


def no_edges(staged: Staged) -> LinkerError:
    settings, left_out = staged.settings, staged.skipped + staged.rejected
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in left_out.most_common(3))
    return LinkerError(
        f"The input's {staged.records:,} records gave no edges{f' ({reasons})' if reasons else ''}. "
        f"--format {settings.format} expects {reader_of(settings).EXPECTS}."
    )


def _try_heads(jobs: Sequence[Job], settings: ReadSettings, folder: Location) -> None:
    """Refuses a big file of the wrong format now, and not after hours."""
    big = [job for job in jobs if job.splittable and job.file.size > IN_PLACE_BYTES]
    for job in big[:_TRIED_FILES]:
        tally = _read_piece(replace(settings, limit=_TRIED_LINES), folder, (0, job, Piece(job.file)))
        if tally.rejected.total() > 0.9 * tally.records:
            _check_rejects(job.file, tally, settings)


def _cut(
    jobs: Sequence[Job], settings: ReadSettings, folder: Location, progress: Progress
) -> list[tuple[Job, Piece]]:
    splittable = [job.file for job in jobs if job.splittable and not settings.limit]
    packed = [file for file in splittable if pieces.needs_unpacking(file)]
    for file in packed:
        log.warning("%s cannot be split, so one task unpacks it first. A bzip2 file can be.", file)
    unpacked = run_tasks(
        lambda item: pieces.unpack(item[1], folder / str(item[0])),
        list(enumerate(packed)),
        in_place=len(packed) == 1 and folder.is_local,
    )
    if packed:
        progress.report(f"unpacked into {sum(map(len, unpacked)):,} pieces")
    cut = dict(zip(packed, unpacked, strict=True))
    cut |= {file: pieces.split(file) for file in splittable if file not in cut}
    return [(job, piece) for job in jobs for piece in cut.get(job.file, [Piece(job.file)])]


def _read_piece(settings: ReadSettings, folder: Location, task: tuple[int, Job, Piece]) -> Tally:
    number, job, piece = task
    sink = Sink(settings, job.file, folder, number)
    job.read(piece, sink)
    return sink.close()


def _add_file(staged: Staged, file: InputFile, tallies: list[Tally]) -> None:
    """Each file is judged alone, so that a wrong one cannot hide among big good ones."""
    whole = Tally()
    for tally in tallies:
        whole.samples += [(whole.lines + line, reason, text) for line, reason, text in sorted(tally.samples)]
        whole.lines += tally.lines
        whole.records += tally.records
        whole.rejected += tally.rejected
        whole.skipped += tally.skipped
    _check_rejects(file, whole, staged.settings)
    sampled = Counter(sample["reason"] for sample in staged.samples)
    for line, reason, text in whole.samples:
        sampled[reason] += 1
        if sampled[reason] <= SAMPLES_PER_REASON:
            staged.samples.append({"file": str(file), "line": line, "reason": reason, "text": text})
    staged.records += whole.records
    staged.rejected += whole.rejected
    staged.skipped += whole.skipped


def _check_rejects(file: InputFile, tally: Tally, settings: ReadSettings) -> None:
    bad = tally.rejected.total()
    if not bad:
        return
    commonest = tally.rejected.most_common(1)[0][0]
    line, reason, text = next(sample for sample in tally.samples if sample[1] == commonest)
    summary = f"{file}, line {line}: {reason}: {text[:80]!r}. {bad:,} of {tally.records:,} records are bad"
    # In a tiny file one slip is a large share.
    if bad > settings.max_rejected * tally.records and (bad >= _FEW_REJECTS or 2 * bad >= tally.records):
        raise LinkerError(
            f"{summary}, more than --max-rejected {settings.max_rejected:g} allows. "
            f"--format {settings.format} expects {reader_of(settings).EXPECTS}."
        )
    log.warning("%s and were left out.", summary)
