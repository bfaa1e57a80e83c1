"""OBO files and OBO Graphs JSON. Both are restated as RDF, so they give the graph that their OWL gives."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

import fastobo
import msgspec
import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.readers import ontology
from linker_spark.readers.formats import rdf
from linker_spark.readers.lines import read_lines
from linker_spark.readers.ontology import EQUIVALENT, SUBCLASS
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink
from linker_spark.readers.statements import Statements

EXPECTS = "an OBO file with [Term] stanzas, or OBO Graphs JSON"
refine = ontology.refine

Triple = tuple[str, str, str]  # a text is in quotes, and anything else is a key

_DEFINITION = "IAO:0000115"
_PROPERTY, _ANNOTATION = (
    defaults("prefixes")["owl"] + kind for kind in ("ObjectProperty", "AnnotationProperty")
)
_LINKS = {"is_a": SUBCLASS, "equivalent_to": EQUIVALENT, "type": "rdf:type"}
_OF_TERMS = {
    "id",
    "name",
    "def",
    "synonym",
    "is_obsolete",
    "is_a",
    "equivalent_to",
    "relationship",
    "intersection_of",
    "union_of",
}
_OF_TYPEDEFS = {"id", "name", "xref", "is_metadata_tag"}
_TEXT = re.compile(r'\s*("(?:[^"\\]|\\.)*")\s*(EXACT|BROAD|NARROW)?')
_NOT_OF_EVERY_MEMBER = re.compile(r'\{.*(gci_filler|all_only="?true|maxCardinality|\bcardinality="?0)')
_LINES_AT_ONCE = 2000
_STATEMENTS_AT_ONCE = 200_000


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each file."""
    return [Job(file, partial(_read, number), splittable=False) for number, file in enumerate(inputs.files)]


def _read(file_number: int, piece: Piece, sink: Sink) -> None:
    triples = iter(
        _from_json(piece, sink) if piece.file.head().lstrip().startswith("{") else _from_obo(piece, sink)
    )
    while batch := list(islice(triples, _STATEMENTS_AT_ONCE)):
        # A key with a space would end at it.
        terms = [
            (s.replace(" ", "%20"), p, o if o[:1] == '"' else o.replace(" ", "%20"))
            for s, p, o in batch
            if s and p and o
        ]
        rdf.take(file_number, Statements.of(pa.array(terms, pa.list_(pa.string()))), sink)


def _text(text: str) -> str:
    return json.dumps(text.strip(), ensure_ascii=False)


def _from_obo(piece: Piece, sink: Sink) -> list[Triple]:
    """A relation goes by its `xref` in RO or BFO, which only the end of the file gives."""
    triples, ids = [], {}
    for frame in _frames(piece, sink):
        key = str(frame.id)
        if isinstance(frame, fastobo.typedef.TypedefFrame):
            triples.append((key, "rdf:type", _PROPERTY))
        for clause in frame:
            match clause.raw_tag():
                case "name":
                    triples.append((key, "rdfs:label", _text(clause.name)))
                case "def":
                    triples.append((key, _DEFINITION, _text(clause.definition)))
                case "synonym":
                    predicate = f"oboInOwl:has{clause.synonym.scope.title()}Synonym"
                    triples.append((key, predicate, _text(clause.synonym.desc)))
                case "is_obsolete":
                    triples.append((key, "owl:deprecated", _text(clause.raw_value())))
                case "is_metadata_tag" if clause.metadata_tag:
                    triples.append((key, "rdf:type", _ANNOTATION))
                case "xref" if ":" not in key and re.fullmatch(r"[A-Z]\w*:\d+", xref := str(clause.xref.id)):
                    if key not in ids or xref.startswith(("RO:", "BFO:")):
                        ids[key] = xref
                case "relationship" | "intersection_of":
                    triples.append((key, str(clause.typedef or SUBCLASS), str(clause.term)))
                case "is_a" | "equivalent_to" as tag:
                    triples.append((key, _LINKS[tag], str(clause.term)))
                case "union_of":
                    triples.append((str(clause.term), SUBCLASS, key))
    return [(ids.get(s, s), ids.get(p, p), o) for s, p, o in triples]


def _frames(piece: Piece, sink: Sink) -> Iterator[Any]:
    held: list[tuple[int, str]] = []
    for number, line in _wanted_lines(piece, sink):
        if line[0] == "[" and len(held) >= _LINES_AT_ONCE:
            yield from _parse(held, sink)
            held = []
        held.append((number, line))
    yield from _parse(held, sink)


