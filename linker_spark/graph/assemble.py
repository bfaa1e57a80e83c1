"""The build step that all readers share: facts in, a graph's three tables out.

An id is a hash of a node's kind and key, so edges get theirs without a join. Spark shuffles the rows,
and each task then sorts its share in Arrow and writes it. In place, all the rows are one share.
"""

import hashlib
import json
import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from linker_spark import schemas
from linker_spark.errors import LinkerError
from linker_spark.graph import assemble_in_place as in_place
from linker_spark.graph.assemble_in_place import Salts
from linker_spark.graph.parts import EdgePart, NodePart, write_edge_part, write_node_part
from linker_spark.io.outputs import Output
from linker_spark.io.storage import Location
from linker_spark.readers.facts import MAX_EDGE_TYPES, Facts, check_edge_types
from linker_spark.readers.joins import frame_of
from linker_spark.runtime.dataframes import configured, from_arrow, sized_for
from linker_spark.runtime.on_spark import SparkRows
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import reporting

ID_BITS = 64


class NoEdgesError(LinkerError):
    """The facts hold no edge."""


Written = tuple[dict[str, bool], list[NodePart], list[EdgePart]]  # first, whether each type is a naming one


def assemble(facts: Facts, output: Output, progress: Progress) -> None:
    """Writes the tables, and records their counts and the fingerprint."""
    write = _write_on_spark if isinstance(facts.edges, SparkRows) else _write_in_place
    naming, nodes, edges = write(facts, output.folder, progress)
    names = {key: name for part in nodes for key, name in part.type_names.items()}
    types = [list(range(len(naming))), list(naming), [names.get(k, k) for k in naming], list(naming.values())]
    (output.folder / "edge_types" / "part-00000.parquet").write_table(pa.table(types, schemas.EDGE_TYPES))
    by_type = np.zeros(len(naming), np.int64)
    for part in edges:
        by_type[part.types] += part.counts
    terms, concepts = sum(part.terms for part in nodes), sum(part.concepts for part in nodes)
    output.counts |= {
        "nodes": terms + concepts,
        "edges": int(by_type.sum()),
        "edge_types": len(naming),
        "terms": terms,
        "concepts": concepts,
        "dangling": sum(part.dangling for part in nodes),
    }
    if defined := sum(part.definitions for part in nodes):
        output.counts["definitions"] = defined
    checksums = [sum(part.checksum for part in parts) % 2**64 for parts in (nodes, edges)]
    output.details["fingerprint"] = hashlib.sha256(json.dumps([checksums, types]).encode()).hexdigest()[:32]
    output.details["edges_by_type"] = dict(zip(naming, by_type.tolist(), strict=True))
    progress.report(f"wrote {by_type.sum():,} edges of {len(naming):,} types")


def _write_in_place(facts: Facts, folder: Location, progress: Progress) -> Written:
    edges, names, part = facts.edges.collect(), facts.names.collect(), "part-00000.parquet"
    naming = _in_order(in_place.survey_types(edges))

    def write_nodes(salts: Salts) -> list[NodePart]:
        rows = in_place.node_rows(edges, names, salts, ID_BITS)
        return [write_node_part(rows, folder / "nodes" / part, list(naming))]

    nodes, salts = _with_distinct_ids(write_nodes, folder, progress)
    rows = in_place.edge_rows(edges, list(naming), salts, ID_BITS)
    return naming, nodes, [write_edge_part(rows, folder / "edges" / part)]


def _write_on_spark(facts: Facts, folder: Location, progress: Progress) -> Written:
    edges, names = frame_of(facts.edges), frame_of(facts.names)
    spark = edges.sparkSession
    # Small input splits keep each task's table of distinct keys in memory.
    splits = {"spark.sql.files.maxPartitionBytes": "32m"}
    with configured(
        spark, splits | {"spark.sql.shuffle.partitions": str(spark.sparkContext.defaultParallelism)}
    ):
        with reporting(progress, "listing edge types"):
            naming, rows = _survey_types(edges, names)
        with sized_for(spark, rows) as tasks, reporting(progress, "gathering nodes"):
            write_nodes = partial(_write_nodes, edges, names, list(naming), folder / "nodes", tasks)
            nodes, salts = _with_distinct_ids(write_nodes, folder, progress)
        with reporting(progress, "gathering edges"):
            return naming, nodes, _write_edges(edges, list(naming), salts, folder / "edges", tasks)


