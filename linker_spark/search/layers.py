"""Judges pairs that have too many path types to list, by reachability in their layered graphs."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import product
from typing import Any

import pyarrow as pa

from linker_spark import schemas, steps
from linker_spark.terms import CONCEPT_PREFIX

Edge = dict[str, Any]
MAX_WAYS = 16  # to a node, that are tried where the first might turn into a detour


def accepted_paths(
    layers: pa.Table, edge_types: Collection[str], required: Collection[str] | None = None
) -> pa.Table:
    """For each pair that has one, a path of listed types with a `required` key among them, counted once.

    The layers of a search for required types may hold a node twice. No path that is returned does.
    """
    by_pair: dict[tuple[str, str, str], dict[int, list[Edge]]] = defaultdict(lambda: defaultdict(list))
    for edge in layers.to_pylist():
        by_pair[edge["x"], edge["y"], edge["resource"]][edge["depth"]].append(edge)
    rows = []
    for (x, y, resource), by_depth in by_pair.items():
        marks = not x.startswith(CONCEPT_PREFIX), not y.startswith(CONCEPT_PREFIX)
        if path := _accepted_path(by_depth, edge_types, required, *marks):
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
    by_depth: dict[int, list[Edge]],
    edge_types: Collection[str],
    required: Collection[str] | None,
    x_is_term: bool,
    y_is_term: bool,
) -> list[Edge]:
    # Keyed by the node, by whether the way there used only naming edges, which a whitelist may refuse,
    # and by whether it has used a required one.
    reached: dict[tuple[str, bool, bool], list[list[Edge]]] = {
        (edge["src"], True, required is None): [[]] for edge in by_depth[0]
    }
    depths = Counter(node for edges in by_depth.values() for node in {edge["dst"] for edge in edges})
    repeated = {node for node, count in depths.items() if count > 1 and required is not None}
    for depth in range(len(by_depth)):
        first, is_end = x_is_term and depth == 0, depth == len(by_depth) - 1
        last = y_is_term and is_end
        extended: dict[tuple[str, bool, bool], dict[frozenset[str], list[Edge]]] = defaultdict(dict)
        for edge in sorted(by_depth[depth], key=lambda edge: (edge["step"], edge["src"], edge["dst"])):
            if steps.marked(edge["step"], first=first, last=last) not in edge_types:
                continue
            is_required = steps.split_step(edge["step"])[0] in (required or ())
            for named, met in product((False, True), repeat=2):
                for path in reached.get((edge["src"], named, met), ()):
                    passed = frozenset(
                        repeated.intersection(step["dst"] for step in path) if repeated else ()
                    )
                    ways = extended[edge["dst"], named and _only_names(edge, first, last), met or is_required]
                    if len(ways) < MAX_WAYS and (is_end or edge["dst"] not in passed):
                        ways.setdefault(passed, [*path, edge])
        reached = {state: list(ways.values()) for state, ways in extended.items() if ways}
    allows_same = steps.SAME_CONCEPT in edge_types
    return next(
        (ways[0] for (_, named, met), ways in reached.items() if met and (allows_same or not named)), []
    )


def _only_names(edge: Edge, first: bool, last: bool) -> bool:
    return edge["naming"] and first != last and steps.split_step(edge["step"])[1] == first


def _is_same_concept(path: list[Edge], x_is_term: bool, y_is_term: bool) -> bool:
    return all(
        _only_names(edge, x_is_term and depth == 0, y_is_term and depth == len(path) - 1)
        for depth, edge in enumerate(path)
    )
