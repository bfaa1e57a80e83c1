"""The stages that turn dated texts into instances. What a day yields depends on that day's texts alone."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from linker_spark import schemas
from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location
from linker_spark.text.corpus.parser import load_parser, parse
from linker_spark.text.corpus.tasks import checkpoint, filled_table, in_groups
from linker_spark.text.paraphrases.clauses import split_clauses
from linker_spark.text.paraphrases.cleaning import clean, repeat_key
from linker_spark.text.paraphrases.matching import Statement, find_instances
from linker_spark.text.paraphrases.news import NewsFile
from linker_spark.text.paraphrases.propositions import Argument, Proposition, extract_propositions
from linker_spark.text.paraphrases.store import DAILY_TABLES, Day, rows_of, table_of
from linker_spark.text.paraphrases.templates import exchanged

BATCH_CLAUSES = 2000  # parsed together, in about a second
_BATCH_TEXTS = 100_000
_TEXT, _NUMBER = pa.string(), pa.int64()
_DAY = ("day", _TEXT)
_PROPOSITION = schemas.PROPOSITIONS.remove(0)  # without its day

# A row is one text, or the `count` of those that were `rejected` for some reason.
INCOMING = pa.schema([_DAY, ("id", _TEXT), ("text", _TEXT), ("rejected", _TEXT), ("count", _NUMBER)])
# `batch` and `position` restore the order of a day's rows after a shuffle.
_ORDER = [_DAY, ("batch", _NUMBER), ("position", _NUMBER)]
CLAUSES = pa.schema([*_ORDER, ("row", pa.int32()), ("sentence", _TEXT), ("names", pa.list_(_TEXT))])
PARSED = pa.schema([*_ORDER, ("parser", _TEXT), *_PROPOSITION])
MINED = pa.schema([_DAY, ("parser", _TEXT), *((table, _NUMBER) for table in DAILY_TABLES)])


def read_news(files: Sequence[NewsFile]) -> Iterator[pa.Table]:
    """The files' texts, as `INCOMING`."""
    rejected: Counter[str] = Counter()
    texts = ((str(day), *text, None, 1) for file in files for day, text in file.texts(rejected))
    yield from (table_of(batch, INCOMING) for batch in in_groups(texts, lambda _: 1, _BATCH_TEXTS))
    yield filled_table(INCOMING, len(rejected), rejected=list(rejected), count=list(rejected.values()))


@dataclass(frozen=True)
class Stages:
    """Each stage takes one group of rows: a day's, or for the parser a batch's."""

    folder: Location  # being written
    checkpoints: Location
    earlier: Location
    earlier_days: frozenset[str]
    earlier_parser: str | None
    spacy_model: str

    def clean(self, incoming: pa.Table) -> pa.Table:
        """Stores a day's texts with those it had, and returns their `CLAUSES`, unless nothing has changed."""
        day = incoming["day"][0].as_py()
        if day is None:
            return CLAUSES.empty_table()
        stored = rows_of(Day(self.earlier, day).read("texts")) if day in self.earlier_days else []
        given = {*rows_of(incoming.select(["id", "text"])), *((id, text) for _, id, text, _ in stored)}
        texts = _distinct(date.fromisoformat(day), given)
        if texts == stored:
            return CLAUSES.empty_table()
        Day(self.folder, day).write("texts", texts)
        clauses = enumerate(split_clauses([cleaned for *_, cleaned in texts]))
        return table_of([(day, *divmod(at, BATCH_CLAUSES), *clause) for at, clause in clauses], CLAUSES)

    def parse(self, batch: pa.Table) -> pa.Table:
        """The propositions of a batch of clauses, as `PARSED`."""
        parser = self._parser_version()
        clauses = rows_of(batch.sort_by("position").select(["row", "sentence", "names"]))

        def propositions() -> Iterator[pa.Table]:
            trees = parse((sentence for _, sentence, _ in clauses), self.spacy_model)
            rows = [
                (row, surface, template, *a0, *a1)
                for (row, _, names), tree in zip(clauses, trees, strict=True)
                for surface, template, a0, a1 in extract_propositions(tree, names)
            ]
            yield table_of(rows, _PROPOSITION)

        # Named by its contents, since the input may have changed before a run is resumed.
        name = hashlib.sha256(json.dumps([parser, clauses]).encode()).hexdigest()
        found = checkpoint(self.checkpoints / name, propositions, _PROPOSITION).read_table(_PROPOSITION)
        own = {key: batch[key][0].as_py() for key in ("day", "batch")} | found.to_pydict()
        return filled_table(PARSED, len(found), position=range(len(found)), parser=parser, **own)

    def match(self, parsed: pa.Table) -> pa.Table:
        """Stores a changed day's propositions and instances, and returns their counts, as `MINED`."""
        day = Day(self.folder, parsed["day"][0].as_py())
        if not day.file("texts").exists():
            return MINED.empty_table()
        parsed = parsed.drop_null().sort_by([("batch", "ascending"), ("position", "ascending")])
        texts = rows_of(day.read("texts").drop_columns("day"))
        propositions = rows_of(parsed.select(_PROPOSITION.names))
        instances = _instances(texts, propositions)
        when = date.fromisoformat(day.name)
        day.write("propositions", [(when, *row) for row in propositions])
        day.write("instances", [(when, *row) for row in instances])
        parser = parsed["parser"][0].as_py() if propositions else None
        return table_of([(day.name, parser, len(texts), len(propositions), len(instances))], MINED)

    def _parser_version(self) -> str:
        meta = load_parser(self.spacy_model).meta
        parser = f"{meta['lang']}_{meta['name']} {meta['version']}"
        if self.earlier_parser not in (None, parser):
            raise LinkerError(
                f"{self.earlier} was parsed with {self.earlier_parser}, and this run has {parser}. Pass the "
                f"same --spacy-model, or parse everything again with --input {self.earlier / 'texts'} and "
                "another --output."
            )
        return parser


def _instances(texts: list[tuple], propositions: list[tuple]) -> list[tuple]:
    statements = [
        Statement(row, Proposition(surface, template, Argument(*arguments[:2]), Argument(*arguments[2:])))
        for row, surface, template, *arguments in propositions
    ]

    def side(statement: Statement, crosswise: bool) -> tuple[str, ...]:
        (id, text, _), (surface, template, a0, a1) = texts[statement.text], statement.proposition
        if crosswise:
            return id, exchanged(surface), exchanged(template), a1.text, a0.text, text
        return id, surface, template, a0.text, a1.text, text

    return [
        (*side(found.first, False), *side(found.second, found.crosswise), found.overlap)
        for found in find_instances(statements, [cleaned for *_, cleaned in texts])
    ]


def _distinct(day: date, texts: set[tuple[str, str]]) -> list[tuple]:
    """Of repeats, the first in alphabetical order. So neither input order nor ids sway the result."""
    kept: dict[str, tuple] = {}
    for id, text in sorted(texts, key=lambda own: own[::-1]):
        cleaned = clean(text)
        kept.setdefault(repeat_key(cleaned), (day, id, text, cleaned))
    return [kept[key] for key in sorted(kept)]
