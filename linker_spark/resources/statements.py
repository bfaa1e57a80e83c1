"""RDF statements as Arrow columns, from one-line syntaxes in parallel or from a parser in one task.

Lines are held to the shape of a statement and no more: the big dumps are full of IRIs that a strict
parser refuses.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.resources import rdf_parser
from linker_spark.resources.columns import map_where, without_nulls
from linker_spark.resources.files import InputFile
from linker_spark.resources.lines import Lines, read_lines
from linker_spark.resources.pieces import Piece
from linker_spark.resources.reader import Job
from linker_spark.resources.settings import defaults
from linker_spark.resources.sink import Sink

_NODE = r'<[^<>\x00- ]*>|[\w-]*:[^<>"\x00- ]*'
_QUOTED = r'(?:[^"\\]|\\.)*'
OBJECT = rf'{_NODE}|"{_QUOTED}"(?:@[A-Za-z0-9-]+|\^\^(?:{_NODE}))?'
_SPACED_LINE = rf"^(?:{_NODE})\s+(?:{_NODE})\s+(?:{OBJECT})(?:\s+(?:{_NODE}))?\s*\.$"
_ANY_LINE = rf"^\s*({_NODE})\s*({_NODE})\s*({OBJECT})\s*(?:{_NODE})??\s*\.\s*(?:#.*)?$"
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U(00(?:0[0-9A-Fa-f]|10)[0-9A-Fa-f]{4})|(.))")
_CONTROLS = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f"}
_DIRECTIVE = re.compile(r"^\s*(@prefix|@base|prefix|base)\s", re.I | re.M)

Take = Callable[["Statements", Sink], None]


@dataclass(frozen=True)
class Statements:
    subjects: pa.Array  # as written
    predicates: pa.DictionaryArray  # of keys
    objects: pa.Array  # as written, perhaps with the rest of the line

    @staticmethod
    def of(subjects: pa.Array, predicates: pa.Array, objects: pa.Array) -> "Statements":
        encoded = predicates.dictionary_encode()
        return Statements(subjects, encoded, objects).rekeyed(_predicate_key)

    def rekeyed(self, key_of: Callable[[str], str]) -> "Statements":
        keys = pa.array([key_of(key) for key in self.predicates.dictionary.to_pylist()], pa.string())
        return Statements(
            self.subjects, pa.DictionaryArray.from_arrays(self.predicates.indices, keys), self.objects
        )

    def where(self, wanted: str | Callable[[str], bool]) -> "Statements":
        """The statements with this predicate, or with one that passes this test."""
        test = wanted.__eq__ if isinstance(wanted, str) else wanted
        chosen = pa.array([bool(test(key)) for key in self.predicates.dictionary.to_pylist()], pa.bool_())
        return self._filter(chosen.take(self.predicates.indices))

    def links(self, node_key: Callable[[pa.Array], pa.Array]) -> list[pa.Array]:
        """Subject, predicate and object where both ends are nodes for which `node_key` is not null."""
        linked = self._filter(pc.invert(pc.starts_with(self.objects, '"')))
        objects = pc.extract_regex(linked.objects, r'^(?P<node><[^>]*>|[^\s<>"]*[^\s<>".])').flatten()[0]
        src, dst = node_key(_iris(linked.subjects)), node_key(_iris(objects))
        return without_nulls(src, linked.predicates.dictionary_decode(), dst)

    def texts(self, node_key: Callable[[pa.Array], pa.Array], tags: str | None = None) -> list[pa.Array]:
        """Subject and text of the literals that have no language, or one that the pattern matches."""
        ending = rf"(?:@(?i:{tags})(?:[^\w-]|$)|[^@]|$)" if tags else ""
        chosen = self._filter(pc.match_substring_regex(self.objects, rf'^"{_QUOTED}"{ending}'))
        texts = pc.extract_regex(chosen.objects, rf'^"(?P<text>{_QUOTED})"').flatten()[0]
        return without_nulls(node_key(_iris(chosen.subjects)), _unescaped(texts))

    def _filter(self, mask: pa.Array) -> "Statements":
        return Statements(*(column.filter(mask) for column in (self.subjects, self.predicates, self.objects)))


def statements_job(file: InputFile, take: Take, *, turtle: bool | None = None) -> Job:
    """A job that calls `take` with each batch of the file's statements, whatever its syntax."""
    head = file.head()
    if rdf_parser.is_xml(head):
        return Job(file, partial(_read, partial(rdf_parser.read_as_lines, xml=True), take), splittable=False)
    if _DIRECTIVE.search(head) if turtle is None else turtle:
        return Job(file, partial(_read, partial(rdf_parser.read_as_lines, xml=False), take), splittable=False)
    return Job(file, partial(_read, _statement_lines, take))


def looks_like_rdf(head: str) -> bool:
    return bool(
        rdf_parser.is_xml(head)
        or _DIRECTIVE.search(head)
        or re.search(_SPACED_LINE, head.replace("\r", ""), re.M)
    )


def shorten(iri: str) -> str:
    """`rdfs:label` for its IRI. An IRI outside the well-known namespaces stays whole."""
    iri = iri.replace("https://schema.org/", "http://schema.org/")
    for prefix, namespace in defaults("prefixes").items():
        # YAGO 4.5's schema declares its namespaces without the #.
        if iri.startswith(stem := namespace.removesuffix("#")):
            return f"{prefix}:{iri.removeprefix(stem).removeprefix('#')}"
    return iri


def join_surrogates(text: str) -> str:
    """Java writes a character beyond U+FFFF as two escapes."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _read(lines: Callable[[Piece, Sink], Iterator[pa.Array]], take: Take, piece: Piece, sink: Sink) -> None:
    for text in lines(piece, sink):
        terms = pc.ascii_split_whitespace(text, max_splits=2)
        take(Statements.of(*(pc.list_element(terms, index) for index in range(3))), sink)


def _statement_lines(piece: Piece, sink: Sink) -> Iterator[pa.Array]:
    for lines in read_lines(piece, sink):
        usual = pc.match_substring_regex(lines.text, _SPACED_LINE)
        yield lines.filter(usual).text
        if usual.false_count:
            yield _respaced(lines.filter(pc.invert(usual)), sink)


def _respaced(lines: Lines, sink: Sink) -> pa.Array:
    for start, change in (("# started ", 1), ("# completed ", -1)):  # DBpedia's first and last lines
        sink.tally.unclosed += change * pc.starts_with(lines.text, start).true_count
    # Besides comments: the prefixes of Turtle that has one statement to a line, and facts about facts.
    ignored = pc.match_substring_regex(lines.text, r"^\s*(#|@prefix\s|@base\s|<<)")
    sink.tally.records -= ignored.true_count
    lines = lines.filter(pc.invert(ignored))
    lines = lines.require(pc.match_substring_regex(lines.text, _ANY_LINE), "not an RDF statement", sink)
    return pc.replace_substring_regex(lines.text, _ANY_LINE, r"\1 \2 \3 .")


@lru_cache(1 << 16)
def _predicate_key(token: str) -> str:
    return shorten(_unescape(token.strip("<>")))


def _iris(tokens: pa.Array) -> pa.Array:
    return _unescaped(pc.ascii_trim(tokens, "<>"))


def _unescaped(texts: pa.Array) -> pa.Array:
    return map_where(texts, pc.match_substring(texts, "\\"), _unescape)


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return _CONTROLS.get(escape[3], escape[3]) if escape[3] else chr(int(escape[1] or escape[2], 16))

    return join_surrogates(_ESCAPE.sub(character, text))
