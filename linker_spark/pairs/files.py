"""Pair files. docs/pairs.md says what they may look like."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import whole
from linker_spark.errors import LinkerError
from linker_spark.io.archives import PARQUET, packing_at
from linker_spark.io.parquet import row_groups
from linker_spark.io.storage import Location, Place, existing
from linker_spark.io.tables import MAX_ROWS, as_text, is_blank, read_records, unescaped
from linker_spark.pairs.columns import Roles, find_roles, tabulate
from linker_spark.pairs.compounds import split_compounds
from linker_spark.pairs.labels import TRUE_WORDS, are_binary, tidy_labels
from linker_spark.terms import normalise_queries

TRUE, FALSE = "true", "false"

_SPLITS = {"train": "train|training", "val": "val|valid|validation|dev", "test": "test"}
_SPLIT_ENDING = r"(_label)?(\.(tsv|csv|txt|tab|parquet))?(\.(gz|bz2|zst))?"


@dataclass(frozen=True, eq=False)
class PairFile:
    """Entry i of every array is about row i of `rows`."""

    rows: pa.Table  # as the user wrote them
    x: pa.Array  # normalised
    y: pa.Array
    written_labels: pa.Array | None
    is_binary: bool
    term_columns: tuple[str, str]  # the names of x and y in `rows`
    where: Callable[[int], str]  # "FILE, line N"

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def labels(self) -> pa.Array | None:
        """`true` and `false` in a binary file, and otherwise the classes as written."""
        if self.written_labels is None or not self.is_binary:
            return self.written_labels
        holds = pc.is_in(pc.utf8_lower(self.written_labels), pa.array(sorted(TRUE_WORDS)))
        return pc.if_else(holds, TRUE, FALSE)

    @property
    def is_complete(self) -> pa.Array:
        """Which rows have both terms. Only a DataFrame's may lack one."""
        return pc.and_(*(pc.binary_length(end).cast(pa.bool_()) for end in (self.x, self.y)))

    def column(self, name_or_number: str) -> pa.ChunkedArray:
        """As text, by its name in any letter case, or by its number from 1."""
        names = [name.lower() for name in self.rows.column_names]
        numbers = [str(number + 1) for number in range(len(names))]
        for choices in (names, numbers):
            if name_or_number.lower() in choices:
                return as_text(self.rows[choices.index(name_or_number.lower())])
        known = ", ".join(self.rows.column_names)
        raise LinkerError(f"The pairs have no column '{name_or_number}'; they have {known}.")

    def take(self, rows: np.ndarray) -> "PairFile":
        return replace(
            self,
            rows=self.rows.take(rows),
            x=self.x.take(rows),
            y=self.y.take(rows),
            written_labels=None if self.written_labels is None else self.written_labels.take(rows),
            where=lambda row: self.where(int(rows[row])),
        )


def read_pairs(place: Place, *, labelled: bool = False) -> PairFile:
    """A pair file, Parquet, or all the splits of a dataset folder.

    Without `labelled`, a column that does not hold usable labels is just another column.
    """
    tables = pair_tables(existing(place))
    files = [
        _read_parquet(table, labelled) if is_parquet(table) else _read_text(table, labelled)
        for table in tables
    ]
    return concatenate(files) if len(files) > 1 else files[0]


def pair_tables(location: Location) -> list[Location]:
    """The text files, and the Parquet files and folders, that the pairs at a place are in."""
    if not location.is_folder():
        return [location]
    if splits := split_files(location):
        return [table for split in splits.values() for table in pair_tables(split)]
    parts = [file for file in location.files() if file.size()]
    if parts and all(map(is_parquet, parts)):
        return [location]
    if not parts or not all(part.name.startswith("part-") for part in parts):
        raise LinkerError(f"{location} is a folder with no train, val or test file, and is not Parquet.")
    return parts


def from_table(table: pa.Table, *, labelled: bool = False, source: str = "the pairs") -> PairFile:
    """The columns are found as in a file with a header."""
    _check_row_count(table.num_rows, source)
    roles = find_roles(table.column_names, [whole(column[:1000]) for column in table.columns], source)
    return pair_file(table, roles, labelled, source, lambda row: f"{source}, row {row + 1}")


def distinct_pairs(files: Iterable[PairFile]) -> pa.Table:
    """Sorted, so that the order of files and rows changes nothing."""
    pairs = pa.concat_tables([pa.table({"x": file.x, "y": file.y}) for file in files])
    return pairs.group_by(["x", "y"]).aggregate([]).sort_by([("x", "ascending"), ("y", "ascending")])


