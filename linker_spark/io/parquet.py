"""A Parquet file or folder as pieces that tasks read apart, with its Hive partitions as columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location

_BATCH_ROWS = 1 << 16
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class RowGroups:
    """Some row groups of one file, with the schema of its whole folder."""

    file: Location
    groups: list[int]
    first_row: int  # in the file
    rows: int
    schema: pa.Schema
    partition: dict[str, str | None]

    def read(self) -> Iterator[pa.Table]:
        try:
            with self.file.open() as stream:
                for batch in pq.ParquetFile(stream).iter_batches(_BATCH_ROWS, self.groups):
                    columns = [self._column(batch, column.name).cast(column.type) for column in self.schema]
                    yield pa.Table.from_arrays(columns, schema=self.schema)
        except pa.ArrowException as error:
            raise _unreadable(self.file, error) from None

    def _column(self, batch: pa.RecordBatch, name: str) -> pa.Array:
        if name in batch.schema.names:
            return batch[name]
        return pa.repeat(pa.scalar(self.partition.get(name), pa.string()), len(batch))


def row_groups(place: Location, piece_rows: int = 500_000) -> list[RowGroups]:
    """The pieces in order. Only the files' footers are read."""
    files = [file for file in place.files() if file.size()]
    partitions = [_partition(file.path.removeprefix(place.path)) for file in files]
    if not files:
        return []
    try:
        footers = [pq.read_metadata(file.path, filesystem=file.filesystem) for file in files]
        schemas = [footer.schema.to_arrow_schema().remove_metadata() for footer in footers]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise _unreadable(place, error) from None
    for name in dict.fromkeys(name for own in partitions for name in own if name not in schema.names):
        # `007` stays text, where Spark and Arrow would make it 7.
        are_numbers = all(_is_number(own.get(name) or "0") for own in partitions)
        schema = schema.append(pa.field(name, pa.int64() if are_numbers else pa.string()))
    pieces = []
    for file, footer, partition in zip(files, footers, partitions, strict=True):
        groups, start, rows = [], 0, 0
        for group in range(footer.num_row_groups):
            groups.append(group)
            rows += footer.row_group(group).num_rows
            if rows >= piece_rows or group == footer.num_row_groups - 1:
                pieces.append(RowGroups(file, groups, start, rows, schema, partition))
                groups, start, rows = [], start + rows, 0
    return [piece for piece in pieces if piece.rows]


def _partition(relative_path: str) -> dict[str, str | None]:
    folders = (folder.partition("=") for folder in relative_path.split("/")[:-1] if "=" in folder)
    return {unquote(name): None if value == _NULL_PARTITION else unquote(value) for name, _, value in folders}


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 19 and str(int(text)) == text


def _unreadable(place: Location, error: Exception) -> LinkerError:
    return LinkerError(f"{place} cannot be read as Parquet: {error}")