def _wanted_lines(piece: Piece, sink: Sink) -> Iterator[tuple[int, str]]:
    """Only what a graph uses goes to the parser, which is strict. Most faults are in cross-references."""
    tags: set[str] = set()
    for number, line in chain.from_iterable(read_lines(piece, sink, ignored=("!",))):
        tag, colon, value = line.strip().partition(":")
        if tag.startswith("["):
            stanza = tag.partition("]")[0]
            tags = {"[Term": _OF_TERMS, "[Instance": _OF_TERMS, "[Typedef": _OF_TYPEDEFS}.get(stanza, set())
            if tags:
                yield number, "[Typedef]" if tags is _OF_TYPEDEFS else "[Term]"
        elif not colon:
            sink.reject("not OBO", number, line)
        elif tags and (tag == "def" or tag.endswith("synonym")) and (text := _TEXT.match(value)):
            scope = (
                text[2] or tag.removesuffix("synonym").strip("_").upper() or "RELATED"
            )  # 1.0 has exact_synonym
            if tags is _OF_TERMS:
                yield number, f"def: {text[1]} []" if tag == "def" else f"synonym: {text[1]} {scope} []"
        elif tags and tag == "instance_of":
            yield number, f"relationship: rdf:type {value.strip()}"
        elif tag not in tags:
            sink.skip("header line or annotation, such as an xref")
        elif "{" in value and _NOT_OF_EVERY_MEMBER.search(value):
            sink.skip("relationship that does not hold of every member")
        elif tag == "name":  # chemical names have braces, which the syntax keeps for qualifiers
            yield (
                number,
                "name: "
                + re.sub(
                    r"(?<!\\)([{}!])", r"\\\1", re.sub(r' \{\w[\w:]*=".*\}| ! .*', "", value).strip(" \t\\")
                ),
            )
        else:
            yield number, f"{tag}: {value.partition(' {')[0].partition(' !')[0].strip()}"


def _parse(lines: list[tuple[int, str]], sink: Sink) -> Any:
    """A line that the parser refuses is left out, and its whole stanza if it should have been the id."""
    while lines:
        try:
            return fastobo.loads("".join(f"{line}\n" for _, line in lines), threads=1)
        except SyntaxError as error:
            start = min(max(error.lineno or 1, 1), len(lines)) - 1
            end = start + 1
            sink.reject("not OBO", *lines[start])
            if lines[start][1][0] == "[" and start and lines[start - 1][1][0] == "[":
                start, end = start - 1, start
            elif lines[start][1][0] == "[" or lines[start - 1][1][0] == "[":
                start -= lines[start][1][0] != "["
                end = next((at for at in range(end, len(lines)) if lines[at][1][0] == "["), len(lines))
            del lines[start:end]
    return []


class _Value(msgspec.Struct):
    val: str = ""
    pred: str = "hasRelatedSynonym"


class _Meta(msgspec.Struct):
    definition: _Value | None = None
    synonyms: list[_Value] = []
    comments: list[str] = []
    deprecated: bool = False


class _Node(msgspec.Struct, rename="camel"):
    id: str
    lbl: str | None = None
    type: str | None = None
    property_type: str | None = None
    meta: _Meta | None = None


class _Edge(msgspec.Struct):
    sub: str
    pred: str
    obj: str


class _Restriction(msgspec.Struct, rename="camel"):
    property_id: str = ""
    filler_id: str = ""


class _LogicalDefinition(msgspec.Struct, rename="camel"):
    defined_class_id: str
    genus_ids: list[str] = []
    restrictions: list[_Restriction | None] = []


class _Equivalents(msgspec.Struct, rename="camel"):
    node_ids: list[str] = []


class _Graph(msgspec.Struct, rename="camel"):
    nodes: list[_Node] = []
    edges: list[_Edge] = []
    logical_definition_axioms: list[_LogicalDefinition] = []
    equivalent_nodes_sets: list[_Equivalents] = []


class _Document(msgspec.Struct):
    graphs: list[_Graph]


def _from_json(piece: Piece, sink: Sink) -> Iterator[Triple]:
    with piece.file.open() as stream:
        try:
            document = msgspec.json.decode(stream.read().decode("utf-8-sig"), type=_Document)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise LinkerError(f"{piece.file} is not OBO Graphs JSON: {error}.") from None
    for graph in document.graphs:
        nodes, edges = graph.nodes[: sink.settings.limit], graph.edges[: sink.settings.limit]
        sink.tally.records += len(nodes) + len(edges)
        yield from chain.from_iterable(map(_of_node, nodes))
        # Subsets and kinds of synonym are nodes of no type.
        linked = {end for edge in edges for end in (edge.sub, edge.obj)}
        yield from (
            (own.id, "rdf:type", _ANNOTATION) for own in nodes if not own.type and own.id not in linked
        )
        yield from ((edge.sub, _LINKS.get(edge.pred, edge.pred), edge.obj) for edge in edges)
        for own in graph.logical_definition_axioms:
            yield from ((own.defined_class_id, SUBCLASS, genus) for genus in own.genus_ids)
            yield from ((own.defined_class_id, r.property_id, r.filler_id) for r in own.restrictions if r)
        for same in graph.equivalent_nodes_sets:
            yield from ((same.node_ids[0], EQUIVALENT, other) for other in same.node_ids[1:])


def _of_node(node: _Node) -> Iterator[Triple]:
    meta = node.meta or _Meta()
    if node.lbl:
        yield node.id, "rdfs:label", _text(node.lbl)
    if node.type == "PROPERTY":
        yield node.id, "rdf:type", _ANNOTATION if node.property_type == "ANNOTATION" else _PROPERTY
    if meta.definition:
        yield node.id, _DEFINITION, _text(meta.definition.val)
    if meta.deprecated:
        yield node.id, "owl:deprecated", '"true"'
    yield from ((node.id, "rdfs:comment", _text(comment)) for comment in meta.comments)
    yield from ((node.id, f"oboInOwl:{own.pred.rpartition('#')[2]}", _text(own.val)) for own in meta.synonyms)
