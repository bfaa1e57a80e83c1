"""Judges pairs that have too many path types to list, by reachability in their layered graphs."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

import pyarrow as pa

from linker_spark import schemas, steps
from linker_spark.terms import CONCEPT_PREFIX

Edge = dict[str, Any]


def accepted_paths(layers: pa.Table, edge_types: Collection[str] | None) -> pa.Table:
    """One path of listed types for each pair that has one, counted once. `None` lists every type."""
    by_pair: dict[tuple[str, str, str], dict[int, list[Edge]]] = defaultdict(lambda: defaultdict(list))
    for edge in layers.to_pylist():
        by_pair[edge["x"], edge["y"], edge["resource"]][edge["depth"]].append(edge)
    rows = []
    for (x, y, resource), by_depth in by_pair.items():
        marks = not x.startswith(CONCEPT_PREFIX), not y.startswith(CONCEPT_PREFIX)
        if path := _accepted_path(by_depth, edge_types, *marks):
            rows.append(
                {
                    "x": x,
                    "y": y,
                    "resource": resource,
                    "steps": [edge["step"] for edge in path],
                    "count": 1,
                    "via": [edge["dst"] for edge in path[:-1]],
                    "via_names": [edge["dst_name"] for edge in path[:-1]],
                    "same_concept": _is_same_concept(path, *marks),
                }
            )
    return pa.Table.from_pylist(rows, schemas.PATHS) if rows else pa.Table.from_batches([], schemas.PATHS)


def _accepted_path(
    by_depth: dict[int, list[Edge]], edge_types: Collection[str] | None, x_is_term: bool, y_is_term: bool
) -> list[Edge]:
    # Keyed by the node and by whether the way there used only naming edges, which a whitelist may refuse.
    reached: dict[tuple[str, bool], list[Edge]] = {(edge["src"], True): [] for edge in by_depth[0]}
    for depth in range(len(by_depth)):
        first, last = x_is_term and depth == 0, y_is_term and depth == len(by_depth) - 1
        extended: dict[tuple[str, bool], list[Edge]] = {}
        for edge in sorted(by_depth[depth], key=lambda edge: (edge["step"], edge["src"], edge["dst"])):
            if edge_types is None or steps.marked(edge["step"], first=first, last=last) in edge_types:
                for named in (False, True):
                    if (path := reached.get((edge["src"], named))) is not None:
                        still_named = named and _only_names(edge, first, last)
                        extended.setdefault((edge["dst"], still_named), [*path, edge])
        reached = extended
    allows_same = edge_types is None or steps.SAME_CONCEPT in edge_types
    return next((path for (_, named), path in reached.items() if allows_same or not named), [])


def _only_names(edge: Edge, first: bool, last: bool) -> bool:
    return edge["naming"] and first != last and steps.split_step(edge["step"])[1] == first


def _is_same_concept(path: list[Edge], x_is_term: bool, y_is_term: bool) -> bool:
    return all(
        _only_names(edge, x_is_term and depth == 0, y_is_term and depth == len(path) - 1)
        for depth, edge in enumerate(path)
    )
