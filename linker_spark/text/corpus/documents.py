"""The text in a corpus file: plain, JSON lines, Parquet, either of WikiExtractor's forms, or CoNLL-U."""

import html
import re
from collections import deque
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from linker_spark.errors import LinkerError
from linker_spark.io import archives
from linker_spark.io.storage import Location
from linker_spark.io.text_files import parse_json, read_lines
from linker_spark.readers.pieces import Piece
from linker_spark.text.corpus.conllu import read_trees
from linker_spark.text.corpus.splits import Split
from linker_spark.text.corpus.tasks import in_groups
from linker_spark.text.corpus.trees import Tree

PLAIN, WIKI_EXTRACTOR, JSON_LINES, PARQUET, CONLLU = (
    "plain",
    "WikiExtractor",
    "JSON lines",
    "Parquet",
    "CoNLL-U",
)

_BLOCK_CHARACTERS = 1 << 22
_BLOCK_TOKENS = 200_000
_DOC_TAG = re.compile(r"<(?:doc id=[^\n]*|/doc>)")
_WIKI_LINK = re.compile(r"<a href=[^>\n]*>|</a>")
_CONLLU_TOKEN = re.compile(r"1(-\d+)?(\t[^\t]*){9}")


def format_of(file: Location) -> str:
    """Which form a file has. It is told from the content, since WikiExtractor's files have no extension."""
    if archives.packing_at(file) == archives.PARQUET:
        return PARQUET
    first = next((line for _, line in read_lines(file) if line.strip() and not line.startswith("#")), "")
    if first.startswith("<doc id="):
        return WIKI_EXTRACTOR
    if ".conllu" in file.name.lower() or _CONLLU_TOKEN.fullmatch(first):
        return CONLLU
    return JSON_LINES if ".json" in file.name.lower() or re.match(r'\s*\{\s*"', first) else PLAIN


def read_split(split: Split, column: str = "text") -> Iterator[str | list[Tree]]:
    """Blocks of a few megabytes: of whole paragraphs, one a line, or of sentences that are parsed already."""
    try:
        yield from _read(split, column)
    except (LinkerError, UnicodeError):
        if split.piece != (whole := Piece(split.piece.file)):
            # A split cannot know its lines' numbers. Read whole, the file names its first fault's.
            deque(_read(Split(whole), column), maxlen=0)
        raise


def _read(split: Split, column: str) -> Iterator[str | list[Tree]]:
    file = split.piece.file.location
    form = format_of(file)
    if form == CONLLU:
        return in_groups(
            read_trees(split.paragraph_lines(), file), lambda tree: len(tree.words), _BLOCK_TOKENS
        )
    if form == PARQUET:
        return _in_blocks(_parquet_texts(split, file, column))
    if form == JSON_LINES:
        return _in_blocks(_json_texts(split, file, column))
    blocks = _in_blocks(line for _, line in split.lines())
    return (
        (_without_markup(_DOC_TAG.sub("", block)) for block in blocks) if form == WIKI_EXTRACTOR else blocks
    )


def _json_texts(split: Split, file: Location, column: str) -> Iterator[str]:
    for number, line in split.lines():
        if not line.strip():
            continue
        record = parse_json(line, where := f"{file}, line {number}")
        if not isinstance(record, dict):
            raise LinkerError(f"{where}: expected a JSON object, found {line[:40]}.")
        text = record[_column_named(column, record, where)] or ""
        if not isinstance(text, str):
            raise LinkerError(f"{where}: '{column}' holds {type(text).__name__}, not text.")
        text = text.encode(errors="replace").decode()  # JSON can spell half of an emoji
        yield _without_markup(text) if record.keys() >= {"id", "url", "title"} else text


def _parquet_texts(split: Split, file: Location, column: str) -> Iterator[str]:
    try:
        with file.open() as stream:
            schema = pq.read_schema(stream)
        name = _column_named(column, schema.names, str(file))
        for values in split.values(name):
            yield from values.cast(pa.large_string()).drop_null().to_pylist()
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
    return map("\n".join, in_groups(texts, len, _BLOCK_CHARACTERS))
