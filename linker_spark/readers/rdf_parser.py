"""Turtle, TriG, JSON-LD and RDF/XML, whose statements span lines, through Oxigraph's parser."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

import pyarrow as pa
from pyoxigraph import BlankNode, RdfFormat, Triple, parse

from linker_spark.errors import LinkerError
from linker_spark.io.text_files import parse_json
from linker_spark.readers.files import InputFile
from linker_spark.readers.pieces import Piece
from linker_spark.readers.sink import Sink

_BASE = "http://relative.invalid/"  # not the file's own address, so that keys are the same anywhere
_BATCH_STATEMENTS = 100_000
_TURTLE, _XML, _JSON_LD = "Turtle", "RDF/XML", "JSON-LD"
_FORMATS = {_TURTLE: RdfFormat.TRIG, _XML: RdfFormat.RDF_XML, _JSON_LD: RdfFormat.JSON_LD}
_SCHEMA_ORG = {"@vocab": "http://schema.org/", "schema": "http://schema.org/", "id": "@id", "type": "@type"}


def is_json_ld(head: str) -> bool:
    """Whether a file that starts so is JSON-LD."""
    return bool(re.match(r'\s*(\[\s*)?\{\s*"', head) and re.search(r'"@(context|graph|id)"\s*:', head))


def syntax_of(head: str, *, is_turtle: bool) -> str | None:
    """The syntax of a file that starts so. None for one that has a statement to a line."""
    if re.match(r"\s*<(\?xml|!DOCTYPE|!--|[\w:]+\s+xml)", head):
        return _XML
    return _JSON_LD if is_json_ld(head) else _TURTLE if is_turtle else None


def read_as_lines(syntax: str, piece: Piece, sink: Sink) -> Iterator[pa.Array]:
    """The statements as lines of N-Triples."""
    blank_nodes: dict[str, int] = {}  # the parser's own names for them are random

    def write(term: object) -> str:
        if isinstance(term, BlankNode):
            return f"_:b{blank_nodes.setdefault(term.value, len(blank_nodes))}"
        text = str(term)
        return text.replace(" ", "%20") if text.startswith("<") else text

    if syntax == _XML:
        _check_well_formed(piece.file)
    tally, lines = sink.tally, []
    with piece.file.open() as stream:
        if stream.peek(len(BOM_UTF8)).startswith(BOM_UTF8):
            stream.read(len(BOM_UTF8))
        source = _with_contexts(stream.read(), piece.file) if syntax == _JSON_LD else stream
        parser = parse(source, _FORMATS[syntax], base_iri=_BASE, lenient=True)
        while tally.records != sink.settings.limit:
            try:
                quad = next(parser)
            except StopIteration:
                break
            except SyntaxError as error:
                if syntax != _TURTLE or re.search("unexpected end", error.msg, re.I):
                    raise LinkerError(f"{piece.file} is not whole {syntax}: {error.msg}.") from None
                sink.reject("not Turtle", error.lineno or 0, error.msg)
            else:
                if not isinstance(quad.object, Triple):
                    lines.append(f"{write(quad.subject)} {write(quad.predicate)} {write(quad.object)}")
            tally.records += 1
            if len(lines) == _BATCH_STATEMENTS:
                yield pa.array(lines)
                lines = []
    yield pa.array(lines, pa.string())


def _with_contexts(document: bytes, file: InputFile) -> str:
    """Nothing is fetched, so a context must be in the file. That of schema.org is known."""

    def inline(context: Any) -> Any:
        if isinstance(context, list):
            return list(map(inline, context))
        if isinstance(context, str) and not re.match(r"https?://(www\.)?schema\.org(/|$)", context):
            raise LinkerError(
                f"{file} takes its @context from {context}, and nothing is fetched. "
                "Put that file's context in place of the address."
            )
        return _SCHEMA_ORG if isinstance(context, str) else context

    def of_object(fields: dict[str, Any]) -> dict[str, Any]:
        return fields | {"@context": inline(fields["@context"])} if "@context" in fields else fields

    return json.dumps(parse_json(document, file, object_hook=of_object))


def _check_well_formed(file: InputFile) -> None:
    """Oxigraph takes a file that ends between two elements for a whole one."""
    declared = re.match(r"""\s*<\?xml[^>]*encoding=["']([^"']*)""", file.head())
    if declared and not re.fullmatch("utf-?8", declared[1], re.I):
        raise LinkerError(f"{file} has the encoding {declared[1]}. Save it as UTF-8, and say so on line 1.")
    with file.open() as stream:
        try:
            expat.ParserCreate("utf-8").ParseFile(stream)
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise LinkerError(f"{file} is not whole RDF/XML: {error}.") from None
