"""A graph's tables as facts again, so that a changed graph goes through the one build step."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from linker_spark import schemas
from linker_spark.io.storage import Location
from linker_spark.readers.facts import DEFINITION, EDGES, GIVEN_NAME, NAMES, Facts
from linker_spark.runtime.dataframes import written_out


def described_edges(edges: DataFrame, edge_types: DataFrame) -> DataFrame:
    """The edges with their type's `key`, `name` and `naming`."""
    return edges.join(F.broadcast(edge_types), "type", how="inner")


def to_facts(
    nodes: DataFrame, edges: DataFrame, scratch: Location, definitions: DataFrame | None = None
) -> Facts:
    """Facts from nodes and described edges. An edge with an end that is not among the nodes is left out."""
    is_term = F.col("kind") == schemas.TERM
    keyed = edges.select(
        "src", "dst", F.col("key").alias("type"), F.col("name").alias("type_name"), "rank", "naming"
    )
    for end in ("src", "dst"):
        ends = nodes.select(
            F.col("id").alias(end), F.col("key").alias("end"), is_term.alias(f"{end}_is_term")
        )
        keyed = keyed.join(ends, end, how="inner").drop(end).withColumnRenamed("end", end)
    keyed = written_out(keyed, scratch / "edges")

    name = F.when(is_term, F.col("term")).otherwise(F.col("name"))
    node_names = nodes.select("key", is_term, name, F.lit(GIVEN_NAME), F.lit(True))
    type_names = keyed.select("type", F.lit(False), "type_name", F.lit(GIVEN_NAME), F.lit(False)).distinct()
    names = node_names.toDF(*NAMES.names).union(type_names)
    if definitions is not None:
        names = names.union(
            definitions.select("key", F.lit(False), "definition", F.lit(DEFINITION), F.lit(False))
        )
    return Facts.of(keyed.select(*EDGES.names), names)
