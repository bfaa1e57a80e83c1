"""Finds the nodes of terms in Spark, by the search's own rules and with no index."""

import pyarrow as pa
from pyspark.sql import functions as F

from linker_spark.graph.store import Graph
from linker_spark.runtime.dataframes import from_arrow
from linker_spark.runtime.spark import get_spark
from linker_spark.search.ends import CANDIDATES, Candidates


def spark_candidates(graph: Graph) -> Candidates:
    """For `find_ends`, when the texts are few and the graph is large."""

    def candidates(texts: pa.Array) -> pa.Table:
        spark = get_spark()
        nodes, asked = graph.read(spark, "nodes"), from_arrow(spark, pa.table({"text": texts.unique()}))
        by_own, by_folded = (
            nodes.join(asked, text == F.col("text"), how="left_semi")
            for text in (F.coalesce("term", "key"), F.col("folded"))
        )
        rows = by_own.unionByName(by_folded).select(*CANDIDATES.names).distinct()
        return pa.Table.from_pylist([row.asDict() for row in rows.collect()], CANDIDATES)

    return candidates
