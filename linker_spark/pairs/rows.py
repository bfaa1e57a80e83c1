"""Pairs of any number, as the engine's rows. They read as `read_pairs` would read them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import chain

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, to_numpy, whole
from linker_spark.io.archives import PLAIN, packing_at
from linker_spark.io.parquet import RowGroups, row_groups
from linker_spark.io.storage import Location, Place, existing
from linker_spark.io.tables import read_record_batches
from linker_spark.pairs.columns import Roles, find_roles, tabulate, tabulate_more
from linker_spark.pairs.files import PairFile, concatenate, is_parquet, pair_file, pair_tables, read_pairs
from linker_spark.pairs.labels import stray_label
from linker_spark.runtime.engine import Engine, Rows, choose_engine

# The columns that follow the user's own: the normalised terms, the label as written, and the row's place.
X, Y, LABEL, ROW = "_linker_x", "_linker_y", "_linker_label", "_linker_row"
PARSED = pa.schema({X: pa.string(), Y: pa.string(), LABEL: pa.string(), ROW: pa.int64()})
TERMS = pa.schema({"x": pa.string(), "y": pa.string(), "label": pa.string()})

MAX_BYTES_READ_WHOLE = 8_000_000
_PACKING_RATIO = 8
_SECONDS_PER_PAIR = 2e-5  # of one core, for a typical job
_LINE_BITS = 40  # of `ROW`; the bits above number the file


@dataclass(frozen=True, eq=False)
class PairRows:
    """A user's pairs, with whatever other columns they have."""

    read: Callable[[Engine], Rows]
    size: int  # about how many rows
    source: str  # what to call them in a message
    term_columns: tuple[str, str]
    is_binary: bool
    where: Callable[[int], str]  # from `ROW` to "FILE, line N"
    in_memory: Callable[[], PairFile]  # for work that must hold them all, within the limits
    engine: Engine | None = None  # a caller's DataFrame stays on its session
    is_one_task: bool = False  # a quoted cell may span lines, so a text file cannot be cut unread

    @classmethod
    def of(cls, file: PairFile, source: str = "the pairs") -> "PairRows":
        """Pairs that are in memory already."""
        table = parsed(file, np.arange(len(file)))
        return cls(
            lambda engine: engine.rows(table),
            len(file),
            source,
            file.term_columns,
            file.is_binary,
            file.where,
            lambda: file,
        )

    @cached_property
    def rows(self) -> Rows:
        """The user's columns, and then those of `PARSED`."""
        return self.read(self.engine or choose_engine(self.size * _SECONDS_PER_PAIR))

    @property
    def terms(self) -> Rows:
        """`TERMS` of each row that has both. A label is `true`, `false` or a class in any letter case."""
        as_file = self.as_file

        def terms(batch: pa.Table) -> pa.Table:
            file = as_file(batch)
            labels = pa.nulls(len(file), pa.string()) if file.labels is None else file.labels
            return pa.Table.from_arrays([file.x, file.y, labels], schema=TERMS).filter(file.is_complete)

        return self.rows.select(*PARSED.names).map(terms, TERMS)

    @property
    def as_file(self) -> Callable[[pa.Table], PairFile]:
        """Turns a batch of `rows` into a `PairFile`, whose errors name the line. Tasks can call it."""
        return partial(_as_file, self.term_columns, self.is_binary, self.where)

    def for_work(self, core_seconds: float, *, bytes_held: float = 0) -> "PairRows":
        """The same pairs, on the engine that suits so much work."""
        return (
            self if self.engine else replace(self, engine=choose_engine(core_seconds, bytes_held=bytes_held))
        )


def read_pair_rows(place: Place, *, labelled: bool = False) -> PairRows:
    """As `read_pairs`, for any number of rows. Of large files, only the head is read until they are used."""
    location = existing(place)
    tables = pair_tables(location)
    if sum(map(_unpacked_size, tables)) <= MAX_BYTES_READ_WHOLE:
        return PairRows.of(read_pairs(location, labelled=labelled), str(location))
    each = [(_parquet_pieces if is_parquet(table) else _text_pieces)(table, labelled) for table in tables]
    head = concatenate([next(pieces[0].read())[0] for pieces in each if pieces])
    pieces, nothing = list(chain(*each)), head.take(np.arange(0))
    nothing, schema = replace(nothing, where=str), parsed(nothing, np.arange(0)).schema

    def parse(number: int) -> Iterator[pa.Table]:
        for file, lines in pieces[number].read():
            if labelled and nothing.is_binary and not file.is_binary:
                raise stray_label(file.written_labels, file.where)
            yield parsed(concatenate([nothing, file]), number << _LINE_BITS | lines.astype(np.int64))

    return PairRows(
        lambda engine: engine.generate(parse, range(len(pieces)), schema),
        sum(piece.size for piece in pieces),
        str(location),
        head.term_columns,
        head.is_binary,
        partial(_where, [piece.unit for piece in pieces]),
        partial(read_pairs, location, labelled=labelled),
        is_one_task=not all(map(is_parquet, tables)),
    )


