"""How many senses the bundled WordNet gives a term."""

from functools import cache

import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.graph.store import BUNDLED_WORDNET, open_graph


@cache
def sense_counts() -> dict[str, int]:
    """Holds every term of WordNet, and no other."""
    graph = open_graph(BUNDLED_WORDNET)
    naming = graph.edge_types.filter(graph.edge_types["naming"])["type"]
    edges = (graph.folder / "edges").read_table(schemas.EDGES)
    counts = edges.filter(pc.is_in(edges["type"], naming)).group_by("src").aggregate([([], "count_all")])
    named = counts.join((graph.folder / "nodes").read_table(schemas.NODES), "src", "id")
    return dict(zip(named["term"].to_pylist(), named["count_all"].to_pylist(), strict=True))
