"""Reads any byte range of a bzip2 file, so that many tasks can share one.

A file is a run of blocks that decode apart, each opened by a 48-bit mark at any bit offset. Spark's own
splitter goes by the file's suffix, and before Hadoop 3.3.5 repeats lines at the seams.
"""

import io
from collections.abc import Iterator

import indexed_bzip2
import pyarrow as pa

from linker_spark.io.archives import check_expansion, damaged

_BLOCK, _END = 0x314159265359, 0x177245385090
_MARK_BITS, _CHECKSUM_BITS = 48, 32
_LARGEST_BLOCK = 900_000
_EMPTY_FILE_BYTES = 14
_STREAM_HEADERS = tuple(b"BZh%d" % level for level in range(1, 10))
_READ_BYTES = 1 << 20
_LOOKAHEAD = 24  # bytes from a mark that `_is_mark` reads


def read_blocks(stream: pa.NativeFile, start: int, end: int, file: object) -> Iterator[bytes]:
    """The unpacked blocks whose marks begin in the bytes from `start` up to `end`."""
    if start == 0 and int.from_bytes(stream.read_at(6, 4)) not in (_BLOCK, _END):
        raise damaged(file, "its first bzip2 block is missing")
    opened, unpacked = None, 0
    for position, mark in _find_marks(stream, start):
        if opened is not None:
            block = _decode(stream, opened, position, file)
            unpacked += len(block)
            check_expansion(file, position // 8 - start, unpacked)
            yield block
        if position >= end * 8:
            return
        opened = position if mark == _BLOCK else None
    if opened is not None or (start == 0 and stream.size() < _EMPTY_FILE_BYTES):
        raise damaged(file, "it ends inside a bzip2 block")


def _find_marks(stream: pa.NativeFile, start: int) -> Iterator[tuple[int, int]]:
    for offset in range(start, stream.size(), _READ_BYTES):
        data = stream.read_at(_READ_BYTES + _LOOKAHEAD, offset)
        found = []
        for mark in (_BLOCK, _END):
            for shift in range(8):
                whole_bytes = (mark << (8 - shift)).to_bytes(7)[1:6]
                at = 0
                while 0 < (at := data.find(whole_bytes, at + 1)) <= _READ_BYTES:
                    if _is_mark(data, (at - 1) * 8 + shift, mark):
                        found.append(((offset + at - 1) * 8 + shift, mark))
        yield from sorted(found)


def _is_mark(data: bytes, position: int, mark: int) -> bool:
    """Checks what must follow too, since 100 GB may well hold the same 48 bits by chance."""
    after = position + _MARK_BITS + _CHECKSUM_BITS
    if after > len(data) * 8 or _bits(data, position, _MARK_BITS) != mark:
        return False
    if mark == _BLOCK:
        # No earlier block would fail in place of a stream's first, so that counts even if it is damaged.
        opens_stream = position % 8 == 0 and data.endswith(_STREAM_HEADERS, 0, position // 8)
        return opens_stream or _bits(data, after, 25) <= _LARGEST_BLOCK
    rest = data[(after + 7) // 8 :][:10]
    return not rest.strip(b"\0") or (rest.startswith(b"BZh") and int.from_bytes(rest[4:]) in (_BLOCK, _END))


def _decode(stream: pa.NativeFile, start: int, end: int, file: object) -> bytes:
    """Wraps one block as a file of its own, whose checksum is then the block's."""
    length = end - start
    if not _MARK_BITS + _CHECKSUM_BITS < length < 16 * _LARGEST_BLOCK:
        raise damaged(file, f"no bzip2 block at byte {start // 8:,}")
    data = stream.read_at(length // 8 + 2, start // 8)
    checksum = _bits(data, start % 8 + _MARK_BITS, _CHECKSUM_BITS)
    bits = (_bits(data, start % 8, length) << _MARK_BITS | _END) << _CHECKSUM_BITS | checksum
    length += _MARK_BITS + _CHECKSUM_BITS
    packed = io.BytesIO(b"BZh9" + (bits << -length % 8).to_bytes((length + 7) // 8))
    try:
        with indexed_bzip2.open(packed, parallelization=1) as block:  # three times as fast as `bz2`
            return block.read()
    except (OSError, RuntimeError, ValueError):
        raise damaged(file, f"a bad bzip2 block at byte {start // 8:,}") from None


def _bits(data: bytes, position: int, count: int) -> int:
    first, last = position // 8, (position + count + 7) // 8
    number = int.from_bytes(data[first:last].ljust(last - first, b"\0"))
    return number >> -(position + count) % 8 & (1 << count) - 1
