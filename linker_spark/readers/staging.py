"""Runs a reader over its input, a task for each piece, and stages what it finds as Parquet."""

import importlib
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from types import ModuleType
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.io.archives import PLAIN
from linker_spark.io.storage import Location
from linker_spark.log import log
from linker_spark.readers import pieces
from linker_spark.readers.facts import Facts
from linker_spark.readers.files import InputFile
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job, SecondPass
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.sink import SAMPLES_PER_REASON, Sink, Tally, read_staged
from linker_spark.runtime.dataframes import sized_for
from linker_spark.runtime.engine import Engine, choose_engine
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.on_spark import OnSpark
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import local_cores, reporting

_SECONDS_PER_BYTE = 2e-7  # unpacked, for reading and all that follows
_SECONDS_PER_ROW = 6e-6
_USUAL_PACKING_RATIO, _USUAL_LINE_BYTES = 8, 1000
_TRIED_BYTES = 16 << 20
_NAMED_LANGUAGES = 12
_FEW_REJECTS = 5
_TRIED_FILES, _TRIED_LINES = 10, 1000


@dataclass
class Staged:
    """The facts that a reader has written, and the sum of its tasks' tallies."""

    folder: Location
    settings: ReadSettings
    records: int = 0
    rows: int = 0  # in `folder`
    rejected: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    samples: list[dict[str, Any]] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)  # by file

    def facts(self, progress: Progress, engine: Engine | None = None) -> Facts:
        """The facts after the reader's second pass, if it took notes for one."""
        reader, has_notes = reader_of(self.settings), (self.folder / "notes").size() > 0
        needs_frames = has_notes and getattr(reader, "JOINS_ON_SPARK", False)
        engine = engine or choose_engine(
            math.inf if needs_frames else self.rows * _SECONDS_PER_ROW, holds_gil=True
        )
        facts = Facts(read_staged(engine, self.folder, "edges"), read_staged(engine, self.folder, "names"))
        if not has_notes:
            return facts
        second = SecondPass(
            read_staged(engine, self.folder, "notes"), self.settings, self.folder, self.skipped
        )
        sized = sized_for(engine.spark, self.rows) if isinstance(engine, OnSpark) else nullcontext()
        with sized, reporting(progress, "joining facts"):
            refined = reader.refine(facts, second)
            return Facts(refined.edges.kept(self.folder / "refined"), refined.names)

    def advice_on_terms(self) -> str:
        """Which languages the input has labels in."""
        codes = [code for code, _ in self.languages.most_common() if code != self.settings.language]
        if not codes:
            return "The input has no labels."
        more = " and more" if len(codes) > _NAMED_LANGUAGES else ""
        return f"The input has labels in {', '.join(codes[:_NAMED_LANGUAGES])}{more}; choose with --language."


def reader_of(settings: ReadSettings) -> ModuleType:
    """The module that reads the format."""
    return importlib.import_module(f"{__package__}.formats.{settings.format.replace('-', '_')}")


def stage(inputs: Inputs, settings: ReadSettings, scratch: Location, progress: Progress) -> Staged:
    """Reads the input into `scratch`, and refuses it if too much of it is bad."""
    jobs = reader_of(settings).plan(inputs, settings)
    staged = Staged(scratch / "staged", settings)
    for job in (job for job in jobs if job.columns):
        if job.columns not in staged.columns.values():
            log.info("%s: %s", job.file, job.columns)
        own = staged.columns.get(str(job.file))
        staged.columns[str(job.file)] = f"{own}; {job.columns}" if own else job.columns
    _try_heads(jobs, settings, scratch / "trial")
    engine = _engine_for([job.file for job in jobs], settings, scratch)
    with reporting(progress, "unpacking"):
        tasks = _cut(jobs, settings, scratch / "unpacked", engine, progress)
    read = partial(_read_piece, settings, staged.folder)
    with reporting(progress, "reading"):
        tallies = engine.run(read, [(number, *task) for number, task in enumerate(tasks)])
    (scratch / "unpacked").delete()

    by_job: dict[Job, list[Tally]] = {}
    for (job, _), tally in zip(tasks, tallies, strict=True):
        by_job.setdefault(job, []).append(tally)
    for job, own_tallies in by_job.items():
        _add_file(staged, job.file, own_tallies)
    report_unclosed = getattr(reader_of(settings), "report_unclosed", None)
    # Summed over all files, since a dump may have been cut into several.
    if report_unclosed and sum(tally.unclosed for tally in tallies) > 0 and not settings.limit:
        report_unclosed(next(job.file for job, own in by_job.items() if sum(t.unclosed for t in own) > 0))
    staged.rows = sum(tally.facts for tally in tallies)
    progress.report(f"read {staged.records:,} records")
    if not any((staged.folder / table).exists() for table in ("edges", "notes")):
        raise no_edges(staged)
    return staged


def no_edges(staged: Staged) -> LinkerError:
    """The error for an input that gave nothing, with what was left out and why."""
    settings, left_out = staged.settings, staged.skipped + staged.rejected
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in left_out.most_common(3))
    in_other_languages = staged.languages and settings.language not in staged.languages
    return LinkerError(
        f"The input's {staged.records:,} records gave no edges{f' ({reasons})' if reasons else ''}. "
        f"--format {settings.format} expects {reader_of(settings).EXPECTS}."
        + (f" {staged.advice_on_terms()}" if in_other_languages else "")
    )


def _engine_for(files: Sequence[InputFile], settings: ReadSettings, scratch: Location) -> Engine:
    sizes = [
        file.size * (1 if file.packing == PLAIN and not file.member else _USUAL_PACKING_RATIO)
        for file in files
    ]
    size = sum(min(own, (settings.limit or own) * _USUAL_LINE_BYTES) for own in sizes)
    engine = choose_engine(size * _SECONDS_PER_BYTE, holds_gil=True)
    # A cluster that needs remote storage cannot see the driver's files.
    is_drivers_own = (
        not local_cores() and not scratch.is_local and any(file.location.is_local for file in files)
    )
    return InPlace() if is_drivers_own else engine


def _try_heads(jobs: Sequence[Job], settings: ReadSettings, folder: Location) -> None:
    """Refuses a big file of the wrong format now, and not after hours."""
    big = [job for job in jobs if job.splittable and job.file.size > _TRIED_BYTES]
    for job in big[:_TRIED_FILES]:
        tally = _read_piece(replace(settings, limit=_TRIED_LINES), folder, (0, job, Piece(job.file)))
        if tally.rejected.total() > 0.9 * tally.records:
            _check_rejects(job.file, tally, settings)


def _cut(
    jobs: Sequence[Job], settings: ReadSettings, folder: Location, engine: Engine, progress: Progress
) -> list[tuple[Job, Piece]]:
    splittable = dict.fromkeys(job.file for job in jobs if job.splittable and not settings.limit)
    packed = [file for file in splittable if pieces.needs_unpacking(file)]
    for file in packed:
        log.warning("%s cannot be split, so one task unpacks it first. A bzip2 file can be.", file)
    # Threads unpack as fast as Spark would, and refuse a bad archive before a JVM has started.
    unpacker = engine if isinstance(engine, InPlace) else choose_engine(0)
    unpacked = unpacker.run(
        lambda item: pieces.unpack(item[1], folder / str(item[0])), list(enumerate(packed))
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
        staged.languages += tally.languages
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
