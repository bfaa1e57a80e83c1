"""A graph's edge types as a user names them: by key or by name, with * as a wildcard."""

import difflib
from collections.abc import Iterable
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.graph.store import Graph
from linker_spark.readers.settings import matches


def find_edge_types(graph: Graph, patterns: Iterable[str], *, with_ended: bool) -> list[dict[str, Any]]:
    """Rows of `edge_types`. `with_ended` lets `P17` stand for `P17_ended` too."""
    types = graph.edge_types.to_pylist()
    found: dict[int, dict[str, Any]] = {}
    for pattern in patterns:
        own = [row for row in types if matches(row["key"], [pattern], with_ended=with_ended)]
        own = own or [row for row in types if matches(row["name"].lower(), [pattern.lower()])]
        if not own:
            spellings = {row[column] for row in types for column in ("key", "name")}
            near = " or ".join(difflib.get_close_matches(pattern, spellings))
            advice = f"Did you mean {near}?" if near else "`linker show --all` lists them."
            raise LinkerError(f"{graph.name} has no edge type '{pattern}'. {advice}")
        found |= {row["type"]: row for row in own}
    return [found[type] for type in sorted(found)]


def edge_type_counts(graph: Graph) -> list[dict[str, Any]]:
    """`key`, `name` and `edges` of each type, the commonest first."""
    counts = graph.manifest["edges_by_type"]
    rows = graph.edge_types.select(["key", "name"]).to_pylist()
    return sorted((row | {"edges": counts[row["key"]]} for row in rows), key=lambda row: -row["edges"])
