"""The day that a date falls on, however it is spelled. A time with a zone counts in UTC."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cached_property, lru_cache

from dateutil import parser

from linker_spark.errors import LinkerError

_WEEKDAY_OR_TIME = r"(?:[A-Za-z]+,? |\d\d?:[\d:]+(?: ?[AaPp][Mm])?,? )*"
_THREE_NUMBERS = re.compile(rf"{_WEEKDAY_OR_TIME}(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{{4}}|\d\d)(?![\d:])")
_UNIX_TIME = re.compile(r"(\d{9,10})(\d{3}|\.\d+)?")
_SPREADSHEET_SERIAL = re.compile(r"[2-6]\d{4}(\.\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 3))
_IN_PATH = re.compile(
    r"(?<!\d)(?:((?:19|20)\d\d)([-_./]?)(0[1-9]|1[0-2])\2([0-3]\d)|(\d\d?[-_.]\d\d?[-_.](?:19|20)\d\d))(?!\d)"
    r"(?=[^/]*(?:/[^/]*)?$)"
)


class Dates:
    """Reads one column. Whether 03/04/2014 is in March is settled by the column's other dates."""

    def __init__(self, column: Callable[[], Iterable[str]], order: str | None) -> None:
        self._column, self._order = column, order
        self.day = lru_cache(1 << 12)(self._day)

    def _day(self, written: str) -> date:
        """Raises a `LinkerError`, to which the caller adds the place."""
        numbers = _THREE_NUMBERS.match(written)
        if not numbers:
            return _unambiguous(written, written)
        readings = _readings(numbers)
        days = {day for order, day in readings.items() if order in self._orders}
        if len(days) == 1:
            return _unambiguous(f"{days.pop()}{written[numbers.end() :]}", written)
        if days:
            raise LinkerError(
                f"the date '{written}' could be {' or '.join(map(str, sorted(days)))}. "
                f"Say which with --date-order {' or '.join(sorted(readings))}."
            )
        if readings and not self._order:
            raise LinkerError(f"some dates have the day first and some the month, such as '{written}'.")
        raise LinkerError(f"'{written}' is no date{f' in the order {self._order}' if self._order else ''}.")

    @cached_property
    def _orders(self) -> set[str]:
        if self._order:
            return {self._order}
        spellings = {
            numbers.groups(): numbers for numbers in map(_THREE_NUMBERS.match, self._column()) if numbers
        }
        possible = (set(readings) for readings in map(_readings, spellings.values()) if readings)
        return {"dmy", "mdy", "ymd"}.intersection(*possible)


def looks_like_date(written: str) -> bool:
    """Whether a cell can be read as a date, in any order of day and month."""
    if numbers := _THREE_NUMBERS.match(written):
        return bool(_readings(numbers))
    with suppress(LinkerError):
        return bool(_unambiguous(written, written))
    return False


def date_in_path(path: str) -> str | None:
    """The day that a path names: `2014_03_10.txt`, `day=2014-03-10/0.parquet`, `2014/03/10/news.txt`."""
    for year, _, month, day, day_or_month_first in reversed(_IN_PATH.findall(path)):
        return day_or_month_first.replace("_", "-") or f"{year}-{month}-{day}"
    return None


def _readings(numbers: re.Match[str]) -> dict[str, date]:
    first, separator, second, third = numbers.groups()
    year = "%Y" if len(third) == 4 else "%y"
    formats = {"dmy": f"%d %m {year}", "mdy": f"%m %d {year}"}
    if len(first + second + third) == 6 and separator == "-":
        formats["ymd"] = "%y %m %d"
    readings = {}
    for order, format in formats.items():
        with suppress(ValueError):
            readings[order] = datetime.strptime(f"{first} {second} {third}", format).date()
    return readings


def _unambiguous(spelling: str, written: str) -> date:
    if seconds := _UNIX_TIME.fullmatch(spelling):
        return datetime.fromtimestamp(int(seconds[1]), UTC).date()
    if _SPREADSHEET_SERIAL.fullmatch(spelling):
        return _SPREADSHEET_EPOCH + timedelta(float(spelling))
    try:
        moment = _moment(spelling)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    except (ValueError, OverflowError):
        raise LinkerError(f"'{written[:40]}' is no date with a day, a month and a year.") from None


def _moment(spelling: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(spelling)
    if spelling.isdecimal() and len(spelling) != len("20140310120000"):
        raise ValueError(spelling)
    # dateutil fills in what is missing, and would read a zone's name by this machine's own zone.
    one, other = (
        parser.parse(spelling, default=default, tzinfos=lambda _, offset: offset) for default in _DEFAULTS
    )
    if one != other:
        raise ValueError(spelling)
    return one
