"""The rows of a news file that is delimited text, Parquet, or one text a line."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.io.archives import damaged
from linker_spark.io.headings import match_headings
from linker_spark.io.storage import Location
from linker_spark.io.tables import SAMPLE_LINES, SEPARATORS, Records, as_text, read_record_batches
from linker_spark.io.text_files import LONGEST_DOCUMENT, read_lines
from linker_spark.text.paraphrases.columns import HEADINGS, Places, completed_places, named_places, place_of
from linker_spark.text.paraphrases.settings import NewsColumns

Record = tuple[int, list[str]]

_BATCH_ROWS = 50_000
_TITLE_ROWS = 3


class Row(NamedTuple):
    """One text of a news file, with its place there."""

    number: int
    date: str | None  # None if the file has no such column
    text: str
    id: str
    unit: str = "line"
    is_english: bool = True


def delimited_rows(file: Location, columns: NewsColumns, *, has_day: bool) -> Iterator[Row]:
    """The rows of a delimited file. `has_day` says that the file's name gives their date."""
    if has_day and _holds_bare_texts(file, columns):
        yield from (Row(number, None, line.strip(), "") for number, line in read_lines(file) if line.strip())
        return
    batches = read_record_batches(file, LONGEST_DOCUMENT)
    first = next(batches)
    separator, records = first.separator, chain.from_iterable(map(_trimmed, chain([first], batches)))
    head = list(islice(records, SAMPLE_LINES))
    if not head:
        return
    headings, body = _split_header(head, columns, has_day)
    places = named_places(headings, columns, str(file))
    places = completed_places(places, [cells for _, cells in body], str(file), has_day=has_day)
    may_cut_text = any(headings) or separator != "\t" or places["text"] == len(headings) - 1
    for number, cells in chain(body, records):
        if len(cells) > len(headings) and may_cut_text:
            raise LinkerError(
                f"{file}, line {number}: expected {len(headings)} {SEPARATORS[separator]}-separated fields "
                f"but found {len(cells)}. Does the text hold a {SEPARATORS[separator]} outside quotes?"
            )
        if len(cells) == 1 and " " in cells[0] and places["text"]:
            raise LinkerError(
                f"{file}, line {number}: found no {SEPARATORS[separator]} in '{cells[0][:40]}'."
            )
        yield _row(number, cells, places, "line")


def parquet_rows(file: Location, columns: NewsColumns, *, has_day: bool) -> Iterator[Row]:
    """The rows of a Parquet file."""
    try:
        first = next(file.read_batches(rows=SAMPLE_LINES), None)
        if first is None:
            return
        places = named_places(first.schema.names, columns, str(file))
        places = completed_places(places, list(_cells(first)), str(file), has_day=has_day)
        batches = file.read_batches([first.schema.names[place] for place in places.values()], _BATCH_ROWS)
        in_order = {role: place for place, role in enumerate(places)}
        for number, cells in enumerate(chain.from_iterable(map(_cells, batches)), 1):
            yield _row(number, cells, in_order, "row")
    except (pa.ArrowException, OSError) as error:
        raise damaged(file, error) from None


def _row(number: int, cells: Sequence[str], places: Places, unit: str) -> Row:
    own = {role: cells[place] if place < len(cells) else "" for role, place in places.items()}
    return Row(number, own.get("date"), own["text"], own.get("id", ""), unit)


def _cells(batch: pa.RecordBatch) -> Iterator[list[str]]:
    columns = (as_text(column).fill_null("").to_pylist() for column in batch.columns)
    return ([cell.strip() for cell in row] for row in zip(*columns, strict=True))


def _holds_bare_texts(file: Location, columns: NewsColumns) -> bool:
    """Whether each line is a text, whose commas separate nothing."""
    lines = [line for _, line in islice(read_lines(file), SAMPLE_LINES) if line.strip()]
    has_tabs = 2 * sum("\t" in line for line in lines) > len(lines)
    if not lines or has_tabs or columns.given() or ".csv" in file.name.lower():
        return False
    first = re.split("[,;|]", lines[0])
    return len(first) == 1 or not _is_header(first, columns)


def _trimmed(batch: Records) -> Iterator[Record]:
    rows = zip(batch.lines.tolist(), batch.cells.to_pylist(), batch.filled_widths().tolist(), strict=True)
    return ((number, [cell.strip() for cell in cells[:width]]) for number, cells, width in rows)


def _split_header(head: list[Record], columns: NewsColumns, has_day: bool) -> tuple[list[str], list[Record]]:
    """The headings, empty if there are none, and the rows below them and below any title."""
    start = next((at for at, (_, cells) in enumerate(head) if sum(map(bool, cells)) > 1), 0)
    first, below = head[start][1], head[start + 1 :]
    # Every row of data has a date, and every date a digit.
    undated = not has_day and not re.search(r"\d", "".join(first))
    if _is_header(first, columns) or (undated and len(first) > 1):
        return first, below
    if has_day or start > _TITLE_ROWS:  # what stands above is texts, and no title
        start = 0
    widths = sorted(len(cells) for _, cells in head[start:])
    return [""] * widths[len(widths) // 2], head[start:]


def _is_header(cells: list[str], columns: NewsColumns) -> bool:
    names = [column for column in columns.given().values() if not column.isdecimal()]
    if any(place_of(name, cells) is not None for name in names):
        return True
    return bool(match_headings(cells, HEADINGS)) and not any(cell[:1].isdigit() for cell in cells)
