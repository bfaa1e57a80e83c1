"""Cuts an input file into pieces that tasks read apart, every line in exactly one."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from linker_spark.errors import LinkerError
from linker_spark.io.archives import BZIP2, PARQUET, PLAIN, damaged
from linker_spark.io.storage import Location
from linker_spark.readers import bzip2
from linker_spark.readers.files import InputFile

PIECE_BYTES = 64 << 20  # unpacked
LONGEST_LINE = 256 << 20
_USUAL_PACKING_RATIO = 16
_MAX_PIECES = 10_000
_BLOCK_BYTES = 8 << 20
_PIECE_ROWS = 4_000_000
_FAST_CODEC = "lz4"


@dataclass(frozen=True)
class Piece:
    """A whole file, or its stored bytes or Parquet row groups from `start` up to `end`."""

    file: InputFile
    start: int = 0
    end: int | None = None
    copy: InputFile | None = None  # holds this piece's lines, if the file had to be unpacked to cut it

    def blocks(self) -> Iterator[bytes]:
        """Some megabytes of whole lines at a time."""
        if self.end is None:
            with (self.copy or self.file).open() as stream:
                yield from self._whole_lines(iter(partial(stream.read, _BLOCK_BYTES), b""))
            return
        with self.file.location.open() as stream:
            yield from self._whole_lines(self._own_lines(stream, self.end))

    def batches(self) -> Iterator[pa.RecordBatch]:
        """The rows of a piece of Parquet."""
        with open_parquet(self.file) as parquet:
            groups = range(self.start, parquet.num_row_groups if self.end is None else self.end)
            yield from parquet.iter_batches(1 << 20, row_groups=groups, use_threads=False)

    def _own_lines(self, stream: pa.NativeFile, end: int) -> Iterator[bytes]:
        """A piece leaves its first line to the piece before, and takes that of the piece after."""
        chunks = self._read_range(stream, self.start, end)
        if self.start:
            first = next((chunk for chunk in chunks if b"\n" in chunk), None)
            if first is None:
                return
            yield first.partition(b"\n")[2]
        yield from chunks
        for chunk in self._read_range(stream, end, self.file.size):
            line, newline, _ = chunk.partition(b"\n")
            yield line + newline
            if newline:
                return

    def _read_range(self, stream: pa.NativeFile, start: int, end: int) -> Iterator[bytes]:
        if self.file.packing == BZIP2:
            return bzip2.read_blocks(stream, start, end, self.file)
        return (stream.read_at(min(_BLOCK_BYTES, end - at), at) for at in range(start, end, _BLOCK_BYTES))

    def _whole_lines(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        held: list[bytes | memoryview] = []
        size = 0
        for chunk in chunks:
            size += len(chunk)
            cut = chunk.rfind(b"\n") + 1 if size >= _BLOCK_BYTES else 0
            if cut:
                yield b"".join([*held, memoryview(chunk)[:cut]])
                held, size = [], len(chunk) - cut
            elif size > LONGEST_LINE:
                raise LinkerError(f"{self.file} has a line of over {LONGEST_LINE >> 20} MB. Is it a dump?")
            held.append(chunk[cut:])
        if size:
            yield b"".join(held)


@contextmanager
def open_parquet(file: InputFile) -> Iterator[pq.ParquetFile]:
    """A Parquet file, whose damage is reported by its name."""
    with file.location.open() as stream:
        try:
            yield pq.ParquetFile(stream)
        except (OSError, pa.ArrowInvalid) as error:
            raise damaged(file, error) from None


def needs_unpacking(file: InputFile) -> bool:
    """Whether the file is too big for one task and can only be read from its start."""
    return not _can_seek(file) and file.size * _USUAL_PACKING_RATIO > 2 * PIECE_BYTES


def split(file: InputFile) -> list[Piece]:
    """The pieces of a file. One that can only be read from its start is a single piece."""
    if not _can_seek(file):
        return [Piece(file)]
    if file.packing == PARQUET:
        with open_parquet(file) as parquet:
            end = parquet.num_row_groups
            step = _PIECE_ROWS * end // (parquet.metadata.num_rows or 1)
    else:
        end = file.size
        step = max(PIECE_BYTES // (_USUAL_PACKING_RATIO if file.packing == BZIP2 else 1), end // _MAX_PIECES)
    step = max(step, 1)
    return [Piece(file, start, min(start + step, end)) for start in range(0, end, step)] or [Piece(file)]


def unpack(file: InputFile, folder: Location) -> list[Piece]:
    """Reads the file once, and writes its lines in pieces that are quick to read."""
    pieces: list[Piece] = []
    blocks = Piece(file).blocks()
    blocks_in_piece = max(1, PIECE_BYTES // _BLOCK_BYTES, file.size * 8 // _MAX_PIECES // _BLOCK_BYTES)
    for first in blocks:
        copy = folder / str(len(pieces))
        with copy.create() as stream:
            for block in itertools.chain([first], itertools.islice(blocks, blocks_in_piece - 1)):
                stream.write(pa.compress(block, _FAST_CODEC))
        pieces.append(Piece(file, start=len(pieces), copy=InputFile(copy, _FAST_CODEC, copy.size())))
    return pieces


def _can_seek(file: InputFile) -> bool:
    return file.member is None and file.packing in (PLAIN, BZIP2, PARQUET)
