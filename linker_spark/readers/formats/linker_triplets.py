"""The original LinKeR's triplets file: left, right and property, by name. Every node is a term."""

import pyarrow.compute as pc

from linker_spark.readers.columns import distinct
from linker_spark.readers.formats.linker import are_naming
from linker_spark.readers.lines import read_lines, split_fields
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.sink import Sink

EXPECTS = "lines of left, right and property, separated by tabs"


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each file."""
    return [Job(file, _read) for file in inputs.files]


def _read(piece: Piece, sink: Sink) -> None:
    for lines in read_lines(piece, sink):
        lines = lines.require(
            pc.invert(pc.match_substring_regex(lines.text, r"(^|\t) *(\t|$)")), "an empty field", sink
        )
        _, (left, right, property) = split_fields(lines, sink, ("left", "right", "property"))
        sink.terms(distinct(left, right))
        sink.edges(left, property, right, of_terms=True, naming=are_naming(property))
