"""A tree of one's own: rows of id, parent, name and synonyms, or breadcrumbs such as `Home > Kitchen`."""

import graphlib
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from linker_spark.errors import LinkerError
from linker_spark.io.archives import PARQUET
from linker_spark.io.headings import Columns, match_headings, split_line
from linker_spark.io.tables import SEPARATORS, unquoted
from linker_spark.readers.facts import ALIAS
from linker_spark.readers.files import InputFile
from linker_spark.readers.lines import read_lines
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.rows import Layout, find_layout, first_lines, read_rows
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.sink import Sink

EXPECTS = "rows of id, parent, name and synonyms, or breadcrumbs such as Home > Kitchen > Knives"
PARENT = "parent"
MOST_ROWS = 5_000_000
DEEPEST_BREADCRUMB = 100

_ID = ("id", "categoryid", "nodeid", "code", "key")
_SYNONYMS = ("synonyms", "synonym", "aliases", "alias", "altlabels", "keywords")
_TREE: Columns = {
    "id": _ID,
    "parent": ("parent", "parentcode", "parentcategory", "parentname", "broader"),
    "name": ("name", "label", "title", "category", "categoryname", "term", "child"),
    "synonyms": _SYNONYMS,
}
_TRAILS: Columns = {
    "id": _ID,
    "path": (
        "path",
        "breadcrumb",
        "breadcrumbs",
        "categorypath",
        "fullpath",
        "category",
        "categories",
        "taxonomy",
    ),
    "synonyms": _SYNONYMS,
}
_CRUMB = re.compile(r"\s*[>›»]\s*")
_NUMBERED = re.compile(r"(\d+)(?: - |[,;\t] *)(.*)")  # as in Google's product taxonomy
_NO_PARENT = ("", "0", "-1", "-", "null", "none", "nan", "na", "n/a", "root", "\\n")


class _Row(NamedTuple):
    line: int
    id: str = ""
    parent: str = ""
    name: str = ""
    synonyms: str = ""
    path: str = ""


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    return [Job(file, partial(_read, _layout(file)), splittable=False) for file in inputs.files]


def _layout(file: InputFile) -> Layout | None:
    """None for bare breadcrumbs, whose names may hold any separator."""
    if file.packing == PARQUET:
        trails = find_layout(file, _TRAILS | _TREE, required=[])
        return find_layout(file, _TREE, ["parent"]) if "parent" in trails.places else trails
    lines = [line for line in first_lines(file) if line.strip()]
    headings = [split_line(line, separator) for line in lines[:3] for separator in SEPARATORS]
    has_parents = any(len(cells) > 1 and "parent" in match_headings(cells, _TREE) for cells in headings)
    if has_parents or not any(_CRUMB.search(line) for line in lines):
        return find_layout(file, _TREE, required=["parent"])
    if any(len(cells) > 1 and "path" in match_headings(cells, _TRAILS) for cells in headings):
        return find_layout(file, _TRAILS, required=["path"])
    if 4 * sum(bool(_CRUMB.search(line)) for line in lines) < len(lines):
        return find_layout(file, _TREE, required=["parent"])
    return None


def _read(layout: Layout | None, piece: Piece, sink: Sink) -> None:
    _check_size(piece, sink.settings.limit)
    rows = list(_table_rows(layout, piece, sink) if layout else _bare_trails(piece, sink))
    if not layout or "parent" not in layout.places:
        rows = _follow_trails(rows, sink)
    names: dict[str, str] = {}
    named = [row for row in (_check_name(row, layout, names, sink) for row in rows) if row]
    parents = _find_parents(named, names, sink)
    try:
        graphlib.TopologicalSorter(parents).prepare()
    except graphlib.CycleError as error:
        raise LinkerError(f"{piece.file}: a node is its own ancestor: {' > '.join(error.args[1])}.") from None

    links = [(child, parent) for child, own in parents.items() for parent in own]
    if not links:
        sink.skip("node with no parent and no child", len(names))
        return
    sink.edges([child for child, _ in links], PARENT, [parent for _, parent in links])
    sink.labels(list(names), list(names.values()))
    # A comma parts synonyms only in a file that uses nothing less common.
    between = "[|;\n]" if any(re.search("[|;\n]", row.synonyms) for row in named) else ","
    synonyms = [(row.id, text) for row in named for text in re.split(between, row.synonyms) if text.strip()]
    sink.labels([id for id, _ in synonyms], [text for _, text in synonyms], ALIAS, preference=None)


