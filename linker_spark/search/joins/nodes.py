"""The two joins with the node table: terms to ids before the search, and ids to names after it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import from_numpy, repeated, scalar, to_numpy, whole
from linker_spark.graph.adjacency import positions
from linker_spark.io.storage import Location
from linker_spark.search.ends import CANDIDATES, Ends, encode_queries, find_ends, lookup_texts
from linker_spark.search.joins.exchange import GROUP, Lookup, write_requests
from linker_spark.search.joins.workspace import PAIR_COLUMNS, SEARCH, Workspace
from linker_spark.search.settings import FOUND_TABLES, Found
from linker_spark.search.stored import Part, part_names, read_part, write_part
from linker_spark.search.tabulate import NUMBERED_TABLES, name_nodes

UNNAMED = pa.schema([("id", pa.int64())])
_TEXTS = pa.schema([("text", pa.string())])
_NAMES = pa.schema([("id", pa.int64()), ("key", pa.string()), ("name", pa.string())])
_QUERIES = pa.schema([("query", pa.string()), ("matched", pa.string()), ("nodes", pa.list_(pa.int64()))])
_ROWS_PER_PART = 200_000


def ask_for_terms(work: Workspace, group: int) -> int:
    """Requests the nodes that the group's terms may stand for. Returns the number of requests."""
    work.job.check_shared()
    texts = [
        lookup_texts(encode_queries(pairs).dictionary, *reading)
        for reading, pairs, _ in _readings(work, group)
    ]
    requests = pa.Table.from_arrays([pa.concat_arrays(texts).unique()], schema=_TEXTS)
    return write_requests(work.folder("texts"), group, requests)


def resolve_terms(work: Workspace, group: int, candidates: pa.Table) -> np.ndarray:
    """Stores the nodes of each of the group's queries, for `read_ends`. Returns its open pairs."""
    _, once = np.unique(to_numpy(candidates["id"]), return_index=True)
    candidates, tables, open_pairs = candidates.take(from_numpy(once)), list[pa.Table](), []
    for reading, pairs, searches in _readings(work, group):
        ends = find_ends(pairs, lambda _: candidates, *reading)
        own = np.zeros((len(pairs), PAIR_COLUMNS), np.int64)
        own[:, :2], own[:, SEARCH] = ends.pairs + sum(map(len, tables)), searches
        open_pairs.append(own)
        nodes = pa.ListArray.from_arrays(from_numpy(ends.offsets.astype(np.int32)), from_numpy(ends.nodes))
        tables.append(pa.Table.from_arrays([ends.queries, ends.matched, nodes], schema=_QUERIES))
    (work.folder("queries") / f"{group}.parquet").write_table(pa.concat_tables(tables))
    return np.concatenate(open_pairs)


def read_ends(work: Workspace, group: int) -> Ends:
    """The group's queries, with no pairs."""
    queries, matched, nodes = map(whole, (work.folder("queries") / f"{group}.parquet").read_table(_QUERIES))
    offsets = to_numpy(nodes.offsets).astype(np.int64)
    return Ends(queries, matched, offsets, to_numpy(nodes.values), np.empty((0, 2), np.int32))


def write_named_parts(work: Workspace, group: int, names: pa.Table) -> list[dict[str, Any]]:
    """Turns the group's results, whose `resource` is the number of their search, into the job's parts."""
    names = names.sort_by("id")
    ids, keys, readable = to_numpy(names["id"]), whole(names["key"]), whole(names["name"])

    def keys_and_names(nodes: np.ndarray) -> tuple[pa.Array, pa.Array]:
        rows = from_numpy(positions(ids, nodes))
        return keys.take(rows), readable.take(rows)

    job, settled, parts = work.job, work.folder("settled") / str(group), []
    numbered = (read_part(settled, name, NUMBERED_TABLES) for name in part_names(settled))
    for piece, found in enumerate(in_larger_pieces(numbered)):
        found = name_nodes(found, keys_and_names)
        for search in found.pairs["resource"].unique().to_pylist():
            own, name = (
                _of_search(found, search, job.graph.name),
                f"{job.prefix}-{search}-{group:05}-{piece:04}",
            )
            write_part(job.folder, name, own)
            parts.append(asdict(Part.of(own, name, int(search))))
    return parts


def in_larger_pieces(pieces: Iterable[Found]) -> Iterator[Found]:
    """Joins small results, so that they make few files."""
    held, rows = [], 0
    for found in pieces:
        held.append(found)
        rows += len(found.paths) + len(found.pairs) + len(found.layers)
        if rows >= _ROWS_PER_PART:
            yield Found.concat(held)
            held, rows = [], 0
    if held:
        yield Found.concat(held)


def _of_search(found: Found, search: str, resource: str) -> Found:
    own, tables = found.filter(lambda table: pc.equal(table["resource"], scalar(search))), {}
    for name in FOUND_TABLES:
        table = getattr(own, name)
        column = table.schema.get_field_index("resource")
        tables[name] = table.set_column(column, "resource", repeated(resource, len(table)))
    return replace(own, **tables)


def _readings(work: Workspace, group: int) -> Iterator[tuple[tuple[bool, str], pa.Table, np.ndarray]]:
    """Each way of reading terms, the pairs of the searches that use it, and the search of each pair."""
    by_reading: dict[tuple[bool, str], dict[int, pa.Table]] = defaultdict(dict)
    for search, pairs in work.job.read_chunk(group).items():
        settings = work.job.searches[search]
        by_reading[settings.exact_terms, settings.word_forms][search] = pairs
    for reading, own in by_reading.items():
        yield reading, pa.concat_tables(own.values()), np.repeat(list(own), list(map(len, own.values())))


def _probe_terms(_: Workspace, requests: pa.Table, files: list[Location]) -> Iterator[pa.Table]:
    for file in files:
        nodes = file.read_table(CANDIDATES.append(pa.field("folded", pa.string())))
        for text in (pc.coalesce(nodes["term"], nodes["key"]), nodes["folded"]):
            yield _joined(nodes.append_column("text", text), requests, "text", CANDIDATES)


def _probe_names(_: Workspace, requests: pa.Table, files: list[Location]) -> Iterator[pa.Table]:
    return (_joined(file.read_table(_NAMES), requests, "id", _NAMES) for file in files)


def _joined(nodes: pa.Table, requests: pa.Table, key: str, schema: pa.Schema) -> pa.Table:
    asked = nodes.filter(pc.is_in(nodes[key], requests[key]))
    return requests.join(asked, key, join_type="inner", use_threads=False).select([GROUP.name, *schema.names])


TERM_LOOKUP = Lookup("nodes", _TEXTS, CANDIDATES.insert(0, GROUP), _probe_terms)
NAME_LOOKUP = Lookup("nodes", UNNAMED, _NAMES.insert(0, GROUP), _probe_names)