def _in_order(types: list[tuple[str, bool]]) -> dict[str, bool]:
    if not types:
        raise NoEdgesError("The graph would have no edges.")
    check_edge_types(len(types), "The input")
    return dict(sorted(types))


def _with_distinct_ids(
    write_nodes: Callable[[Salts], list[NodePart]], folder: Location, progress: Progress
) -> tuple[list[NodePart], Salts]:
    salts: Salts = Counter()
    while True:
        parts = write_nodes(salts)
        if not (displaced := [node for part in parts for node in part.displaced]):
            progress.report(f"wrote {sum(part.terms + part.concepts for part in parts):,} nodes")
            return parts, salts
        salts.update(displaced)
        for table in ("nodes", "definitions"):
            (folder / table).delete()


def _survey_types(edges: DataFrame, names: DataFrame) -> tuple[dict[str, bool], int]:
    """Whether each edge type is a naming one, in the order of their keys, and the longer table's rows."""
    # The names are counted as a null type, which saves an action.
    rows = edges.select("type", "naming").union(names.select(F.lit(None), F.lit(False)))
    counts = rows.groupBy("type").agg(F.max("naming"), F.count("*")).limit(MAX_EDGE_TYPES + 2).collect()
    found = [row for row in counts if row.type is not None]
    typed, both = (sum(count for _, _, count in own) for own in (found, counts))
    return _in_order([(key, naming) for key, naming, _ in found]), max(typed, both - typed)


def _write_nodes(
    edges: DataFrame, names: DataFrame, types: list[str], folder: Location, tasks: int, salts: Salts
) -> list[NodePart]:
    ends = F.array(
        *(F.struct(F.col(e).alias("key"), F.col(f"{e}_is_term").alias("is_term")) for e in ("src", "dst"))
    )
    declared = edges.select(F.inline(ends)).distinct().withColumn("declares", F.lit(True))
    mentions = declared.unionByName(names, allowMissingColumns=True)
    rows = mentions.withColumn("id", _node_id("is_term", "key", salts)).repartition(tasks, "id")
    rows = rows.withColumn("checksum", F.xxhash64("id", F.expr("nullif(name, key)")))
    return _write_parts(rows, partial(write_node_part, types=types), folder)


def _write_edges(
    edges: DataFrame, types: list[str], salts: Salts, folder: Location, tasks: int
) -> list[EdgePart]:
    numbered = pa.table({"type": types, "number": np.arange(len(types), dtype=np.int32)})
    numbers = from_arrow(edges.sparkSession, numbered)
    rows = edges.join(F.broadcast(numbers), "type", how="inner").select(
        _node_id("src_is_term", "src", salts).alias("src"),
        _node_id("dst_is_term", "dst", salts).alias("dst"),
        F.col("number").alias("type"),
        "rank",
    )
    return _write_parts(rows.repartition(tasks, "src"), write_edge_part, folder)


def _node_id(is_term: str, key: str, salts: Salts) -> Column:
    hashed = F.xxhash64(is_term, key)
    for (kind, spelling), salt in salts.items():
        displaced = (F.col(is_term) == kind) & (F.col(key) == spelling)
        hashed = F.when(displaced, F.xxhash64(is_term, key, F.lit(salt))).otherwise(hashed)
    return F.shiftright(hashed, 64 - ID_BITS)


def _write_parts(rows: DataFrame, write: Callable[[pa.Table, Location], Any], folder: Location) -> list[Any]:
    """Calls `write(partition, file)` on the executors, and returns its summaries."""

    def write_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from pyspark import TaskContext

        if held := list(batches):
            file = folder / f"part-{TaskContext.get().partitionId():05}.parquet"  # type: ignore[union-attr]
            table = pa.Table.from_batches(held).combine_chunks()
            held.clear()
            yield pa.record_batch({"summary": [pickle.dumps(write(table, file))]})

    return [pickle.loads(row.summary) for row in rows.mapInArrow(write_partition, "summary binary").collect()]
