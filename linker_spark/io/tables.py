"""The one reader of delimited text, as people and spreadsheets save it, and a writer safe for them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import from_numpy, scalar, strings, to_numpy
from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location
from linker_spark.io.text_files import read_lines, text_blocks

MAX_ROWS = 20_000_000
MAX_CHARACTERS = 1_000_000_000
LONGEST_LINE = 100_000
SAMPLE_LINES = 200
SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}

_BLOCKS_IN_BATCH = 32
_WRITTEN_ROWS = 1 << 16
_CELLS = pa.list_(pa.string())
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_RISKY_FIRST_BYTES = np.isin(np.arange(256), list(b' "=+-@'))


@dataclass(frozen=True)
class Dialect:
    """How a file's lines are cut into cells."""

    separator: str
    spaced: bool = False  # `cat, "big, old animal"`: a space after a separator is not part of the cell
    quoted: bool = True  # if not, a quote is a character like any other


@dataclass(frozen=True)
class Records:
    """A file's rows that hold any text. They may differ in length."""

    cells: pa.ListArray
    lines: np.ndarray  # where each row starts, from 1
    separator: str

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: slice | np.ndarray) -> "Records":
        cells = self.cells[rows] if isinstance(rows, slice) else self.cells.filter(from_numpy(rows))
        return Records(cells, self.lines[rows], self.separator)

    def widths(self) -> np.ndarray:
        """The number of cells in each row."""
        return np.diff(to_numpy(self.cells.offsets))

    def filled_widths(self) -> np.ndarray:
        """The length of each row without the blank cells at its end."""
        widths, blank = self.widths(), is_blank(self.cells.flatten())
        if not blank.any():
            return widths
        filled, ends = np.flatnonzero(~blank), np.cumsum(widths)
        last = np.concatenate([[-1], filled])[np.searchsorted(filled, ends)]
        return np.maximum(last + 1 - (ends - widths), 0)

    def column(self, index: int) -> pa.Array:
        """One cell of each row, empty where the row is too short."""
        short = self.widths() <= index
        if not short.any():
            return pc.list_element(self.cells, from_numpy(np.array([index]))[0])
        positions = pa.array(to_numpy(self.cells.offsets)[:-1] + index, mask=short)
        return self.cells.values.take(positions).fill_null("")


def read_records(file: Location) -> Records:
    """All the rows of a file that is small enough to hold in memory."""
    check_size(file)
    batches = list(read_record_batches(file))
    cells = pa.concat_arrays([batch.cells for batch in batches])
    return Records(cells, np.concatenate([batch.lines for batch in batches]), batches[0].separator)


def read_record_batches(file: Location, longest: int = LONGEST_LINE) -> Iterator[Records]:
    """The rows of a UTF-8 file or a workbook of any size, a few megabytes at a time.

    There is at least one batch. The first is empty only if the file is.
    """
    dialect = sniff_dialect([line for _, line in islice(read_lines(file, longest), SAMPLE_LINES)], file)
    batches = split_records(_numbered_lines(file, longest), dialect, file)
    yield next(batches, None) or Records(pa.nulls(0, _CELLS), np.zeros(0, np.int64), dialect.separator)
    yield from batches


def split_records(
    batches: Iterable[tuple[pa.Array, np.ndarray]],
    dialect: Dialect,
    file: object,
    reject: Callable[[int, str], None] | None = None,
) -> Iterator[Records]:
    """Cuts batches of lines, with their numbers, into rows of cells.

    A badly quoted row is an error, unless it is one line and `reject` takes it.
    """
    held = nothing = strings([]), np.zeros(0, np.int64)  # the start of a row that the next batch ends
    for batch in chain(batches, [nothing]):
        lines, numbers = pa.concat_arrays([held[0], batch[0]]), np.concatenate([held[1], batch[1]])
        plain, hard = _without_quotes(lines, dialect)
        cells = pc.split_pattern(plain, dialect.separator)
        if dialect.spaced:
            cells = pa.ListArray.from_arrays(cells.offsets, pc.ascii_ltrim(cells.values, " "))
        records, end = Records(cells, numbers, dialect.separator), len(lines)
        if len(hard):
            parser = _QuotedRows(lines.to_pylist(), numbers, dialect, file, reject)
            records, end = parser.replace(records, hard.tolist(), is_last=batch is nothing)
        held = lines[end:], numbers[end:]
        if (filled := records.filled_widths() > 0).any():
            yield records if filled.all() else records[filled]


