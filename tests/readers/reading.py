"""Runs a reader without Spark, and builds whole graphs with it."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from linker_spark import schemas
from linker_spark.io.storage import locate
from linker_spark.pipelines.build_graph import build_graph
from linker_spark.readers.detection import check_format
from linker_spark.readers.facts import DEFINITION
from linker_spark.readers.files import find_files
from linker_spark.readers.reader import Inputs
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.sink import read_staged
from linker_spark.readers.staging import Staged, stage
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.progress import Progress


@dataclass
class Reading:
    staged: Staged
    rows: list[dict]
    names: dict[str, str]
    notes: set[tuple]

    @property
    def edges(self):
        return {(row["src"], row["type"], row["dst"]) for row in self.rows}

    @property
    def links(self):
        return {(row["src"], row["type"], row["dst"]) for row in self.rows if not row["naming"]}

    @property
    def terms(self):
        return {row["src"] for row in self.rows if row["naming"]}


def write(folder: Path, name: str, content: str | bytes) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def read(format, *places, labels=(), names=(), **settings) -> Reading:
    inputs = Inputs(find_files(places), find_files(labels), find_files(names))
    check_format(inputs.files, format)
    with tempfile.TemporaryDirectory() as scratch:
        staged = stage(inputs, ReadSettings(format, **settings), locate(scratch), Progress())
        edges, named, notes = (
            read_staged(InPlace(), staged.folder, table).collect().to_pylist()
            for table in ("edges", "names", "notes")
        )
    named = [row for row in named if row["preference"] < DEFINITION]
    best = {row["key"]: row["name"] for row in sorted(named, key=lambda row: -row["preference"])}
    return Reading(staged, edges, best, {tuple(note.values()) for note in notes})


def read_text(format, content, name="input", **settings) -> Reading:
    with tempfile.TemporaryDirectory() as folder:
        return read(format, write(Path(folder), name, content), **settings)


def build_text(folder, format, content, name="input", **settings):
    file = write(folder, name, content)
    return build_graph([file], folder / "graph", ReadSettings(format, **settings), index=False)


def on_spark(monkeypatch):
    """Makes every choice of engine fall on Spark."""
    monkeypatch.setattr("linker_spark.runtime.engine.MAX_SECONDS_IN_PLACE", -1)


def by_name(graph):
    """The edges between concepts, and the terms of each concept, by their names."""
    nodes = {node["id"]: node["name"] for node in stored_nodes(graph)}
    types, links, terms = graph.edge_types.to_pylist(), set(), {}
    for row in (graph.folder / "edges").read_table(schemas.EDGES).to_pylist():
        if types[row["type"]]["naming"]:
            terms.setdefault(nodes[row["dst"]], set()).add(nodes[row["src"]])
        else:
            links.add((nodes[row["src"]], types[row["type"]]["name"], nodes[row["dst"]]))
    return links, terms


def definitions(graph):
    return dict(zip(*graph.optional_table("definitions").to_pydict().values(), strict=True))


def stored_nodes(graph):
    return (graph.folder / "nodes").read_table(schemas.NODES).to_pylist()


def stored_edges(graph):
    """A sorted list, so that a repeated edge shows."""
    keys = {node["id"]: node["key"] for node in stored_nodes(graph)}
    types = graph.edge_types["key"].to_pylist()
    rows = (graph.folder / "edges").read_table(schemas.EDGES).to_pylist()
    return sorted((keys[row["src"]], types[row["type"]], keys[row["dst"]]) for row in rows)
