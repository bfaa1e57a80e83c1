"""Where one task's reader puts what it finds, and counts what it cannot use."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import whole
from linker_spark.io.storage import Location
from linker_spark.readers.facts import (
    DEFINITION,
    GIVEN_NAME,
    LABEL,
    MAIN_LABEL,
    STAGED_TABLES,
    check_edge_types,
)
from linker_spark.readers.settings import ReadSettings
from linker_spark.runtime.engine import Engine, Rows
from linker_spark.terms import normalise

Texts: TypeAlias = pa.Array | Sequence[str]
SAMPLES_PER_REASON = 10
_SAMPLE_CHARACTERS = 300
_ROWS_PER_FILE = 1_000_000


@dataclass
class Tally:
    """What one task has read, and what it has left out."""

    lines: int = 0
    records: int = 0  # the lines that are neither empty nor comments
    facts: int = 0  # staged rows
    unclosed: int = 0  # lines that open a dump, less lines that close one
    rejected: Counter[str] = field(default_factory=Counter)  # malformed
    skipped: Counter[str] = field(default_factory=Counter)  # well-formed, and left out on purpose
    languages: Counter[str] = field(default_factory=Counter)  # of a sample of the labels
    samples: list[tuple[int, str, str]] = field(default_factory=list)  # line, reason, text


class Sink:
    """Stages a task's facts, given as whole columns. In place of a column, one value stands for every row."""

    def __init__(self, settings: ReadSettings, source: object, folder: Location, task: int) -> None:
        self.settings = settings
        self.tally = Tally()
        self.keeps = cache(settings.keeps)
        self._source, self._folder, self._task = source, folder, task
        self._types: set[str] = set()
        self._held: dict[str, list[pa.RecordBatch]] = {table: [] for table in STAGED_TABLES}
        self._files = 0

    def edges(
        self, src: Texts, type: Texts | str, dst: Texts, *, of_terms: bool = False, naming: Any = False
    ) -> None:
        """Edges between concepts, or between the keys of terms."""
        self._add_edges(_batch("edges", src, of_terms, type, dst, of_terms, None, naming))

    def edges_to_terms(self, concept: Texts, type: str, term: Texts) -> None:
        """Edges from concepts to terms that do not name them."""
        self._add_edges(_batch("edges", concept, False, type, term, True, None, False))

    def labels(
        self,
        concept: Texts,
        text: Texts,
        type: str = LABEL,
        *,
        preference: int | None = MAIN_LABEL,
        rank: Sequence[int | None] | None = None,
    ) -> None:
        """Each text becomes a term with an edge to its concept, and may be shown as the concept's name."""
        keys, texts = _column(concept, pa.string()), _column(text, pa.string())
        term = normalise(texts)
        usable = pc.match_substring_regex(term, r"[^\p{C}\x{FFFC}\x{FFFD} ]")
        self.skip("empty label", usable.false_count)
        self._add_edges(_batch("edges", term, True, type, keys, False, rank, True).filter(usable))
        if preference is not None:
            self.names(keys.filter(usable), texts.filter(usable), preference)

    def names(self, key: Texts, name: Texts, preference: int = GIVEN_NAME) -> None:
        """How to show these concepts or edge types, if the graph turns out to have them."""
        self._add("names", _batch("names", key, False, name, preference, False))

    def definitions(self, key: Texts, text: Texts, rank: int = 0) -> None:
        """What these concepts mean. Of several for one concept, that of the lowest rank is kept."""
        texts = pc.utf8_trim_whitespace(_column(text, pa.string()))
        self._add(
            "names",
            _batch("names", key, False, texts, DEFINITION + rank, False).filter(pc.not_equal(texts, "")),
        )

    def sense_counts(self, word: Texts, concept: Texts, count: Sequence[int]) -> None:
        """How often a tagged corpus uses each word for each concept."""
        self._add(
            "sense_counts", _batch("sense_counts", normalise(_column(word, pa.string())), concept, count)
        )

    def languages(self, codes: Texts) -> None:
        """Languages that the input has labels in, to name if it has none in the chosen one."""
        self.tally.languages.update(
            code.lower() for code in _column(codes, pa.string())[:1000].to_pylist() if code
        )

    def terms(self, key: Texts) -> None:
        """Terms that keep their spelling as their key."""
        self._add("names", _batch("names", key, True, normalise(_column(key, pa.string())), GIVEN_NAME, True))

    def notes(self, key: Texts, note: Texts | str, value: Texts | None = None) -> None:
        """Keeps something for the reader's second pass."""
        self._add("notes", _batch("notes", key, note, value))

    def reject(self, reason: str, line: int, text: str | bytes) -> None:
        """Counts a malformed record, and keeps the first few to show."""
        self.tally.rejected[reason] += 1
        if self.tally.rejected[reason] <= SAMPLES_PER_REASON:
            start = text[:_SAMPLE_CHARACTERS]
            shown = start.decode(errors="replace") if isinstance(start, bytes) else start
            self.tally.samples.append((int(line), reason, shown))

    def skip(self, reason: str, count: int = 1) -> None:
        """Counts well-formed records that are left out on purpose."""
        if count:
            self.tally.skipped[reason] += count

    def aside(self) -> "Sink":
        """For reading a look-up file in full, with line numbers and faults of its own."""
        return Sink(replace(self.settings, limit=None), self._source, self._folder, self._task)

    def close(self) -> Tally:
        """Writes what is still held."""
        for table in STAGED_TABLES:
            self._write(table)
        return self.tally

    def _add_edges(self, edges: pa.RecordBatch) -> None:
        for naming in pc.unique(edges["naming"]).to_pylist():
            keys = pc.unique(edges["type"].filter(pc.equal(edges["naming"], naming))).to_pylist()
            unwanted = [key for key in keys if not self.keeps(key, naming=naming)]
            self._types |= set(keys).difference(unwanted)
            check_edge_types(len(self._types), self._source)
            if unwanted:
                wanted = pc.invert(pc.is_in(edges["type"], pa.array(unwanted)))
                self.skip("dropped property", wanted.false_count)
                edges = edges.filter(wanted)
        self._add("edges", edges)

    def _add(self, table: str, rows: pa.RecordBatch) -> None:
        if len(rows):
            self._held[table].append(rows)
            self.tally.facts += len(rows)
        if sum(map(len, self._held[table])) >= _ROWS_PER_FILE:
            self._write(table)

    def _write(self, table: str) -> None:
        if self._held[table]:
            file = self._folder / table / f"{self._task}-{self._files}.parquet"
            file.write_table(pa.Table.from_batches(self._held[table]))
            self._held[table] = []
            self._files += 1


def read_staged(engine: Engine, folder: Location, table: str) -> Rows:
    """One of the tables that sinks have written to a folder."""
    schema = STAGED_TABLES[table]
    return (
        engine.read_parquet(folder / table, schema)
        if (folder / table).size()
        else engine.rows(schema.empty_table())
    )


def _batch(table: str, first: Texts, *others: Any) -> pa.RecordBatch:
    schema = STAGED_TABLES[table]
    columns = [
        pa.repeat(pa.scalar(values, column.type), len(first))
        if values is None or isinstance(values, str | int)
        else _column(values, column.type)
        for values, column in zip((first, *others), schema, strict=True)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _column(values: Any, type: pa.DataType) -> pa.Array:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return whole(values).cast(type)
    return pa.array(values, type)
