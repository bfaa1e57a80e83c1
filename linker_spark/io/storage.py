"""Files and folders, local or on S3, GCS or HDFS, without a JVM."""

import errno
import json
import mmap
import os
import re
import shutil
import socket
import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
import pyarrow.fs as pafs
import pyarrow.parquet as pq

from linker_spark.arrays import whole
from linker_spark.caches import cache_path
from linker_spark.errors import LinkerError
from linker_spark.io import gcs, hdfs, s3
from linker_spark.io.remote_files import open_remote, read_remote

_MAX_SERVER_SIDE_COPY = 5 * 10**9
_DRAFT = re.compile(r"(.*/)?\.[0-9a-f]{32}\.draft")


@dataclass(frozen=True)
class Location:
    """A file or folder. It pickles with its file system, so executors can use it too."""

    uri: str
    filesystem: pafs.FileSystem = field(compare=False, repr=False)
    path: str = field(compare=False, repr=False)
    anchor: str | None = field(default=None, compare=False, repr=False)  # see `anchored`
    refusal: str | None = field(default=None, compare=False, repr=False)  # why nothing may be written here

    def __str__(self) -> str:
        return self.uri

    def __truediv__(self, name: str) -> "Location":
        return replace(self, uri=f"{self.uri.rstrip('/')}/{name}", path=f"{self.path.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        """The last part of the path."""
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        """The folder that holds this place."""
        return replace(self, uri=self.uri.rpartition("/")[0] or "/", path=self.path.rpartition("/")[0] or "/")

    @property
    def is_local(self) -> bool:
        """Whether it is on a disk that this host mounts."""
        return self.filesystem.type_name == "local"

    @property
    def spark_uri(self) -> str:
        """For Spark to write to. Spelled out, because a cluster takes a bare path to be on HDFS."""
        return f"file://{self.path}" if self.is_local else self.uri

    @property
    def spark_pattern(self) -> str:
        """For Spark to read from: it takes every path that it reads for a glob."""
        return re.sub(r"([\\\[\]{}*?])", r"\\\1", self.spark_uri)

    def inside(self, name: object) -> "Location":
        """As `/`, for a name that was read from a stored file. It may not lead outside this folder.

        Folders are passed between people, so neither `..` nor a link to a folder elsewhere is followed.
        """
        if isinstance(name, str) and "\0" not in name and not {"", ".", ".."} & set(name.split("/")):
            place = self / name
            if place.parent.name_below(self) is not None:
                return place
        raise LinkerError(f"The stored name {name!r} leads outside {self}, so that folder cannot be used.")

    def name_below(self, folder: "Location") -> str | None:
        """The name that leads from `folder` to this place: "" for itself, and None if it lies outside."""
        own, other = (
            os.path.realpath(place.path) if place.is_local else place.uri.replace("s3a://", "s3://", 1)
            for place in (self, folder)
        )
        prefix = f"{other.rstrip('/')}/"
        return own[len(prefix) :] if f"{own}/".startswith(prefix) else None

    def anchored(self) -> "Location":
        """This folder, to be written only by hosts that share it. Others would fill a disk of their own."""
        if self.refusal:
            raise LinkerError(self.refusal)
        if not self.is_local:
            return self
        self.filesystem.create_dir(self.path)
        return replace(self, anchor=self.path)

    def info(self) -> pafs.FileInfo:
        """Its type, size and time, as the file system has them now."""
        return self.filesystem.get_file_info(self.path)

    def exists(self) -> bool:
        """Whether a file or a folder is there."""
        return self.info().type != pafs.FileType.NotFound

    def is_folder(self) -> bool:
        """Whether a folder is there."""
        return self.info().type == pafs.FileType.Directory

    def children(self) -> list["Location"]:
        """What the folder holds, by name; nothing if it is missing."""
        # Arrow lists a folder on GCS only if it has a marker object (apache/arrow#35993).
        found = self._below(recursive=self.filesystem.type_name == "gcs")
        return [self / name for name in sorted({name.partition("/")[0] for name in found})]

    def listing(self) -> dict[str, pafs.FileInfo]:
        """Every file at any depth in this folder, by name. A link is listed as a file, and not followed."""
        if not self.is_local:
            return {name: info for name, info in self._below(recursive=True).items() if info.is_file}
        found = {}
        for folder, folders, files in os.walk(self.path):
            for path in (os.path.join(folder, name) for name in folders + files):
                with suppress(FileNotFoundError):
                    status = os.lstat(path)
                    if not stat.S_ISDIR(status.st_mode):
                        kind = pafs.FileType.File if stat.S_ISREG(status.st_mode) else pafs.FileType.Unknown
                        info = pafs.FileInfo(path, kind, size=status.st_size, mtime_ns=status.st_mtime_ns)
                        found[os.path.relpath(path, self.path)] = info
        return dict(sorted(found.items()))

    def files(self) -> list["Location"]:
        """This file, or the files at any depth in this folder, without hidden ones and `_SUCCESS`."""
        if self.info().is_file:
            return [self]
        found = self._below(recursive=True)
        return [self / name for name, info in found.items() if info.is_file and not is_hidden(name)]

    def size(self) -> int:
        """The bytes of all its `files`."""
        return sum(file.info().size for file in self.files())

    def open(self) -> pa.NativeFile:
        """The bytes as stored, seekable."""
        if self.is_local:
            return self.filesystem.open_input_file(self.path)
        return open_remote(self.filesystem, self.path, self.uri)

    def create(self) -> AbstractContextManager[pa.NativeFile]:
        """A file that appears only once it is whole, so that a failed writer leaves no half of it."""
        if self.anchor and not os.path.isdir(self.anchor):
            raise not_shared(self.anchor)
        return self._spooled() if self._is_in_bucket else self._drafted()

    def delete_drafts(self) -> None:
        """Removes what killed writers left in this folder."""
        for name in filter(_DRAFT.fullmatch, [] if self._is_in_bucket else self.listing()):
            (self / name).delete()

    def read_bytes(self) -> bytes:
        """The whole of a small file."""
        if not self.is_local:
            return read_remote(self.filesystem, self.path, self.uri)
        with self.open() as stream:
            return stream.read()

    def write_text(self, text: str) -> None:
        """Writes or replaces the file, in UTF-8."""
        if self._is_in_bucket:
            self._upload(text.encode())
            return
        with self.create() as stream:
            stream.write(text.encode())

    def read_json(self) -> Any:
        """The file's value. Bad JSON is a `LinkerError`."""
        try:
            return json.loads(self.read_bytes())
        except (ValueError, RecursionError) as error:
            raise LinkerError(f"{self} is not valid JSON: {error}.") from None

    def write_json(self, value: Any) -> None:
        """Writes or replaces the file, indented for people to read."""
        self.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n")

    def read_batches(self, columns: list[str] | None = None, rows: int = 1 << 20) -> Iterator[pa.RecordBatch]:
        """The rows of this Parquet file or folder, a batch at a time."""
        for file in self.files():
            with file.open() as stream:
                yield from pq.ParquetFile(stream).iter_batches(rows, columns=columns)

    def read_table(self, schema: pa.Schema) -> pa.Table:
        """The columns of `schema` from this Parquet file or folder."""
        batches = list(self.read_batches(schema.names))
        columns = [
            pa.chunked_array([whole(batch[column.name]).cast(column.type) for batch in batches], column.type)
            for column in schema
        ]
        return pa.Table.from_arrays(columns, schema=schema)

    def write_table(self, table: pa.Table) -> None:
        """Writes or replaces one Parquet file."""
        with self.create() as stream:
            pq.write_table(table, stream, compression="zstd")

    def delete(self) -> None:
        """Removes this file or folder, if it is there. A link is not followed."""
        with suppress(FileNotFoundError):
            if self.is_folder() and not (self.is_local and os.path.islink(self.path)):
                self.filesystem.delete_dir(self.path)
            else:
                self.filesystem.delete_file(self.path)

    def copy_to(self, target: "Location") -> None:
        """Copies this file or folder, to any file system."""
        for source in self.files():
            copy = target if source == self else target / source.path.removeprefix(f"{self.path}/")
            with source.open() as reader, copy.create() as writer:
                shutil.copyfileobj(reader, writer, 1 << 24)

    def move_to(self, target: "Location") -> None:
        """Moves this file within its file system. It can be repeated if interrupted."""
        if not self._is_in_bucket:
            self.filesystem.create_dir(target.parent.path)
            self.filesystem.move(self.path, target.path)
            return
        if (self.info().size or 0) < _MAX_SERVER_SIDE_COPY:
            self.filesystem.copy_file(self.path, target.path)
        else:
            self.copy_to(target)
        self.filesystem.delete_file(self.path)

    @property
    def _is_in_bucket(self) -> bool:
        """An upload appears whole, and nothing can be renamed."""
        return self.filesystem.type_name in ("s3", "gcs")

    @contextmanager
    def _drafted(self) -> Iterator[pa.NativeFile]:
        draft = self.parent / f".{uuid.uuid4().hex}.draft"
        self.filesystem.create_dir(self.parent.path)
        stream = self.filesystem.open_output_stream(draft.path, compression=None)
        try:
            yield stream
        except BaseException as error:
            with suppress(OSError):
                stream.close()
            draft.delete()
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise OSError(error.errno, os.strerror(error.errno), self.uri) from None
            raise
        stream.close()
        self.filesystem.move(draft.path, self.path)

    @contextmanager
    def _spooled(self) -> Iterator[pa.NativeFile]:
        """Arrow commits an upload however its stream ends, so none starts until the bytes are all here."""
        cache_path().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache_path()) as spool:
            with pa.PythonFile(open(os.dup(spool.fileno()), "wb"), mode="w") as stream:
                yield stream
            size = os.fstat(spool.fileno()).st_size
            self._upload(mmap.mmap(spool.fileno(), size, access=mmap.ACCESS_READ) if size else b"")

    def _upload(self, content: bytes | mmap.mmap) -> None:
        if self.refusal:
            raise LinkerError(self.refusal)
        with self.filesystem.open_output_stream(self.path, compression=None) as stream:
            stream.write(content)

    def _below(self, recursive: bool) -> dict[str, pafs.FileInfo]:
        selector = pafs.FileSelector(self.path, recursive=recursive, allow_not_found=True)
        try:
            found = self.filesystem.get_file_info(selector)
        except FileNotFoundError:  # the folder was removed while Arrow listed it
            return {}
        named = {info.path.removeprefix(f"{self.path.rstrip('/')}/").rstrip("/"): info for info in found}
        return dict(sorted(named.items()))


