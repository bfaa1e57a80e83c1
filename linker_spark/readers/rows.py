"""Users' own tables, as text, spreadsheets or Parquet, read a batch of rows at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError
from linker_spark.io.archives import PARQUET, WORKBOOK
from linker_spark.io.tables import SAMPLE_LINES, SEPARATORS, Dialect, as_text, sniff_dialect, split_records
from linker_spark.readers.files import InputFile
from linker_spark.readers.lines import Lines, read_lines
from linker_spark.readers.pieces import Piece, open_parquet
from linker_spark.readers.reader import Job
from linker_spark.readers.sink import Sink

Cells = dict[str, pa.Array]  # by role
BETWEEN_COLUMNS = "\x1f"  # parts the cells of a role that several columns fill
_QUOTED_CELL = r'(?:"[^\t]*"|[\d.]*)'
_ALL_QUOTED = re.compile(rf'(?=.*"){_QUOTED_CELL}(\t{_QUOTED_CELL})+')


@dataclass(frozen=True)
class Head:
    """A table's first rows, from which its columns are told."""

    file: InputFile
    dialect: Dialect | None  # None for Parquet, whose first row here is its columns' names
    lines: list[int]
    rows: list[list[str]]  # trimmed, and without the empty cells at their ends
    widths: list[int]  # with those cells


@dataclass(frozen=True)
class TableColumns:
    """Which of a table's columns fill which role."""

    dialect: Dialect | None
    header_line: int  # 0 without a header
    headings: Sequence[str]  # one for each column, and empty without a header
    places: dict[str, tuple[int, ...]]

    def describe(self) -> str:
        """Such as `subject = node1, predicate = label, object = node2`."""
        return ", ".join(
            f"{role} = {' + '.join(self.headings[at] or f'column {at + 1}' for at in places)}"
            for role, places in self.places.items()
        )


def read_head(file: InputFile, *, quoted: bool = False) -> Head:
    """The first rows. Between tabs a quote is a character, unless `quoted` is set or a program quoted all."""
    if file.packing == PARQUET:
        with open_parquet(file) as parquet:
            batch = next(parquet.iter_batches(SAMPLE_LINES), None)
            columns = (as_text(column).fill_null("").to_pylist() for column in batch or ())
            rows = [parquet.schema_arrow.names, *map(list, zip(*columns, strict=True))]
        return Head(file, None, list(range(len(rows))), rows, list(map(len, rows)))
    lines = first_lines(file)
    filled = [line for line in lines if line.strip() and not line.startswith("#")]
    dialect = sniff_dialect(filled or lines, file)
    if dialect.separator == "\t":
        all_quoted = 2 * sum(bool(_ALL_QUOTED.fullmatch(line)) for line in filled) > len(filled)
        dialect = Dialect("\t", quoted=quoted or all_quoted or file.packing == WORKBOOK)
    else:
        dialect = replace(dialect, spaced=True)
    numbered = [(pa.array(lines, pa.string()), np.arange(1, len(lines) + 1))]
    records = next(split_records(numbered, dialect, file, lambda *_: None), None)
    if records is None:
        return Head(file, dialect, [], [], [])
    filled_rows = zip(records.cells.to_pylist(), records.filled_widths(), strict=True)
    rows = [[cell.strip() for cell in row[:width]] for row, width in filled_rows]
    return Head(file, dialect, records.lines.tolist(), rows, records.widths().tolist())


def first_lines(file: InputFile) -> list[str]:
    """The first lines of a text file, without their ends."""
    head = file.head()
    if "\0" in head:
        raise LinkerError(f"{file} is not UTF-8 text. Save it as CSV UTF-8.")
    if "\r" in head.rstrip() and "\n" not in head:
        raise LinkerError(f"{file} ends its lines with a carriage return alone. Save it as CSV UTF-8.")
    return [line.rstrip("\r") for line in head.split("\n")[:SAMPLE_LINES]]