def sniff_dialect(lines: Sequence[str], file: object) -> Dialect:
    """The dialect of a file that starts with these lines."""
    separator = _sniff_separator([line for line in lines if line.strip()], file)
    parted = [line for line in lines if separator in line]
    return Dialect(separator, spaced=all(f"{separator} " in line for line in parted))


def is_blank(cells: pa.Array) -> np.ndarray:
    """Which cells are null, empty or all spaces."""
    blank = pc.or_(pc.equal(cells, scalar("")), pc.utf8_is_space(cells))
    return to_numpy(pc.or_kleene(blank, cells.is_null()))


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Any column as strings. A list's items are joined by spaces."""
    if pa.types.is_list(column.type) and pa.types.is_string(column.type.value_type):
        return pc.binary_join(column, scalar(" "))
    try:
        return column.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.array([None if value is None else str(value) for value in column.to_pylist()], pa.string())


def write_delimited(
    table: pa.Table | pa.RecordBatchReader, file: Location, *, with_header: bool = True
) -> None:
    """Writes a header and the rows: comma-separated if the name ends in `.csv`, else tab-separated."""
    separator = "," if file.name.lower().endswith(".csv") else "\t"
    with file.create() as stream:
        for lines in _delimited_lines(table, with_header, separator):
            stream.write(lines)


def delimited_bytes(table: pa.Table, header: bool) -> bytes:
    """The table as tab-separated text.

    A cell that a spreadsheet would run as a formula gets a leading apostrophe.
    """
    return b"".join(_delimited_lines(table, header, "\t"))


def unescaped(cells: pa.Array) -> pa.Array:
    """The cells without the apostrophe that `write_delimited` puts before a formula."""
    return pc.replace_substring_regex(cells, r"^'([=+\-@])", r"\1")


def unquoted(cell: str) -> str:
    """For text in which a quote is a character, unless a spreadsheet has put the whole cell in a pair."""
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"').strip() if quoted else cell


def check_size(file: Location) -> None:
    """Refuses a table that is too large to hold whole, in a pass of its own that holds none of it."""
    count = characters = 0
    for block in text_blocks(file, LONGEST_LINE):
        count, characters = count + block.count("\n"), characters + len(block)
        if count > MAX_ROWS or characters > MAX_CHARACTERS:
            raise LinkerError(
                f"{file} has more than {MAX_ROWS:,} lines or {MAX_CHARACTERS:,} characters. Split it."
            )


def _numbered_lines(file: Location, longest: int) -> Iterator[tuple[pa.Array, np.ndarray]]:
    blocks, before = text_blocks(file, longest), 0
    while text := "".join(islice(blocks, _BLOCKS_IN_BATCH)):
        lines = pc.split_pattern(strings([text.removesuffix("\n")]), "\n").values
        yield lines, np.arange(before + 1, before + 1 + len(lines))
        before += len(lines)


def _sniff_separator(lines: Sequence[str], file: object) -> str:
    """The separator that cuts most of the lines into equally many cells; a tab if none does."""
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


def _without_quotes(lines: pa.Array, dialect: Dialect) -> tuple[pa.Array, np.ndarray]:
    """The lines without quotes that protect nothing, and the places of those that have other quotes."""
    if not dialect.quoted or not (_utf8_bytes(lines)[1] == ord('"')).any():
        return lines, np.zeros(0, np.int64)
    text = f'[^"{dialect.separator}]*'
    cell = (
        f'(?:{text}|"{text}")'
        if not dialect.spaced
        else f'(?:{text}| *"(?:[^ "{dialect.separator}]{text})?")'
    )
    simple = pc.match_substring_regex(lines, f"^{cell}(?:[{dialect.separator}]{cell})*$")
    return pc.replace_substring(lines, '"', ""), np.flatnonzero(~to_numpy(simple))


