"""Input files: found in folders, globs and zip archives, and unpacked by what their first bytes say."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fnmatch import fnmatchcase

from linker_spark.errors import LinkerError
from linker_spark.io.archives import DAMAGE, PARQUET, WORKBOOK, ZIP, damaged, open_unpacked, packing_of
from linker_spark.io.storage import Location, Place, locate

_PACKED_SUFFIXES = (".gz", ".bz2", ".bzip2", ".zst", ".zstd")
_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class InputFile:
    """A file to read, or a member of a zip archive."""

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

    @property
    def stem(self) -> str:
        """As it is spelled, without its folder and its suffixes."""
        return str(self).rpartition("/")[2].partition(".")[0]

    def open(self) -> AbstractContextManager[io.BufferedReader]:
        """The unpacked bytes."""
        return open_unpacked(self.location, self.packing, self.member)

    def head(self) -> str:
        """The start of the text, to tell a format's dialects apart."""
        with self.open() as stream:
            return stream.read(_HEAD_BYTES).decode("utf-8-sig", "replace")


def find_files(places: Iterable[Place]) -> list[InputFile]:
    """The files at these paths, folders and globs, each once. A zip archive stands for its members."""
    found: dict[Location, None] = {}
    for place in map(locate, places):
        files = [file for match in _expand(place) for file in match.files()]
        if not files:
            raise LinkerError(f"{place} {'holds no files' if place.exists() else 'does not exist'}.")
        found.update(dict.fromkeys(files))
    return [file for location in found for file in _inspect(location)]


def _expand(place: Location) -> list[Location]:
    if not any(sign in place.path for sign in "*?[") or place.exists():
        return [place]
    folders = (folder for folder in _expand(place.parent) if folder.is_folder())
    children = (child for folder in folders for child in folder.children())
    return [c for c in children if fnmatchcase(c.name, place.name) and not c.name.startswith((".", "_"))]


def _inspect(location: Location) -> list[InputFile]:
    with location.open() as stream:
        packing = packing_of(stream, location)
        if packing != ZIP:
            return [InputFile(location, packing, stream.size())]
        try:
            return list(_members(zipfile.ZipFile(stream), location))
        except (*DAMAGE, ValueError) as error:
            raise damaged(location, error) from None
        except RuntimeError as error:  # a password, or a method that Python lacks
            raise LinkerError(f"{location} cannot be read ({error}). Unpack it first.") from None


def _members(archive: zipfile.ZipFile, location: Location) -> Iterator[InputFile]:
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        if member.is_dir() or any(part.startswith((".", "_")) for part in member.filename.split("/")):
            continue
        with archive.open(member) as stream:
            packing = packing_of(stream, f"{location}/{member.filename}")
        if packing in (ZIP, PARQUET, WORKBOOK):
            raise LinkerError(f"{location} holds a {packing} file, {member.filename}. Unpack it first.")
        yield InputFile(location, packing, member.compress_size, member.filename)
