"""Brings each batch of pairs the paths that a task cannot search for by itself.

A task searches a graph's index on its own. Paths that are stored, in a corpus, or found by joins come from
jobs of their own, and are shuffled together with the rows that ask for them.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import from_numpy, to_numpy
from linker_spark.evidence.paths import pair_keys, restrict
from linker_spark.evidence.sources import ORDINARY, Request, Sources, was_asked
from linker_spark.io.provenance import GRAPH
from linker_spark.io.storage import Location
from linker_spark.pairs.rows import X, Y
from linker_spark.runtime.engine import Rows, recut
from linker_spark.search.dispatch import search_rows
from linker_spark.search.job import PAIR, SEARCH
from linker_spark.search.settings import FOUND_TABLES, Found, Thinning

_Readers = list[Callable[[], Found]]

_TAG = "_linker_tag"  # which table of which request a row belongs to; null for a row that asks
_CARRIED = {
    column.name: pa.field(f"_linker_found_{column.name}", column.type)
    for schema in FOUND_TABLES.values()
    for column in schema
    if column.name not in PAIR.names
}
_NAMES = {"x": X, "y": Y} | {name: column.name for name, column in _CARRIED.items()}


class Fetched:
    """The parts that hold the paths of some rows, which have the columns `X` and `Y`."""

    def __init__(self, rows: Rows, sources: Sources, requests: Sequence[Request], thin: Thinning) -> None:
        """Runs the searches that need jobs. `thin` is applied to each part of the ordinary ones."""
        self._rows, self._sources, self._thin = rows, sources, thin
        self._readers: dict[Request, _Readers] = {ORDINARY: list(sources.stored_parts())}
        joined = [
            name for name in sources.graph_names if sources.has_graph(name) and sources.needs_joins(name)
        ]
        corpora = [name for name, source in sources.by_name.items() if source.resource.kind != GRAPH]
        for number, name in enumerate([*joined, *corpora]):
            if sources.scratch:
                own = [request for request in requests if request.name == name]
                self._search(name, own, sources.scratch / f"fetched-{number}")
        self._readers = {request: readers for request, readers in self._readers.items() if readers}

    def __bool__(self) -> bool:
        return bool(self._readers)

    def map(
        self,
        stage: Callable[[pa.Table, Sources], pa.Table],
        schema: pa.Schema,
        batch_rows: int,
        keys: pa.Array | None = None,
    ) -> Rows:
        """`stage` of each batch, with sources that hold its paths. If any were fetched, the order is lost.

        `keys` are the `pair_keys` of all the rows, if they are few: other pairs' paths are then not shuffled.
        """
        shared, own, requests = self._sources.for_tasks(), self._rows.schema.names, list(self._readers)
        if not self:
            return self._rows.map(lambda batch: stage(batch, shared), schema, batch_rows)

        def unpack(batch: pa.Table) -> Iterator[pa.Table]:
            found = {request: _unpacked(batch, number) for number, request in enumerate(requests)}
            for asked in recut([batch.filter(batch[_TAG].is_null()).select(own)], batch_rows):
                yield stage(asked, shared.with_fetched(found))

        thin = self._thin if keys is None else partial(_restricted, keys, self._thin)
        return _together(self._rows, list(self._readers.items()), thin).map_groups([X, Y], unpack, schema)

    def _search(self, name: str, requests: list[Request], folder: Location) -> None:
        """Adds the requests' parts, and the ordinary paths of the pairs that no paths folder has."""
        sources, source = self._sources, self._sources.by_name[name]
        ordinary = self._not_stored(name).kept(folder / "pairs")
        is_needed = len(ordinary.first(1, "x"))
        if source.resource.kind != GRAPH:
            from linker_spark.text.corpus.lookup import search_corpus

            if is_needed:
                self._readers[ORDINARY] += search_corpus(
                    source.resource, ordinary, source.settings, folder / "text"
                )
            return
        pairs = self._pairs()
        asked = [
            _asked_under(rows, number) for number, rows in enumerate([ordinary, *[pairs] * len(requests)])
        ]
        searches = [source.search_settings, *(request.settings for request in requests)]
        if is_needed or requests:
            found = search_rows(
                sources.graph(name),
                reduce(lambda a, b: a.union(b), asked),
                searches,
                folder,
                sources.strategy,
            )
            self._readers[ORDINARY] += found[0]
            self._readers |= dict(zip(requests, found[1:], strict=True))

    def _pairs(self) -> Rows:
        return self._rows.select(X, Y).map(_complete_pairs, PAIR).aggregate(PAIR.names)

    def _not_stored(self, name: str) -> Rows:
        if not self._sources.by_name[name].stored:
            return self._pairs()

        def lacking(batch: pa.Table) -> pa.Table:
            pairs = _complete_pairs(batch.filter(batch[_TAG].is_null()).select([X, Y]))
            return pairs.filter(from_numpy(~was_asked(pair_keys(pairs), _unpacked(batch, 0).pairs, name)))

        stored = [(ORDINARY, list(self._sources.stored_parts()))]
        together = _together(self._rows.select(X, Y), stored, _statuses_alone)
        return together.map_groups([X, Y], lacking, PAIR).aggregate(PAIR.names)


def _together(rows: Rows, readers: Sequence[tuple[Request, _Readers]], thin: Thinning) -> Rows:
    """The rows and the parts' three tables as one table, in which each leaves the others' columns null."""
    schema = pa.schema([*rows.schema, pa.field(_TAG, pa.int32()), *_CARRIED.values()])
    schema = pa.schema(column.with_nullable(True) for column in schema)

    def widened(table: pa.Table) -> pa.Table:
        given = set(table.column_names)
        columns = [table[own.name] if own.name in given else pa.nulls(len(table), own.type) for own in schema]
        return pa.Table.from_arrays(columns, schema=schema)

    def read(part: tuple[int, Request, Callable[[], Found]]) -> Iterator[pa.Table]:
        number, request, reader = part
        found = thin(reader()) if request == ORDINARY else reader()
        for tag, name in enumerate(FOUND_TABLES, number * len(FOUND_TABLES)):
            table = getattr(found, name)
            table = table.rename_columns([_NAMES[column] for column in table.column_names])
            yield widened(table.append_column(_TAG, from_numpy(np.full(len(table), tag, np.int32))))

    parts = [(number, request, reader) for number, (request, own) in enumerate(readers) for reader in own]
    return rows.map(widened, schema).union(rows.engine.generate(read, parts, schema))


def _unpacked(batch: pa.Table, number: int) -> Found:
    tags = to_numpy(pc.fill_null(batch[_TAG], -1))
    tables = [
        batch.select([_NAMES[name] for name in schema.names])
        .filter(from_numpy(tags == tag))
        .rename_columns(schema.names)
        for tag, schema in enumerate(FOUND_TABLES.values(), number * len(FOUND_TABLES))
    ]
    return Found(*tables)


def _asked_under(pairs: Rows, number: int) -> Rows:
    return pairs.map(
        lambda batch: batch.append_column(SEARCH, from_numpy(np.full(len(batch), number, np.int32))),
        PAIR.append(SEARCH),
    )


def _complete_pairs(batch: pa.Table) -> pa.Table:
    complete = pc.and_(*(pc.binary_length(end).cast(pa.bool_()) for end in batch.columns))
    return batch.rename_columns(PAIR.names).filter(complete)


def _restricted(keys: pa.Array, thin: Thinning, found: Found) -> Found:
    return thin(restrict(found, keys))


def _statuses_alone(found: Found) -> Found:
    return Found(found.paths[:0], found.pairs, found.layers[:0])
