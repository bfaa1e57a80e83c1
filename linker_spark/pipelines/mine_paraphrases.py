"""The `mine-paraphrases` job: adds dated texts to a folder of paraphrase rules."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from operator import call
from typing import Any
from uuid import uuid4

from linker_spark.errors import LinkerError
from linker_spark.io.outputs import MANIFEST, read_manifest, write_output
from linker_spark.io.storage import Location, Place, listed, locate
from linker_spark.log import log
from linker_spark.runtime.engine import choose_engine
from linker_spark.runtime.progress import Progress
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.tasks import filled_table, in_groups, map_each_group, running, small_partitions
from linker_spark.text.paraphrases.exports import export_instances, export_rules
from linker_spark.text.paraphrases.news import NewsFile, find_news
from linker_spark.text.paraphrases.ranking import COUNTED_RULES, count_rules, rank_rules
from linker_spark.text.paraphrases.settings import SCORES, NewsColumns
from linker_spark.text.paraphrases.stages import (
    BATCH_CLAUSES,
    CLAUSES,
    INCOMING,
    MINED,
    PARSED,
    Stages,
    read_news,
)
from linker_spark.text.paraphrases.store import DAILY_TABLES, PARAPHRASES, RANKED_BY, Day

DayCounts = dict[str, dict[str, int]]  # the rows of each day's tables

# What one core does in a second, at each step.
_BYTES_PER_SECOND = 10_000_000
_TEXTS_PER_SECOND = 1_500
_INSTANCES_PER_SECOND = 50_000


def mine_paraphrases(
    inputs: Place | Sequence[Place],
    output: Place,
    *,
    columns: NewsColumns = NewsColumns(),  # noqa: B008 (frozen)
    spacy_model: str = TextSettings.spacy_model,
    score: str = SCORES[0],
    overwrite: bool = False,
) -> dict[str, Any]:
    """Mines dated texts and returns the manifest. Days that `output` holds are kept, unless `overwrite`."""
    if score not in SCORES:
        raise LinkerError(f"--score must be one of {', '.join(SCORES)}, not {score}.")
    files, target, progress = find_news(listed(inputs), columns), locate(output), Progress()
    # The grown folder is built aside, from copies, and replaces the old one only once it is whole.
    with write_output(
        target,
        PARAPHRASES,
        inputs={"input": [str(locate(place)) for place in listed(inputs)]},
        settings={"columns": asdict(columns), "spacy_model": spacy_model, "score": score},
        overwrite=True,
        resumable=True,
        # Its own days may be read again: they go into the new folder.
        reads=[file.location for file in files if overwrite or file.location.parent != target / "texts"],
    ) as out:
        earlier, parser = ({}, None) if overwrite else _earlier(target)
        out.folder.delete()  # of an interrupted run, only the parses are kept: its input may have changed
        incoming = out.scratch / uuid4().hex
        texts, out.rejected = _read(files, incoming, progress)
        stages = Stages(
            out.folder, out.scratch / "checkpoints", target, frozenset(earlier), parser, spacy_model
        )
        sizes = {day: count + earlier.get(day, {}).get("texts", 0) for day, count in texts.items()}
        mined, parser = _mine(stages, incoming, sizes, progress)
        days = dict(sorted((earlier | mined).items()))
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda day: Day(target, day).copy_to(out.folder), days.keys() - mined.keys()))
        rules = _rank(out.folder, days, score, out.scratch / uuid4().hex, progress)
        totals = {table: sum(own[table] for own in days.values()) for table in DAILY_TABLES}
        out.counts = {"days": len(days), **totals, "rules": rules}
        out.details = {"parser": parser, RANKED_BY: score, "days": days}
    return read_manifest(target)


def _earlier(folder: Location) -> tuple[DayCounts, str | None]:
    """The days that the folder holds, and the parser that read them."""
    if (folder / MANIFEST).exists():
        manifest = read_manifest(folder, PARAPHRASES)
        return manifest["days"], manifest["parser"]
    if (folder / "texts").exists():
        raise LinkerError(
            f"{folder} holds earlier days but no {MANIFEST}. To keep them, mine again with "
            f"--input {folder / 'texts'} and another --output."
        )
    return {}, None


def _read(
    files: Sequence[NewsFile], incoming: Location, progress: Progress
) -> tuple[dict[str, int], dict[str, int]]:
    """Writes the texts to `incoming`, and counts those of each day and those rejected for each reason."""
    engine = choose_engine(sum(file.size for file in files) / _BYTES_PER_SECOND, holds_gil=True)
    tasks = list(in_groups(files, lambda file: file.size, _BYTES_PER_SECOND))
    with running(progress, "Reading"):
        engine.generate(read_news, tasks, INCOMING).write_parquet(incoming, in_parts=True)
    counts = engine.read_parquet(incoming, INCOMING).aggregate(["day", "rejected"], count="sum").collect()
    days, rejected = (
        {row[key]: row["count"] for row in counts.sort_by(key).to_pylist() if row[key]}
        for key in ("day", "rejected")
    )
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in rejected.items())
    if not days:
        raise LinkerError(f"The input holds no texts{f' ({reasons})' if reasons else ''}.")
    if reasons:
        log.warning("Left out (%s)", reasons)
    progress.report(f"Read {sum(days.values()):,} texts of {len(days):,} days")
    return days, rejected


def _mine(
    stages: Stages, incoming: Location, sizes: dict[str, int], progress: Progress
) -> tuple[DayCounts, str | None]:
    """Stores the days that the texts change, and returns their counts and the folder's parser."""
    engine = choose_engine(sum(sizes.values()) / _TEXTS_PER_SECOND, holds_gil=True)
    batches = sum(size // BATCH_CLAUSES + 1 for size in sizes.values())
    with running(progress, "Mining"), small_partitions(engine, batches):
        clauses = map_each_group(engine.read_parquet(incoming, INCOMING), ["day"], stages.clean, CLAUSES)
        parsed = map_each_group(clauses, ["day", "batch"], stages.parse, PARSED)
        every_day = engine.rows(filled_table(PARSED, len(sizes), day=list(sizes)))  # some state nothing
        mined = map_each_group(parsed.union(every_day), ["day"], stages.match, MINED).collect().to_pylist()
    progress.report(
        f"Found {sum(row['instances'] for row in mined):,} instances in {len(mined):,} changed days"
    )
    parser = next((row["parser"] for row in mined if row["parser"]), stages.earlier_parser)
    return {row["day"]: {table: row[table] for table in DAILY_TABLES} for row in mined}, parser


def _rank(folder: Location, days: DayCounts, score: str, scratch: Location, progress: Progress) -> int:
    """Writes the rules of all days and the exports, and returns the number of rules."""
    instances = {Day(folder, day): own["instances"] for day, own in days.items() if own["instances"]}
    engine = choose_engine(sum(instances.values()) / _INSTANCES_PER_SECOND, holds_gil=True)
    tasks = list(in_groups(instances, instances.__getitem__, _INSTANCES_PER_SECOND))
    with running(progress, "Ranking"):
        rules = rank_rules(engine.generate(count_rules, tasks, COUNTED_RULES), len(instances), score, scratch)
        rules.write_parquet(folder / "rules" / "part-00000.parquet", in_parts=False)
        exports: list[Any] = [partial(export_rules, folder), partial(export_instances, folder, list(days))]
        return engine.run(call, exports)[0]
