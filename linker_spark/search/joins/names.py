"""The two joins with the node table: terms to ids before the search, and ids to names after it."""

from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from linker_spark.arrays import from_numpy, to_numpy, whole
from linker_spark.graph.adjacency import positions
from linker_spark.io.storage import Location
from linker_spark.runtime.spark import run_tasks
from linker_spark.search.ends import CANDIDATES, encode_queries, lookup_texts
from linker_spark.search.joins.layout import NAMES, Layout
from linker_spark.search.lookup import candidate_nodes
from linker_spark.search.settings import FOUND_TABLES, Found
from linker_spark.search.stored import part_names, write_part
from linker_spark.search.tabulate import name_nodes

_MOST_BROADCAST_BYTES = 40 * 10**6


def write_candidates(spark: SparkSession, layout: Layout, pairs: pa.Table) -> None:
    """The nodes that the pairs' terms may stand for."""
    exact, word_forms = layout.job.searches[0].exact_terms, layout.job.searches[0].word_forms
    texts = lookup_texts(encode_queries(pairs).dictionary, exact, word_forms).unique()
    layout.shared("texts.parquet").write_table(pa.Table.from_arrays([texts], ["text"]))
    asked = _read_small(spark, layout.shared("texts.parquet"), "text string")
    found = candidate_nodes(layout.job.graph.read(spark, "nodes"), asked, exact)
    found.select(*CANDIDATES.names).write.parquet(layout.shared("candidates").spark_uri, mode="overwrite")


def write_named_results(spark: SparkSession, layout: Layout, groups: list[int]) -> None:
    unnamed = _read_small(spark, layout.shared("unnamed"), "id long, group int")
    named = (
        layout.job.graph.read(spark, "nodes").join(unnamed, "id", how="inner").select("group", *NAMES.names)
    )
    named.write.parquet(layout.shared("names").spark_uri, mode="overwrite", partitionBy="group")
    run_tasks(partial(_name_group, layout), groups)


def _read_small(spark: SparkSession, place: Location, schema: str) -> DataFrame:
    rows = spark.read.schema(schema).parquet(place.spark_pattern)
    return rows.hint("broadcast") if place.size() <= _MOST_BROADCAST_BYTES else rows


def _name_group(layout: Layout, group: int) -> None:
    names = (layout.shared("names") / f"group={group}").read_table(NAMES).sort_by("id")
    ids, keys, readable = to_numpy(names["id"]), whole(names["key"]), whole(names["name"])

    def keys_and_names(nodes: np.ndarray) -> tuple[pa.Array, pa.Array]:
        rows = from_numpy(positions(ids, nodes))
        return keys.take(rows), readable.take(rows)

    settled = layout.shared("settled") / str(group)
    for part in part_names(settled):
        found = Found(*(_read_numbered(settled / table / f"{part}.parquet", table) for table in FOUND_TABLES))
        write_part(
            layout.job.folder, f"{layout.job.prefix}-{group:05}-{part}", name_nodes(found, keys_and_names)
        )


def _read_numbered(file: Location, table: str) -> pa.Table:
    numbered = {"via": pa.list_(pa.int64()), "src": pa.int64(), "dst": pa.int64()}
    return file.read_table(
        pa.schema((field.name, numbered.get(field.name, field.type)) for field in FOUND_TABLES[table])
    )