def on_one_engine(several: Sequence[PairRows]) -> list[PairRows]:
    """The same pairs, all on the engine of the largest, or of a caller's DataFrame."""
    leader = max(several, key=lambda pairs: (pairs.engine is not None, pairs.size))
    return [pairs if pairs.engine else replace(pairs, engine=leader.rows.engine) for pairs in several]


def all_terms(several: Sequence[PairRows]) -> Rows:
    """The `terms` of one after another."""
    return reduce(lambda rows, more: rows.union(more), (pairs.terms for pairs in on_one_engine(several)))


@dataclass(frozen=True)
class _Piece:
    """One task's share of the input."""

    read: Callable[[], Iterator[tuple[PairFile, np.ndarray]]]  # batches, with their lines' numbers
    size: int
    unit: str  # "FILE, line"


def _text_pieces(file: Location, labelled: bool) -> list[_Piece]:
    head, roles, _ = tabulate(next(read_record_batches(file)), str(file))
    names, unit = head.column_names, f"{file}, line"

    def read() -> Iterator[tuple[PairFile, np.ndarray]]:
        batches = read_record_batches(file)
        first, _, first_lines = tabulate(next(batches), str(file))
        rest = (tabulate_more(records, names, str(file)) for records in batches)
        for table, lines in chain([(first, first_lines)], rest):
            if len(table):
                yield _numbered(table, roles, labelled, unit, lines)

    row_bytes = max(1, head.nbytes / max(1, len(head)) - 3 * len(names))  # a cell's offset, less a separator
    return [_Piece(read, int(_unpacked_size(file) / row_bytes), unit)]


def _parquet_pieces(place: Location, labelled: bool) -> list[_Piece]:
    def read(groups: RowGroups) -> Iterator[tuple[PairFile, np.ndarray]]:
        start = groups.first_row + 1
        for table in groups.read():
            yield _numbered(table, roles, labelled, f"{groups.file}, row", start + np.arange(len(table)))
            start += len(table)

    if not (pieces := row_groups(place)):
        return []
    head = next(pieces[0].read())
    roles = find_roles(head.column_names, [whole(column[:1000]) for column in head.columns], str(place))
    return [_Piece(partial(read, groups), groups.rows, f"{groups.file}, row") for groups in pieces]


def _numbered(
    table: pa.Table, roles: Roles, labelled: bool, unit: str, lines: np.ndarray
) -> tuple[PairFile, np.ndarray]:
    roles = roles if labelled else replace(roles, label=None)
    return pair_file(
        table, roles, labelled, unit.rpartition(",")[0], lambda row: f"{unit} {lines[row]}"
    ), lines


def _unpacked_size(table: Location) -> int:
    return table.size() * (_PACKING_RATIO if table.is_folder() or packing_at(table) != PLAIN else 1)


def parsed(file: PairFile, rows: np.ndarray) -> pa.Table:
    """The file as a batch of `PairRows.rows`."""
    labels = pa.nulls(len(file), pa.string()) if file.written_labels is None else file.written_labels
    columns = [*file.rows.columns, file.x, file.y, labels, from_numpy(rows.astype(np.int64))]
    return pa.Table.from_arrays(columns, schema=pa.schema([*file.rows.schema, *PARSED]))


def _as_file(
    term_columns: tuple[str, str], is_binary: bool, where: Callable[[int], str], batch: pa.Table
) -> PairFile:
    x, y, labels = (whole(batch[name]) for name in (X, Y, LABEL))
    rows = to_numpy(batch[ROW])
    return PairFile(
        batch.select(range(batch.column_names.index(X))),
        x,
        y,
        None if labels.null_count else labels,
        is_binary,
        term_columns,
        lambda row: where(int(rows[row])),
    )


def _where(units: Sequence[str], row: int) -> str:
    piece, line = divmod(row, 1 << _LINE_BITS)
    return f"{units[piece]} {line}"