Place = str | os.PathLike[str] | Location


def locate(place: Place) -> Location:
    """The place that a path or URI names. A path without a scheme is local, on a cluster too."""
    if isinstance(place, Location):
        return place
    text = re.sub(r"^file:(//)?(?=/)", "", os.fspath(place))
    if not text:
        raise LinkerError("A path is empty. Is a shell variable unset?")
    if "://" not in text:
        path = os.path.abspath(os.path.expanduser(text))
        return Location(path, pafs.LocalFileSystem(), path)
    scheme, _, rest = text.partition("://")
    host = rest.partition("/")[0]
    if "@" in host or (scheme != "hdfs" and ":" in host):  # the path would be logged and stored
        raise LinkerError(
            f"A {scheme}:// path may hold no keys or port. Set them as properties or variables."
        )
    if scheme not in ("s3", "s3a", "gs", "hdfs"):
        raise LinkerError(f"{text}: a path must be local or start with s3://, s3a://, gs:// or hdfs://.")
    below_host = re.sub("/+", "/", rest.removeprefix(host)).rstrip("/")
    uri = f"{scheme}://{host}{below_host}"
    if scheme == "hdfs":
        return Location(uri, hdfs.filesystem(host), below_host)
    if scheme == "gs":
        return Location(uri, gcs.filesystem(), host + below_host)
    return Location(uri, s3.filesystem(host), host + below_host, refusal=s3.refusal_to_write(host))


def existing(place: Place) -> Location:
    """As `locate`, for an input, which must be there."""
    location = locate(place)
    if not location.exists():
        raise LinkerError(f"{location} does not exist.")
    return location


def listed(given: Any) -> list[Any]:
    """For arguments that take one place or several."""
    return list(given) if isinstance(given, list | tuple) else [given]


def not_shared(place: object) -> LinkerError:
    """The error for a local path that an executor's host lacks."""
    return LinkerError(
        f"{socket.gethostname()} cannot see {place}. On a cluster, graphs and outputs must be on shared "
        "storage: s3://, gs://, hdfs:// or a folder that every host mounts."
    )


def cache_folder() -> Location:
    """Where this host keeps what can be rebuilt or fetched again."""
    return locate(cache_path())


def is_hidden(relative_path: str) -> bool:
    """Whether Spark would pass over this file when it reads a folder."""
    return any(part.startswith((".", "_")) for part in relative_path.split("/"))
