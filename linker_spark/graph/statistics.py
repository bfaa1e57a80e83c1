"""A graph's hubs and connected components: by GraphFrames at any size, or by SciPy on one machine."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from linker_spark import schemas
from linker_spark.graph.index import Index
from linker_spark.graph.store import Graph
from linker_spark.io.storage import Location
from linker_spark.runtime.spark import get_spark, runs_locally

_HUBS = 20
_HUB_COLUMNS = ["kind", "key", "name", "degree"]


@dataclass(frozen=True)
class Survey:
    """A graph's components and hubs."""

    hubs: list[dict[str, Any]]  # the highest degree first; self-loops do not count
    components_by_size: dict[int, int]
    component_of: Callable[[pa.Table], list[tuple[str, int]]]  # each `query`, with its `id`'s component


def survey_index(index: Index) -> Survey:
    """Its ids are the index's own numbers."""
    offsets, neighbours, _ = index.adjacency
    degrees = np.diff(offsets)
    tied = np.flatnonzero(degrees >= max(1, np.sort(degrees)[-_HUBS:][0]))
    kinds = np.where(index.are_terms(tied), schemas.TERM, schemas.CONCEPT)
    hubs = pa.table([kinds, *index.keys_and_names(tied), degrees[tied]], _HUB_COLUMNS)
    hubs = hubs.sort_by([("degree", "descending"), ("kind", "ascending"), ("key", "ascending")])[:_HUBS]

    links = sparse.csr_array((np.ones(len(neighbours)), neighbours, offsets), [len(degrees)] * 2, copy=True)
    component = connected_components(links, directed=False)[1]
    return Survey(
        hubs.to_pylist(),
        Counter(np.bincount(component).tolist()),
        lambda nodes: list(zip(nodes["query"].to_pylist(), component[nodes["id"]].tolist(), strict=True)),
    )


def survey_graphframe(graph: Graph, scratch: Location) -> Survey:
    """A graph's components and hubs, found by GraphFrames."""
    from pyspark.sql import functions as F

    from linker_spark.graph.frames import load_graphframes
    from linker_spark.runtime.dataframes import from_arrow, sized_for, written_out

    spark = get_spark()
    nodes, edges = graph.read(spark, "nodes"), graph.read(spark, "edges").select("src", "dst")
    frame = load_graphframes(spark)(nodes.select("id"), edges.where(edges.src != edges.dst))
    local = runs_locally(spark)
    if not local:  # a checkpoint on an executor is lost with it
        spark.sparkContext.setCheckpointDir((scratch / "checkpoints").spark_uri)
    with sized_for(spark, graph.manifest["counts"]["edges"]):
        degrees = frame.degrees
        least = min((row.degree for row in degrees.orderBy(F.desc("degree")).take(_HUBS)), default=1)
        tied = nodes.join(degrees.where(degrees.degree >= least), "id", how="inner").select(*_HUB_COLUMNS)
        hubs = [row.asDict() for row in tied.orderBy(F.desc("degree"), "kind", "key").take(_HUBS)]

        cached = frame.connectedComponents("two_phase", broadcastThreshold=-1, use_local_checkpoints=local)
        try:
            components = written_out(cached, scratch / "components")
        finally:
            cached.unpersist()
        sizes = components.groupBy("component").agg(F.count("*").alias("size")).groupBy("size").count()
        by_size = {row.size: row["count"] for row in sizes.collect()}

    def component_of(asked: pa.Table) -> list[tuple[str, int]]:
        found = components.join(from_arrow(spark, asked), "id", how="inner").collect()
        return [(row.query, row.component) for row in found]

    return Survey(hubs, by_size, component_of)
