"""The rows of a news file in JSON: an object a line, one array, or the `tweets.js` of a Twitter archive."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location
from linker_spark.io.text_files import parse_json, read_json_lines, read_lines, read_whole
from linker_spark.text.paraphrases.columns import Places, named_places
from linker_spark.text.paraphrases.news_tables import Row
from linker_spark.text.paraphrases.settings import NewsColumns

_ARRAY_START = re.compile(r"\s*(window\.YTD\.[\w.]+ = )?(?=\[\s*(\{|\]|$))")
_ENGLISH = ("en", "und")


def is_json_array(file: Location) -> bool:
    """Whether the file is one array of objects, and not an object a line."""
    return bool(_ARRAY_START.match(next((line for _, line in read_lines(file) if line.strip()), "")))


def json_rows(file: Location, columns: NewsColumns) -> Iterator[Row]:
    """A row for each text in a JSON file."""
    unit, records = ("item", _array_items(file)) if is_json_array(file) else ("line", read_json_lines(file))
    fault, found = None, False
    for number, record in records:
        for item in _unwrapped(record):
            fields = _flattened(item)
            try:
                places = _places(tuple(fields), columns)
            except LinkerError as error:  # a stream holds notices between its tweets
                fault, places = fault or LinkerError(f"{file}, {unit} {number}{error}"), {}
            found = found or bool(places)
            values = list(fields.values())
            own = {role: _as_text(values[place]) for role, place in places.items()}
            text = own.get("text", "") if columns.text else _whole_tweet(item) or own.get("text", "")
            is_english = str(item.get("lang") or "en").lower().startswith(_ENGLISH)
            yield Row(number, own.get("date"), text, own.get("id", ""), unit, is_english)
    if fault and not found:
        raise fault


def _array_items(file: Location) -> Iterator[tuple[int, dict[str, Any]]]:
    items = parse_json(_ARRAY_START.sub("", read_whole(file), count=1), file)
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise LinkerError(f"{file}, item {number}: expected a JSON object, found {str(item)[:40]}.")
        yield number, item


def _unwrapped(record: dict[str, Any]) -> list[dict[str, Any]]:
    """An archive puts a tweet under `tweet`, and version 2 of the API puts one or a page under `data`."""
    if "text" in record:
        return [record]
    inner = record.get("tweet") or record.get("data")
    items = inner if isinstance(inner, list) else [inner]
    return [item for item in items if isinstance(item, dict) and {"text", "full_text"} & set(item)] or [
        record
    ]


def _flattened(item: dict[str, Any]) -> dict[str, Any]:
    """An object's fields, and after them those one level down, as `outer.inner`."""
    nested = ((key, value) for key, value in item.items() if isinstance(value, dict))
    return item | {f"{key}.{name}": inner for key, value in nested for name, inner in value.items()}


@lru_cache(256)
def _places(names: tuple[str, ...], columns: NewsColumns) -> Places:
    places = named_places(names, columns, "")
    if "text" not in places:
        raise LinkerError(f": no text among {', '.join(names)[:300]}. Name its field with --text-column.")
    return places


def _whole_tweet(tweet: dict[str, Any]) -> str:
    """Version 1 of the API cuts retweets and long tweets short, and keeps the whole text further down."""
    for key in ("retweeted_status", "extended_tweet"):
        if isinstance(inner := tweet.get(key), dict):
            return _whole_tweet(inner) or _as_text(inner.get("full_text") or inner.get("text"))
    return ""


def _as_text(value: Any) -> str:
    if value is None or isinstance(value, dict | list):
        return ""
    return str(value).encode(errors="replace").decode().strip()  # JSON can spell half of an emoji
