"""Reading over a network: in large requests, which are tried again if they fail."""

import io
import time
from collections.abc import Callable
from typing import TypeVar

import pyarrow as pa
import pyarrow.fs as pafs

from linker_spark.errors import LinkerError

Result = TypeVar("Result")

_BLOCK_BYTES = 8 << 20
_BLOCKS_HELD = 2  # the reader of bzip2 looks ahead, and then back
_EXACT_READS = 4  # a look at a file's first bytes, or at its footer, should not cost a block
_PAUSE_SECONDS = (0.2, 1, 3, 10)


def open_remote(filesystem: pafs.FileSystem, path: str, uri: str) -> pa.NativeFile:
    """A seekable file. A lasting fault is a `LinkerError`, so that no reader takes it for damage."""
    file = _retried(lambda: filesystem.open_input_file(path), uri)
    return pa.PythonFile(_Blocks(file, uri), mode="r")


def read_remote(filesystem: pafs.FileSystem, path: str, uri: str) -> bytes:
    """The whole of a small file. A seekable one on GCS would go missing if it were replaced meanwhile."""

    def request() -> bytes:
        with filesystem.open_input_stream(path, compression=None) as stream:
            return stream.read()

    return _retried(request, uri)


def _retried(request: Callable[[], Result], uri: str) -> Result:
    pauses = iter(_PAUSE_SECONDS)
    while True:
        try:
            return request()
        except (FileNotFoundError, IsADirectoryError, PermissionError):
            raise
        except OSError as error:
            if (pause := next(pauses, None)) is None:
                raise LinkerError(f"{uri} could not be fetched, in several tries: {error}") from None
            time.sleep(pause)


class _Blocks(io.RawIOBase):
    def __init__(self, file: pa.NativeFile, uri: str) -> None:
        self._file, self._uri, self._size = file, uri, file.size()
        self._position, self._reads = 0, 0
        self._blocks: dict[int, bytes] = {}

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._size if size < 0 else min(start + size, self._size)
        if start >= end:
            return b""
        self._reads += 1
        if self._reads <= _EXACT_READS or end - start >= _BLOCK_BYTES:
            data = self._fetch(start, end)
        else:
            firsts = range(start - start % _BLOCK_BYTES, end, _BLOCK_BYTES)
            data = b"".join(self._block(first)[max(start - first, 0) : end - first] for first in firsts)
        self._position = end
        return data

    def close(self) -> None:
        self._blocks.clear()
        self._file.close()
        super().close()

    def _block(self, first: int) -> bytes:
        if first not in self._blocks:
            if len(self._blocks) == _BLOCKS_HELD:
                del self._blocks[next(iter(self._blocks))]
            self._blocks[first] = self._fetch(first, min(first + _BLOCK_BYTES, self._size))
        return self._blocks[first]

    def _fetch(self, start: int, end: int) -> bytes:
        def request() -> bytes:
            data = self._file.read_at(end - start, start)
            if len(data) < end - start:
                raise OSError("the answer was cut short")
            return data

        return _retried(request, self._uri)