def _check_size(piece: Piece, limit: int | None) -> None:
    """Before any row is held in memory."""
    if limit and limit <= MOST_ROWS:
        return
    in_parquet = piece.file.packing == PARQUET
    sizes = map(len, piece.batches()) if in_parquet else (block.count(b"\n") for block in piece.blocks())
    if any(rows > MOST_ROWS for rows in accumulate(sizes)):
        raise LinkerError(f"{piece.file} has over {MOST_ROWS:,} rows. Use --format triples.")


def _table_rows(layout: Layout, piece: Piece, sink: Sink) -> Iterator[_Row]:
    for lines, columns in read_rows(layout, piece, sink):
        values = zip(lines.numbers.to_pylist(), *(c.to_pylist() for c in columns.values()), strict=True)
        yield from (_Row(line, **dict(zip(columns, cells, strict=True))) for line, *cells in values)


def _bare_trails(piece: Piece, sink: Sink) -> Iterator[_Row]:
    for lines in read_lines(piece, sink, ignored=("#",)):
        for number, line in lines:
            numbered = _NUMBERED.fullmatch(line)
            id, path = numbered.groups() if numbered else ("", line)
            path = path.strip(" \t,;")
            if "\t" in path:
                raise LinkerError(
                    f"{piece.file}, line {number}: several columns need a header: id, path, synonyms."
                )
            path = unquoted(path)
            if path and not (number == 1 and "path" in match_headings([path], _TRAILS)):
                yield _Row(number, id=id, path=path)


def _follow_trails(rows: Iterable[_Row], sink: Sink) -> list[_Row]:
    """A node is its whole trail, so that two branches' `Accessories` stay apart."""
    keys: dict[str, str] = {}  # by trail, whatever its letter case and spacing
    steps = []
    for row in rows:
        crumbs = [" ".join(crumb.split()) for crumb in _CRUMB.split(row.path.strip(" >›»"))]
        if re.search(r"<[^<> ]+>", row.path):
            sink.reject("markup, not a breadcrumb", row.line, row.path)
            continue
        if not all(crumbs) or len(crumbs) > DEEPEST_BREADCRUMB:
            sink.reject("a breadcrumb with an empty level or too many", row.line, row.path)
            continue
        parent = ""
        for depth, name in enumerate(crumbs, 1):
            trail = " > ".join(crumbs[:depth])
            last = depth == len(crumbs)
            if last or trail.lower() not in keys:
                steps.append(_Row(row.line, trail.lower(), parent, name, row.synonyms if last else ""))
            keys.setdefault(trail.lower(), trail)
            if last and row.id:
                keys[trail.lower()] = row.id
            parent = trail.lower()
    return [step._replace(id=keys[step.id], parent=keys.get(step.parent, "")) for step in steps]


def _check_name(row: _Row, layout: Layout | None, names: dict[str, str], sink: Sink) -> _Row | None:
    """A table with only one of `id` and `name` uses it for both."""
    if layout and layout.header_line and "parent" in layout.places:
        row = row._replace(id=row.id if "id" in layout.places else row.name)
        row = row._replace(name=row.name if "name" in layout.places else row.id)
    if not row.id or not row.name:
        sink.reject("the id or the name is missing", row.line, ", ".join(row[1:4]))
    elif names.setdefault(row.id, row.name).lower() != row.name.lower():
        sink.reject("an earlier row gives this id another name", row.line, ", ".join(row[1:4]))
    else:
        return row
    return None


def _find_parents(rows: Iterable[_Row], names: dict[str, str], sink: Sink) -> dict[str, set[str]]:
    parents: dict[str, set[str]] = {}
    for row in rows:
        # pandas writes 3.0 for 3 in a column that has gaps.
        parent = row.parent if row.parent in names else row.parent.removesuffix(".0")
        if parent in names and parent != row.id:
            parents.setdefault(row.id, set()).add(parent)
        elif parent != row.id and parent.lower() not in _NO_PARENT and not sink.settings.limit:
            sink.reject("no row has the parent's id", row.line, ", ".join(row[1:4]))
    return parents
