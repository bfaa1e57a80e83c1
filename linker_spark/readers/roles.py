"""Finds a table's header, and the column that fills each role. What is in doubt is refused."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from linker_spark.errors import LinkerError
from linker_spark.readers.rows import Head, TableColumns
from linker_spark.readers.settings import defaults

# For each role, sets of headings from the surest down. A column of an earlier set beats one of a later set.
Roles = Mapping[str, Sequence[Sequence[str]]]

_MANY_COLUMNS = ("synonyms", "levels")
_NEO4J_ROLE = re.compile(r"(.*):(start_id|end_id|type|id|label|ignore)(?:\((.*)\))?(?:\{.*\})?", re.I)
_VALUE_TYPE = re.compile(r":(string|int|long|float|double|boolean|date)(\[\]|\(\w+\))?$")
_TOOLS_OWN = {"~id": ":id", "_id": ":id", "~label": ":type", "_type": ":type", "_labels": ":label"}
# A row of data may hold these words, so they alone do not make it a header.
_EVERYDAY = {
    "head",
    "tail",
    "left",
    "right",
    "type",
    "label",
    "name",
    "from",
    "to",
    "start",
    "end",
    "key",
    "text",
}
_TELLING = {"id", "parentid"}
_FIGURE = re.compile(r"[-+\d.,:/ ]*([eT][-+\d.:Z]+)?")
_FEWEST_ROWS_TO_COMPARE = 3


def roles_of(kind: str) -> Roles:
    """The headings that `defaults.toml` lists for a kind of table."""
    return {role: [names.split() for names in own] for role, own in defaults("columns")[kind].items()}


def heading_key(heading: str) -> str:
    """A heading without case, punctuation or a value's type. A graph database's own keep a colon in front."""
    heading = heading.strip().lower()
    if neo4j := _NEO4J_ROLE.fullmatch(heading):
        return f":{neo4j[2]}"
    return _TOOLS_OWN.get(heading) or re.sub(r"[\W_]", "", _VALUE_TYPE.sub("", heading))


def id_space(heading: str) -> str:
    """`Person` for Neo4j's `:ID(Person)`. Two spaces may use the same id for different nodes."""
    neo4j = _NEO4J_ROLE.fullmatch(heading.strip())
    return (neo4j and neo4j[3]) or ""


def named_roles(cells: Sequence[str], roles: Roles) -> set[str]:
    """The roles that some of these cells would be a heading for."""
    keys = list(map(heading_key, cells))
    return {role for role, tiers in roles.items() if _candidates(keys, tiers)}


def find_header(head: Head, is_header: Callable[[list[str]], object]) -> int | None:
    """The place in `head.rows` of the first that passes the test and has only titles above it."""
    widest = 0
    for place, cells in enumerate(head.rows):
        filled = sum(map(bool, cells))
        if (widest <= 1 or filled > widest) and filled > 1 and is_header(cells):
            return place
        widest = max(widest, 0 if cells[0].startswith("#") else filled)
    return None


def find_columns(
    head: Head,
    roles: Roles,
    required: Sequence[str],
    chosen: Mapping[str, str],
    *,
    in_order: Sequence[str] | None = None,
    header: int | None = None,
) -> TableColumns:
    """The columns by the user's choice and by the header. Without either they are `in_order`.

    A required role that the user has set to nothing is left out.
    """
    chosen = {role: column for role, column in chosen.items() if role in roles}
    in_order = in_order or required
    places: dict[str, tuple[int, ...]]
    if header is None:
        header = _header(head, roles, required, chosen)
    if header is None:
        width = max([len(in_order), *map(len, head.rows if chosen else ())])
        headings, places = [""] * width, {role: (at,) for at, role in enumerate(in_order) if not chosen}
    else:
        headings, places = head.rows[header] + [""] * (head.widths[header] - len(head.rows[header])), {}
    for role, column in chosen.items():
        if column:
            names = column.split(",") if role in _MANY_COLUMNS else [column]
            places[role] = tuple(_place_of(name, role, headings, head) for name in names)
    body = head.rows[0 if header is None else header + 1 :]
    keys = [heading_key(heading) for heading in headings]
    for at in range(len(keys)):
        if (values := {cell.lower() for cell in column_of(body, at)}) and values <= {
            "directed",
            "undirected",
        }:
            keys[at] = ":ignore"  # Gephi's Type
    for role in (role for role in roles if role not in chosen and role not in places):
        taken = {at for own in places.values() for at in own}
        found = _candidates(["" if at in taken else key for at, key in enumerate(keys)], roles[role], role)
        if len(found) > 1 and role not in _MANY_COLUMNS:
            raise _undecided(head, role, [headings[at] for at in found])
        if found:
            places[role] = tuple(found)
    missing = [role for role in required if role not in places and role not in chosen]
    if missing:
        places |= _by_elimination(head, missing, headings, keys, places, body)
    places = {role: places[role] for role in roles if role in places}
    if header is None:
        return TableColumns(head.dialect, 0, headings, places)
    # Dumps have no header and no quoting. A table with a header may come from a spreadsheet.
    dialect = head.dialect and replace(head.dialect, quoted=True)
    return TableColumns(dialect, head.lines[header], headings, places)


