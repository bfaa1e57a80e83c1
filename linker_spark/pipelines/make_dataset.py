"""`make-dataset`: labelled pairs from a graph's own edges, for a user who has no labels."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from linker_spark import schemas, steps
from linker_spark.errors import LinkerError
from linker_spark.graph.edge_types import find_edge_types
from linker_spark.graph.store import Graph
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Location, Place
from linker_spark.io.tables import write_delimited
from linker_spark.log import log
from linker_spark.pairs.datasets import open_dataset
from linker_spark.pairs.files import from_table
from linker_spark.readers.facts import LABEL
from linker_spark.runtime.dataframes import sized_for, written_out
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import get_spark
from linker_spark.search.dispatch import search_graph
from linker_spark.search.settings import LONGEST_PATH, SearchSettings
from linker_spark.terms import CONCEPT_PREFIX

DATASET = "dataset"
MAX_PAIRS = 2_000_000
_DRAWS = 12  # of an x for each y

Pair = tuple[str, str]


@dataclass(frozen=True)
class Recipe:
    """Which edges are the relation, and how many pairs to draw."""

    edge_types: Sequence[str] = ()  # x is the edge's source
    reversed_edge_types: Sequence[str] = ()  # y is
    positives: int = 2000
    negatives: float = 1  # for each positive
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.edge_types and not self.reversed_edge_types:
            raise LinkerError("Name the relation's edges with --edge-types or --reversed-edge-types.")
        if not (self.positives >= 1 and self.negatives > 0 and self.seed >= 0):
            raise LinkerError("--positives and --negatives must be above 0, and --seed cannot be negative.")
        if self.positives * (1 + self.negatives) > MAX_PAIRS:
            raise LinkerError(f"A dataset can have at most {MAX_PAIRS:,} pairs. Ask for fewer.")


def make_dataset(graph: Graph, output: Place, recipe: Recipe, *, overwrite: bool = False) -> None:
    """Writes a dataset folder: positives drawn from the edges, and negatives that they do not entail."""
    forward, backward = (
        find_edge_types(graph, patterns, with_ended=False)
        for patterns in (recipe.edge_types, recipe.reversed_edge_types)
    )
    inputs, progress = {"graph": graph.resource.place, "fingerprint": graph.fingerprint}, Progress()
    with write_output(
        output, DATASET, inputs=inputs, settings=asdict(recipe), overwrite=overwrite, reads=[graph.folder]
    ) as out:
        positives = _draw_positives(graph, forward, backward, recipe, out.scratch)
        if not positives:
            raise LinkerError(f"No edge of these types in {graph.name} has a term at both ends.")
        progress.report(f"drew {len(positives):,} positive pairs")
        negatives = _draw_negatives(
            graph, positives, _entailing(graph, forward, backward), recipe, out.scratch
        )
        if not negatives:
            raise LinkerError(f"{graph.name} relates every x to every y by these types, so none is negative.")
        rows = [(*pair, "True") for pair in positives] + [(*pair, "False") for pair in negatives]
        order = np.random.default_rng(recipe.seed).permutation(len(rows))
        table = pa.table(list(map(pa.array, zip(*rows, strict=True))), names=["x", "y", "label"]).take(order)
        dataset = open_dataset(from_table(table, labelled=True, source=graph.name), recipe.seed)
        out.counts |= {"positives": len(positives), "negatives": len(negatives)}
        for split, file in (("train", dataset.train), ("val", dataset.val), ("test", dataset.test)):
            if file is not None:
                write_delimited(file.rows, out.folder / f"{split}.tsv")
                out.counts[split] = len(file)


def _draw_positives(
    graph: Graph,
    forward: list[dict[str, Any]],
    backward: list[dict[str, Any]],
    recipe: Recipe,
    scratch: Location,
) -> list[Pair]:
    spark = get_spark()
    with sized_for(spark, graph.manifest["counts"]["edges"]):
        edges = graph.read(spark, "edges")
        terms = written_out(_main_terms(graph, graph.read(spark, "nodes"), edges), scratch / "terms")
        along, against = (
            edges.where(edges.type.isin([row["type"] for row in own])) for own in (forward, backward)
        )
        pairs = along.select("src", "dst").union(against.select("dst", "src"))
        for end, column in (("src", "x"), ("dst", "y")):
            pairs = pairs.join(terms.toDF(end, column), end, how="inner")
        pairs = pairs.select("x", "y").where("x != y").distinct()
        drawn = pairs.orderBy(F.xxhash64(F.lit(recipe.seed), "x", "y"), "x", "y").take(recipe.positives)
    return [(x, y) for x, y in drawn]


def _main_terms(graph: Graph, nodes: DataFrame, edges: DataFrame) -> DataFrame:
    """One `term` for each node's `id`. A rare sense of a word has none, since the word would mislead."""
    naming = [row for row in graph.edge_types.to_pylist() if row["naming"]]
    namings = edges.where(edges.type.isin([row["type"] for row in naming]))
    words = nodes.where(~nodes.term.startswith(CONCEPT_PREFIX)).select("id", "term")  # or it reads as a key
    named = (
        namings.where(F.coalesce("rank", F.lit(1)) == 1)
        .join(words.toDF("src", "term"), "src", how="inner")
        .join(nodes.select(F.col("id").alias("dst"), "name"), "dst", how="inner")
    )
    shown = F.translate(F.regexp_replace(F.lower("name"), r"\.[nvasr]\.\d+$", ""), "_", " ")
    is_label = F.col("type").isin([row["type"] for row in naming if row["key"] == LABEL])
    order = F.struct(F.col("term") != shown, ~is_label, F.length("term"), "term")
    concepts = named.groupBy("dst").agg(F.min(order).getField("term")).toDF("id", "term")
    return concepts.union(words.join(namings.select(F.col("dst").alias("id")), "id", how="left_anti"))


