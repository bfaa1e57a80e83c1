"""Finds the nodes of terms in Spark, by the search's own rules and with no index."""

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from linker_spark.graph.store import Graph
from linker_spark.runtime.dataframes import from_arrow
from linker_spark.runtime.spark import get_spark
from linker_spark.search.ends import CANDIDATES, Candidates


def candidate_nodes(nodes: DataFrame, asked: DataFrame, exact_terms: bool) -> DataFrame:
    """The nodes that may go by a `text` of `asked`."""
    own_text = F.coalesce("term", "key")
    found = nodes.join(asked, own_text == F.col("text"), how="left_semi")
    if exact_terms:
        return found
    by_folded = nodes.join(asked, F.col("folded") == F.col("text"), how="left_semi")
    return found.unionByName(by_folded.join(asked, own_text == F.col("text"), how="left_anti"))


def spark_candidates(graph: Graph) -> Candidates:
    def candidates(texts: pa.Array) -> pa.Table:
        spark = get_spark()
        asked = from_arrow(spark, pa.table({"text": texts.unique()}))
        rows = candidate_nodes(graph.read(spark, "nodes"), asked, exact_terms=False).select(*CANDIDATES.names)
        return pa.Table.from_pylist([row.asDict() for row in rows.collect()], CANDIDATES)

    return candidates