def table_job(
    file: InputFile, columns: TableColumns, required: Sequence[str], take: Callable[[Cells, Sink], None]
) -> Job:
    """A job that calls `take` with each batch of the rows that fill the required roles."""
    # A quoted cell of CSV may span lines.
    splittable = file.packing != WORKBOOK and (columns.dialect is None or columns.dialect.separator == "\t")
    return Job(file, partial(_read_filled, columns, required, take), splittable, columns.describe())


def read_rows(columns: TableColumns, piece: Piece, sink: Sink) -> Iterator[tuple[Lines, Cells]]:
    """Batches of rows below the header, as trimmed cells. A cell that a row lacks is empty."""
    if columns.dialect is None:
        yield from _parquet_rows(columns, piece, sink)
        return
    separator, width = columns.dialect.separator, len(columns.headings)
    named = max((at + 1 for at, heading in enumerate(columns.headings) if heading), default=width)
    batches = ((lines.text, lines.numbers.to_numpy()) for lines in read_lines(piece, sink))
    for records in split_records(batches, columns.dialect, piece.file, partial(sink.reject, "bad quoting")):
        text, first = pc.binary_join(records.cells, separator), records.column(0)
        filled = records.filled_widths()
        is_data = ~(pc.starts_with(first, "#").to_numpy(zero_copy_only=False) & (filled == 1))
        if columns.header_line:  # files that were joined repeat it
            is_data &= pc.not_equal(text, separator.join(columns.headings)).to_numpy(zero_copy_only=False)
            is_data &= records.lines > (0 if piece.start else columns.header_line)
        sink.tally.records -= int((~is_data).sum())
        # The last columns may have no heading. A row that is longer still has a separator in its text.
        fits = (filled <= named) | (records.widths() <= width)
        reason = f"more than {width} {SEPARATORS[separator]}-separated fields"
        lines = Lines(text, pa.array(records.lines)).filter(pa.array(is_data))
        lines = lines.require(pa.array(fits[is_data]), reason, sink)
        usable = is_data & fits
        yield lines, _by_role(columns, (records if usable.all() else records[usable]).column)


def _by_role(columns: TableColumns, column: Callable[[int], pa.Array]) -> Cells:
    cells = {
        role: [pc.utf8_trim_whitespace(column(at)) for at in own] for role, own in columns.places.items()
    }
    return {
        role: own[0] if len(own) == 1 else pc.binary_join_element_wise(*own, BETWEEN_COLUMNS)
        for role, own in cells.items()
    }


def _read_filled(
    columns: TableColumns,
    required: Sequence[str],
    take: Callable[[Cells, Sink], None],
    piece: Piece,
    sink: Sink,
) -> None:
    for lines, cells in read_rows(columns, piece, sink):
        lengths = [pc.binary_length(cells[role]) for role in required]
        filled = pc.greater(pc.min_element_wise(*lengths), 0)
        if filled.false_count:
            # One file may hold nodes and edges, each in columns of their own.
            other_kind = pc.equal(pc.max_element_wise(*lengths), 0)
            sink.skip(f"row with no {' and no '.join(required)}", other_kind.true_count)
            lines.require(
                pc.or_(filled, other_kind), f"a field is missing (expected {', '.join(required)})", sink
            )
            cells = {role: column.filter(filled) for role, column in cells.items()}
        take(cells, sink)


def _parquet_rows(columns: TableColumns, piece: Piece, sink: Sink) -> Iterator[tuple[Lines, Cells]]:
    def text(batch: pa.RecordBatch, at: int) -> pa.Array:
        column = batch.column(at)
        is_list = pa.types.is_list(column.type) and pa.types.is_string(column.type.value_type)
        return (pc.binary_join(column, "|") if is_list else as_text(column)).fill_null("")

    tally, limit = sink.tally, sink.settings.limit
    for whole in piece.batches():
        batch = whole[: limit - tally.lines] if limit else whole
        cells = _by_role(columns, partial(text, batch))
        numbers = pa.array(np.arange(len(batch)) + tally.lines + 1)
        tally.lines = tally.records = tally.lines + len(batch)
        yield Lines(next(iter(cells.values())), numbers), cells
        if tally.lines == limit:
            return
