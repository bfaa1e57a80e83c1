"""A tree of one's own: rows with a parent, a column for each level, or breadcrumbs like `Home > Tea`."""

import graphlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import accumulate, product, takewhile
from typing import NamedTuple

import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.io.archives import PARQUET
from linker_spark.io.headings import split_line
from linker_spark.io.tables import SEPARATORS, unquoted
from linker_spark.readers.facts import ALIAS
from linker_spark.readers.files import InputFile
from linker_spark.readers.labels import add_split_words
from linker_spark.readers.lines import read_lines
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.roles import (
    column_of,
    find_columns,
    find_header,
    heading_key,
    named_roles,
    roles_of,
)
from linker_spark.readers.rows import BETWEEN_COLUMNS, Head, TableColumns, first_lines, read_head, read_rows
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink

EXPECTS = (
    "rows of id, parent and name, a column for each level, or breadcrumbs such as Home > Kitchen > Knives. "
    "Choose columns with --column, as in --column levels=1,2,3"
)
PARENT = "parent"
MAX_ROWS = 5_000_000
DEEPEST_BREADCRUMB = 100

_TREE, _LEVELS, _TRAILS = "parent", "levels", "path"  # each kind of table, by the role that it needs
_TITLE_LINES = 10
_CRUMB = re.compile(r"\s*(?:-?>+|[›»→])\s*")
_OTHER_CRUMB = re.compile(r"::|[/|\\]")
_NUMBERED = re.compile(r"(\d+)(?: - |[,;\t] *)(.*)")  # as in Google's product taxonomy
_KEYED = re.compile(r"([^\s>]+)(?:\s+[:=|-]\s+|\t)(.*)")  # as in Shopify's
_NO_PARENT = ("", "0", "-1", "-", "null", "none", "nan", "na", "n/a", "root", "\\n")


class _Row(NamedTuple):
    line: int
    id: str = ""
    parent: str = ""
    name: str = ""
    synonyms: str = ""
    definition: str = ""
    path: str = ""
    levels: str = ""


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each file."""
    tables = [(file, _columns(file, settings.chosen_columns)) for file in inputs.files]
    return [
        Job(file, partial(_read, own), False, own.describe() if own else "a breadcrumb on each line")
        for file, own in tables
    ]


def looks_like_one(file: InputFile) -> bool:
    """Whether the file has a taxonomy's header, or breadcrumbs."""
    with suppress(LinkerError):
        has_crumbs = file.packing != PARQUET and _has_crumbs(first_lines(file))
        return has_crumbs or _kind(_headers(file)) in (_TREE, _LEVELS)
    return False


def has_only_parents(head: Head) -> bool:
    """Whether the header names a parent and no predicate, as `child, parent` does."""
    header = find_header(head, lambda cells: _TREE in named_roles(cells, roles_of(_TREE)))
    return header is not None and "predicate" not in named_roles(head.rows[header], roles_of("edges"))


def _columns(file: InputFile, chosen: Mapping[str, str]) -> TableColumns | None:
    """None for bare breadcrumbs, whose names may hold any separator."""
    kind = next((role for role in (_TREE, _LEVELS, _TRAILS) if chosen.get(role)), None) or _kind(
        _headers(file)
    )
    has_crumbs = file.packing == PARQUET or _has_crumbs(first_lines(file))
    if not kind and has_crumbs and file.packing != PARQUET:
        return None
    head = read_head(file, quoted=True)
    if kind == _TRAILS:
        return find_columns(head, roles_of(_TRAILS), [_TRAILS], chosen)
    if kind == _LEVELS:
        header = find_header(head, _levels)
        if header is not None and not chosen.get(_LEVELS):
            chosen = {**chosen, _LEVELS: ",".join(str(at + 1) for at in _levels(head.rows[header]))}
        return find_columns(head, roles_of(_LEVELS), [_LEVELS], chosen, header=header)
    if not kind and not chosen and {len(row) for row in head.rows} == {2}:
        raise LinkerError(
            f"{file}: either column could be the parent. Say which, as in --column parent=1 name=2."
        )
    ids, parents = (set(column_of(head.rows, at)) for at in (0, 1))
    if not kind and not chosen and parents and ids.isdisjoint(parents) and not any(map(str.isdigit, parents)):
        raise LinkerError(
            f"{file} has no known header, and its second column is not the parent's id. "
            "If each column is a level, name them as in --column levels=1,2,3."
        )
    in_order = ("id", "parent", "name", "synonyms")
    required = [_TREE] if kind else in_order[:3]
    columns = find_columns(head, roles_of(_TREE), required, chosen, in_order=in_order)
    if "name" not in columns.places and "name" not in chosen and len(columns.places) < len(columns.headings):
        return find_columns(head, roles_of(_TREE), [_TREE, "name"], chosen)
    if not columns.places.keys() & {"id", "name"}:
        raise LinkerError(f"{file}: a row needs an id or a name. Choose with --column name=COLUMN.")
    return columns


