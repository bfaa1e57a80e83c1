"""Tells an input's format from its files' names and first lines, and names the syntaxes that are not read."""

import re
from collections.abc import Sequence
from contextlib import suppress

from linker_spark.errors import LinkerError
from linker_spark.io.archives import PARQUET
from linker_spark.readers.files import InputFile
from linker_spark.readers.formats import omw, taxonomy, triples
from linker_spark.readers.rdf_parser import is_json_ld
from linker_spark.readers.reader import Inputs
from linker_spark.readers.roles import column_of
from linker_spark.readers.rows import read_head
from linker_spark.readers.settings import FORMATS
from linker_spark.readers.statements import looks_like_rdf

_FILES_TRIED = 20
_ROBOT = "Convert it with `robot convert --input FILE --output FILE.ttl`, or save it from Protégé as Turtle"
_RIOT = "Convert it with Apache Jena's `riot --output=ntriples FILE`"
_EXPORT = "Export its edges and its nodes as two tables, for --format triples"
_UNREAD = {
    "OWL/XML": (r"^(?!.*<(\w+:)?RDF\b).*<(\w+:)?Ontology\s[^>]*2002/07/owl#", _ROBOT),
    "OWL's functional syntax": (r"^(\s*#[^\n]*\n)*\s*(Prefix|Ontology)\s*\(", _ROBOT),
    "OWL's Manchester syntax": (r"^(\s*#[^\n]*\n)*\s*(Prefix:\s+[\w-]*:|Ontology:\s*[<\n]|Class:\s)", _ROBOT),
    "TriX": (r"^\s*<.*<(?i:trix)[\s>]|^\s*<(?i:trix)[\s>]", _RIOT),
    "RDF/JSON": (r'^\s*\{\s*"(https?://|_:)[^"]*"\s*:\s*\{\s*"https?://[^"]*"\s*:\s*\[', _RIOT),
    "HDT": (r"^\$HDT", "Convert it with `hdt2rdf FILE FILE.nt`"),
    "GraphML": (r"^\s*(<[?!].*)?<graphml[\s>]", _EXPORT),
    "GEXF": (r"^\s*(<[?!].*)?<gexf[\s>]", _EXPORT),
    "a web page": (r"^\s*(<\?xml[^>]*>\s*)?<!(?i:doctype html)", "Download the raw file that the page shows"),
}
_MARKS = {
    "obo": r'^(format-version:|\[Term\]\s*$)|\A\s*\{[^\0]*?"graphs"\s*:\s*\[',
    "wn-lmf": r"<LexicalResource[\s>]",
    "omw": omw.ENTRY.pattern,
    "conceptnet": r"^/a/[^\t]*\t/r/",
}
_SUBJECTS = {
    "wikidata": r"^(<http://www\.wikidata\.org/entity/|wd:[QP]\d|<http://wikiba\.se/|wikibase:Dump)",
    "dbpedia": r"^<https?://([\w-]+\.)?dbpedia\.org/",
    "freebase": r"^(<http://rdf\.freebase\.com/|ns:[mg]\.)",
    "yago": r"^(<http://yago-knowledge\.org/|yago:|@base <http://yago-knowledge|(<id_\S*>)?\t<)",
}


def detect_format(inputs: Inputs) -> str:
    """The one format that the files have. Those that tell nothing, such as a licence, have no say."""
    names = [file.name for file in inputs.files]
    if "data.noun" in names:
        return "wordnet"
    if any(name.endswith("-l2r.txt") for name in names):
        return "linker"
    files = inputs.files[:_FILES_TRIED]
    for file in files:
        _refuse_unread(file)
    if inputs.labels or inputs.names:
        return "triples"
    found = {format for file in files if (format := _of_syntax(file) or _of_table(file))}
    if len(found) == 2 and found & _SUBJECTS.keys():  # a dump's schema is plain RDF
        found.discard("rdf")
    if len(found) != 1:
        cause = (
            f"has files of the formats {' and '.join(sorted(found))}" if found else "does not show its format"
        )
        raise LinkerError(f"The input {cause}. Pass --format, which is one of {', '.join(FORMATS)}.")
    return found.pop()


def check_format(files: Sequence[InputFile], format: str) -> None:
    """Refuses, by its real name, a file that one of the readers of users' own files would misread."""
    for file in files[:_FILES_TRIED] if format in ("rdf", "obo", "triples", "taxonomy") else ():
        _refuse_unread(file)
        found = _of_syntax(file)
        if found not in (None, format) and not (
            format == "rdf" and found in _SUBJECTS and looks_like_rdf(file.head())
        ):
            raise LinkerError(f"{file} is not what --format {format} reads. It looks like --format {found}.")


def _refuse_unread(file: InputFile) -> None:
    head = "" if file.packing == PARQUET else file.head()[:10_000]
    for syntax, (pattern, advice) in _UNREAD.items():
        if re.match(pattern, head, re.S):
            raise LinkerError(f"{file} is {syntax}, which is not read. {advice}.")


def _of_syntax(file: InputFile) -> str | None:
    head = "" if file.packing == PARQUET else file.head()
    if marked := next((format for format, mark in _MARKS.items() if re.search(mark, head, re.M)), None):
        return marked
    if is_json_ld(head):
        return "rdf"
    if re.match(r"\s*[\[{]", head) and re.search(r'"id"\s*:\s*"[QPL]\d+"', head):
        return "wikidata"
    if not looks_like_rdf(head):
        return None
    starts = [line for line in head.splitlines() if re.match(r"<|[\w-]*:|@base", line)]
    counts = {format: sum(bool(re.match(own, line)) for line in starts) for format, own in _SUBJECTS.items()}
    return next((format for format, count in counts.items() if 2 * count > len(starts)), "rdf")


def _of_table(file: InputFile) -> str | None:
    if file.packing != PARQUET and re.match(_SUBJECTS["yago"], file.head()):
        return "yago"
    with suppress(LinkerError):
        head = read_head(file)
        if triples.holds_edges(head) and not taxonomy.has_only_parents(head):
            return "triples"
    if taxonomy.looks_like_one(file):
        return "taxonomy"
    with suppress(LinkerError):
        rows = read_head(file).rows
        middles = set(column_of(rows, 1))
        if (
            {len(row) for row in rows} == {3}
            and 2 * len(middles) <= len(rows) + 1
            and middles.isdisjoint(column_of(rows, 0))
        ):
            return "triples"
    return None
