"""The original LinKeR's resource folder: numbered entities, numbered properties, and edges by number."""

import re
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError
from linker_spark.readers.columns import distinct
from linker_spark.readers.files import InputFile
from linker_spark.readers.lines import read_lines, split_fields
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink

EXPECTS = "a folder of *Entities.txt, *Properties.txt and *-l2r.txt (for one file, see linker-triplets)"
_ENDINGS = ("Entities.txt", "Properties.txt", "-l2r.txt")


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """One job for the three files."""
    entities, properties, edges = (_only_file(inputs, ending) for ending in _ENDINGS)
    # One task, which holds the names in memory as the original does.
    return [Job(edges, partial(_read, entities, properties), splittable=False)]


def are_naming(types: pa.Array) -> pa.Array:
    """Which edge types lead from a term to what it names, by their spelling."""
    naming = [key for key in pc.unique(types).to_pylist() if re.search(defaults("linker")["naming"], key)]
    return pc.is_in(types, pa.array(naming, pa.string()))


def _only_file(inputs: Inputs, ending: str) -> InputFile:
    found = [file for file in inputs.files if file.name.endswith(ending.lower())]
    if len(found) != 1:
        raise LinkerError(f"The input has {len(found)} *{ending} files. --format linker expects {EXPECTS}.")
    return found[0]


def _read(entities: InputFile, properties: InputFile, piece: Piece, sink: Sink) -> None:
    nodes, types = (_read_numbered(file, sink) for file in (entities, properties))
    if not sink.settings.limit:
        sink.terms(nodes["name"])
    for block in read_lines(piece, sink):
        lines, numbers = split_fields(block, sink, ("left", "right", "property"))
        src, dst, type = (
            table["name"].take(pc.index_in(pc.ascii_trim_whitespace(column), table["number"]))
            for column, table in zip(numbers, (nodes, nodes, types), strict=True)
        )
        known = pc.and_(pc.and_(src.is_valid(), dst.is_valid()), type.is_valid())
        lines.require(known, "a number that is no entity or property", sink)
        src, dst, type = (column.filter(known) for column in (src, dst, type))
        if sink.settings.limit:
            sink.terms(distinct(src, dst))
        sink.edges(src, type, dst, of_terms=True, naming=are_naming(type))


def _read_numbered(file: InputFile, edges: Sink) -> pa.RecordBatch:
    sink = edges.aside()
    batches = [
        pa.record_batch(split_fields(lines, sink, ("number", "name"))[1], ["number", "name"])
        for lines in read_lines(Piece(file), sink)
    ]
    if sink.tally.samples:
        line, reason, text = min(sink.tally.samples)
        raise LinkerError(f"{file}, line {line}: {reason}: {text[:80]!r}.")
    if not batches:
        raise LinkerError(f"{file} is empty.")
    return pa.concat_batches(batches)
