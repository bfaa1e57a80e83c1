"""HDFS as an Arrow file system. Arrow's own needs `libhdfs`, Hadoop's class path and a JVM in each worker."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.fs as pafs

_DEFAULT_PORT = 8020


def filesystem(host: str) -> pafs.FileSystem:
    """`host` is a name node, a name service of Hadoop's configuration, or empty for its default."""
    return pafs.PyFileSystem(_Hdfs(host))


@cache
def _connect(host: str) -> Any:
    from hdfs_native import Client

    if host and ":" not in host:
        with suppress(RuntimeError):
            return Client(f"hdfs://{host}")
        host = f"{host}:{_DEFAULT_PORT}"
    return Client(f"hdfs://{host}" if host else None)


@dataclass(frozen=True)
class _Hdfs:
    """As much of `pyarrow.fs.FileSystemHandler` as `Location` and Arrow's readers call."""

    host: str

    def get_type_name(self) -> str:
        return "hdfs"

    def normalize_path(self, path: str) -> str:
        return path

    def get_file_info(self, paths: list[str]) -> list[pafs.FileInfo]:
        return list(map(self._info, paths))

    def get_file_info_selector(self, selector: pafs.FileSelector) -> list[pafs.FileInfo]:
        with self._client(selector.base_dir) as client:
            return list(map(_as_info, client.list_status(selector.base_dir or "/", selector.recursive)))

    def create_dir(self, path: str, recursive: bool) -> None:
        with self._client(path) as client:
            client.mkdirs(path, create_parent=recursive)

    def delete_dir(self, path: str) -> None:
        with self._client(path) as client:
            client.delete(path, recursive=True)

    def delete_file(self, path: str) -> None:
        with self._client(path) as client:
            client.delete(path)

    def move(self, source: str, target: str) -> None:
        """It replaces the target in one step, so a lease is never missing while it is renewed."""
        with self._client(source) as client:
            client.rename(source, target, overwrite=True)

    def open_input_file(self, path: str) -> pa.NativeFile:
        with self._client(path) as client:
            return pa.PythonFile(_File(client.read(path), self, path), mode="r")

    open_input_stream = open_input_file

    def open_output_stream(self, path: str, metadata: Any) -> pa.NativeFile:
        with self._client(path) as client:
            return pa.PythonFile(_File(client.create(path), self, path), mode="w")

    def _info(self, path: str) -> pafs.FileInfo:
        with suppress(FileNotFoundError), self._client(path) as client:
            return _as_info(client.get_file_info(path or "/"))
        return pafs.FileInfo(path, pafs.FileType.NotFound)

    @contextmanager
    def _client(self, path: str) -> Iterator[Any]:
        """The client raises `RuntimeError` for whatever the name node refuses."""
        try:
            yield _connect(self.host)
        except RuntimeError as error:
            uri, cause = f"hdfs://{self.host}{path}", str(error).split("\\n")[0].splitlines()[0]
            if "FileNotFoundException" in cause:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), uri) from None
            raise OSError(f"{uri}: {cause}") from None


pafs.FileSystemHandler.register(_Hdfs)


class _File:
    """One of the client's files, with its faults as `OSError`, and safe to close twice."""

    def __init__(self, file: Any, system: _Hdfs, path: str) -> None:
        self._file, self._system, self._path = file, system, path
        self.closed = False

    def read(self, size: int = -1) -> bytes:
        with self._system._client(self._path):
            return self._file.read(size)

    def write(self, data: Any) -> int:
        with self._system._client(self._path):
            return self._file.write(bytes(data))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> None:
        self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def flush(self) -> None:
        pass

    def close(self) -> None:
        self.closed = True
        with self._system._client(self._path):
            self._file.close()


def _as_info(status: Any) -> pafs.FileInfo:
    kind = pafs.FileType.Directory if status.isdir else pafs.FileType.File
    return pafs.FileInfo(status.path, kind, size=status.length, mtime_ns=status.modification_time * 10**6)
