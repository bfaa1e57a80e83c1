"""Plain whitelist files: lines of `[resource TAB]edge type`, or a table with those headings."""

import re
from collections.abc import Collection, Iterable
from itertools import takewhile
from pathlib import Path

from linker_spark.arrays import strings
from linker_spark.errors import LinkerError
from linker_spark.evidence.path_types import EdgeType
from linker_spark.evidence.sources import Source, Sources
from linker_spark.evidence.wording import step_key
from linker_spark.graph.places import LOCATED_IN, with_places
from linker_spark.io.headings import Columns, Header, find_header, split_line
from linker_spark.io.storage import Location, locate
from linker_spark.io.tables import SEPARATORS, unescaped
from linker_spark.io.text_files import read_whole
from linker_spark.log import log
from linker_spark.models.whitelist.matching import EVERY_RESOURCE
from linker_spark.steps import FIRST_MARK, LAST_MARK, SAME_CONCEPT, SAME_TERM

WHITELIST_FILE = "whitelist.txt"
_READY_MADE = Path(__file__).parents[2] / "data" / "whitelists"
_LONGEST_FILE = 50_000_000  # characters
_COLUMNS: Columns = {
    "type": ("edgetype", "edgetypes", "type", "step"),
    "resource": ("resource", "graph", "corpus"),
}
_SKIPPED = re.compile(r'[\s"]*#.*|[\s,;|"]*')
_GRAPH_TYPE = re.compile(r"'?\^?<?-.+->?\$?|\$|same concept")
# Editors turn tabs into spaces, and a graph's step is easy to tell from the name before it.
_SPACED = re.compile(rf"([^-^<\s]\S*) +({_GRAPH_TYPE.pattern})")


def ready_made() -> dict[str, Location]:
    """The files of the bundled whitelists, by name."""
    return {file.stem: locate(file) for file in sorted(_READY_MADE.glob("*.txt"))}


def read_whitelist(file: Location) -> frozenset[EdgeType]:
    """The edge types that a file lists. Blank lines and lines that start with `#` are skipped."""
    numbered = enumerate(read_whole(file, _LONGEST_FILE).splitlines(), 1)
    lines = {number: line for number, line in numbered if not _SKIPPED.fullmatch(line)}
    # RDF has the step `-type->`, which is no heading.
    above_steps = takewhile(
        lambda item: not _GRAPH_TYPE.fullmatch(_fields(item[1].strip())[-1]), lines.items()
    )
    if header := find_header(dict(above_steps), _COLUMNS, required="type"):
        entries = [_under(header, line) for number, line in lines.items() if number > header.line]
    else:
        entries = [_entry(line.strip(), f"{file}, line {number}") for number, line in lines.items()]
    types = unescaped(strings([edge_type for _, edge_type in entries])).to_pylist()
    return frozenset((resource, own) for (resource, _), own in zip(entries, types, strict=True) if own)


def _under(header: Header, line: str) -> EdgeType:
    cells = [*split_line(line, header.separator), *[""] * header.width]
    own = {column: cells[place].strip() for column, place in header.places.items()}
    return own.get("resource", EVERY_RESOURCE), own["type"]


def _entry(line: str, where: str) -> EdgeType:
    *resource, edge_type = _fields(line)
    if len(resource) > 1:
        raise LinkerError(
            f"{where}: expected an edge type, with or without a resource before it, but found "
            f"{len(resource) + 1} fields. Add a header line that names the columns resource and edge type."
        )
    return resource[0] if resource else EVERY_RESOURCE, edge_type


def _fields(line: str) -> list[str]:
    """The edge type comes last. A graph's is known by its arrow, however a spreadsheet saved the row."""
    for separator in SEPARATORS:
        cells = [cell.strip() for cell in split_line(line, separator) if cell.strip()]
        if any(map(_GRAPH_TYPE.fullmatch, cells)):
            return sorted(cells, key=lambda cell: bool(_GRAPH_TYPE.fullmatch(cell)))
    spaced = _SPACED.fullmatch(line)
    return list(spaced.groups()) if spaced else [field.strip() for field in re.split("\t+", line)]


def format_whitelist(types: Iterable[EdgeType]) -> str:
    """The text of a whitelist file."""
    return "".join("\t".join(filter(None, entry)) + "\n" for entry in in_reading_order(types))


def in_reading_order(types: Iterable[EdgeType]) -> list[EdgeType]:
    """By resource, then as on a path: first steps, middle ones, last ones."""

    def place(entry: EdgeType) -> tuple[object, ...]:
        resource, edge_type = entry
        key = step_key(edge_type)
        return (
            resource,
            not key,
            not edge_type.startswith(FIRST_MARK),
            edge_type.endswith(LAST_MARK),
            key or "",
            edge_type,
        )

    return sorted(types, key=place)


def sources_for(types: Iterable[EdgeType], sources: Sources) -> list[Source]:
    """The sources that a whitelist is to read: if it lists `WN_LOCATED_IN`, wordnets have that type too."""
    chosen = dict(sources.by_name)
    if any(step_key(edge_type) == LOCATED_IN for _, edge_type in types):
        for name in sources.graph_names:
            if sources.relations(name) and (graph := with_places(sources.graph(name))) != sources.graph(name):
                chosen[name] = Source(graph.resource, chosen[name].settings)  # stored paths lack the type
    return list(chosen.values())


def report_unmatched(types: frozenset[EdgeType], sources: Sources) -> None:
    """Warns of each line that no path could use, and refuses a list of nothing else."""
    keys = {name: step_keys(sources, name) for name in sources.by_name}

    def matches(resource: str, edge_type: str) -> bool:
        return any(
            known is None or can_occur(edge_type, known)
            for name, known in keys.items()
            if resource in (name, EVERY_RESOURCE)
        )

    unmatched = format_whitelist(entry for entry in types if not matches(*entry)).splitlines()
    where = ", ".join(keys)
    if unmatched and len(unmatched) == len(types):
        raise LinkerError(
            f"No line of the whitelist matches an edge type in {where}; the first is '{unmatched[0]}'."
        )
    if unmatched and (name := _ready_made_name(types)):  # most of its lines are for other resources
        middles = (entry for entry in types if entry[1].startswith(("-", "<")) and entry[1][-1] != LAST_MARK)
        if not any(matches(*entry) for entry in middles):
            log.warning(
                "%s has none of the edge types that '%s' follows, so no path can match. "
                "List its own types in a file for --model, or train a model.",
                *(where, name),
            )
        return
    for line in unmatched:
        log.warning("The whitelist's line '%s' matches no edge type in %s.", line, where)


def _ready_made_name(types: frozenset[EdgeType]) -> str | None:
    return next((name for name, file in ready_made().items() if read_whitelist(file) == types), None)


def can_occur(edge_type: str, keys: Collection[str]) -> bool:
    """Whether a path in a graph with these keys could have this edge type."""
    return edge_type in (SAME_TERM, SAME_CONCEPT) or step_key(edge_type) in keys


def step_keys(sources: Sources, name: str) -> set[str] | None:
    """A resource's edge type keys. None for a corpus, or a graph of which only paths are at hand."""
    relations = sources.relations(name)
    return None if relations is None else set(relations["key"].to_pylist())