def column_of(rows: Sequence[Sequence[str]], at: int) -> list[str]:
    """The filled cells of one column."""
    return [row[at] for row in rows if at < len(row) and row[at]]


def stands_apart(rows: Sequence[Sequence[str]]) -> bool:
    """Whether no cell of the first row comes again below it."""
    return {cell for row in rows[1:] for cell in row}.isdisjoint(filter(None, rows[0]))


def _header(head: Head, roles: Roles, required: Sequence[str], chosen: Mapping[str, str]) -> int | None:
    if head.dialect is None:
        return 0
    names = {name.strip().lower() for own in chosen.values() for name in [own, *own.split(",")]}
    names = {name for name in names if name and not name.isdecimal() and not re.fullmatch(r"[\d, ]+", name)}

    def is_header(cells: list[str]) -> bool:
        if names:
            return not names.isdisjoint(cell.lower() for cell in cells)
        return set(required) <= named_roles(cells, roles)

    if (place := find_header(head, is_header)) is not None:
        return place
    # Some of the headings may be the user's own words.
    widths = sorted(sum(map(bool, cells)) for cells in head.rows)
    usual = min(max(widths[len(widths) // 2], 2), len(required) + 1) if widths else 0
    first = find_header(head, lambda cells: sum(map(bool, cells)) >= usual and cells[0][:2] != "# ")
    if first is None or not stands_apart(rows := head.rows[first:]):
        return None
    keys = [key for key in map(heading_key, rows[0]) if len(key) > 1 and key not in _EVERYDAY]
    if (
        len(named_roles(keys, roles)) > 1
        or "predicate" in named_roles(keys, roles)
        or any(key in _TELLING or key[0] == ":" for key in keys)
    ):
        return first
    numbered = (
        len(cells := column_of(rows[1:], at)) >= _FEWEST_ROWS_TO_COMPARE and all(map(_has_digit, cells))
        for at, heading in enumerate(rows[0])
        if heading
    )
    return first if not _has_digit("".join(rows[0])) and all(rows[0][1:]) and any(numbered) else None


def _candidates(keys: Sequence[str], tiers: Sequence[Sequence[str]], role: str = "") -> list[int]:
    if role in _MANY_COLUMNS:
        keys = [key.rstrip("0123456789") for key in keys]
    found = (
        [at for at, key in enumerate(keys) if key in own or key.removesuffix("id") in own] for own in tiers
    )
    return next(filter(None, found), [])


def _place_of(column: str, role: str, headings: Sequence[str], head: Head) -> int:
    folded, column = [heading.lower() for heading in headings], column.strip()
    if column.isdecimal() and 1 <= int(column) <= len(headings):
        return int(column) - 1
    if column.lower() in folded:
        return headings.index(column) if column in headings else folded.index(column.lower())
    found = (
        f"they are {', '.join(headings)}" if any(headings) else f"there are {len(headings)}, with no header"
    )
    raise LinkerError(f"{head.file} has no column '{column}' for --column {role}; {found[:300]}.")


def _by_elimination(
    head: Head,
    missing: Sequence[str],
    headings: Sequence[str],
    keys: Sequence[str],
    places: Mapping[str, tuple[int, ...]],
    body: Sequence[Sequence[str]],
) -> dict[str, tuple[int, ...]]:
    """If as many columns are left as roles, they are in order. Edges need have no column for their type."""
    taken = {at for own in places.values() for at in own}
    free = [
        at for at, key in enumerate(keys) if at not in taken and key[:1] != ":" and (key or not any(keys))
    ]
    if list(missing) == ["predicate"]:
        free = [
            at for at in free if keys[at] != "id" and not all(map(_FIGURE.fullmatch, column_of(body, at)))
        ]
        if not free:
            return {}
    is_tools = any(key in (":start_id", ":end_id") for key in keys)  # which would have marked the column
    if len(free) != len(missing) or (is_tools and "predicate" not in missing):
        raise _undecided(head, missing[0], [headings[at] or str(at + 1) for at in free], headings)
    return {role: (at,) for role, at in zip(missing, free, strict=True)}


def _undecided(head: Head, role: str, columns: Sequence[str], headings: Sequence[str] = ()) -> LinkerError:
    if len(columns) > 1:
        found = f"the columns {', '.join(columns[:-1])[:300]} and {columns[-1]} could be"
    else:
        found = (
            f"none of the columns ({', '.join(filter(None, headings))[:300] or len(headings)}) is known to be"
        )
    return LinkerError(f"{head.file}: {found} the {role}. Choose with --column {role}=COLUMN.")


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