def _entailing(graph: Graph, forward: list[dict[str, Any]], backward: list[dict[str, Any]]) -> SearchSettings:
    """A search for any sign that a pair holds: a chain of the chosen edges, or one meaning for both."""
    chosen = [steps.forward(row["key"]) for row in forward] + [steps.backward(row["key"]) for row in backward]
    types = {
        steps.marked(step, first=a, last=b) for step in chosen for a in (False, True) for b in (False, True)
    }
    for row in graph.edge_types.to_pylist():
        if row["naming"]:
            types.add(steps.marked(steps.forward(row["key"]), first=True, last=False))
            types.add(steps.marked(steps.backward(row["key"]), first=False, last=True))
    allowed = frozenset({*types, steps.SAME_TERM, steps.SAME_CONCEPT})
    return SearchSettings(LONGEST_PATH, exact_terms=True, edge_types=allowed, witness_only=True)


def _draw_negatives(
    graph: Graph, positives: list[Pair], entailing: SearchSettings, recipe: Recipe, scratch: Location
) -> list[Pair]:
    """Each y is as common as among the positives, so that it alone says nothing of the label."""
    random = np.random.default_rng(recipe.seed)
    xs = sorted({x for x, _ in positives})
    wanted = max(1, round(len(positives) * recipe.negatives))
    open_ys = [positives[place % len(positives)][1] for place in range(wanted)]
    tried, negatives = set(positives), []
    for _ in range(_DRAWS):
        drawn = [
            (xs[x], y) for x, y in zip(random.integers(len(xs), size=len(open_ys)), open_ys, strict=True)
        ]
        unrelated = _unrelated(graph, sorted(set(drawn) - tried), entailing, scratch)
        tried.update(drawn)
        open_ys = []
        for pair in drawn:
            if pair in unrelated:
                unrelated.remove(pair)
                negatives.append(pair)
            else:
                open_ys.append(pair[1])
    if open_ys:
        log.warning("Found %d of %d negatives: the other ys hold for nearly every x.", len(negatives), wanted)
    return negatives


def _unrelated(graph: Graph, pairs: list[Pair], entailing: SearchSettings, scratch: Location) -> set[Pair]:
    if not pairs:
        return set()
    table = pa.table(list(map(pa.array, zip(*pairs, strict=True))), names=["x", "y"])
    statuses = search_graph(graph, table, entailing, scratch).pairs.to_pylist()
    return {(row["x"], row["y"]) for row in statuses if row["status"] == schemas.NO_PATH}
