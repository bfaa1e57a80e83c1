"""`mine-paraphrases`: adds dated texts to a folder of paraphrase rules."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

from linker_spark.errors import LinkerError
from linker_spark.io.outputs import MANIFEST, read_manifest, write_output
from linker_spark.io.storage import Location, Place, locate
from linker_spark.log import log
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import reporting, run_tasks
from linker_spark.text.corpus.tasks import in_groups
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.paraphrases.news import NewsFile, find_news
from linker_spark.text.paraphrases.ranking import write_rules
from linker_spark.text.paraphrases.settings import SCORES, NewsColumns
from linker_spark.text.paraphrases.stages import CLAUSES_A_PARSE, Stages
from linker_spark.text.paraphrases.store import DAILY_TABLES, PARAPHRASES, Day

Item = TypeVar("Item")
Result = TypeVar("Result")

_BYTES_A_READ = 16 << 20
_TEXTS_A_TASK = 15_000
_IN_PLACE_TASKS = 2  # of any stage: they take less time than starting Spark does


def mine_paraphrases(
    inputs: Sequence[Place],
    output: Place,
    *,
    columns: NewsColumns = NewsColumns(),  # noqa: B008 (frozen)
    spacy_model: str = TextSettings.spacy_model,
    score: str = SCORES[0],
    overwrite: bool = False,
) -> dict[str, Any]:
    """Returns the manifest. The days that `output` already holds are kept, unless `overwrite` is set."""
    if score not in SCORES:
        raise LinkerError(f"--score must be one of {', '.join(SCORES)}, not {score}.")
    files, target, progress = find_news(inputs, columns), locate(output), Progress()
    given = {"input": [str(locate(place)) for place in inputs]}
    settings = {"columns": asdict(columns), "spacy_model": spacy_model, "score": score}
    # The grown folder is built aside, from copies, and replaces the old one only once it is whole.
    with write_output(
        target, PARAPHRASES, inputs=given, settings=settings, overwrite=True, resumable=True
    ) as out:
        days, parser = ({}, None) if overwrite else _earlier(target)
        stages = Stages(out.folder, out.scratch, target, frozenset(days), parser, spacy_model)
        stages.start()
        incoming, out.rejected = _read(stages, files)
        progress.report(f"Read {incoming.total():,} texts of {len(incoming):,} days")

        prepared = _run(stages.prepare, sorted(incoming), incoming.__getitem__, _TEXTS_A_TASK)
        changed = [(day, own) for day, own in zip(sorted(incoming), prepared, strict=True) if own is not None]
        pieces = [piece for _, own in changed for piece in own]
        progress.report(f"Cleaned {len(changed):,} new or changed days")
        with reporting(progress, "Parsing"):
            parsers = _run(stages.parse, pieces, lambda piece: piece.clauses, CLAUSES_A_PARSE)
        progress.report(f"Parsed {sum(piece.clauses for piece in pieces):,} clauses")
        counts = _run(
            stages.match, changed, lambda own: sum(piece.clauses for piece in own[1]), _TEXTS_A_TASK
        )
        progress.report(f"Found {sum(own['instances'] for own in counts):,} instances")

        mined = {day: own for (day, _), own in zip(changed, counts, strict=True)}
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda day: Day(target, day).copy_to(out.folder), days.keys() - mined.keys()))
        days = dict(sorted((days | mined).items()))
        rules = write_rules(out.folder, [Day(out.folder, day) for day in days], score)
        totals = {table: sum(own[table] for own in days.values()) for table in DAILY_TABLES}
        out.counts = {"days": len(days), **totals, "rules": len(rules)}
        out.details = {"parser": parsers[0] if parsers else parser, "days": days}
    return read_manifest(target)


def _earlier(folder: Location) -> tuple[dict[str, dict[str, int]], str | None]:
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


def _read(stages: Stages, files: Sequence[NewsFile]) -> tuple[Counter[str], dict[str, int]]:
    groups = list(in_groups(enumerate(files), lambda numbered: numbered[1].size, _BYTES_A_READ))
    incoming: Counter[str] = Counter()
    rejected: Counter[str] = Counter()
    for own_days, own_rejected in run_tasks(stages.read, groups, in_place=len(groups) <= _IN_PLACE_TASKS):
        incoming.update(own_days)
        rejected.update(own_rejected)
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in sorted(rejected.items()))
    if not incoming:
        raise LinkerError(f"The input holds no texts{f' ({reasons})' if reasons else ''}.")
    if reasons:
        log.warning("Left out (%s)", reasons)
    return incoming, dict(sorted(rejected.items()))


def _run(
    work: Callable[[Item], Result], items: Sequence[Item], size_of: Callable[[Item], int], size: int
) -> list[Result]:
    """`work(item)` for each item, in tasks of about `size`."""
    groups = list(in_groups(items, size_of, size))
    is_small = len(groups) == 1 or sum(map(size_of, items)) <= _IN_PLACE_TASKS * size
    return [
        result for results in run_tasks(partial(_each, work), groups, in_place=is_small) for result in results
    ]


def _each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [work(item) for item in items]