def _headers(file: InputFile) -> list[list[str]]:
    """Whatever may be the header, with any separator."""
    if file.packing == PARQUET:
        return read_head(file).rows[:1]
    lines = [line for line in first_lines(file) if line.strip()][:_TITLE_LINES]
    above = takewhile(lambda line: not _CRUMB.search(line), lines)
    return [
        cells
        for line, separator in product(above, SEPARATORS)
        if len(cells := split_line(line, separator)) > 1
    ]


def _kind(headers: list[list[str]]) -> str | None:
    levels = [[cells[at] for at in _levels(cells)] for cells in headers]
    has_sublevels = any(heading.lower().startswith("sub") for own in levels for heading in own)
    # In `cat, parent, animal` the word is a predicate if it comes again.
    parents = Counter(
        cell for cells in headers for cell in cells if _TREE in named_roles([cell], roles_of(_TREE))
    )
    if not has_sublevels and 1 in parents.values():
        return _TREE
    if any(levels):
        return _LEVELS
    return _TRAILS if any(_TRAILS in named_roles(cells, roles_of(_TRAILS)) for cells in headers) else None


def _levels(headings: list[str]) -> list[int]:
    """The places of the headings such as `Tier 2` or `Subcategory`, from the top level down."""
    words = defaults("taxonomy")["level_words"].split()
    before, after = "(main|top|parent|haupt|ober)?((?:sub|unter|sous)*)", "(?:name|title|label)?"
    pattern = rf"{before}({'|'.join(words)})(?:name|level|lvl|l)?(\d*){after}"
    found = {
        at: own for at, heading in enumerate(headings) if (own := re.fullmatch(pattern, heading_key(heading)))
    }
    found = {at: own for at, own in found.items() if own[4] or words.index(own[3]) > words.index("cat")}
    order = {
        at: (words.index(own[3]), not own[1], len(own[2]), int(own[4] or 0)) for at, own in found.items()
    }
    return sorted(order, key=order.__getitem__) if len(order) > 1 else []


def _has_crumbs(lines: list[str]) -> bool:
    filled = [line for line in lines if line.strip() and not line.startswith("#")]
    return 4 * sum(bool(_CRUMB.search(line)) for line in filled) >= max(len(filled), 1)


def _read(columns: TableColumns | None, piece: Piece, sink: Sink) -> None:
    _check_size(piece, sink.settings.limit)
    rows = list(_table_rows(columns, piece, sink) if columns else _bare_trails(piece, sink))
    if columns and _TRAILS in columns.places and not any(_CRUMB.search(row.path) for row in rows):
        rows = [row._replace(path=_OTHER_CRUMB.sub(">", row.path)) for row in rows]
    if not columns or _TREE not in columns.places:
        rows = _follow_trails(rows, sink)
    elif "id" not in columns.places:
        rows = _keyed_by_name(rows)
    elif "name" not in columns.places:
        rows = [row._replace(name=row.id) for row in rows]
    names: dict[str, str] = {}
    named = [row for row in rows if _check_name(row, names, sink)]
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
    keys, texts = pa.array(list(names)), pa.array(list(names.values()))
    sink.labels(keys, texts)
    add_split_words(keys, texts, sink)
    sink.definitions([row.id for row in named], [row.definition for row in named])
    # A comma parts synonyms only in a file that uses nothing less common.
    between = "|;\n" if any(re.search("[|;\n]", row.synonyms) for row in named) else ","
    between = f"[{between}{BETWEEN_COLUMNS}]"
    synonyms = [(row.id, text) for row in named for text in re.split(between, row.synonyms) if text.strip()]
    sink.labels([id for id, _ in synonyms], [text for _, text in synonyms], ALIAS, preference=None)


def _check_size(piece: Piece, limit: int | None) -> None:
    """Before any row is held in memory."""
    if limit and limit <= MAX_ROWS:
        return
    in_parquet = piece.file.packing == PARQUET
    sizes = map(len, piece.batches()) if in_parquet else (block.count(b"\n") for block in piece.blocks())
    if any(rows > MAX_ROWS for rows in accumulate(sizes)):
        raise LinkerError(f"{piece.file} has over {MAX_ROWS:,} rows. Use --format triples.")


def _table_rows(columns: TableColumns, piece: Piece, sink: Sink) -> Iterator[_Row]:
    for lines, cells in read_rows(columns, piece, sink):
        values = zip(lines.numbers.to_pylist(), *(own.to_pylist() for own in cells.values()), strict=True)
        yield from (_Row(line, **dict(zip(cells, own, strict=True))) for line, *own in values)


