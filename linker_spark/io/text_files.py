"""Users' UTF-8 files, compressed or not, read within limits."""

import io
import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.io.archives import open_unpacked, packing_at
from linker_spark.io.storage import Location

LONGEST_DOCUMENT = 120_000_000  # characters; some corpora are one line
_BLOCK_CHARACTERS = 1 << 16


def text_blocks(file: Location, longest: int) -> Iterator[str]:
    """The text in blocks of whole lines, each line ended by a line feed however the file ends it."""
    before = 0
    # Bad bytes are let through as surrogates, so that the error can name their line.
    with (
        open_unpacked(file, packing_at(file)) as stream,
        io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape") as text,
    ):
        while block := text.read(min(_BLOCK_CHARACTERS, longest)):
            if not block.endswith("\n"):
                block += text.readline(longest + 1)
            _check_lines(file, block, before, longest)
            before += block.count("\n")
            yield block


def read_lines(file: Location, longest: int = LONGEST_DOCUMENT) -> Iterator[tuple[int, str]]:
    """Each line's number, and the line without its end."""
    blocks = text_blocks(file, longest)
    return enumerate(chain.from_iterable(block.removesuffix("\n").split("\n") for block in blocks), 1)


def read_whole(file: Location, most: int = LONGEST_DOCUMENT) -> str:
    """All the text of a file that has at most so many characters."""
    blocks, size = [], 0
    for block in text_blocks(file, most):
        blocks.append(block)
        size += len(block)
        if size > most:
            raise LinkerError(f"{file} is longer than {most:,} characters, the limit for a file of its kind.")
    return "".join(blocks)


def parse_json(text: str | bytes, where: object, **options: Any) -> Any:
    """A JSON document, or an error that says where it is."""
    try:
        return json.loads(text, **options)
    except ValueError as error:
        raise LinkerError(f"{where}: this is not valid JSON: {error}.") from None
    except RecursionError:
        raise LinkerError(f"{where}: the JSON is nested too deeply.") from None


def read_json_lines(file: Location) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and its JSON object."""
    for number, line in read_lines(file):
        if line.strip():
            record = parse_json(line, f"{file}, line {number}")
            if not isinstance(record, dict):
                raise LinkerError(f"{file}, line {number}: expected a JSON object, found {line[:40]}.")
            yield number, record


def _check_lines(file: Location, block: str, before: int, longest: int) -> None:
    def refuse(line: int, cause: str) -> LinkerError:
        return LinkerError(f"{file}, line {before + 1 + line}: {cause}.")

    last = block.rfind("\n", 0, -1) + 1  # only this line can have outgrown the block
    if len(block) - last > longest:
        raise refuse(block.count("\n", 0, last), f"the line is longer than {longest:,} characters")
    if not _is_text(block):
        line = list(map(_is_text, block.split("\n"))).index(False)
        raise refuse(line, "this is not UTF-8 text. Save the file as UTF-8, in Excel as CSV UTF-8")


def _is_text(text: str) -> bool:
    try:
        return "\0" not in text and (text.isascii() or bool(text.encode()))
    except UnicodeEncodeError:
        return False
