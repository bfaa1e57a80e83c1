"""Dated texts, from tables, JSON, tweet archives or a file for each day."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location, Place
from linker_spark.readers.files import find_files
from linker_spark.text.corpus.documents import JSON_LINES, PARQUET, format_of
from linker_spark.text.paraphrases.cleaning import MAX_TEXT_CHARACTERS
from linker_spark.text.paraphrases.dates import Dates, date_in_path
from linker_spark.text.paraphrases.news_json import is_json_array, json_rows
from linker_spark.text.paraphrases.news_tables import Row, delimited_rows, parquet_rows
from linker_spark.text.paraphrases.settings import NewsColumns

_ARCHIVED_TWEETS = re.compile(r"tweets?(-part\d+)?\.js")


class Text(NamedTuple):
    """A headline or a tweet."""

    id: str
    text: str


@dataclass(frozen=True)
class NewsFile:
    """One file of dated texts, with what a task needs to read it."""

    location: Location
    size: int
    columns: NewsColumns
    named_date: str | None  # in its path, for rows without a date of their own
    named_dates: tuple[str, ...]  # of all the files, which may settle the order of day and month

    def texts(self, rejected: Counter[str]) -> Iterator[tuple[date, Text]]:
        """Each text with its day. Those left out are counted in `rejected`, by reason."""
        dates = Dates(lambda: (row.date or "" for row in self._rows()), self.columns.date_order)
        named = Dates(lambda: self.named_dates, self.columns.date_order)
        for row in self._rows():
            if reason := _reason_to_reject(row):
                rejected[reason] += 1
                continue
            try:
                if row.date is None and not self.named_date:
                    raise LinkerError(
                        "no date. Name its column with --date-column, or put the day in the file's name."
                    )
                day = named.day(self.named_date) if row.date is None else dates.day(row.date)
            except LinkerError as error:
                raise LinkerError(f"{self.location}, {row.unit} {row.number}: {error}") from None
            yield day, Text(row.id or hashlib.sha256(row.text.encode()).hexdigest()[:16], row.text)

    def _rows(self) -> Iterator[Row]:
        form, has_day = format_of(self.location), bool(self.named_date)
        if form == PARQUET:
            return parquet_rows(self.location, self.columns, has_day=has_day)
        if form == JSON_LINES or is_json_array(self.location):
            return json_rows(self.location, self.columns)
        return delimited_rows(self.location, self.columns, has_day=has_day)


def find_news(places: Sequence[Place], columns: NewsColumns) -> list[NewsFile]:
    """The news files at these paths, folders and globs."""
    sizes = {}
    for place in places:
        files = find_files([place])
        # An archive also holds its owner's private messages.
        for file in [file for file in files if _ARCHIVED_TWEETS.fullmatch(file.location.name)] or files:
            if file.member:
                raise LinkerError(f"{file.location} is a zip archive. Unpack it first.")
            sizes[file.location] = file.size
    written = {location: date_in_path(location.path) for location in sizes}
    named_dates = tuple(set(filter(None, written.values())))
    return [
        NewsFile(location, size, columns, written[location], named_dates) for location, size in sizes.items()
    ]


def _reason_to_reject(row: Row) -> str | None:
    if not row.text:
        return "no text"
    if len(row.text) > MAX_TEXT_CHARACTERS:
        return f"text of over {MAX_TEXT_CHARACTERS} characters"
    return None if row.is_english else "not English"
