"""DBpedia's dump files and its ontology. A resource's key is its page's name, such as `Bay_City`."""

import re
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from linker_spark.log import log
from linker_spark.readers.columns import distinct, map_where, without_nulls
from linker_spark.readers.facts import LABEL, LAST_RESORT, NEUTRAL_LABEL, Facts
from linker_spark.readers.files import InputFile
from linker_spark.readers.joins import frame_of
from linker_spark.readers.labels import split_camel_case, take_labels
from linker_spark.readers.reader import Inputs, Job, SecondPass
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.sink import Sink
from linker_spark.readers.statements import Statements, statements_job

EXPECTS = "DBpedia's N-Triples, Turtle or quad files, and its ontology"
JOINS_ON_SPARK = True
_REDIRECT, _DISAMBIGUATION, _SHORT_LABEL = "redirect", "disambiguation", "short_label"
_PAGE_LINKS = {"dbo:wikiPageRedirects": _REDIRECT, "dbo:wikiPageDisambiguates": _DISAMBIGUATION}
_NAMESPACES = (
    (r"^https?://dbpedia\.org/resource/", ""),
    (r"^https?://dbpedia\.org/ontology/", "dbo:"),
    (r"^https?://(?:[\w-]+\.)?dbpedia\.org/property/", "dbp:"),
    (r"^https?://([\w-]+)\.dbpedia\.org/(?:resource/)?", r"\1:"),  # another language's edition
)
_PROPERTY = r"^(dbp:|dbo:(\w+/)?\p{Ll})"
_QUALIFIER = r" \([^()]*\)$"
_REDIRECT_DOUBLINGS = 3  # follows chains of up to eight redirects


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each file."""
    return [statements_job(file, _take) for file in inputs.files]


def report_unclosed(file: InputFile) -> None:
    """Warns of a file that lacks its last line."""
    log.warning("%s has no '# completed' line, so it may be only the start of a file.", file)


def refine(facts: Facts, second: SecondPass) -> Facts:
    """Redirect and disambiguation pages are names, not things: edges pass through or stop at them."""
    notes = frame_of(second.notes)
    moved = notes.where(notes.note == _REDIRECT).select(
        F.col("key").alias("dst"), F.col("value").alias("end")
    )
    for _ in range(_REDIRECT_DOUBLINGS):
        onward = moved.select(F.col("dst").alias("end"), F.col("end").alias("further"))
        moved = moved.join(onward, "end", how="left").select("dst", F.coalesce("further", "end").alias("end"))
        moved = moved.groupBy("dst").agg(F.min("end").alias("end"))
    own_title = F.col("end").isNotNull() & F.col("type").isin(LABEL, _SHORT_LABEL)
    edges = frame_of(facts.edges).join(moved, "dst", how="left").where(~own_title)
    edges = edges.withColumn("dst", F.coalesce("end", "dst")).drop("end")
    lists = notes.where(notes.note == _DISAMBIGUATION).select(F.col("key").alias("dst"))
    return Facts.of(edges.join(lists, "dst", how="left_anti"), frame_of(facts.names))


def _take(statements: Statements, sink: Sink) -> None:
    statements = statements.rekeyed(_predicate_key)
    language = sink.settings.language
    labelled = take_labels(statements, sink, _node_key, language)
    sink.names(*statements.where("rdfs:label").texts(_property_key, language))

    src, type, dst = statements.where(lambda key: key not in _PAGE_LINKS and sink.keeps(key)).links(_node_key)
    sink.edges(src, type, dst)
    types = distinct(type)
    sink.names(
        types, pc.utf8_lower(split_camel_case(pc.replace_substring_regex(types, "^.*:", ""))), LAST_RESORT
    )

    targets = []
    for predicate, kind in _PAGE_LINKS.items():
        page, _, target = statements.where(predicate).links(_node_key)
        title = _titles(page, language)
        title = title if kind == _REDIRECT else pc.replace_substring_regex(title, _QUALIFIER, "")
        named, title = without_nulls(target, title)
        sink.labels(named, title, kind, preference=None)
        sink.notes(page, kind, target)
        targets.append(target)
    _add_titles(distinct(src, dst, *targets, labelled), sink)


def _add_titles(keys: pa.Array, sink: Sink) -> None:
    """A page's name is its label, so a graph has terms even without the labels file."""
    # `X__CareerStation__1` is a generated node, and `worldfacts:regions/de` is no page.
    keys = keys.filter(pc.invert(pc.match_substring_regex(keys, r"__|^[a-z-]{4,}:\w+/")))
    keys, titles = without_nulls(keys, _titles(keys, sink.settings.language))
    sink.labels(keys, titles, preference=NEUTRAL_LABEL)
    qualified = pc.match_substring_regex(titles, _QUALIFIER)
    short = pc.replace_substring_regex(titles.filter(qualified), _QUALIFIER, "")
    sink.labels(keys.filter(qualified), short, _SHORT_LABEL, preference=None)


def _titles(keys: pa.Array, language: str) -> pa.Array:
    # A page's name never starts in lower case, so such a prefix is ours.
    names = pc.replace_substring_regex(keys, r"^([a-z-]+:)?(Category:)?", "", max_replacements=1)
    names = pc.if_else(pc.starts_with(keys, "dbo:"), split_camel_case(names), names)
    if language != "en":  # the main edition's pages have English names
        names = pc.if_else(pc.match_substring_regex(keys, "^[a-z-]+:"), names, None)
    return pc.replace_substring(names, "_", " ")


def _predicate_key(iri: str) -> str:
    for namespace, prefix in _NAMESPACES[1:3]:
        iri = re.sub(namespace, prefix, iri)
    return unquote(iri)


def _key(iris: pa.Array) -> pa.Array:
    keys = iris
    for namespace, prefix in _NAMESPACES:
        keys = pc.replace_substring_regex(keys, namespace, prefix)
    keys = pc.if_else(pc.or_(pc.equal(keys, iris), pc.equal(keys, "")), None, keys)
    return map_where(keys, pc.match_substring(keys, "%"), unquote)


def _node_key(iris: pa.Array) -> pa.Array:
    keys = _key(iris)
    return pc.if_else(
        pc.match_substring_regex(keys, rf"{_PROPERTY}|^([a-z-]+:)?(Template|File):"), None, keys
    )


def _property_key(iris: pa.Array) -> pa.Array:
    keys = _key(pc.if_else(pc.match_substring(iris, "/resource/"), None, iris))
    return pc.if_else(pc.match_substring_regex(keys, _PROPERTY), keys, None)
