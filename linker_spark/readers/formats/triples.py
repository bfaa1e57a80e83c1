"""Tables of edges, with optional tables of nodes and of names: plain ones, and those of graph tools."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError
from linker_spark.readers.columns import distinct
from linker_spark.readers.facts import ALIAS, LABEL, MAIN_LABEL
from linker_spark.readers.formats import kgtk
from linker_spark.readers.labels import CAMEL_CASE, add_split_words, drop_spare_local_names
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.roles import (
    column_of,
    find_columns,
    find_header,
    heading_key,
    id_space,
    named_roles,
    roles_of,
    stands_apart,
)
from linker_spark.readers.rows import BETWEEN_COLUMNS, Cells, Head, TableColumns, read_head, table_job
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.sink import Sink

EXPECTS = (
    "a table of subject, predicate and object, and for --labels one of id and term. "
    "Choose among more columns with --column, as in --column id=1 term=2"
)
refine = drop_spare_local_names

_EDGE = ("subject", "predicate", "object")
_FEWEST_ROWS_TO_JUDGE = 5


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each table. One of nodes is known by its header, and so may be among the inputs."""
    heads, given = ([read_head(file) for file in files] for files in (inputs.files, inputs.labels))
    edges = [head for head in heads if holds_edges(head) or not holds_nodes(head)]
    if not edges:
        raise LinkerError(f"{inputs.files[0]} is not a table of edges but of nodes. Give it to --labels.")
    edges += filter(kgtk.holds_edges, given)
    nodes = [*filter(holds_nodes, heads), *(head for head in given if not kgtk.holds_edges(head))]
    chosen = settings.chosen_columns
    jobs = [_edges_job(*table, ids_are_terms=not nodes) for table in _tables(edges, _edge_columns, chosen)]
    jobs += [_nodes_job(*table) for table in _tables(nodes, _node_columns, chosen)]
    for file in inputs.names:
        columns = find_columns(read_head(file), roles_of("names"), ("id", "name"), chosen)
        jobs.append(table_job(file, columns, ("id", "name"), _take_names))
    return jobs


def holds_edges(head: Head) -> bool:
    """Whether a header names both ends of an edge."""
    return _header_with(head, "edges", "subject", "object") is not None


def holds_nodes(head: Head) -> bool:
    """Whether a header names an id and a term. Only APOC exports nodes and edges as one table."""
    header = _header_with(head, "nodes", "id", "term")
    if header is None or not {"id", ":id", "key"} & set(map(heading_key, head.rows[header])):
        return False
    return "_labels" in head.rows[header] or not holds_edges(head)


def _header_with(head: Head, kind: str, *roles: str) -> int | None:
    known = roles_of(kind)
    header = find_header(head, lambda cells: set(roles) <= named_roles(cells, known))
    if header is None or head.dialect is None:
        return header
    # (head, opposite of, tail) is an edge if others have that predicate too.
    own, *below = head.rows[header:]
    return (
        None
        if any(cell in column_of(below, 1) and not named_roles([cell], known) for cell in own[1:2])
        else header
    )


def _tables(
    heads: Sequence[Head], find: Callable[[Head, Mapping[str, str]], TableColumns], chosen: Mapping[str, str]
) -> Iterator[tuple[Head, TableColumns]]:
    """Neo4j lets a header be a file of its own, before those that hold the rows."""
    lent = None
    for head in heads:
        if (
            lent
            and head.rows
            and not any(heading_key(cell)[:1] == ":" for cell in head.rows[0])
            and head.rows[0] != lent.headings
        ):
            yield head, replace(lent, dialect=head.dialect, header_line=0)
            continue
        columns = find(head, chosen)
        lent = columns if columns.header_line and len(head.rows) == 1 else None
        yield head, columns


def _edge_columns(head: Head, chosen: Mapping[str, str]) -> TableColumns:
    header = _header_with(head, "edges", "subject", "object")
    columns = find_columns(head, roles_of("edges"), _EDGE, chosen, header=header)
    if not {"subject", "object"} <= columns.places.keys():
        raise LinkerError(f"{head.file}: an edge needs a subject and an object.")
    if not any(columns.headings) and not chosen.keys() & set(_EDGE):
        _check_order(head)
    return columns


def _check_order(head: Head) -> None:
    """Without a header, the rows must look like subject, predicate and object."""
    rows = [row for row in head.rows if len(row) == len(_EDGE)]
    if len(rows) <= _FEWEST_ROWS_TO_JUDGE:
        return
    advice = "Add a header line, or choose as in --column subject=1 predicate=2 object=3."
    subjects, predicates, objects = (Counter(column_of(rows[1:], at)) for at in range(len(_EDGE)))
    if stands_apart(rows) and min(predicates.values(), default=0) > 1 and len(predicates) < len(rows) / 2:
        line = head.lines[head.rows.index(rows[0])]
        raise LinkerError(f"{head.file}, line {line}: '{', '.join(rows[0])}' could be a header. {advice}")
    repeats = len(predicates) > max(4 * len(objects), len(rows) / 3) and len(subjects) > len(objects)
    if repeats and objects.keys().isdisjoint(subjects):
        raise LinkerError(f"{head.file}: column 3 repeats itself, and could be the predicate. {advice}")


