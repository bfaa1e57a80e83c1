"""A few of a graph's edges by name, from which its owner can tell whether it was read as they meant."""

from itertools import islice

import pyarrow as pa

from linker_spark import schemas
from linker_spark.graph.edge_types import edge_type_counts
from linker_spark.graph.store import Graph
from linker_spark.readers import joins
from linker_spark.runtime.engine import choose_engine

_EXAMPLES = 5
_SECONDS_PER_NODE = 1e-6


def example_edges(graph: Graph) -> list[str]:
    """Such as `oak -is a-> tree`: one of each of the commonest types, and more of those if they are few."""
    [edges] = islice(graph.batches("edges", schemas.EDGES.names, 1 << 18), 1)
    types = {row["key"]: row for row in graph.edge_types.to_pylist()}
    by_count = [types[row["key"]] for row in edge_type_counts(graph)]
    shown = ([type for type in by_count if not type["naming"]] or by_count)[:_EXAMPLES]
    numbers, chosen = edges["type"].to_numpy(), []
    for type in shown:
        rows = (numbers == type["type"]).nonzero()[0][: _EXAMPLES // len(shown)]
        chosen += [(edges["src"][row].as_py(), type["name"], edges["dst"][row].as_py()) for row in rows]
    engine = choose_engine(graph.manifest["counts"]["nodes"] * _SECONDS_PER_NODE, holds_gil=True)
    nodes = engine.read_parquet(graph.folder / "nodes", pa.schema(map(schemas.NODES.field, ("id", "name"))))
    found = joins.split(nodes, "id", *(end for src, _, dst in chosen for end in (src, dst)))[0].collect()
    names = dict(zip(*found.to_pydict().values(), strict=True))
    return [f"{names[src]} -{type}-> {names[dst]}" for src, type, dst in chosen]
