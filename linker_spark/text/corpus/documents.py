"""The text in a corpus file: plain, JSON lines, Parquet or either of WikiExtractor's forms."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from linker_spark.errors import LinkerError
from linker_spark.io import archives
from linker_spark.io.storage import Location
from linker_spark.io.text_files import read_json_lines, read_lines

Item = TypeVar("Item")

PLAIN, WIKI_EXTRACTOR, JSON_LINES, PARQUET, CONLLU = (
    "plain",
    "WikiExtractor",
    "JSON lines",
    "Parquet",
    "CoNLL-U",
)

_BLOCK = 1 << 22  # characters
_DOC_TAG = re.compile(r"<(?:doc id=[^\n]*|/doc>)")
_WIKI_LINK = re.compile(r"<a href=[^>\n]*>|</a>")
_CONLLU_TOKEN = re.compile(r"1(-\d+)?(\t[^\t]*){9}")


def format_of(file: Location) -> str:
    """Told from the content, since WikiExtractor's files have no extension."""
    if archives.packing_at(file) == archives.PARQUET:
        return PARQUET
    first = next((line for _, line in read_lines(file) if line.strip() and not line.startswith("#")), "")
    if first.startswith("<doc id="):
        return WIKI_EXTRACTOR
    if ".conllu" in file.name.lower() or _CONLLU_TOKEN.fullmatch(first):
        return CONLLU
    return JSON_LINES if ".json" in file.name.lower() or re.match(r'\s*\{\s*"', first) else PLAIN


def read_text(file: Location, form: str, column: str = "text") -> Iterator[str]:
    """Blocks of a few megabytes, each of whole paragraphs, one a line."""
    if form == PARQUET:
        return _in_blocks(_parquet_texts(file, column))
    if form == JSON_LINES:
        return _in_blocks(_json_texts(file, column))
    blocks = _in_blocks(line for _, line in read_lines(file))
    return (
        (_without_markup(_DOC_TAG.sub("", block)) for block in blocks) if form == WIKI_EXTRACTOR else blocks
    )


def _json_texts(file: Location, column: str) -> Iterator[str]:
    for number, record in read_json_lines(file):
        where = f"{file}, line {number}"
        text = record[_column_named(column, record, where)] or ""
        if not isinstance(text, str):
            raise LinkerError(f"{where}: '{column}' holds {type(text).__name__}, not text.")
        text = text.encode(errors="replace").decode()  # JSON can spell half of an emoji
        yield _without_markup(text) if record.keys() >= {"id", "url", "title"} else text


def _parquet_texts(file: Location, column: str) -> Iterator[str]:
    try:
        with file.open() as stream:
            schema = pq.read_schema(stream)
        name = _column_named(column, schema.names, str(file))
        for batch in file.read_batches([name], rows=1024):
            yield from batch[name].cast(pa.large_string()).drop_null().to_pylist()
    except pa.ArrowException as error:
        raise LinkerError(f"{file}: cannot read text from the column '{column}': {error}") from None


def _column_named(wanted: str, names: Iterable[str], where: str) -> str:
    matching = [name for name in names if name.lower() == wanted.lower()]
    if not matching:
        raise LinkerError(
            f"{where}: no column '{wanted}' among {', '.join(names)}. Name the text's with --text-column."
        )
    return wanted if wanted in matching else matching[0]


def _without_markup(text: str) -> str:
    return _WIKI_LINK.sub("", html.unescape(text))


def _in_blocks(texts: Iterable[str]) -> Iterator[str]:
    return map("\n".join, in_groups(texts, len, _BLOCK))


def in_groups(items: Iterable[Item], size_of: Callable[[Item], int], size: int) -> Iterator[list[Item]]:
    """Runs of items, each ending with the one that brings it to `size`."""
    group: list[Item] = []
    total = 0
    for item in items:
        group.append(item)
        total += size_of(item)
        if total >= size:
            yield group
            group, total = [], 0
    if group:
        yield group
