"""The Freebase dump. Keys are Freebase's own ids, such as `/m/02mjmr` and `/people/person/spouse_s`."""

import re
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.readers.columns import distinct, map_where, passes
from linker_spark.readers.facts import NEUTRAL_LABEL
from linker_spark.readers.formats.freebase_schema import ID, MEDIATOR, REVERSE, TYPE, apply_schema
from linker_spark.readers.labels import take_labels
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.sink import Sink
from linker_spark.readers.statements import Statements, join_surrogates, statements_job

EXPECTS = "the Freebase RDF dump, with one statement to a line"
_NAMESPACE = "http://rdf.freebase.com/ns/"
_WIKIPEDIA = "wikipedia"
_TOPIC = r"^/[mg]/"
JOINS_ON_SPARK = True
refine = apply_schema


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each file."""
    return [statements_job(file, _take, turtle=False) for file in inputs.files]


def _take(statements: Statements, sink: Sink) -> None:
    statements = statements.rekeyed(_predicate_key)
    language = sink.settings.language
    take_labels(statements, sink, _topic, language)
    topics, keys = statements.where(f"key:wikipedia.{language}").texts(_topic)
    sink.labels(
        topics, map_where(keys, pc.match_substring(keys, "$"), _unescape_key), _WIKIPEDIA, preference=None
    )

    facts = statements.where(lambda key: key.startswith("/") and key != TYPE and sink.keeps(key))
    sink.edges(*facts.links(_topic))
    _take_types(statements, sink)

    master, _, reverse = statements.where("/type/property/reverse_property").links(_key)
    sink.notes(master, REVERSE, reverse)
    types, hints = statements.where("/freebase/type_hints/mediator").texts(_key)
    sink.notes(types.filter(pc.equal(hints, "true")), MEDIATOR)
    topics, ids = statements.where("/type/object/id").texts(_key)
    sink.notes(topics, ID, ids)


def _take_types(statements: Statements, sink: Sink) -> None:
    """Types are noted even if their edges are unwanted, because they tell which nodes are mediators."""
    member, _, type = statements.where(TYPE).links(_key)
    also_type, _, also_member = statements.where("/type/type/instance").links(_key)
    member, type = pa.concat_arrays([member, also_member]), pa.concat_arrays([type, also_type])
    wanted = passes(type, lambda key: not sink.settings.leaves_out("classes", key))
    wanted = pc.and_(wanted, pc.match_substring_regex(member, _TOPIC))
    sink.notes(member.filter(wanted), TYPE, type.filter(wanted))
    if sink.keeps(TYPE):
        types = distinct(type.filter(wanted))
        types = types.filter(pc.invert(pc.match_substring_regex(types, _TOPIC)))
        names = pc.replace_substring(pc.replace_substring_regex(types, "^.*/", ""), "_", " ")
        sink.labels(types, names, preference=NEUTRAL_LABEL)


@lru_cache(1 << 16)
def _predicate_key(iri: str) -> str:
    if iri.startswith((_NAMESPACE, "ns:")):
        return "/" + iri.removeprefix(_NAMESPACE).removeprefix("ns:").replace(".", "/")
    return iri.replace("http://rdf.freebase.com/key/", "key:")


def _key(iris: pa.Array) -> pa.Array:
    """`ns:` is how the dumps of 2012 and 2013 spell the namespace."""
    ids = pc.if_else(
        pc.starts_with(iris, _NAMESPACE), pc.utf8_slice_codeunits(iris, len(_NAMESPACE) - 1), None
    )
    if ids.null_count:
        ids = pc.if_else(pc.starts_with(iris, "ns:"), pc.utf8_replace_slice(iris, 0, 3, "/"), ids)
    return pc.replace_substring(ids, ".", "/")


def _topic(iris: pa.Array) -> pa.Array:
    keys = _key(iris)
    return pc.if_else(pc.match_substring_regex(keys, _TOPIC), keys, None)


def _unescape_key(key: str) -> str:
    return join_surrogates(re.sub(r"\$([0-9A-Fa-f]{4})", lambda escape: chr(int(escape[1], 16)), key))
