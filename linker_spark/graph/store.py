"""A stored graph: its manifest and its three tables."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from linker_spark import schemas
from linker_spark.io.outputs import read_manifest
from linker_spark.io.provenance import GRAPH, Resource
from linker_spark.io.storage import Location, Place, locate
from linker_spark.runtime.spark import runs_locally, spark_schema

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

BUNDLED_WORDNET = "wordnet"
_BUNDLED_FOLDER = Path(__file__).parents[1] / "data" / "wordnet"
_TABLES = {"nodes": schemas.NODES, "edges": schemas.EDGES, "edge_types": schemas.EDGE_TYPES}


@dataclass(frozen=True)
class Graph:
    """The manifest has `name`, `fingerprint`, and counts of `nodes`, `edges` and `edge_types`."""

    folder: Location
    manifest: dict[str, Any]

    @property
    def name(self) -> str:
        return self.manifest["name"]

    @property
    def fingerprint(self) -> str:
        return self.manifest["fingerprint"]

    @property
    def is_bundled(self) -> bool:
        return self.folder == locate(_BUNDLED_FOLDER)

    @cached_property
    def edge_types(self) -> pa.Table:
        """Row i describes type i."""
        return (self.folder / "edge_types").read_table(schemas.EDGE_TYPES).sort_by("type")

    @cached_property
    def resource(self) -> Resource:
        keys, names = (self.edge_types[column].to_pylist() for column in ("key", "name"))
        type_names = {key: name for key, name in zip(keys, names, strict=True) if name and name != key}
        place = BUNDLED_WORDNET if self.is_bundled else self.folder.uri
        return Resource(self.name, GRAPH, place, self.fingerprint, type_names)

    def summary(self) -> str:
        counts = self.manifest["counts"]
        return f"{self.name}: {counts['nodes']:,} nodes and {counts['edges']:,} edges in {self.folder}"

    def read(self, spark: "SparkSession", table: str) -> "DataFrame":
        """`nodes`, `edges` or `edge_types`."""
        if self.is_bundled and not runs_locally(spark):  # its files are on the driver alone
            from linker_spark.runtime.dataframes import from_arrow

            return from_arrow(spark, (self.folder / table).read_table(_TABLES[table]))
        return spark.read.schema(spark_schema(_TABLES[table])).parquet((self.folder / table).spark_pattern)


def open_graph(place: Place | Graph) -> Graph:
    """`wordnet` is the bundled WordNet; a folder of that name is `./wordnet`."""
    if isinstance(place, Graph):
        return place
    folder = locate(_BUNDLED_FOLDER if place == BUNDLED_WORDNET else place)
    return Graph(folder, read_manifest(folder, GRAPH))
