"""Compressed files, told by their first bytes and unpacked as they are read."""

import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location
from linker_spark.io.workbooks import is_workbook, sheet_as_text

PLAIN, BZIP2, ZIP, PARQUET, WORKBOOK = "plain", "bz2", "zip", "parquet", "workbook"
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
MAX_EXPANSION = 200  # real dumps unpack to 10 or 30 times their size
FREE_EXPANSION = 64 << 20  # bytes
_SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",  # pzstd opens with a skippable frame
    b"PK\x03\x04": ZIP,
    b"PK\x05\x06": ZIP,
    b"PAR1\x15": PARQUET,
    b"\xfd7zXZ": "xz",
    b"\xd0\xcf\x11\xe0": "xls",
    b"7z\xbc\xaf": "7z",
    **{b"BZh%d" % level: BZIP2 for level in range(1, 10)},
}


def packing_of(stream: Any, file: object) -> str:
    """How the bytes of a stream are packed, by its first few."""
    head = stream.read(8)
    packing = next((name for start, name in _SIGNATURES.items() if head.startswith(start)), PLAIN)
    if packing in ("xz", "7z"):
        raise LinkerError(f"{file} is packed with {packing}. Unpack it, or use gzip, bzip2 or zstd.")
    if packing == "xls":
        raise LinkerError(f"{file} is an .xls file, or has a password. Save it as a plain .xlsx file.")
    if packing == ZIP:
        with suppress(*DAMAGE, ValueError):  # whoever opens the archive reports its damage
            archive = zipfile.ZipFile(stream)
            if is_workbook(archive):
                members = archive.infolist()
                check_expansion(
                    file, sum(m.compress_size for m in members), sum(m.file_size for m in members)
                )
                return WORKBOOK
    return packing


def packing_at(file: Location) -> str:
    """How a file is packed."""
    with file.open() as stream:
        return packing_of(stream, file)


@contextmanager
def open_unpacked(file: Location, packing: str, member: str | None = None) -> Iterator[io.BufferedReader]:
    """The unpacked bytes. `packing` is that of the zip archive's `member`, if one is named."""
    with ExitStack() as stack:
        stream = stored = stack.enter_context(file.open())
        if member:
            stream = stack.enter_context(zipfile.ZipFile(stream).open(member))
        if packing == WORKBOOK:
            stream = io.BytesIO(sheet_as_text(stream.read(), str(file)))
        elif packing not in (PLAIN, ZIP, PARQUET):
            stream = stack.enter_context(pa.CompressedInputStream(stream, packing))
        yield io.BufferedReader(_Unpacked(stream, stored, f"{file}/{member}" if member else str(file)))


def damaged(file: object, cause: object) -> LinkerError:
    """The error for a file that cannot be unpacked."""
    return LinkerError(f"{file} is truncated or damaged ({cause}). Download or write it again.")


def check_expansion(file: object, packed: int, unpacked: int) -> None:
    """Refuses a file that unpacks to far too much. Both sizes are the bytes so far."""
    if unpacked > FREE_EXPANSION + MAX_EXPANSION * packed:
        raise LinkerError(
            f"{file} unpacks to over {MAX_EXPANSION} times its size. If that is right, unpack it first."
        )


class _Unpacked(io.RawIOBase):
    """Tells a fault of the archive from any other that its reader meets."""

    def __init__(self, stream: Any, stored: pa.NativeFile, name: str) -> None:
        self._stream, self._stored, self._name = stream, stored, name
        self._start, self._unpacked = stored.tell(), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._stream.readinto(buffer)
        except DAMAGE as error:
            raise damaged(self._name, error) from None
        self._unpacked += size
        check_expansion(self._name, self._stored.tell() - self._start, self._unpacked)
        return size
