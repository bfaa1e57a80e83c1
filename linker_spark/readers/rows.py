"""Users' own tables, as TSV, CSV or Parquet, read a batch of rows at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError
from linker_spark.io.archives import PARQUET
from linker_spark.io.headings import Columns, match_headings, split_line
from linker_spark.io.tables import SAMPLE_LINES, SEPARATORS, Dialect, as_text, sniff_dialect, split_records
from linker_spark.readers.files import InputFile
from linker_spark.readers.lines import Lines, read_lines
from linker_spark.readers.pieces import Piece, open_parquet
from linker_spark.readers.reader import Job
from linker_spark.readers.sink import Sink

_ALL_QUOTED = re.compile(r'"[^\t]*"(\t"[^\t]*")+')


@dataclass(frozen=True)
class Layout:
    separator: str | None  # None for Parquet
    header_line: int  # 0 without a header
    width: int
    places: dict[str, int]  # of the columns that the file has


def table_job(file: InputFile, columns: Columns, take: Callable[..., None]) -> Job:
    """A job that calls `take(sink, *columns)` with the rows that fill every column."""
    layout = find_layout(file, columns, required=list(columns))
    if layout.width < len(columns):
        raise LinkerError(f"{file} has {layout.width} columns; expected {', '.join(columns)}.")
    # A quoted cell of CSV may span lines.
    return Job(file, partial(_read_filled, layout, take), splittable=layout.separator in ("\t", None))


def find_layout(file: InputFile, columns: Columns, required: Sequence[str]) -> Layout:
    """A header names the columns, and may have a title above it. Without one they are in order."""
    in_order = {name: place for place, name in enumerate(columns)}
    if file.packing == PARQUET:
        with open_parquet(file) as parquet:
            headings = parquet.schema_arrow.names
        places = match_headings(headings, columns)
        if set(required) <= set(places):
            return Layout(None, 0, len(headings), places)
        if len(headings) > len(columns):
            raise LinkerError(
                f"{file} has the columns {', '.join(headings)}. Name them {', '.join(columns)}."
            )
        return Layout(None, 0, len(headings), in_order)
    lines = first_lines(file)
    separator = sniff_dialect(lines, file).separator
    if separator == "\t" and 2 * sum(bool(_ALL_QUOTED.fullmatch(line)) for line in lines) > sum(
        map(bool, lines)
    ):
        raise LinkerError(
            f"{file} quotes every cell, and tab-separated cells are read as they stand. Use CSV."
        )
    widest = 0  # a title has fewer cells than the header below it
    for number, line in enumerate(lines, 1):
        cells = split_line(line, separator)
        places, filled = match_headings(cells, columns), sum(bool(cell.strip()) for cell in cells)
        if set(required) <= set(places) and (widest <= 1 or len(places) > widest):
            return Layout(separator, number, len(cells), places)
        widest = max(widest, filled)
    return Layout(separator, 0, len(columns), in_order)


def first_lines(file: InputFile) -> list[str]:
    head = file.head()
    if "\0" in head:
        raise LinkerError(f"{file} is not UTF-8 text. Save it as CSV UTF-8.")
    if "\r" in head.rstrip() and "\n" not in head:
        raise LinkerError(f"{file} ends its lines with a carriage return alone. Save it as CSV UTF-8.")
    return [line.rstrip("\r") for line in head.split("\n")[:SAMPLE_LINES]]


def read_rows(layout: Layout, piece: Piece, sink: Sink) -> Iterator[tuple[Lines, dict[str, pa.Array]]]:
    """Batches of rows below the header, as trimmed columns. A cell that a row lacks is empty."""
    if layout.separator is None:
        yield from _parquet_rows(layout, piece, sink)
        return
    dialect = Dialect(layout.separator, spaced=layout.separator != "\t", quoted=layout.separator != "\t")
    batches = ((lines.text, lines.numbers.to_numpy()) for lines in read_lines(piece, sink))
    for records in split_records(batches, dialect, piece.file, partial(sink.reject, "bad quoting")):
        if not piece.start:
            sink.tally.records -= int((records.lines <= layout.header_line).sum())
            records = records[records.lines > layout.header_line]
        fits = records.filled_widths() <= layout.width
        reason = f"more than {layout.width} {SEPARATORS[layout.separator]}-separated fields"
        lines = Lines(pc.binary_join(records.cells, layout.separator), pa.array(records.lines))
        lines, records = lines.require(pa.array(fits), reason, sink), records[fits]
        yield lines, {name: pc.utf8_trim_whitespace(records.column(at)) for name, at in layout.places.items()}


def _read_filled(layout: Layout, take: Callable[..., None], piece: Piece, sink: Sink) -> None:
    for lines, named in read_rows(layout, piece, sink):
        columns = list(named.values())
        filled = pc.greater(pc.min_element_wise(*map(pc.binary_length, columns)), 0)
        if filled.false_count:
            lines.require(filled, f"a field is missing (expected {', '.join(named)})", sink)
            columns = [column.filter(filled) for column in columns]
        take(sink, *columns)


def _parquet_rows(layout: Layout, piece: Piece, sink: Sink) -> Iterator[tuple[Lines, dict[str, pa.Array]]]:
    tally, limit = sink.tally, sink.settings.limit
    for whole in piece.batches():
        batch = whole[: limit - tally.lines] if limit else whole
        columns = {
            name: as_text(batch.column(at)).fill_null("")
            for name, at in layout.places.items()
            if at < layout.width
        }
        numbers = pa.array(np.arange(len(batch)) + tally.lines + 1)
        tally.lines = tally.records = tally.lines + len(batch)
        yield Lines(next(iter(columns.values())), numbers), columns
        if tally.lines == limit:
            return
