"""One task's share of a graph's nodes or edges: sorted, made distinct and written."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.arrays import to_numpy, whole
from linker_spark.io.storage import Location
from linker_spark.readers.facts import DEFINITION
from linker_spark.terms import fold

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class NodePart:
    """What a task says of the nodes that it wrote."""

    terms: int
    concepts: int
    dangling: int  # concepts that the input points to and never names
    definitions: int
    checksum: int
    type_names: dict[str, str]
    displaced: list[tuple[bool, str]]  # nodes whose id an earlier node has


@dataclass(frozen=True)
class EdgePart:
    """What a task says of the edges that it wrote."""

    types: np.ndarray
    counts: np.ndarray
    checksum: int


def write_node_part(rows: pa.Table, file: Location, types: list[str]) -> NodePart:
    """Writes nodes and their definitions, from a row that declares each node and one for each name."""
    rows = rows.append_column("length", pc.utf8_length(rows["name"]))
    rows = rows.sort_by([(c, "ascending") for c in ("id", "is_term", "key", "preference", "length", "name")])
    defines = pc.greater_equal(rows["preference"], DEFINITION).fill_null(False)
    definitions = rows.filter(defines)
    rows = rows.filter(pc.invert(defines)) if len(definitions) else rows
    starts = _run_starts(rows, ["id", "is_term", "key"])
    best = rows.take(starts)
    named_types = best.filter(pc.and_not(pc.is_in(best["key"], pa.array(types)), best["is_term"])).drop_null()
    nodes = best.filter(np.logical_or.reduceat(to_numpy(rows["declares"]), starts))

    ids = to_numpy(nodes["id"])
    displaced = nodes.take(np.flatnonzero(ids[1:] == ids[:-1]) + 1)
    is_term, key, name = (whole(nodes[column]) for column in ("is_term", "key", "name"))
    term = pc.if_else(is_term, pc.coalesce(name, key), None)
    folded = fold(term)
    columns = [
        nodes["id"],
        pc.if_else(is_term, schemas.TERM, schemas.CONCEPT),
        key,
        pc.if_else(is_term, key, pc.coalesce(name, key)),
        term,
        pc.if_else(pc.equal(folded, term), None, folded),
    ]
    file.write_table(pa.table(columns, schemas.NODES))
    definitions = definitions.filter(pc.is_in(definitions["key"], key.filter(pc.invert(is_term))))
    definitions = definitions.take(_run_starts(definitions, ["key"])).select(["key", "name"])
    if len(definitions):
        (file.parent.parent / "definitions" / file.name).write_table(
            pa.table(definitions.columns, schemas.DEFINITIONS)
        )
    return NodePart(
        terms=is_term.true_count,
        concepts=is_term.false_count,
        dangling=pc.and_not(name.is_null(), is_term).true_count,
        definitions=len(definitions),
        checksum=int(to_numpy(nodes["checksum"]).sum()),
        type_names=dict(zip(named_types["key"].to_pylist(), named_types["name"].to_pylist(), strict=True)),
        displaced=list(zip(displaced["is_term"].to_pylist(), displaced["key"].to_pylist(), strict=True)),
    )


def write_edge_part(rows: pa.Table, file: Location) -> EdgePart:
    """Writes edges. Of an edge's repeats, the one with the best rank stays."""
    rows = rows.sort_by([(column, "ascending") for column in ("src", "type", "dst", "rank")])
    edges = rows.take(_run_starts(rows, ["src", "type", "dst"])).cast(schemas.EDGES)
    file.write_table(edges)
    mixed = np.zeros(len(edges), np.uint64)
    for column in edges.columns:
        mixed = (mixed ^ to_numpy(column.fill_null(0)).astype(np.uint64)) * _MIXER
        mixed ^= mixed >> np.uint64(29)
    counts = np.bincount(to_numpy(edges["type"]))
    return EdgePart(np.flatnonzero(counts), counts[counts > 0], int(mixed.sum()))


def _run_starts(rows: pa.Table, columns: list[str]) -> np.ndarray:
    """The sorted rows that differ from the row before in one of these columns."""
    starts = np.zeros(len(rows), bool)
    starts[:1] = True
    for name in columns if len(rows) > 1 else ():
        column = whole(rows[name])
        starts[1:] |= to_numpy(pc.not_equal(column[1:], column[:-1]))
    return np.flatnonzero(starts)
