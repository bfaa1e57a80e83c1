"""`link-graphs`: several graphs as one, joined only where a mapping says that two concepts are the same.

Every key gets its graph's name in front. So each graph keeps term nodes of its own, and no path can
cross through a word that two of them happen to share.
"""

from collections.abc import Sequence
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from linker_spark.errors import LinkerError
from linker_spark.graph.assemble import assemble
from linker_spark.graph.build import write_graph
from linker_spark.graph.link_matching import match_links
from linker_spark.graph.store import Graph, open_graph
from linker_spark.graph.to_facts import described_edges, to_facts
from linker_spark.io.outputs import Output
from linker_spark.io.provenance import refuse_repeated_names
from linker_spark.io.storage import Place, locate
from linker_spark.readers.facts import Facts, concept_edges
from linker_spark.readers.files import find_files
from linker_spark.readers.joins import frame_of
from linker_spark.readers.reader import Inputs
from linker_spark.readers.settings import MAPPINGS, ReadSettings
from linker_spark.readers.staging import stage
from linker_spark.runtime.dataframes import from_arrow, sized_for, written_out
from linker_spark.runtime.on_spark import OnSpark
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import get_spark


def link_graphs(
    graphs: Sequence[Place | Graph],
    output: Place,
    *,
    mappings: Sequence[Place] = (),
    name: str | None = None,
    index: bool = True,
    overwrite: bool = False,
) -> Graph:
    """Writes several graphs as one, with an edge for each mapping between their concepts."""
    opened, progress = [open_graph(graph) for graph in graphs], Progress()
    if len(opened) < 2:
        raise LinkerError("Linking takes at least two graphs.")
    refuse_repeated_names(graph.resource for graph in opened)
    files = Inputs(find_files(mappings))
    inputs = {
        "graphs": {g.name: g.fingerprint for g in opened},
        "mappings": [str(locate(m)) for m in mappings],
    }
    with write_graph(
        output,
        inputs,
        {},
        name=name,
        index=index,
        overwrite=overwrite,
        reads=[*(g.folder for g in opened), *mappings],
    ) as out:
        spark = get_spark()
        with sized_for(spark, sum(graph.manifest["counts"]["edges"] for graph in opened)):
            stated = spark.createDataFrame([], "src string, type string, dst string")
            if mappings:
                staged = stage(files, ReadSettings(MAPPINGS), out.scratch, progress)
                stated = frame_of(staged.facts(progress, OnSpark(spark)).edges).select(*stated.columns)
                out.rejected.update(staged.rejected)
            links = _usable(written_out(match_links(opened, stated), out.scratch / "links"), out)
            progress.report(f"matched {out.counts['links']:,} links")
            parts = [_prefixed(graph, out, number) for number, graph in enumerate(opened)]
            edges = reduce(
                DataFrame.unionByName, [frame_of(part.edges) for part in parts], concept_edges(links)
            )
            assemble(
                Facts.of(edges, reduce(DataFrame.unionByName, [frame_of(part.names) for part in parts])),
                out,
                progress,
            )
    return open_graph(locate(output))


def _usable(links: DataFrame, out: Output) -> DataFrame:
    counts = dict(links.groupBy("fault").count().collect())  # type: ignore[arg-type, var-annotated]
    out.counts["links"] = counts.pop(None, 0)
    out.details["skipped"] = counts
    if not out.counts["links"]:
        example = links.first()
        cause = f"{example.src} to {example.dst}: {example.fault}" if example else "there are no mappings"
        raise LinkerError(
            f"Nothing links these graphs ({cause}). Give --mapping a file of their concepts' keys."
        )
    return links.where(F.col("fault").isNull()).select("src", "type", "dst")


def _prefixed(graph: Graph, out: Output, number: int) -> Facts:
    spark = get_spark()
    key = F.concat(F.lit(f"{graph.name}:"), "key")
    nodes, definitions = (
        graph.read(spark, table).withColumn("key", key) for table in ("nodes", "definitions")
    )
    edges = described_edges(graph.read(spark, "edges"), from_arrow(spark, graph.edge_types))
    return to_facts(nodes, edges, out.scratch / f"facts-{number}", definitions)
