"""YAGO 2s and 3 as TSV or Turtle, YAGO 4 as N-Triples, and YAGO 4.5 as tab-separated Turtle."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.readers.columns import distinct, map_where, passes
from linker_spark.readers.facts import LAST_RESORT
from linker_spark.readers.files import InputFile
from linker_spark.readers.labels import (
    LABELLED,
    LOCAL_NAME,
    drop_spare_local_names,
    split_camel_case,
    take_labels,
)
from linker_spark.readers.lines import read_lines
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink
from linker_spark.readers.statements import OBJECT, Statements, shorten, statements_job

EXPECTS = "YAGO's own TSV, Turtle or N-Triples files"
_OWN = r"^(http://yago-knowledge\.org/resource/|yago:)"
# YAGO 2 and 3 write their own names bare, so any other must be told by its scheme or prefix.
_FOREIGN = r"^([a-z]+://|(_|rdfs?|owl|skos|xsd|sh|ys|wdt?|dbp|geo|schema|bioschemas?):)"
_NOT_ENTITIES = r"^(id_\S+_\S+_|yagoTheme_|$)"
_UNNAMED_MEMBER = "_generic_instance"
refine = drop_spare_local_names


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each file, in whichever version's syntax it is."""
    return [_job(file) for file in inputs.files]


def _job(file: InputFile) -> Job:
    lines = [line.rstrip() for line in file.head().split("\n") if line.strip() and line[0] not in "#@"]
    if 2 * sum(line.count("\t") >= 3 and not line.endswith(".") for line in lines) > len(lines):
        return Job(file, _read_tsv)
    # Only 4.5's schema, which also opens its "tiny" file, has statements that span lines.
    return statements_job(file, _take, turtle=sum(line.endswith(";") for line in lines) > 1)


def _read_tsv(piece: Piece, sink: Sink) -> None:
    for lines in read_lines(piece, sink, ignored=("#",)):
        good = pc.match_substring_regex(lines.text, rf"^[^\t]*(\t({OBJECT})){{3}}(\t|$)")
        if facts := lines.require(good, "not an id, a subject, a predicate and an object", sink):
            _take(Statements.of(pc.split_pattern(facts.text, "\t"), first=1), sink)


def _take(statements: Statements, sink: Sink) -> None:
    statements = statements.rekeyed(lambda key: re.sub(_OWN, "", key))
    language = sink.settings.language
    tags = f"{language}|{defaults('yago')['languages'].get(language, language)}"
    sink.notes(take_labels(statements, sink, _named_key, tags), LABELLED)

    links = statements.where(sink.keeps).links(_node_key)
    classes = pc.if_else(pc.starts_with(links[2], "schema:"), links[2], "")
    wanted = passes(classes, lambda key: not sink.settings.leaves_out("classes", key))
    src, type, dst = (column.filter(wanted) for column in links)
    sink.edges(src, type, dst)

    nodes = distinct(src, dst)
    nodes = nodes.filter(pc.invert(pc.ends_with(nodes, _UNNAMED_MEMBER)))
    sink.labels(nodes, _local_names(nodes), LOCAL_NAME, preference=LAST_RESORT)


def _node_key(iris: pa.Array) -> pa.Array:
    keys = pc.replace_substring_regex(iris, _OWN, "")
    keys = pc.if_else(pc.match_substring_regex(keys, _NOT_ENTITIES), None, keys)
    return map_where(keys, pc.match_substring_regex(keys, _FOREIGN), _schema_class)


def _named_key(iris: pa.Array) -> pa.Array:
    """Some member of a class carries the class's name, but that term does not mean it."""
    keys = _node_key(iris)
    return pc.if_else(pc.ends_with(keys, _UNNAMED_MEMBER), None, keys)


def _schema_class(iri: str) -> str | None:
    key = re.sub(r"^(https?://bioschemas\.org/|bioschemas?:)", "schema:", shorten(iri))
    return key if re.match(r"schema:[A-Z]", key) else None


def _local_names(keys: pa.Array) -> pa.Array:
    names = pc.replace_substring_regex(keys, r"^wordnet_(.*)_\d{9}$", r"\1")
    names = pc.replace_substring_regex(
        names, r"^([a-z]{2}/)?(wikicat_|wikicategory_|schema:)?", "", max_replacements=1
    )
    names = pc.if_else(pc.starts_with(keys, "schema:"), split_camel_case(names), names)
    return pc.replace_substring(names, "_", " ")
