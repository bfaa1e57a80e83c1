"""What `linker show` says of an output folder, without Spark or pandas.

Every kind gets its manifest's inputs, settings and counts. To say more of a kind, write a function of
the folder that yields sections, and mark it with `@summarises(KIND)`.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from linker_spark.graph.edge_types import edge_type_counts
from linker_spark.graph.store import BUNDLED_WORDNET, open_graph
from linker_spark.io.outputs import read_manifest
from linker_spark.io.storage import Location, Place, locate

_SHOWN_ROWS = 15
_WIDEST_CELL = 100


@dataclass(frozen=True)
class Section:
    """A titled table of a summary."""

    title: str
    rows: Sequence[Sequence[Any]]


Summary = Callable[[Location], Iterable[Section]]
_SUMMARIES: dict[str, Summary] = {}


def summarises(kind: str) -> Callable[[Summary], Summary]:
    """Marks the function that summarises a kind of folder."""
    return lambda summary: _SUMMARIES.setdefault(kind, summary)


def summarise(place: Place, *, in_full: bool = False) -> str:
    """The text that describes an output folder."""
    folder = open_graph(place).folder if place == BUNDLED_WORDNET else locate(place)
    manifest = read_manifest(folder)
    kind = manifest["kind"]
    parts = ("inputs", "settings", "columns", "counts", "skipped", "rejected")
    sections = [
        *(Section(part.capitalize(), _flatten(manifest.get(part, {}))) for part in parts),
        *(_SUMMARIES[kind](folder) if kind in _SUMMARIES else ()),
        Section("Files", [(name, f"{(folder / name).size() / 1e6:,.2f} MB") for name in manifest["entries"]]),
    ]
    title = " ".join(filter(None, (kind, manifest.get("name"), f"in {folder}")))
    return "\n\n".join([title, *(render(section, in_full) for section in sections if section.rows)])


@summarises("graph")
def _graph(folder: Location) -> Iterator[Section]:
    if (folder / "rejected.jsonl").exists():
        samples = map(json.loads, (folder / "rejected.jsonl").read_bytes().splitlines())
        rows = [(f"{bad['file'].rpartition('/')[2]}, line {bad['line']}", bad["text"]) for bad in samples]
        yield Section("Some rejected records", rows)
    yield Section("Some edges", [(edge,) for edge in read_manifest(folder).get("examples", ())])
    yield _edge_types(edge_type_counts(open_graph(folder)))


@summarises("profile")
def _profile(folder: Location) -> Iterator[Section]:
    profile = (folder / "profile.json").read_json()
    yield Section(
        "Components",
        [(f"{size['components']:,} of", size["nodes"], "nodes") for size in profile["components"]],
    )
    yield Section("Hubs", [(hub["degree"], hub["kind"], hub["key"], hub["name"]) for hub in profile["hubs"]])
    yield _edge_types(profile["edge_types"])


@summarises("paths")
def _paths(folder: Location) -> Iterator[Section]:
    yield Section(
        "Resources", [(own["name"], own["kind"], own["place"]) for own in read_manifest(folder)["resources"]]
    )


@summarises("model")
def _model(folder: Location) -> Iterator[Section]:
    from linker_spark.models.trained import load_model

    yield Section("Model", [(line,) for line in load_model(folder).describe()])


@summarises("evaluation")
def _evaluation(folder: Location) -> Iterator[Section]:
    metrics = (folder / "metrics.json").read_json()
    yield Section(
        "Scores", [(name, value) for name, value in metrics.items() if isinstance(value, int | float)]
    )


@summarises("run")
def _run(folder: Location) -> Iterator[Section]:
    yield Section("Paths", _flatten(read_manifest(folder / "paths")["counts"]))
    yield from _model(folder / "model")
    if (folder / "evaluation").exists():
        yield from _evaluation(folder / "evaluation")


@summarises("paraphrases")
def _paraphrases(folder: Location) -> Iterator[Section]:
    from linker_spark.text.paraphrases.lookup import best_rules

    columns = ("instances", "days", "template_1", "template_2")
    best = [[rule[name] for name in columns] for rule in best_rules(folder, _SHOWN_ROWS)]
    yield Section("Best rules (instances, days)", best)


def _edge_types(counts: list[dict[str, Any]]) -> Section:
    rows = [(row["edges"], row["key"], "" if row["name"] == row["key"] else row["name"]) for row in counts]
    return Section("Edge types", rows)


def _flatten(values: dict[str, Any], prefix: str = "") -> list[tuple[str, Any]]:
    rows = []
    for key, value in values.items():
        if isinstance(value, dict):
            rows += _flatten(value, f"{prefix}{key}: ")
        elif value not in (None, []):
            rows.append((prefix + key, value))
    return rows


def render(section: Section, in_full: bool) -> str:
    """A section as aligned text."""
    shown = section.rows if in_full else section.rows[:_SHOWN_ROWS]
    columns = []
    for values in zip(*shown, strict=True):
        cells = [_cell(value) for value in values]
        cells = cells if in_full else [c if len(c) <= _WIDEST_CELL else c[:_WIDEST_CELL] + "…" for c in cells]
        align = str.rjust if all(isinstance(value, int | float) for value in values) else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    lines = [section.title, *(f"  {'  '.join(row)}".rstrip() for row in zip(*columns, strict=True))]
    hidden = len(section.rows) - len(shown)
    return "\n".join([*lines, *([f"  and {hidden:,} more (--all shows them)"] if hidden else [])])


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    # A dump's text must not be able to drive the terminal.
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))