def _bare_trails(piece: Piece, sink: Sink) -> Iterator[_Row]:
    lines = [line for batch in read_lines(piece, sink, ignored=("#",)) for line in batch]
    # `Books : Fiction` is a name, unless nearly every line starts with a word of its own.
    keys = {keyed[1] for _, line in lines if (keyed := _KEYED.fullmatch(line))}
    pattern = _KEYED if len(keys) > max(1, 0.8 * (len(lines) - 1)) else _NUMBERED
    for number, line in lines:
        keyed = pattern.fullmatch(line.rstrip(" \t,;")) or _NUMBERED.fullmatch(line)
        id, path = keyed.groups() if keyed else ("", line)
        path = path.strip(" \t,;")
        if "\t" in path:
            raise LinkerError(
                f"{piece.file}, line {number}: several columns need a header: id, path, synonyms."
            )
        path = unquoted(path)
        if path and not (
            number == lines[0][0]
            and _TRAILS in named_roles([path], roles_of(_TRAILS))
            and not _is_root(path, lines)
        ):
            yield _Row(number, id=id, path=path)


def _is_root(name: str, lines: list[tuple[int, str]]) -> bool:
    return any(_CRUMB.split(line)[0].endswith(name) for _, line in lines[1:3])


def _follow_trails(rows: Iterable[_Row], sink: Sink) -> list[_Row]:
    """A node is its whole trail, so that two branches' `Accessories` stay apart."""
    keys: dict[str, str] = {}  # by trail, whatever its letter case and spacing
    steps, above = [], list[str]()
    for row in rows:
        if row.levels:
            # In an outline, or below merged cells, the levels to the left are those of the row above.
            cells = row.levels.split(BETWEEN_COLUMNS)
            indent = next((at for at, cell in enumerate(cells) if cell), 0)
            above = above[:indent] + cells[indent:] if any(cells) else above
            crumbs = (
                [cell for cell in above if cell and cell.lower() not in _NO_PARENT[3:8]] if any(cells) else []
            )
        else:
            crumbs = _CRUMB.split(row.path.strip(" >›»"))
        if row.name and crumbs and row.name.lower() != crumbs[-1].lower():
            crumbs.append(row.name)
        crumbs = [" ".join(unicodedata.normalize("NFC", crumb).split()) for crumb in crumbs]
        if re.search(r"<[^<> ]+>", row.path):
            sink.reject("markup, not a breadcrumb", row.line, row.path)
            continue
        if not crumbs or not all(crumbs) or len(crumbs) > DEEPEST_BREADCRUMB:
            sink.reject("a breadcrumb with an empty level or too many", row.line, row.path)
            continue
        parent = ""
        for depth, name in enumerate(crumbs, 1):
            trail = " > ".join(crumbs[:depth])
            last = depth == len(crumbs)
            if last or trail.lower() not in keys:
                own = (row.synonyms, row.definition) if last else ("", "")
                steps.append(_Row(row.line, trail.lower(), parent, name, *own))
            keys.setdefault(trail.lower(), trail)
            if last and row.id:
                keys[trail.lower()] = row.id
            parent = trail.lower()
    return [step._replace(id=keys[step.id], parent=keys.get(step.parent, "")) for step in steps]


def _keyed_by_name(rows: list[_Row]) -> list[_Row]:
    """Without ids, a parent needs no row of its own."""
    listed = {row.name.lower() for row in rows} | set(_NO_PARENT)
    roots = [
        _Row(row.line, name=parent)
        for row in rows
        for parent in map(str.strip, row.parent.split("|"))
        if row.name and parent.lower() not in listed
    ]
    keys: dict[str, str] = {}
    return [row._replace(id=keys.setdefault(row.name.lower(), row.name)) for row in rows + roots]


def _check_name(row: _Row, names: dict[str, str], sink: Sink) -> bool:
    if not row.id or not row.name:
        sink.reject("the id or the name is missing", row.line, ", ".join(row[1:4]))
    elif names.setdefault(row.id, row.name).lower() != row.name.lower():
        sink.reject("an earlier row gives this id another name", row.line, ", ".join(row[1:4]))
    else:
        return True
    return False


def _find_parents(rows: Iterable[_Row], names: dict[str, str], sink: Sink) -> dict[str, set[str]]:
    uses = Counter(name.lower() for name in names.values())
    by_name = {name.lower(): id for id, name in names.items() if uses[name.lower()] == 1}

    def id_of(parent: str) -> str | None:
        # pandas writes 3.0 for 3 in a column that has gaps.
        ids = (id for id in (parent, parent.removesuffix(".0")) if id in names)
        return next(ids, None) or (None if parent.lower() in _NO_PARENT[:8] else by_name.get(parent.lower()))

    parents: dict[str, set[str]] = {}
    for row in rows:
        listed = (
            [row.parent]
            if id_of(row.parent)
            else re.split(r"\s*\|\s*" if "|" in row.parent else r"\s*[;,]\s*", row.parent)
        )
        for parent in listed:
            if (id := id_of(parent)) and id != row.id:
                parents.setdefault(row.id, set()).add(id)
            elif not id and parent.removesuffix(".0").lower() not in _NO_PARENT and not sink.settings.limit:
                sink.reject("no row has the parent's id", row.line, ", ".join(row[1:4]))
    return parents
