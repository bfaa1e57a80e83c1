"""Turtle, TriG and RDF/XML, whose statements span lines, through Oxigraph's parser."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from xml.parsers import expat

import pyarrow as pa
from pyoxigraph import BlankNode, RdfFormat, Triple, parse

from linker_spark.errors import LinkerError
from linker_spark.readers.files import InputFile
from linker_spark.readers.pieces import Piece
from linker_spark.readers.sink import Sink

_BASE = "http://relative.invalid/"  # not the file's own address, so that keys are the same anywhere
_BATCH_STATEMENTS = 100_000


def is_xml(head: str) -> bool:
    return bool(re.match(r"\s*<(\?xml|!DOCTYPE|!--|[\w:]+\s+xml)", head))


def read_as_lines(piece: Piece, sink: Sink, *, xml: bool) -> Iterator[pa.Array]:
    """The statements as lines of N-Triples."""
    blank_nodes: dict[str, int] = {}  # the parser's own names for them are random

    def write(term: object) -> str:
        if isinstance(term, BlankNode):
            return f"_:b{blank_nodes.setdefault(term.value, len(blank_nodes))}"
        text = str(term)
        return text.replace(" ", "%20") if text.startswith("<") else text

    if xml:
        _check_well_formed(piece.file)
    tally, lines = sink.tally, []
    with piece.file.open() as stream:
        if stream.peek(len(BOM_UTF8)).startswith(BOM_UTF8):
            stream.read(len(BOM_UTF8))
        parser = parse(stream, RdfFormat.RDF_XML if xml else RdfFormat.TRIG, base_iri=_BASE, lenient=True)
        while tally.records != sink.settings.limit:
            try:
                quad = next(parser)
            except StopIteration:
                break
            except SyntaxError as error:
                if xml or re.search("unexpected end", error.msg, re.I):
                    raise LinkerError(
                        f"{piece.file} is not whole {'RDF/XML' if xml else 'Turtle'}: {error.msg}."
                    ) from None
                sink.reject("not Turtle", error.lineno or 0, error.msg)
            else:
                if not isinstance(quad.object, Triple):
                    lines.append(f"{write(quad.subject)} {write(quad.predicate)} {write(quad.object)}")
            tally.records += 1
            if len(lines) == _BATCH_STATEMENTS:
                yield pa.array(lines)
                lines = []
    yield pa.array(lines, pa.string())


def _check_well_formed(file: InputFile) -> None:
    """Oxigraph takes a file that ends between two elements for a whole one."""
    with file.open() as stream:
        try:
            expat.ParserCreate().ParseFile(stream)
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise LinkerError(f"{file} is not whole RDF/XML: {error}.") from None
