"""A stored graph: its manifest and its three tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.io.outputs import read_manifest
from linker_spark.io.provenance import GRAPH, Resource
from linker_spark.io.storage import Location, Place, locate
from linker_spark.runtime.spark import runs_locally, spark_schema

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

BUNDLED_WORDNET = "wordnet"
WITH_PLACES = "#places"  # after a graph's place, and in the manifest of that view: see `places`
_BUNDLED_FOLDER = Path(__file__).parents[1] / "data" / "wordnet"
_TABLES = {
    "nodes": schemas.NODES,
    "edges": schemas.EDGES,
    "edge_types": schemas.EDGE_TYPES,
    "definitions": schemas.DEFINITIONS,
    "sense_counts": schemas.SENSE_COUNTS,
}


@dataclass(frozen=True)
class Graph:
    """A graph folder. Its manifest has `name`, `fingerprint` and `counts`."""

    folder: Location
    manifest: dict[str, Any]

    @property
    def name(self) -> str:
        """What paths and models call the graph."""
        return self.manifest["name"]

    @property
    def fingerprint(self) -> str:
        """A hash of its nodes and edges."""
        return self.manifest["fingerprint"]

    @property
    def is_bundled(self) -> bool:
        """Whether it is the WordNet that comes with the package."""
        return self.folder == locate(_BUNDLED_FOLDER)

    @property
    def place(self) -> str:
        """What `open_graph` opens it by, on any host."""
        stored = BUNDLED_WORDNET if self.is_bundled else self.folder.uri
        return stored + WITH_PLACES * (WITH_PLACES in self.manifest)

    @cached_property
    def edge_types(self) -> pa.Table:
        """The table of edge types. Row i describes type i."""
        from linker_spark.graph.places import with_located_in

        stored = (self.folder / "edge_types").read_table(schemas.EDGE_TYPES).sort_by("type")
        return with_located_in(stored) if WITH_PLACES in self.manifest else stored

    @cached_property
    def resource(self) -> Resource:
        """The graph as paths and models record it."""
        keys, names = (self.edge_types[column].to_pylist() for column in ("key", "name"))
        type_names = {key: name for key, name in zip(keys, names, strict=True) if name and name != key}
        return Resource(self.name, GRAPH, self.place, self.fingerprint, type_names)

    def summary(self) -> str:
        """The graph's name, size and folder, in one line."""
        counts = self.manifest["counts"]
        return f"{self.name}: {counts['nodes']:,} nodes and {counts['edges']:,} edges in {self.folder}"

    def batches(self, table: str, columns: Sequence[str], rows: int) -> Iterator[pa.RecordBatch]:
        """Some columns of a table, so many rows at a time."""
        yield from (self.folder / table).read_batches(list(columns), rows=rows)
        if table == "edges":
            yield from self.added_edges().select(columns).to_batches()

    def rows_among(self, table: str, column: str, values: pa.Array) -> pa.Table:
        """The rows that have one of the values in the column. Only those are held in memory."""
        schema = _TABLES[table]
        values = values.cast(schema.field(column).type)
        batches = self.batches(table, schema.names, 1 << 20)
        return pa.Table.from_batches(
            (b.filter(pc.is_in(b[column], values)).cast(schema) for b in batches), schema
        )

    def optional_table(self, table: str) -> pa.Table:
        """All of `definitions` or `sense_counts`. It is empty if the graph has none."""
        stored = self.folder / table
        return stored.read_table(_TABLES[table]) if stored.exists() else _TABLES[table].empty_table()

    def added_edges(self) -> pa.Table:
        """The edges that are worked out, and not stored."""
        from linker_spark.graph.places import located_in_edges

        if WITH_PLACES not in self.manifest:
            return pa.Table.from_batches([], schemas.EDGES)
        return located_in_edges(Graph(self.folder, {}))

    def read(self, spark: "SparkSession", table: str) -> "DataFrame":
        """One of the graph's tables as a DataFrame. An optional one that it lacks is empty."""
        from linker_spark.runtime.dataframes import from_arrow

        if table in ("definitions", "sense_counts") and not (self.folder / table).exists():
            return from_arrow(spark, self.optional_table(table))
        if self.is_bundled and not runs_locally(spark):  # its files are on the driver alone
            stored = from_arrow(spark, (self.folder / table).read_table(_TABLES[table]))
        else:
            stored = spark.read.schema(spark_schema(_TABLES[table])).parquet(
                (self.folder / table).spark_pattern
            )
        if table == "edges" and len(added := self.added_edges()):
            return stored.unionByName(from_arrow(spark, added))
        return stored


def open_graph(place: Place | Graph) -> Graph:
    """Opens a graph folder. `wordnet` is the bundled WordNet; a folder of that name is `./wordnet`."""
    if isinstance(place, Graph):
        return place
    if isinstance(place, str) and place.endswith(WITH_PLACES):
        from linker_spark.graph.places import with_places

        return with_places(open_graph(place.removesuffix(WITH_PLACES)))
    folder = locate(_BUNDLED_FOLDER if place == BUNDLED_WORDNET else place)
    return Graph(folder, read_manifest(folder, GRAPH))
