"""Finds the two concepts that a mapping names, however it spells them."""

from collections.abc import Sequence
from functools import reduce

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from linker_spark import schemas
from linker_spark.graph.store import Graph
from linker_spark.readers.settings import defaults
from linker_spark.runtime.spark import get_spark

UNKNOWN, AMBIGUOUS = "an end is in none of the graphs", "its ends fit several graphs"
_YAGO_CLASS = r"^wordnet_.*_1(\d{8})$"
# WordNet's offsets change with every release, so its files are told apart by where the dog is.
_WORDNET_RELEASES = {"02084071-n": "wn30", "02086723-n": "wn31"}


def match_links(graphs: Sequence[Graph], stated: DataFrame) -> DataFrame:
    """`src`, `type`, `dst` and `fault`. Where that is null, the ends are keys in the linked graph."""
    names = reduce(DataFrame.unionByName, (_names(graphs, number) for number in range(len(graphs))))
    yago_classes = names.where(F.col("own_key").rlike(_YAGO_CLASS)).select(
        F.col("key").alias("src"),
        F.lit("wordnet_class").alias("type"),
        F.regexp_replace("own_key", _YAGO_CLASS, "wn30:$1-n").alias("dst"),
    )
    rows = stated.unionByName(yago_classes).distinct()
    for end in ("src", "dst"):
        found = names.select(*(F.col(column).alias(f"{end}_{column}") for column in ("name", "key", "graph")))
        rows = rows.join(found, _standard(F.col(end)) == F.col(f"{end}_name"), how="left")

    # Bare keys may occur in several graphs. Then the first end belongs to the earlier graph.
    fit = F.when(F.col("src_graph") < F.col("dst_graph"), 2).when(F.col("src_graph") > F.col("dst_graph"), 1)
    one_mapping = Window.partitionBy("src", "type", "dst")
    rows = rows.withColumn("fit", F.coalesce(fit, F.lit(0))).withColumn(
        "best", F.max("fit").over(one_mapping)
    )
    rows = rows.where(F.col("fit") == F.col("best")).withColumn("fits", F.count("*").over(one_mapping))
    fault = F.when(F.col("fit") == 0, UNKNOWN).when(F.col("fits") > 1, AMBIGUOUS)
    src, dst = (
        F.when(fault.isNull(), F.col(f"{end}_key")).otherwise(F.col(end)).alias(end) for end in ("src", "dst")
    )
    return rows.select(src, "type", dst, fault.alias("fault")).distinct()


def _names(graphs: Sequence[Graph], number: int) -> DataFrame:
    """A row for each way in which a mapping may name a concept: by its key alone, or with a prefix."""
    graph = graphs[number]
    concepts = graph.read(get_spark(), "nodes").where(F.col("kind") == schemas.CONCEPT)
    dogs = concepts.where(F.col("key").isin(*_WORDNET_RELEASES) & F.col("name").startswith("dog")).collect()
    namespaces, format = defaults("mappings")["namespaces"], graph.manifest["settings"].get("format")
    # A graph of plain triples, or a piece of a graph, may hold any resource's keys.
    unclaimed = namespaces.keys() - _WORDNET_RELEASES.values() - {other.name for other in graphs}
    resources = {format} if format in namespaces else unclaimed
    prefixes = {graph.name, *resources, *(_WORDNET_RELEASES[dog.key] for dog in dogs)}
    spellings = [
        _standard(F.col("key")),
        *(F.concat(F.lit(f"{prefix}:"), "key") for prefix in sorted(prefixes)),
    ]
    return concepts.select(
        F.explode(F.array_distinct(F.array(*spellings))).alias("name"),
        F.col("key").alias("own_key"),
        F.concat(F.lit(f"{graph.name}:"), "key").alias("key"),
        F.lit(number).alias("graph"),
    )


def _standard(identifier: Column) -> Column:
    """A well-known IRI as `resource:key`."""
    for resource, namespace in defaults("mappings")["namespaces"].items():
        identifier = F.regexp_replace(identifier, f"^(?:{namespace})", f"{resource}:")
    return F.regexp_replace(identifier, r"^freebase:([mg])\.", "freebase:/$1/")
