"""To and from GraphFrames, which needs the `graphframes` extra and a jar from Maven Central."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from linker_spark import schemas
from linker_spark.errors import LinkerError
from linker_spark.graph.assemble import assemble
from linker_spark.graph.build import write_graph
from linker_spark.graph.store import Graph, open_graph
from linker_spark.graph.to_facts import described_edges, to_facts
from linker_spark.io.storage import Location, Place, locate
from linker_spark.log import log
from linker_spark.readers.facts import GIVEN_NAME, LABEL, NAMES, Facts, concept_edges
from linker_spark.runtime.dataframes import from_arrow, written_out
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import get_spark
from linker_spark.terms import normalise

if TYPE_CHECKING:
    from graphframes import GraphFrame

_RELEASES = {"3": "0.11.0", "4": "0.12.3"}  # for each major version of Spark
_TYPE_COLUMNS = ("relationship", "key", "type", "label", "predicate")
_UNTYPED = "edge"


def package(spark_version: str, scala_version: str) -> str:
    """The Maven coordinates of the jar."""
    major = spark_version.partition(".")[0]
    scala = ".".join(re.findall(r"\d+", scala_version)[:2])
    return f"io.graphframes:graphframes-spark{major}_{scala}:{_RELEASES.get(major, _RELEASES['4'])}"


def load_graphframes(spark: SparkSession) -> type["GraphFrame"]:
    """The GraphFrame class. Unless the session has a jar for it, the right one is fetched and added."""
    try:
        from graphframes import GraphFrame
    except ModuleNotFoundError:
        raise LinkerError(
            "This needs GraphFrames. In the checkout, run: pip install '.[graphframes]'"
        ) from None
    jvm = spark.sparkContext._jvm
    assert jvm is not None
    if not jvm.Thread.currentThread().getContextClassLoader().getResource("org/graphframes/GraphFrame.class"):
        coordinates = package(spark.version, jvm.scala.util.Properties.versionNumberString())
        log.info("Adding %s to Spark", coordinates)
        try:
            spark.sql(f"ADD JAR 'ivy://{coordinates}'")
        except (Py4JError, PySparkException):
            raise LinkerError(
                f"Spark could not fetch {coordinates} from Maven Central. Give spark-submit that jar and "
                "its graphframes-graphx jar with --jars, or a mirror with --repositories."
            ) from None
    return GraphFrame


def to_graphframe(graph: Place | Graph) -> "GraphFrame":
    """Its vertices are the `nodes` table. Its edges have their type's `key`, `name` and `naming` too."""
    stored, spark = open_graph(graph), get_spark()
    edges = described_edges(stored.read(spark, "edges"), from_arrow(spark, stored.edge_types))
    columns = (*schemas.EDGES.names, "key", "name", "naming")
    return load_graphframes(spark)(stored.read(spark, "nodes"), edges.select(*columns))


def from_graphframe(
    frame: "GraphFrame",
    output: Place,
    *,
    term_column: str | None = None,
    type_column: str | None = None,
    name: str | None = None,
    index: bool = True,
    overwrite: bool = False,
) -> Graph:
    """Stores a GraphFrame as a graph, which can then be searched like any other.

    One that came from `to_graphframe` keeps its terms and types. In any other, each vertex is a concept
    whose term is in `term_column` (by default `name`, else `id`), and `type_column` (by default
    `relationship`, `type` or the like) gives each edge's type.
    """
    vertices, edges = frame.vertices, frame.edges
    settings = {"term_column": term_column, "type_column": type_column}
    is_ours = set(schemas.NODES.names) <= set(vertices.columns) and {"key", "name", "rank", "naming"} <= set(
        edges.columns
    )
    with write_graph(output, {}, settings, name=name, index=index, overwrite=overwrite) as out:
        if is_ours and not (term_column or type_column):
            facts = to_facts(vertices, edges, out.scratch)
        else:
            term = _text_column(vertices, term_column, ("name", "id"))
            facts = _foreign_facts(
                vertices, term, edges, _text_column(edges, type_column, _TYPE_COLUMNS), out.scratch
            )
        assemble(facts, out, Progress())
    return open_graph(locate(output))


def _text_column(rows: DataFrame, chosen: str | None, usual: tuple[str, ...]) -> Column:
    if chosen and chosen not in rows.columns:
        raise LinkerError(f"The GraphFrame has no column '{chosen}' among {', '.join(rows.columns)}.")
    name = chosen or next((name for name in usual if name in rows.columns), None)
    return (rows[name] if name else F.lit(None)).cast("string")


def _foreign_facts(
    vertices: DataFrame, term: Column, edges: DataFrame, type: Column, scratch: Location
) -> Facts:
    def add_terms(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (batch.append_column("term", normalise(batch["name"])) for batch in batches)

    concepts = vertices.select(F.col("id").cast("string").alias("key"), term.alias("name")).dropna(
        subset="key"
    )
    concepts = written_out(
        concepts.mapInArrow(add_terms, "key string, name string, term string"), scratch / "named"
    )
    labels = concepts.where(concepts.term != "").select(
        F.col("term").alias("src"), F.lit(LABEL).alias("type"), F.col("key").alias("dst")
    )
    labels = concept_edges(labels).withColumns({"src_is_term": F.lit(True), "naming": F.lit(True)})
    ends = (F.col(end).cast("string").alias(end) for end in ("src", "dst"))
    links = edges.select(*ends, F.coalesce(type, F.lit(_UNTYPED)).alias("type")).dropna()
    names = concepts.select("key", F.lit(False), "name", F.lit(GIVEN_NAME), F.lit(True)).toDF(*NAMES.names)
    return Facts.of(labels.union(concept_edges(written_out(links, scratch / "links"))), names)
