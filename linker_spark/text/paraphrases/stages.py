"""The work of one task at each stage. What a day yields depends on that day's texts alone."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import pyarrow as pa

from linker_spark import schemas
from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location
from linker_spark.text.corpus.tasks import in_groups
from linker_spark.text.corpus.parser import load_parser, parse
from linker_spark.text.paraphrases.clauses import split_clauses
from linker_spark.text.paraphrases.cleaning import clean, repeat_key
from linker_spark.text.paraphrases.matching import Statement, find_instances
from linker_spark.text.paraphrases.news import NewsFile
from linker_spark.text.paraphrases.propositions import Argument, Proposition, extract_propositions
from linker_spark.text.paraphrases.store import Day, rows_of, table_of
from linker_spark.text.paraphrases.templates import exchanged

CLAUSES_A_PARSE = 5000  # about three seconds
_TEXTS_A_BATCH = 500_000
_INCOMING = pa.schema([("id", pa.string()), ("text", pa.string())])
_CLAUSES = pa.schema([("row", pa.int32()), ("sentence", pa.string()), ("names", pa.list_(pa.string()))])


class Piece(NamedTuple):
    """Some clauses of one day. It is named by its contents, so a rerun finds what has been parsed."""

    day: str
    name: str
    clauses: int


@dataclass(frozen=True)
class Stages:
    folder: Location  # being written
    scratch: Location
    earlier: Location
    earlier_days: frozenset[str]
    earlier_parser: str | None
    spacy_model: str

    def start(self) -> None:
        """Of an interrupted run, only the parses are kept: its input may have changed since."""
        self.folder.delete()
        (self.scratch / "incoming").delete()

    def read(self, files: Sequence[tuple[int, NewsFile]]) -> tuple[Counter[str], Counter[str]]:
        """Sorts texts into days. Returns how many each day got, and how many were rejected and why."""
        counts: Counter[str] = Counter()
        rejected: Counter[str] = Counter()
        texts = (text for _, file in files for text in file.texts(rejected))
        for number, batch in enumerate(in_groups(texts, lambda _: 1, _TEXTS_A_BATCH)):
            days: dict[date, list[tuple]] = defaultdict(list)
            for day, text in batch:
                days[day].append(text)
            for day, rows in days.items():
                part = self.scratch / "incoming" / str(day) / f"{files[0][0]}-{number}"
                part.write_table(table_of(rows, _INCOMING))
                counts[str(day)] += len(rows)
        return counts, rejected

    def prepare(self, day: str) -> list[Piece] | None:
        """Merges a day's texts with those already stored. None if that changes nothing."""
        stored = rows_of(Day(self.earlier, day).read("texts")) if day in self.earlier_days else []
        incoming = rows_of((self.scratch / "incoming" / day).read_table(_INCOMING))
        texts = _distinct(date.fromisoformat(day), {*incoming, *((id, text) for _, id, text, _ in stored)})
        if texts == stored:
            return None
        Day(self.folder, day).write("texts", texts)
        pieces = []
        for clauses in in_groups(
            split_clauses([cleaned for *_, cleaned in texts]), lambda _: 1, CLAUSES_A_PARSE
        ):
            name = f"{day}-{hashlib.sha256(json.dumps(clauses).encode()).hexdigest()[:32]}"
            (self.scratch / "clauses" / name).write_table(table_of(list(clauses), _CLAUSES))
            pieces.append(Piece(day, name, len(clauses)))
        return pieces

    def parse(self, piece: Piece) -> str:
        """Returns the parser's name and version."""
        meta = load_parser(self.spacy_model).meta
        parser = f"{meta['lang']}_{meta['name']} {meta['version']}"
        if self.earlier_parser not in (None, parser):
            raise LinkerError(
                f"{self.earlier} was parsed with {self.earlier_parser}, and this run has {parser}. Pass the "
                f"same --spacy-model, or parse everything again with --input {self.earlier / 'texts'} and "
                "another --output."
            )
        parsed = self.scratch / "parsed" / piece.name
        if not parsed.exists():
            day, clauses = (
                date.fromisoformat(piece.day),
                rows_of((self.scratch / "clauses" / piece.name).read_table(_CLAUSES)),
            )
            trees = parse((sentence for _, sentence, _ in clauses), self.spacy_model)
            rows = [
                (day, row, surface, template, *a0, *a1)
                for (row, _, names), tree in zip(clauses, trees, strict=True)
                for surface, template, a0, a1 in extract_propositions(tree, names)
            ]
            parsed.write_table(table_of(rows, schemas.PROPOSITIONS))
        return parser

    def match(self, day_and_pieces: tuple[str, list[Piece]]) -> dict[str, int]:
        day, pieces = Day(self.folder, day_and_pieces[0]), day_and_pieces[1]
        parsed = [(self.scratch / "parsed" / piece.name).read_table(schemas.PROPOSITIONS) for piece in pieces]
        day.file("propositions").write_table(pa.concat_tables([schemas.PROPOSITIONS.empty_table(), *parsed]))
        return match_day(day)


def match_day(day: Day) -> dict[str, int]:
    """Writes the instances of a day's stored propositions, and returns the length of each table."""
    texts = rows_of(day.read("texts").drop_columns("day"))
    statements = [
        Statement(row, Proposition(surface, template, Argument(*arguments[:2]), Argument(*arguments[2:])))
        for row, surface, template, *arguments in rows_of(day.read("propositions").drop_columns("day"))
    ]

    def side(statement: Statement, crosswise: bool) -> tuple[str, ...]:
        (id, text, _), (surface, template, a0, a1) = texts[statement.text], statement.proposition
        if crosswise:
            return id, exchanged(surface), exchanged(template), a1.text, a0.text, text
        return id, surface, template, a0.text, a1.text, text

    instances = [
        (
            date.fromisoformat(day.name),
            *side(found.first, False),
            *side(found.second, found.crosswise),
            found.overlap,
        )
        for found in find_instances(statements, [cleaned for *_, cleaned in texts])
    ]
    day.write("instances", instances)
    return {"texts": len(texts), "propositions": len(statements), "instances": len(instances)}


def _distinct(day: date, texts: set[tuple[str, str]]) -> list[tuple]:
    """Of repeats, the first in alphabetical order. So neither input order nor ids sway the result."""
    kept: dict[str, tuple] = {}
    for id, text in sorted(texts, key=lambda own: own[::-1]):
        cleaned = clean(text)
        kept.setdefault(repeat_key(cleaned), (day, id, text, cleaned))
    return [kept[key] for key in sorted(kept)]
