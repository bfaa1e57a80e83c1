"""Finds the header of a table of pairs, and which columns hold x, y and the label."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError
from linker_spark.io.tables import SAMPLE_LINES, SEPARATORS, Records, as_text, is_blank
from linker_spark.log import log
from linker_spark.pairs.labels import BOOLEANS

_TERM_NAMES = [
    ("x", "y"),
    ("termx", "termy"),
    ("term1", "term2"),
    ("terma", "termb"),
    ("word1", "word2"),
    ("w1", "w2"),
    ("hyponym", "hypernym"),
    ("source", "target"),
    ("src", "dst"),
    ("subject", "object"),
    ("modifier", "head"),
]
_COMPOUND_NAMES = ["compound", "phrase"]
_LABEL_NAMES = ["label", "labels", "gold", "goldlabel", "class", "relation", "relationship", "rel"]
_ROW_NUMBER_NAMES = {"", "id", "index", "row", "unnamed0", "indexlevel0"}
_NAME_THEM = "Add a header line that names the columns x, y and label."


@dataclass(frozen=True)
class Roles:
    """Column numbers, from 0. A column of compounds is both x and y."""

    x: int
    y: int
    label: int | None


def tabulate(records: Records, source: str) -> tuple[pa.Table, Roles, np.ndarray]:
    """The rows below any title and header, their columns' roles, and their line numbers."""
    records = _without_comments(records)
    head = records.cells[:SAMPLE_LINES].to_pylist()
    if not head:
        raise LinkerError(f"{source} holds no pairs.")
    first = _first_row(head, records, source)
    has_header = _is_header(head[first], records[first + 1 :], f"{source}, line {records.lines[first]}")
    if first:
        log.info("%s: passing over the title above line %s", source, records.lines[first])
    body = records[first + has_header :]
    width = len(head[first]) if has_header else int(np.bincount(body.widths()).argmax())
    _check_widths(body, width, source)
    names = head[first] if has_header else []
    used = max(body.filled_widths().max(initial=0), records[first : first + 1].filled_widths()[0])
    columns = [body.column(index) for index in range(used)]
    roles = find_roles(names[:used], columns, source)
    if not has_header:
        names = [{roles.x: "x", roles.y: "y", roles.label: "label"}.get(index, "") for index in range(used)]
    return pa.Table.from_arrays(columns, _distinct_names(names[:used])), roles, body.lines


def tabulate_more(records: Records, names: Sequence[str], source: str) -> tuple[pa.Table, np.ndarray]:
    """Further rows of a table whose columns `tabulate` has named, and their line numbers."""
    body = _without_comments(records)
    _check_widths(body, len(names), source)
    return pa.Table.from_arrays([body.column(index) for index in range(len(names))], names), body.lines


def find_roles(names: Sequence[str], columns: Sequence[pa.Array], source: str) -> Roles:
    """By name where the names are known, and otherwise by content and order."""
    keys = [_key(name) for name in names]
    for name, count in Counter(keys).items():
        if count > 1 and name in ("x", "y", "label"):
            raise LinkerError(f"{source} has {count} columns named {name}. Rename all but one.")
    terms = _named_terms(keys)
    free = [
        index
        for index, column in enumerate(columns)
        if index not in terms
        and not (len(column) and is_blank(_sample(column)).all() and _is_unnamed(index, keys))
        and not (len(columns) > 2 and _numbers_rows(column, keys[index] if keys else None, index))
    ]
    label = next((keys.index(name) for name in _LABEL_NAMES if name in keys), None)
    if label is None and len(terms) + len(free) > 2:
        label = _unnamed_label(columns, free, len(terms))
    free = [index for index in free if index != label]
    if not terms:
        if len(free) < 2:
            raise LinkerError(f"{source}: expected two columns of terms, x and y, but found {len(free)}.")
        if len(free) > 2 and label is not None and label > free[2]:
            raise LinkerError(f"{source}: more than two columns could hold the terms. {_NAME_THEM}")
        terms = free[:2]
    return Roles(terms[0], terms[1], label)


def _unnamed_label(columns: Sequence[pa.Array], free: list[int], named_terms: int) -> int | None:
    """The column after the terms, unless just one other is all true and false."""
    booleans = [index for index in free if _is_boolean(columns[index])]
    after_terms = free[2 - named_terms]
    if after_terms not in booleans and len(booleans) == 1:
        return booleans[0]
    return None if named_terms and len(free) > 1 and booleans != [after_terms] else after_terms


def _without_comments(records: Records) -> Records:
    marked = pc.starts_with(records.column(0), "#").to_numpy(zero_copy_only=False)
    return records[~(marked & (records.filled_widths() == 1))] if marked.any() else records


