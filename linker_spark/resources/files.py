"""Input files: found in folders, globs and zip archives, and unpacked by what their first bytes say."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.storage import Location, Place, locate

PLAIN, BZIP2, PARQUET = "plain", "bz2", "parquet"
_ZIP = "zip"
_SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # pzstd opens with a skippable frame
    b"PK\x03\x04": _ZIP,
    b"PK\x05\x06": _ZIP,
    b"PAR1\x15": PARQUET,
    b"\xfd7zXZ": "xz",
    b"7z\xbc\xaf": "7z",
    **{b"BZh%d" % level: BZIP2 for level in range(1, 10)},
}
_PACKED_SUFFIXES = (".gz", ".bz2", ".bzip2", ".zst", ".zstd")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class InputFile:
    location: Location
    packing: str
    size: int  # as stored
    member: str | None = None  # of the zip archive at `location`

    def __str__(self) -> str:
        return f"{self.location}/{self.member}" if self.member else str(self.location)

    @property
    def name(self) -> str:
        """In lower case, without its folder and its compression's suffix."""
        name = str(self).rpartition("/")[2].lower()
        return name.rpartition(".")[0] if name.endswith(_PACKED_SUFFIXES) else name

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The unpacked bytes."""
        with ExitStack() as stack:
            stream = stack.enter_context(self.location.open())
            if self.member:
                stream = stack.enter_context(zipfile.ZipFile(stream).open(self.member))
            if self.packing not in (PLAIN, PARQUET):
                stream = stack.enter_context(pa.CompressedInputStream(stream, self.packing))
            yield io.BufferedReader(_Unpacked(stream, self))

    def head(self) -> str:
        """The start of the text, to tell a format's dialects apart."""
        with self.open() as stream:
            return stream.read(_HEAD_BYTES).decode("utf-8-sig", "replace")


def damaged(file: object, cause: object) -> LinkerError:
    return LinkerError(f"{file} is truncated or damaged ({cause}). Download or write it again.")


def find_files(places: Iterable[Place]) -> list[InputFile]:
    """The files at these paths, folders and globs, each once. A zip archive stands for its members."""
    found: dict[Location, None] = {}
    for place in map(locate, places):
        files = [file for match in _expand(place) for file in match.files()]
        if not files:
            raise LinkerError(f"{place} {'holds no files' if place.exists() else 'does not exist'}.")
        found.update(dict.fromkeys(files))
    return [file for location in found for file in _inspect(location)]


class _Unpacked(io.RawIOBase):
    """Tells a fault of the archive from any other that its reader meets."""

    def __init__(self, stream: Any, file: InputFile) -> None:
        self._stream, self._file = stream, file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except _DAMAGE as error:
            raise damaged(self._file, error) from None


def _expand(place: Location) -> list[Location]:
    if not any(sign in place.path for sign in "*?[") or place.exists():
        return [place]
    folders = (folder for folder in _expand(place.parent) if folder.is_folder())
    children = (child for folder in folders for child in folder.children())
    return [c for c in children if fnmatchcase(c.name, place.name) and not c.name.startswith((".", "_"))]


def _inspect(location: Location) -> list[InputFile]:
    with location.open() as stream:
        packing = _packing(stream.read(8), location)
        if packing != _ZIP:
            return [InputFile(location, packing, stream.size())]
        try:
            return list(_members(zipfile.ZipFile(stream), location))
        except (*_DAMAGE, ValueError) as error:
            raise damaged(location, error) from None
        except RuntimeError as error:  # a password, or a method that Python lacks
            raise LinkerError(f"{location} cannot be read ({error}). Unpack it first.") from None


def _members(archive: zipfile.ZipFile, location: Location) -> Iterator[InputFile]:
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if member.is_dir() or any(part.startswith((".", "_")) for part in member.filename.split("/")):
            continue
        with archive.open(member) as stream:
            packing = _packing(stream.read(8), f"{location}/{member.filename}")
        if packing in (_ZIP, PARQUET):
            raise LinkerError(f"{location} holds a {packing} file, {member.filename}. Unpack it first.")
        yield InputFile(location, packing, member.compress_size, member.filename)


def _packing(head: bytes, file: object) -> str:
    packing = next((name for start, name in _SIGNATURES.items() if head.startswith(start)), PLAIN)
    if packing in ("xz", "7z"):
        raise LinkerError(f"{file} is packed with {packing}. Unpack it, or use gzip, bzip2, zstd or zip.")
    return packing
