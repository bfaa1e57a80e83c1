"""Users' UTF-8 files, compressed or not, read within limits."""

import io
import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.io.archives import open_unpacked, packing_at
from linker_spark.io.storage import Location

LONGEST_DOCUMENT = 120_000_000  # characters; some corpora are one line
_BLOCK_CHARACTERS = 1 << 16


def blocks_of_lines(file: Location, longest: int) -> Iterator[list[str]]:
    """The lines keep their ends."""
    before = 0
    # Bad bytes are let through as surrogates, so that the error can name their line.
    with (
        open_unpacked(file, packing_at(file)) as stream,
        io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="") as text,
    ):
        while block := text.read(_BLOCK_CHARACTERS):
            lines = io.StringIO(block, newline="").readlines()
            if not block.endswith("\n"):
                rest = text.readline(longest + 1)
                if block.endswith("\r") and rest not in ("\n", ""):
                    lines.append("")
                lines[-1] += rest
            _check_lines(file, lines, before, longest)
            before += len(lines)
            yield lines


def read_lines(file: Location) -> Iterator[tuple[int, str]]:
    """Each line's number, and the line without its end."""
    lines = chain.from_iterable(blocks_of_lines(file, LONGEST_DOCUMENT))
    return enumerate((line.rstrip("\r\n") for line in lines), 1)


def read_whole(file: Location, most: int = LONGEST_DOCUMENT) -> str:
    blocks, size = [], 0
    for lines in blocks_of_lines(file, most):
        blocks.append("".join(lines))
        size += len(blocks[-1])
        if size > most:
            raise LinkerError(f"{file} is longer than {most:,} characters, the limit for a file of its kind.")
    return "".join(blocks)


def parse_json(text: str, where: object) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise LinkerError(f"{where}: this is not valid JSON: {error}.") from None
    except RecursionError:
        raise LinkerError(f"{where}: the JSON is nested too deeply.") from None


def read_json_lines(file: Location) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in read_lines(file):
        if line.strip():
            record = parse_json(line, f"{file}, line {number}")
            if not isinstance(record, dict):
                raise LinkerError(f"{file}, line {number}: expected a JSON object, found {line[:40]}.")
            yield number, record


def _check_lines(file: Location, lines: list[str], before: int, longest: int) -> None:
    def refuse(line: Any, cause: str) -> LinkerError:
        return LinkerError(f"{file}, line {before + 1 + line}: {cause}.")

    if max(map(len, lines)) > longest:
        raise refuse(np.argmax(list(map(len, lines))), f"the line is longer than {longest:,} characters")
    if not _is_text("".join(lines)):
        line = list(map(_is_text, lines)).index(False)
        raise refuse(line, "this is not UTF-8 text. Save the file as UTF-8, in Excel as CSV UTF-8")


def _is_text(text: str) -> bool:
    try:
        return "\0" not in text and (text.isascii() or bool(text.encode()))
    except UnicodeEncodeError:
        return False