@dataclass(frozen=True)
class _QuotedRows:
    """Parses the few rows of a batch whose quotes hold a separator, a line end or another quote."""

    lines: list[str]
    numbers: np.ndarray
    dialect: Dialect
    file: object
    reject: Callable[[int, str], None] | None

    def replace(self, records: Records, starts: list[int], *, is_last: bool) -> tuple[Records, int]:
        """`records` has a row for each line. Also returns where a row begins that the batch does not end."""
        chosen, rows = np.arange(len(self.lines)), list[list[str]]()
        after, end = 0, len(self.lines)
        for start in starts:
            if start < after:
                continue
            cells, after = self._parse(start)
            if cells is None and after == end and not is_last:
                end = start
                break
            if cells is None:
                cells, after = self._as_written(start, after), start + 1
            chosen[start], chosen[start + 1 : after] = len(self.lines) + len(rows), -1
            rows.append(cells)
        kept = np.flatnonzero(chosen[:end] >= 0)
        both = pa.concat_arrays([records.cells, pa.array(rows, _CELLS)])
        return Records(both.take(chosen[kept]), self.numbers[kept], records.separator), end

    def _parse(self, start: int) -> tuple[list[str] | None, int]:
        separator = self.dialect.separator
        following = (self.lines[at] + "\n" for at in range(start, len(self.lines)))
        reader = csv.reader(following, delimiter=separator, skipinitialspace=self.dialect.spaced, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            return None, start + reader.line_num
        swallows_rows = separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells)
        return None if swallows_rows else cells, start + reader.line_num

    def _as_written(self, start: int, after: int) -> list[str]:
        # Spreadsheets quote tab-separated cells and most programs do not. A quote that breaks the rules of
        # quoting, or that would swallow whole rows, is therefore part of its cell.
        if self.dialect.separator == "\t":
            return self.lines[start].split("\t")
        if self.reject is None or after > start + 1:
            raise LinkerError(
                f"{self.file}, line {self.numbers[start]}: a quoted cell is not closed, or text follows "
                'its closing quote. Put the whole cell in quotes, and write "" for a quote inside it.'
            )
        self.reject(int(self.numbers[start]), self.lines[start])
        return []


def _delimited_lines(
    table: pa.Table | pa.RecordBatchReader, header: bool, separator: str
) -> Iterator[memoryview]:
    names = [strings([name]) for name in table.schema.names]
    batches = table.to_batches(_WRITTEN_ROWS) if isinstance(table, pa.Table) else table
    for columns in chain([names] * header, (batch.columns for batch in batches if len(batch))):
        *cells, last = (_safe_cells(column, separator) for column in columns)
        ended = pc.binary_join_element_wise(last, scalar(""), scalar("\n"))
        yield _utf8_bytes(pc.binary_join_element_wise(*cells, ended, scalar(separator)))[1].data


def _safe_cells(column: pa.Array, separator: str) -> pa.Array:
    text = pc.coalesce(as_text(column), scalar(""))
    if separator != "\t":
        return _escaped(text, r'[",;\t\r\n]')
    # Regular expressions are slow, so the bytes pick out the few cells that may need them.
    offsets, data = _utf8_bytes(text)
    if not len(data):
        return text
    risky = _RISKY_FIRST_BYTES[data.take(offsets[:-1], mode="clip")]
    risky[np.searchsorted(offsets, np.flatnonzero(data <= ord("\r")), "right") - 1] = True
    if not risky.any():
        return text
    # Readers of tab-separated text may know no quoting, so it is kept for cells that cannot do without.
    mask = from_numpy(risky)
    return pc.replace_with_mask(text, mask, _escaped(text.filter(mask), r'^ *"|[\t\r\n]'))


def _escaped(text: pa.Array, needs_quotes: str) -> pa.Array:
    runs = pc.and_not(pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER))
    text = pc.if_else(runs, pc.binary_replace_slice(text, 0, 0, "'"), text)
    quote = scalar('"')
    quoted = pc.binary_join_element_wise(quote, pc.replace_substring(text, '"', '""'), quote, scalar(""))
    return pc.if_else(pc.match_substring_regex(text, needs_quotes), quoted, text)


def _utf8_bytes(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each string starts, from 0, and the bytes of them all."""
    _, offsets, data = text.buffers()
    starts = np.frombuffer(offsets, np.int32)[text.offset : text.offset + len(text) + 1]
    return starts - starts[0], np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]