def split_files(folder: Location) -> dict[str, Location]:
    children = folder.children() if folder.is_folder() else []
    files = {}
    for split, spellings in _SPLITS.items():
        found = [
            file for file in children if re.fullmatch(f"({spellings}){_SPLIT_ENDING}", file.name.lower())
        ]
        if len(found) > 1:
            raise LinkerError(
                f"{folder} has two {split} files, {found[0].name} and {found[1].name}. Keep one."
            )
        if found:
            files[split] = found[0]
    return files


def is_parquet(table: Location) -> bool:
    """Whether one of `pair_tables` is Parquet, not text."""
    return table.is_folder() or packing_at(table) == PARQUET


def _read_text(file: Location, labelled: bool) -> PairFile:
    table, roles, lines = tabulate(read_records(file), str(file))
    return pair_file(table, roles, labelled, str(file), lambda row: f"{file}, line {lines[row]}")


def _read_parquet(location: Location, labelled: bool) -> PairFile:
    if not (pieces := row_groups(location)):
        raise LinkerError(f"{location} holds no pairs.")
    _check_row_count(sum(piece.rows for piece in pieces), str(location))
    table = pa.concat_tables(table for piece in pieces for table in piece.read())
    return from_table(table, labelled=labelled, source=str(location))


def _check_row_count(count: int, source: str) -> None:
    if count > MAX_ROWS:
        raise LinkerError(f"{source}: {count:,} rows is past the limit of {MAX_ROWS:,}. Split them.")


def pair_file(
    table: pa.Table, roles: Roles, labelled: bool, source: str, where: Callable[[int], str]
) -> PairFile:
    """The rows with their terms normalised, and their labels checked if they are `labelled`."""
    if not table.num_rows:
        raise LinkerError(f"{source} holds no pairs.")
    x, y = (_terms(table[index], name, where) for index, name in ((roles.x, "x"), (roles.y, "y")))
    if roles.x == roles.y:
        x, y = split_compounds(x, where)
    labels = None
    try:
        if roles.label is None:
            raise LinkerError(f"{source} has no labels. Add a column named label, such as true or false.")
        labels = tidy_labels(_filled(table[roles.label], "the label", where), where)
    except LinkerError:
        if labelled:
            raise
    names = table.column_names[roles.x], table.column_names[roles.y]
    return PairFile(table, x, y, labels, are_binary(labels), names, where)


def _filled(column: pa.ChunkedArray, what: str, where: Callable[[int], str]) -> pa.Array:
    text = whole(as_text(column))
    if (blank := is_blank(text)).any():
        raise LinkerError(f"{where(int(blank.argmax()))}: {what} is empty. Fill it in or remove the row.")
    return text


def _terms(column: pa.ChunkedArray, name: str, where: Callable[[int], str]) -> pa.Array:
    return normalise_repeated(_filled(column, f"the term {name}", where), unescaped)


def normalise_repeated(
    terms: pa.Array | pa.ChunkedArray, prepare: Callable[[pa.Array], pa.Array] = whole
) -> pa.Array:
    """As `normalise_queries`, once for each distinct term, since pairs share terms."""
    encoded = whole(terms).dictionary_encode()
    return normalise_queries(prepare(encoded.dictionary)).take(encoded.indices)


def concatenate(files: Sequence[PairFile]) -> PairFile:
    """One file after another. Where their columns differ, all are text."""
    starts = np.cumsum([0, *map(len, files)])

    def where(row: int) -> str:
        index = int(np.searchsorted(starts, row, "right")) - 1
        return files[index].where(row - starts[index])

    names = files[0].term_columns
    tables = [file.rows.rename_columns(dict(zip(file.term_columns, names, strict=True))) for file in files]
    if len({table.schema.remove_metadata() for table in tables}) > 1:
        tables = [pa.table(list(map(as_text, table.columns)), table.column_names) for table in tables]
    each_labels = [file.written_labels for file in files]
    labels = None if any(part is None for part in each_labels) else pa.concat_arrays(each_labels)
    x, y = pa.concat_arrays([file.x for file in files]), pa.concat_arrays([file.y for file in files])
    rows = pa.concat_tables(tables, promote_options="default")
    return PairFile(rows, x, y, labels, are_binary(labels), names, where)
