"""ConceptNet's assertions. All senses of a word are one concept, such as `/c/en/test`."""

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.readers.columns import distinct, without_nulls
from linker_spark.readers.lines import read_lines, split_fields
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink

EXPECTS = "ConceptNet's tab-separated assertions file"


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each file."""
    return [Job(file, _read) for file in inputs.files]


def _read(piece: Piece, sink: Sink) -> None:
    prefix = f"/c/{sink.settings.language}/"
    for block in read_lines(piece, sink):
        lines, (_, relation, *ends) = split_fields(block, sink, ("id", "relation", "start", "end"), more=True)
        is_assertion = pc.match_substring_regex(relation, "^/r/.")
        lines.require(is_assertion, "the second field is not a relation such as /r/IsA", sink)
        # Rows of 2014 may have a stray bracket after a concept.
        start, end = (pc.extract_regex(nodes, rf"^(?P<key>{prefix}[^/\]]+)").flatten()[0] for nodes in ends)
        sink.languages(
            pc.extract_regex(ends[0][:: len(lines) // 500 + 1], r"^/c/(?P<code>[^/]+)").flatten()[0]
        )
        type = pc.if_else(is_assertion, pc.utf8_slice_codeunits(relation, len("/r/")), None)
        src, type, dst = without_nulls(start, type, end)
        sink.skip("an end in another language or outside ConceptNet", is_assertion.true_count - len(src))
        sink.edges(src, type, dst)
        # These are stored one way round at random, and a model should not have to learn both.
        symmetric = pc.is_in(type, pa.array(defaults("conceptnet")["symmetric"]))
        sink.edges(dst.filter(symmetric), type.filter(symmetric), src.filter(symmetric))
        concepts = distinct(src, dst)
        sink.labels(concepts, pc.replace_substring(pc.utf8_slice_codeunits(concepts, len(prefix)), "_", " "))