def _first_row(head: list[list[str]], records: Records, source: str) -> int:
    """The header, if only shorter rows lie above it; else the first row that could be a pair."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    for index, row in enumerate(head):
        if _has_known_names(row) and max(filled[:index], default=0) < filled[index]:
            return index
    for index, row in enumerate(head):
        if filled[index] > 1 and not row[0].startswith("# "):
            return index
    raise LinkerError(
        f"{source}, line {records.lines[0]}: expected two terms parted by a tab, a comma or a semicolon, "
        f"but found only '{''.join(head[0])[:80]}'."
    )


def _is_header(row: list[str], below: Records, where: str) -> bool:
    cells = [cell.strip() for cell in row]
    if [cell for cell in cells if cell] == [str(n) for n in range(sum(map(bool, cells)))]:
        return True  # pandas numbers the columns that have no names
    terms = _named_terms([_key(cell) for cell in cells])
    others = [index for index, cell in enumerate(cells) if cell and index not in terms]
    recurring = [_recurs(cells[index], below.column(index)) for index in others]
    if terms:  # (subject, object, antonym) is a pair if other pairs have that label too
        return _has_known_names(row) and not (others and all(recurring))
    if len(cells) < 3 or any(cell.lower() in BOOLEANS for cell in cells[2:]):
        return False
    heads_booleans = any(
        _is_boolean(below.column(index)) and cells[index].lower() not in BOOLEANS and not recurs
        for index, recurs in zip(others, recurring, strict=True)
    )
    if heads_booleans or (_has_known_names(row) and not any(recurring)):
        log.info("%s: taking this line for a header: %s", where, ", ".join(cells))
        return True
    if cells[2] and len(below) and not _recurs(cells[2], below.column(2)) and _all_recur(below.column(2)):
        raise LinkerError(
            f"{where}: no other line has the label '{cells[2]}', so it may be a header. {_NAME_THEM}"
        )
    return False


def _has_known_names(row: list[str]) -> bool:
    keys = [_key(cell) for cell in row]
    terms = _named_terms(keys)
    if any(cell.strip().lower() in BOOLEANS for index, cell in enumerate(row[2:], 2) if index not in terms):
        return False
    return bool(terms) or (len(keys) > 2 and any(key in _LABEL_NAMES for key in keys))


def _named_terms(keys: list[str]) -> list[int]:
    names = list(_TERM_NAMES)
    if len(keys) == 1 or any(name in keys for name in _LABEL_NAMES):  # (water, compound) is a pair
        names += [(name, name) for name in _COMPOUND_NAMES]
    return next(([keys.index(x), keys.index(y)] for x, y in names if x in keys and y in keys), [])


def _check_widths(body: Records, width: int, source: str) -> None:
    filled, widths = body.filled_widths(), body.widths()
    wrong = np.flatnonzero((filled > width) | (widths < min(width, 2)))
    if len(wrong):
        row, separator = wrong[0], SEPARATORS[body.separator]
        hint = f"Put quotes around a term that holds a {separator}." if widths[row] > 1 else "Is it a pair?"
        raise LinkerError(
            f"{source}, line {body.lines[row]}: expected {max(width, 2)} {separator}-separated fields "
            f"but found {filled[row]}. {hint}"
        )


def _distinct_names(names: Sequence[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = name.strip() or f"column{number}"
        distinct[f"{name}_{number}" if name in distinct else name] = None
    return list(distinct)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _sample(column: pa.Array) -> pa.Array:
    return as_text(column[:SAMPLE_LINES]).fill_null("")


def _is_unnamed(index: int, keys: list[str]) -> bool:
    return not keys or not keys[index]


def _is_boolean(column: pa.Array) -> bool:
    """Most of it, so that a mistyped label is reported as one."""
    words = [word for cell in _sample(column).to_pylist() if (word := cell.strip().lower())]
    return sum(word in BOOLEANS for word in words) > 0.7 * len(words)


def _numbers_rows(column: pa.Array, key: str | None, index: int) -> bool:
    if key is not None:
        return key in _ROW_NUMBER_NAMES and (bool(key) or index == 0)
    cells = _sample(column).to_pylist()
    counted = ([str(n) for n in range(start, start + len(cells))] for start in (0, 1))
    return index == 0 and len(cells) > 2 and cells in counted


def _recurs(cell: str, column: pa.Array) -> bool:
    return pc.equal(pc.utf8_trim_whitespace(column), cell).true_count > 0


def _all_recur(column: pa.Array) -> bool:
    """Whether a value that stood alone in this column would be the odd one out."""
    return pc.min(pc.value_counts(column).field("counts")).as_py() >= 5 and not is_blank(column).any()
