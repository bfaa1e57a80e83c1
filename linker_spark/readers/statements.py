"""RDF statements as Arrow columns, from one-line syntaxes in parallel or from a parser in one task.

Lines are held to the shape of a statement and no more: the big dumps are full of IRIs that a strict
parser refuses.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.readers import rdf_parser
from linker_spark.readers.columns import map_where, without_nulls
from linker_spark.readers.files import InputFile
from linker_spark.readers.lines import Lines, read_lines
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Job
from linker_spark.readers.settings import defaults
from linker_spark.readers.sink import Sink

_NODE = r'<[^<>\x00- ]+>|[\w-]*:[^<>"\x00- ]*'
_QUOTED = r'(?:[^"\\]|\\.)*'
OBJECT = rf'{_NODE}|"{_QUOTED}"(?:@[A-Za-z0-9-]+|\^\^(?:{_NODE}))?'
_SPACED_LINE = rf"^(?:{_NODE})\s+(?:{_NODE})\s+(?:{OBJECT})(?:\s+(?:{_NODE}))?\s*\.$"
_ANY_LINE = rf"^\s*({_NODE})\s*({_NODE})\s*({OBJECT})\s*(?:{_NODE})??\s*\.\s*(?:#.*)?$"
_ESCAPE = re.compile(r"\\(?:u([0-9A-Fa-f]{4})|U(00(?:0[0-9A-Fa-f]|10)[0-9A-Fa-f]{4})|(.))")
_CONTROLS = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f"}
_DIRECTIVE = re.compile(r"^\s*(@prefix|@base|prefix|base)\s", re.I | re.M)

OBO = "purl.obolibrary.org/obo/"
_OBO_KEY = re.compile(rf"https?://{OBO}(?:([A-Za-z][A-Za-z\d]*(?:_[A-Za-z]+)?)_([^/#]+)|[^#]+#(.+))")
_SCHEME = re.compile(r"^https?://(www\.)?")
_SAMPLED_LABELS = 1000

Take = Callable[["Statements", Sink], None]


@dataclass(frozen=True)
class Statements:
    """A batch of statements. Most are never wanted, so choosing among them moves numbers and no text."""

    terms: pa.Array  # as written; an object may have the rest of its line after it
    starts: np.ndarray  # where each statement's subject, predicate and object begin in `terms`
    codes: np.ndarray  # of each statement's predicate in `keys`
    keys: list[str]

    @staticmethod
    def of(fields: pa.ListArray, first: int = 0) -> "Statements":
        """From lists that each have a subject, a predicate and an object, from place `first` on."""
        starts = fields.offsets.to_numpy()[:-1] + first
        predicates = fields.values.take(starts + 1).dictionary_encode()
        keys = list(map(_predicate_key, predicates.dictionary.to_pylist()))
        return Statements(fields.values, starts, predicates.indices.to_numpy(), keys)

    def __len__(self) -> int:
        return len(self.starts)

    def rekeyed(self, key_of: Callable[[str], str]) -> "Statements":
        """The same statements, with other keys for their predicates."""
        return replace(self, keys=list(map(key_of, self.keys)))

    def where(self, wanted: str | Callable[[str], bool]) -> "Statements":
        """The statements with this predicate, or with one that passes this test."""
        test = wanted.__eq__ if isinstance(wanted, str) else wanted
        chosen = np.fromiter(map(test, self.keys), bool, len(self.keys))[self.codes]
        return replace(self, starts=self.starts[chosen], codes=self.codes[chosen])

    def links(self, node_key: Callable[[pa.Array], pa.Array]) -> list[pa.Array]:
        """Subject, predicate and object where both ends are nodes for which `node_key` is not null."""
        objects = self.terms.take(self.starts + 2)
        linked = pc.invert(pc.starts_with(objects, '"'))
        src = node_key(_iris(self.terms.take(self.starts).filter(linked)))
        type = pa.array(self.keys if len(self) else [], pa.string()).take(self.codes).filter(linked)
        # A line's full stop may touch its last term.
        tokens = pc.list_element(pc.ascii_split_whitespace(objects.filter(linked), max_splits=1), 0)
        return without_nulls(src, type, node_key(_iris(pc.ascii_rtrim(tokens, "."))))

    def texts(self, node_key: Callable[[pa.Array], pa.Array], tags: str | None = None) -> list[pa.Array]:
        """Subject and text of the literals that have no language, or one that the pattern matches."""
        objects = self.terms.take(self.starts + 2)
        ending = rf"(?:@(?i:{tags})(?:[^\w-]|$)|[^@]|$)" if tags else ""
        chosen = pc.match_substring_regex(objects, rf'^"{_QUOTED}"{ending}')
        texts = pc.extract_regex(objects.filter(chosen), rf'^"(?P<text>{_QUOTED})"').flatten()[0]
        return without_nulls(node_key(_iris(self.terms.take(self.starts).filter(chosen))), _unescaped(texts))

    def some_languages(self) -> pa.Array:
        """The language of each of the first literals that have one."""
        objects = self.terms.take(self.starts[:_SAMPLED_LABELS] + 2)
        return pc.extract_regex(objects, rf'^"{_QUOTED}"@(?P<code>[\w-]+)').flatten()[0].drop_null()


def statements_job(file: InputFile, take: Take, *, turtle: bool | None = None) -> Job:
    """A job that calls `take` with each batch of the file's statements, whatever its syntax."""
    head = file.head()
    if syntax := rdf_parser.syntax_of(
        head, is_turtle=bool(_DIRECTIVE.search(head)) if turtle is None else turtle
    ):
        return Job(file, partial(_read, partial(rdf_parser.read_as_lines, syntax), take), splittable=False)
    return Job(file, partial(_read, _statement_lines, take))


def looks_like_rdf(head: str) -> bool:
    """Whether a file that starts so is in one of RDF's syntaxes."""
    return bool(
        rdf_parser.syntax_of(
            head, is_turtle=bool(re.search(r"^\s*@?(prefix|base)\s+\S*\s*<", head, re.I | re.M))
        )
        or re.search(_SPACED_LINE, head.replace("\r", ""), re.M)
    )


@lru_cache(1 << 16)
def shorten(iri: str) -> str:
    """`rdfs:label` or `GO:0005737` for its IRI. One outside the well-known namespaces stays whole."""
    if obo := _OBO_KEY.fullmatch(iri):
        return obo[3] or f"{obo[1]}:{obo[2]}"
    plain = _SCHEME.sub("", iri, 1)
    for stem, prefix in _namespaces() if plain != iri else ():
        if plain.startswith(stem):
            return f"{prefix}:{plain.removeprefix(stem).removeprefix('#')}"
    return iri


@cache
def _namespaces() -> list[tuple[str, str]]:
    """Without the #, as YAGO 4.5's schema declares them, and whether they have `https` or `www` or not."""
    pairs = [*defaults("prefixes").items(), *defaults("former_prefixes").items()]
    return [(_SCHEME.sub("", namespace).removesuffix("#"), prefix) for prefix, namespace in pairs]


def join_surrogates(text: str) -> str:
    """Mends the characters beyond U+FFFF, which Java writes as two escapes."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _read(lines: Callable[[Piece, Sink], Iterator[pa.Array]], take: Take, piece: Piece, sink: Sink) -> None:
    for text in lines(piece, sink):
        if len(text):
            take(Statements.of(pc.ascii_split_whitespace(text, max_splits=2)), sink)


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
