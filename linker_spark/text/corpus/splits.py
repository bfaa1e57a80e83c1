"""Cuts a corpus's files into splits that tasks read apart, every line or row in exactly one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from linker_spark.io.archives import BZIP2, PARQUET, PLAIN
from linker_spark.io.storage import Location
from linker_spark.io.text_files import LONGEST_DOCUMENT, read_lines
from linker_spark.readers.files import InputFile
from linker_spark.readers.pieces import Piece, open_parquet, unpack
from linker_spark.runtime.engine import Engine
from linker_spark.text.corpus.tasks import MAX_TASKS, in_groups

SPLIT_BYTES = 16 << 20  # of text: two or three seconds of scanning
_MAX_SPLITS_PER_ROW_GROUP = 32  # each must decode the rows before its own
_MIN_SHARE_TO_UNPACK = 1 / 16  # smaller archives keep the cores busy by their number
_COMPRESSION_RATIO = 3


@dataclass(frozen=True)
class Split:
    """A whole file, some of its lines, or some of its Parquet rows."""

    piece: Piece
    text_bytes: int = 0  # an estimate
    following: Piece | None = None  # the lines after its own
    rows: range | None = None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Its lines, numbered from its own start."""
        if self.piece == Piece(self.piece.file):
            return read_lines(self.piece.file.location)
        return enumerate(_lines(self.piece), 1)

    def paragraph_lines(self) -> Iterator[tuple[int, str]]:
        """As `lines`, with both ends moved on to an empty line, so that no CoNLL-U sentence is cut."""
        lines = self.lines()
        if self.piece.start and all(line.strip() for _, line in lines):
            return
        yield from lines
        if self.following:
            yield from enumerate(takewhile(str.strip, _lines(self.following)))

    def values(self, column: str) -> Iterator[pa.Array]:
        """Its rows of one Parquet column."""
        with self.piece.file.location.open() as stream:
            parquet = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            sizes = (parquet.metadata.row_group(group).num_rows for group in range(parquet.num_row_groups))
            starts = np.cumsum([0, *sizes])
            rows = range(starts[-1]) if self.rows is None else self.rows
            group = int(np.searchsorted(starts, rows.start, "right")) - 1
            at = starts[group]
            for batch in parquet.iter_batches(1024, range(group, parquet.num_row_groups), [column]):
                yield batch[column][max(rows.start - at, 0) : rows.stop - at]
                if (at := at + len(batch)) >= rows.stop:
                    return


def text_bytes(file: InputFile) -> int:
    """About how much text a file holds."""
    return file.size * (1 if file.packing == PLAIN else _COMPRESSION_RATIO)


def plan_tasks(files: Sequence[InputFile], engine: Engine, folder: Location) -> list[list[Split]]:
    """Each task's splits. They depend on the files alone, so a resumed run has the same tasks.

    A gzip or zstd file can be read only from its start, so a large one is first unpacked into `folder`.
    """
    total = sum(map(text_bytes, files))
    size = max(SPLIT_BYTES, total // MAX_TASKS)
    packed = [
        file
        for file in files
        if file.packing in ("gzip", "zstd") and text_bytes(file) > max(8 * size, total * _MIN_SHARE_TO_UNPACK)
    ]
    copies = engine.run(lambda file: unpack(file, folder / str(packed.index(file))), packed)
    unpacked = {
        file: [Split(piece, size, following) for piece, following in zip_longest(pieces, pieces[1:])]
        for file, pieces in zip(packed, copies, strict=True)
    }
    splits = (split for file in files for split in unpacked.get(file) or _cut(file, size))
    return list(in_groups(splits, lambda split: split.text_bytes, size // 2))


def _cut(file: InputFile, size: int) -> list[Split]:
    count = -(-text_bytes(file) // size)
    if count <= 1 or file.packing not in (PLAIN, BZIP2, PARQUET):
        return [Split(Piece(file), text_bytes(file))]
    if file.packing != PARQUET:
        return [
            Split(Piece(file, own.start, own.stop), size, Piece(file, own.stop, file.size))
            for own in _even_ranges(file.size, count)
        ]
    with open_parquet(file) as parquet:
        count = min(count, _MAX_SPLITS_PER_ROW_GROUP * parquet.num_row_groups + 1)
        return [Split(Piece(file), size, rows=own) for own in _even_ranges(parquet.metadata.num_rows, count)]


def _even_ranges(length: int, count: int) -> list[range]:
    ends = (length * number // count for number in range(count + 1))
    return [range(start, stop) for start, stop in pairwise(ends) if start < stop]


def _lines(piece: Piece) -> Iterator[str]:
    """Raises a `UnicodeError` at whatever `read_lines` would refuse."""
    for number, block in enumerate(piece.blocks()):
        lines = [line.decode() for line in block.splitlines()]
        if b"\0" in block or max(map(len, lines)) > LONGEST_DOCUMENT:
            raise UnicodeError(piece.file)
        if not (number or piece.start):
            lines[0] = lines[0].removeprefix("\ufeff")
        yield from lines
