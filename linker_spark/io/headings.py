"""Finds columns by their headings, however those are spelled."""

import csv
import re
from collections.abc import Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from linker_spark.io.tables import SEPARATORS

Columns = dict[str, tuple[str, ...]]  # each column, and the headings that it goes by
_TITLE_ROWS = 5


class Header(NamedTuple):
    """A header line, and the place of each column that it names."""

    line: int
    separator: str
    places: dict[str, int]
    width: int


def find_header(lines: Mapping[int, str], columns: Columns, required: str) -> Header | None:
    """The first of a few numbered lines that names the `required` column."""
    for (number, line), separator in product(islice(lines.items(), _TITLE_ROWS), SEPARATORS):
        cells = split_line(line, separator)
        if required in (places := match_headings(cells, columns)):
            return Header(number, separator, places, len(cells))
    return None


def split_line(line: str, separator: str) -> list[str]:
    """The cells of one line."""
    whole_row = line[: csv.field_size_limit()].replace("\r", " ")
    return next(csv.reader([whole_row], delimiter=separator, skipinitialspace=True), [])


def match_headings(headings: Sequence[str], columns: Columns) -> dict[str, int]:
    """The place of each column that one of the headings names."""
    plain = [re.sub(r"[\W_]", "", heading.lower()) for heading in headings]
    places: dict[str, int] = {}
    for column, names in columns.items():
        spellings = (name + ending for name in names for ending in ("", "id"))
        found = (plain.index(name) for name in spellings if name in plain)
        if (place := next((at for at in found if at not in places.values()), None)) is not None:
            places[column] = place
    return places