def _node_columns(head: Head, chosen: Mapping[str, str]) -> TableColumns:
    roles, header = roles_of("nodes"), _header_with(head, "nodes", "id")
    cells = [] if header is None else head.rows[header]
    if cells and "term" not in named_roles(cells, roles) and "term" not in chosen:
        for at, cell in enumerate(cells):  # Neo4j's `name:ID` is both
            if heading_key(cell) == ":id" and "term" in named_roles([cell.partition(":")[0]], roles):
                chosen = {"id": str(at + 1), **chosen, "term": str(at + 1)}
    return find_columns(head, roles, ("id", "term"), chosen)


def _edges_job(head: Head, columns: TableColumns, *, ids_are_terms: bool) -> Job:
    required = [role for role in _EDGE if role in columns.places]
    if kgtk.holds_edges(head):
        # Quotes tell its texts from its nodes.
        return table_job(head.file, replace(columns, dialect=head.dialect), required, kgtk.take_edges)
    ends = [role for role in ("subject", "object") if f"{role}_name" in columns.places or ids_are_terms]
    named_by = {role: f"{role}_name" if f"{role}_name" in columns.places else role for role in ends}
    type = "" if "predicate" in required else head.file.stem
    take = partial(
        _take_edges, _id_spaces(columns), type, named_by, _is_camel_case(head, columns, *named_by.values())
    )
    job = table_job(head.file, columns, required, take)
    return replace(job, columns=f"{job.columns}; every edge has the type '{type}'") if type else job


def _nodes_job(head: Head, columns: TableColumns) -> Job:
    if not {"id", "term"} <= columns.places.keys():
        raise LinkerError(f"{head.file}: a node needs an id and a term.")
    take = partial(_take_nodes, _id_spaces(columns), _is_camel_case(head, columns, "term"))
    # A table with a header lists nodes, some of which may have no name.
    return table_job(head.file, columns, ("id",) if any(columns.headings) else ("id", "term"), take)


def _id_spaces(columns: TableColumns) -> dict[str, str]:
    spaces = {role: id_space(columns.headings[places[0]]) for role, places in columns.places.items()}
    return {role: space for role, space in spaces.items() if space and role != "term"}


def _is_camel_case(head: Head, columns: TableColumns, *roles: str) -> bool:
    """Whether that is the table's style, and not just how a few brands spell themselves."""
    cells = [cell for role in roles for cell in column_of(head.rows, columns.places[role][0])]
    return bool(cells) and 10 * pc.match_substring_regex(pa.array(cells), CAMEL_CASE).true_count >= len(cells)


def _keys(cells: Cells, role: str, spaces: Mapping[str, str]) -> pa.Array:
    return pc.binary_join_element_wise(spaces[role], cells[role], ":") if role in spaces else cells[role]


def _add_terms(keys: pa.Array, texts: pa.Array, type: str, camel_case: bool, sink: Sink) -> None:
    sink.labels(keys, texts, type, preference=MAIN_LABEL if type == LABEL else None)
    if camel_case:
        add_split_words(keys, texts, sink)


def _take_edges(
    spaces: Mapping[str, str],
    type: str,
    named_by: Mapping[str, str],
    camel_case: bool,
    cells: Cells,
    sink: Sink,
) -> None:
    keys = {end: _keys(cells, end, spaces) for end in ("subject", "object")}
    sink.edges(keys["subject"], type or cells["predicate"], keys["object"])
    if not spaces and list(named_by.values()) == list(keys):
        ids = distinct(*keys.values())
        _add_terms(ids, ids, LABEL, camel_case, sink)
    else:
        for end, role in named_by.items():
            _add_terms(keys[end], cells[role], LABEL, camel_case, sink)
    if "predicate_name" in cells and not type:
        named = pc.not_equal(cells["predicate_name"], "")
        sink.names(cells["predicate"].filter(named), cells["predicate_name"].filter(named))


def _take_nodes(spaces: Mapping[str, str], camel_case: bool, cells: Cells, sink: Sink) -> None:
    keys = _keys(cells, "id", spaces)
    if kgtk.has_languages(cells["term"]):
        kgtk.take_texts(keys, cells, sink)
        return
    _add_terms(keys, cells["term"], LABEL, camel_case, sink)
    if "synonyms" in cells:
        synonyms = pc.split_pattern_regex(cells["synonyms"], f"[|;\n{BETWEEN_COLUMNS}]")
        owners, texts = keys.take(pc.list_parent_indices(synonyms)), synonyms.flatten()
        filled = pc.not_equal(texts, "")
        _add_terms(owners.filter(filled), texts.filter(filled), ALIAS, camel_case, sink)
    if "definition" in cells:
        sink.definitions(keys, cells["definition"])


def _take_names(cells: Cells, sink: Sink) -> None:
    sink.names(cells["id"], cells["name"])
