"""`profile-graph`: a graph's components, hubs and edge types, and how well it covers some pairs."""

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from linker_spark import schemas
from linker_spark.dataframes import from_arrow, sized_for, written_out
from linker_spark.graph.edge_types import edge_type_counts
from linker_spark.graph.frames import load_graphframes, to_graphframe
from linker_spark.graph.store import Graph
from linker_spark.outputs import write_output
from linker_spark.progress import Progress
from linker_spark.spark import get_spark, runs_locally
from linker_spark.storage import Location, Place
from linker_spark.tables import write_delimited

if TYPE_CHECKING:
    from graphframes import GraphFrame

PROFILE, PROFILE_FILE = "profile", "profile.json"
CONNECTED, APART = "connected", "not connected"
_LISTED = 20


def profile_graph(
    graph: Graph, output: Place, *, pairs: tuple[pa.Table, pa.Table] | None = None, overwrite: bool = False
) -> dict[str, Any]:
    """`pairs` is a table of normalised `x` and `y`, and one of the node `id` of each known `query`."""
    spark, progress = get_spark(), Progress()
    inputs = {"graph": graph.resource.place, "fingerprint": graph.fingerprint}
    with (
        write_output(output, PROFILE, inputs=inputs, settings={}, overwrite=overwrite) as out,
        sized_for(spark, graph.manifest["counts"]["edges"]),
    ):
        frame = to_graphframe(graph)
        profile: dict[str, Any] = {
            "graph": graph.name,
            "hubs": _hubs(frame),
            "edge_types": edge_type_counts(graph),
        }
        progress.report("found the hubs")
        components = _components(frame, out.scratch)
        sizes = components.groupBy("component").agg(F.count("*").alias("size")).groupBy("size").count()
        by_size = sorted(sizes.collect(), reverse=True)
        profile["components"] = [{"nodes": size, "components": count} for size, count in by_size]
        out.counts |= {key: graph.manifest["counts"][key] for key in ("nodes", "edges")}
        out.counts["components"] = sum(count for _, count in by_size)
        if pairs:
            statuses = _statuses(*pairs, components)
            write_delimited(pairs[0].append_column("status", [statuses]), out.folder / "pairs.tsv")
            out.counts["pairs"] = profile["pairs"] = dict(Counter(statuses).most_common())
        (out.folder / PROFILE_FILE).write_json(profile)
    return profile


def _hubs(frame: "GraphFrame") -> list[dict[str, Any]]:
    degrees = frame.degrees
    least = min(row.degree for row in degrees.orderBy(F.desc("degree")).take(_LISTED))
    hubs = frame.vertices.join(degrees.where(degrees.degree >= least), "id", how="inner")
    ranked = hubs.select("kind", "key", "name", "degree").orderBy(F.desc("degree"), "kind", "key")
    return [row.asDict() for row in ranked.take(_LISTED)]


def _components(frame: "GraphFrame", scratch: Location) -> DataFrame:
    spark = frame.edges.sparkSession
    local = runs_locally(spark)
    if not local:  # a checkpoint on an executor is lost with it
        spark.sparkContext.setCheckpointDir((scratch / "checkpoints").spark_uri)
    bare = load_graphframes(spark)(frame.vertices.select("id"), frame.edges.select("src", "dst"))
    components = bare.connectedComponents("two_phase", broadcastThreshold=-1, use_local_checkpoints=local)
    try:
        return written_out(components, scratch / "components")
    finally:
        components.unpersist()


def _statuses(pairs: pa.Table, nodes: pa.Table, components: DataFrame) -> list[str]:
    places = defaultdict(set)
    for row in components.join(from_arrow(components.sparkSession, nodes), "id", how="inner").collect():
        places[row.query].add(row.component)

    def status(x: str, y: str) -> str:
        if x not in places:
            return schemas.X_UNKNOWN if y in places else schemas.BOTH_UNKNOWN
        if y not in places:
            return schemas.Y_UNKNOWN
        return CONNECTED if places[x] & places[y] else APART

    return list(map(status, pairs["x"].to_pylist(), pairs["y"].to_pylist()))
