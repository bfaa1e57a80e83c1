"""A piece's lines as Arrow arrays, each line with its number for the rejects."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.readers.pieces import Piece
from linker_spark.readers.sink import SAMPLES_PER_REASON, Sink

NOT_UTF8 = "not UTF-8 text"


@dataclass(frozen=True)
class Lines:
    """A batch of lines."""

    text: pa.Array
    numbers: pa.Array  # from the start of the piece

    def __len__(self) -> int:
        return len(self.text)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return zip(self.numbers.to_pylist(), self.text.to_pylist(), strict=True)

    def filter(self, mask: pa.Array) -> "Lines":
        """The lines that the mask chooses."""
        return (
            self if mask.true_count == len(self) else Lines(self.text.filter(mask), self.numbers.filter(mask))
        )

    def require(self, good: pa.Array, reason: str, sink: Sink) -> "Lines":
        """The good lines. The others are rejected."""
        if good.false_count:
            bad = self.filter(pc.invert(good))
            for number, text in Lines(bad.text[:SAMPLES_PER_REASON], bad.numbers[:SAMPLES_PER_REASON]):
                sink.reject(reason, number, text)
            sink.tally.rejected[reason] += max(0, len(bad) - SAMPLES_PER_REASON)
        return self.filter(good)


def read_blocks(piece: Piece, sink: Sink) -> Iterator[tuple[bytes, np.ndarray, int]]:
    """Blocks of lines up to --limit, each with its lines' offsets and the number of its first line."""
    limit = sink.settings.limit
    for block in piece.blocks():
        before = sink.tally.lines
        start = len(BOM_UTF8) if block.startswith(BOM_UTF8) else 0
        ends = np.flatnonzero(np.frombuffer(block, np.uint8)[:-1] == ord("\n")) + 1
        offsets = np.concatenate([[start], ends, [len(block)]], dtype=np.int32)
        if limit:
            offsets = offsets[: limit - before + 1]
        sink.tally.lines += len(offsets) - 1
        yield block, offsets, before + 1
        if sink.tally.lines == limit:
            return


def read_lines(piece: Piece, sink: Sink, *, ignored: tuple[str, ...] = ()) -> Iterator[Lines]:
    """The lines that hold something and do not start as `ignored` ones do, without their line ends."""
    for block, offsets, first in read_blocks(piece, sink):
        count = len(offsets) - 1
        raw = pa.Array.from_buffers(pa.binary(), count, [None, pa.py_buffer(offsets), pa.py_buffer(block)])
        lines = Lines(raw, pa.array(np.arange(first, first + count)))
        try:
            text = raw.cast(pa.string())
        except pa.ArrowInvalid:
            readable = pa.array([_is_utf8(line) for line in raw.to_pylist()])
            sink.tally.records += readable.false_count
            lines = lines.require(readable, NOT_UTF8, sink)
            text = lines.text.cast(pa.string())
        empty = pc.ascii_is_space(text)
        for start in ignored:
            empty = pc.or_(empty, pc.starts_with(text, start))
        lines = Lines(pc.ascii_rtrim(text, "\r\n"), lines.numbers).filter(pc.invert(empty))
        lines = lines.filter(pc.greater(pc.binary_length(lines.text), 0))
        sink.tally.records += len(lines)
        if len(lines):
            yield lines


def split_fields(
    lines: Lines, sink: Sink, names: tuple[str, ...], *, more: bool = False
) -> tuple[Lines, list[pa.Array]]:
    """The lines that have these tab-separated fields, and a column for each. `more` may follow."""
    fields = pc.split_pattern(lines.text, "\t", max_splits=len(names))
    fits = (pc.greater_equal if more else pc.equal)(pc.list_value_length(fields), len(names))
    lines = lines.require(fits, f"not {len(names)} tab-separated fields ({', '.join(names)})", sink)
    fields = fields.filter(fits) if fits.false_count else fields
    return lines, [pc.list_element(fields, index) for index in range(len(names))]


def _is_utf8(line: bytes) -> bool:
    return line.decode(errors="replace").encode() == line
