"""Delimited text as people and spreadsheets save it, and as they can safely open it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location
from linker_spark.io.text_files import blocks_of_lines

MOST_ROWS = 20_000_000
MOST_CHARACTERS = 1_000_000_000
LONGEST_LINE = 100_000
SAMPLE_LINES = 200
SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}

_BATCH_ROWS = 500  # more live lists than this would wake the garbage collector
_CELLS = pa.list_(pa.string())
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


@dataclass(frozen=True)
class Records:
    """A file's rows that hold any text. They may differ in length."""

    cells: pa.ListArray
    lines: np.ndarray  # where each row starts, from 1
    separator: str

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: slice | np.ndarray) -> "Records":
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.filter(rows)
        return Records(cells, self.lines[rows], self.separator)

    def widths(self) -> np.ndarray:
        return np.diff(self.cells.offsets.to_numpy())

    def filled_widths(self) -> np.ndarray:
        """The length of each row without the blank cells at its end."""
        filled = np.flatnonzero(~is_blank(self.cells.flatten()))
        ends = np.cumsum(self.widths())
        last = np.concatenate([[-1], filled])[np.searchsorted(filled, ends)]
        return np.maximum(last + 1 - (ends - self.widths()), 0)

    def column(self, index: int) -> pa.Array:
        """Empty where a row is too short."""
        positions = pa.array(self.cells.offsets.to_numpy()[:-1] + index, mask=self.widths() <= index)
        return self.cells.values.take(positions).fill_null("")


def read_records(file: Location) -> Records:
    """Reads a UTF-8 file, compressed or not, whatever its separator."""
    check_size(file)
    separator = sniff_separator(list(islice(table_lines(file), SAMPLE_LINES)), file)
    if separator != "\t":
        return _parse(file, separator, csv.QUOTE_MINIMAL)
    # Spreadsheets quote tab-separated cells and most programs do not. A quote that breaks the rules of
    # quoting, or that would swallow whole rows, is therefore part of its term.
    try:
        records = _parse(file, separator, csv.QUOTE_MINIMAL)
    except _BadQuoting:
        return _parse(file, separator, csv.QUOTE_NONE)
    cells = records.cells.flatten()
    swallowed = pc.match_substring_regex(cells.filter(pc.match_substring(cells, "\t")), r"[\r\n]").true_count
    return _parse(file, separator, csv.QUOTE_NONE) if swallowed else records


def sniff_separator(lines: Sequence[str], file: Location) -> str:
    """The separator that cuts most of these first lines into equally many cells; a tab if none does."""
    lines = [line for line in lines if line.strip()]
    if 2 * sum("\t" in line.strip() for line in lines) > len(lines):
        return "\t"
    fits = {}
    for separator in SEPARATORS:
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            continue
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths:
            fits[separator] = max((count / len(rows), width) for width, count in widths.items())
    best = [separator for separator, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1 and "\t" not in best:
        raise LinkerError(
            f"{file} could be {SEPARATORS[best[0]]}-separated or {SEPARATORS[best[1]]}-separated. "
            "Add a header line, or save it with tabs."
        )
    return best[0] if best else "\t"


def is_blank(cells: pa.Array) -> np.ndarray:
    blank = pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells))
    return blank.fill_null(True).to_numpy(zero_copy_only=False)


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Any column as strings. A list's items are joined by spaces."""
    if pa.types.is_list(column.type) and pa.types.is_string(column.type.value_type):
        return pc.binary_join(column, " ")
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.array([None if value is None else str(value) for value in column.to_pylist()], pa.string())


def write_delimited(
    table: pa.Table | pa.RecordBatchReader, file: Location, *, with_header: bool = True
) -> None:
    """Writes a header and the rows: comma-separated if the name ends in `.csv`, else tab-separated.

    A cell that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    separator = "," if file.name.lower().endswith(".csv") else "\t"
    header = [pa.array([name]) for name in table.schema.names]
    batches = table.to_batches(1 << 16) if isinstance(table, pa.Table) else table
    with file.create() as stream:
        for columns in chain([header] * with_header, (batch.columns for batch in batches)):
            cells = [_safe_cells(column, separator) for column in columns]
            rows = pc.binary_join_element_wise(*cells, separator).to_pylist()
            stream.write("\n".join([*rows, ""]).encode())


def unescaped(cells: pa.Array) -> pa.Array:
    """Without the apostrophe that `write_delimited` puts before a formula."""
    return pc.replace_substring_regex(cells, r"^'([=+\-@])", r"\1")


def unquoted(cell: str) -> str:
    """For text in which a quote is a character, unless a spreadsheet has put the whole cell in a pair."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"').strip() if quoted else cell


def _safe_cells(column: pa.Array, separator: str) -> pa.Array:
    text = as_text(column).fill_null("")
    runs = pc.and_not(pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER))
    text = pc.if_else(runs, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    # Readers of tab-separated text may know no quoting, so it is kept for cells that cannot do without.
    needs_quotes = r'^ *"|[\t\r\n]' if separator == "\t" else r'[",;\t\r\n]'
    return pc.if_else(pc.match_substring_regex(text, needs_quotes), quoted, text)


class _BadQuoting(LinkerError):
    pass


def _parse(file: Location, separator: str, quoting: int) -> Records:
    sample = [line for line in islice(table_lines(file), SAMPLE_LINES) if separator in line]
    # `cat, "big, old animal"`: a space after every separator is layout, and quotes may follow it.
    spaced = all(f"{separator} " in line for line in sample)
    reader = csv.reader(
        table_lines(file),
        delimiter=separator,
        quoting=quoting,  # type: ignore[arg-type]
        skipinitialspace=spaced,
        strict=True,
    )
    batches, ends = [pa.array([], _CELLS)], [np.zeros(1, np.int32)]
    while True:
        rows, lines = [], []
        try:
            for row in islice(reader, _BATCH_ROWS):
                rows.append(row)
                lines.append(reader.line_num)
        except csv.Error:
            raise _BadQuoting(
                f"{file}, line {(lines or ends[-1])[-1] + 1}: a quoted cell is not closed, or text follows "
                'its closing quote. Put the whole cell in quotes, and write "" for a quote inside it.'
            ) from None
        if not rows:
            break
        batches.append(pa.array(rows, _CELLS))
        ends.append(np.array(lines, np.int32))
    records = Records(pa.concat_arrays(batches), np.concatenate(ends)[:-1] + 1, separator)
    return records[records.filled_widths() > 0]


def table_lines(file: Location) -> Iterator[str]:
    """The lines with their ends."""
    return chain.from_iterable(blocks_of_lines(file, LONGEST_LINE))


def check_size(file: Location) -> None:
    """A pass of its own, since a table that is past the limits would fill memory before it ended."""
    count = characters = 0
    for lines in blocks_of_lines(file, LONGEST_LINE):
        count, characters = count + len(lines), characters + sum(map(len, lines))
        if count > MOST_ROWS or characters > MOST_CHARACTERS:
            raise LinkerError(
                f"{file} has more than {MOST_ROWS:,} lines or {MOST_CHARACTERS:,} characters. Split it."
            )
