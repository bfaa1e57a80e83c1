"""`subgraph`: a graph cut down to some edge types, or to what lies near some nodes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from linker_spark.errors import LinkerError
from linker_spark.graph.assemble import assemble
from linker_spark.graph.build import write_graph
from linker_spark.graph.edge_types import find_edge_types
from linker_spark.graph.store import Graph, open_graph
from linker_spark.graph.to_facts import described_edges, to_facts
from linker_spark.io.storage import Location, Place, locate
from linker_spark.runtime.dataframes import from_arrow, sized_for, written_out
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import get_spark

MAX_HOPS = 32


@dataclass(frozen=True)
class Cut:
    """What to keep of a graph."""

    keep_properties: Sequence[str] = ()
    drop_properties: Sequence[str] = ()
    hops: int = 2  # from the seeds and the concepts that they name
    outgoing: bool = False  # hop only along edges, and so never from a class to all its members

    def __post_init__(self) -> None:
        if not 0 <= self.hops <= MAX_HOPS:
            raise LinkerError(f"--hops must be from 0 to {MAX_HOPS}, not {self.hops}.")


def cut_graph(
    graph: Graph,
    output: Place,
    cut: Cut,
    *,
    seeds: pa.ChunkedArray | None = None,
    name: str | None = None,
    index: bool = True,
    overwrite: bool = False,
    reads: Sequence[Place] = (),
) -> Graph:
    """Writes a part of a graph, in which every concept keeps its terms.

    `seeds` are ids of nodes, and `reads` the files that they came from.
    """
    types = wanted_types(graph, cut)
    spark, progress = get_spark(), Progress()
    inputs = {"graph": graph.resource.place, "fingerprint": graph.fingerprint}
    settings = asdict(cut) | {"seeds": None if seeds is None else len(seeds)}
    with (
        write_graph(
            output,
            inputs,
            settings,
            name=name,
            index=index,
            overwrite=overwrite,
            reads=[graph.folder, *reads],
        ) as out,
        sized_for(spark, graph.manifest["counts"]["edges"]),
    ):
        nodes = graph.read(spark, "nodes")
        edges = described_edges(graph.read(spark, "edges"), from_arrow(spark, types))
        if seeds is not None:
            core = _neighbourhood(
                edges, from_arrow(spark, pa.table({"id": seeds})), cut, out.scratch, progress
            )
            nodes = _with_their_terms(nodes, edges, core, out.scratch)
        elif cut.keep_properties:
            core = edges.where(~edges.naming).select(F.explode(F.array("src", "dst")).alias("id")).distinct()
            nodes = _with_their_terms(nodes, edges, written_out(core, out.scratch / "core"), out.scratch)
        assemble(to_facts(nodes, edges, out.scratch, graph.read(spark, "definitions")), out, progress)
        for table in ("exceptions", "sense_counts"):
            if (graph.folder / table).exists():
                (graph.folder / table).copy_to(out.folder / table)
    return open_graph(locate(output))


def wanted_types(graph: Graph, cut: Cut) -> pa.Table:
    """The rows of the graph's `edge_types` that the cut keeps."""
    kept, dropped = (
        {row["type"] for row in find_edge_types(graph, patterns, with_ended=True)}
        for patterns in (cut.keep_properties, cut.drop_properties)
    )
    wanted = [
        type not in dropped and (naming or type in kept or not kept)
        for type, naming in enumerate(graph.edge_types["naming"].to_pylist())
    ]
    return graph.edge_types.filter(wanted)


def _neighbourhood(
    edges: DataFrame, seeds: DataFrame, cut: Cut, scratch: Location, progress: Progress
) -> DataFrame:
    links = edges.where(~edges.naming) if cut.outgoing else edges
    steps = links.select(F.col("src").alias("id"), F.col("dst").alias("next"))
    if not cut.outgoing:
        steps = steps.union(links.select("dst", "src"))
    named = edges.where(edges.naming).join(seeds, edges.src == seeds.id, how="left_semi").select("dst")
    frontier = reached = written_out(seeds.union(named).distinct(), scratch / "hop-0")
    for hop in range(1, cut.hops + 1):
        further = steps.join(frontier, "id", how="left_semi").select(F.col("next").alias("id")).distinct()
        frontier = written_out(further.join(reached, "id", how="left_anti"), scratch / f"hop-{hop}")
        added = frontier.count()
        progress.report(f"hop {hop} of {cut.hops}: {added:,} more nodes")
        if not added:
            break
        reached = reached.union(frontier)
    return reached


def _with_their_terms(nodes: DataFrame, edges: DataFrame, core: DataFrame, scratch: Location) -> DataFrame:
    terms = edges.where(edges.naming).join(core, edges.dst == core.id, how="left_semi").select("src")
    return written_out(nodes.join(core.union(terms), "id", how="left_semi"), scratch / "nodes")
