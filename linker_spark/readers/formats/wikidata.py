"""Wikidata's JSON dump, and its truthy or full RDF dump. Keys are its ids, such as `Q90` and `P106`."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError
from linker_spark.readers import joins
from linker_spark.readers.columns import passes
from linker_spark.readers.facts import LABEL, MAIN_LABEL, NEUTRAL_LABEL, OTHER_LABEL, Facts
from linker_spark.readers.files import InputFile
from linker_spark.readers.formats import wikidata_json
from linker_spark.readers.formats.wikidata_json import ANY_LANGUAGE, EXCLUDED, INSTANCE_OF
from linker_spark.readers.reader import Inputs, Job, SecondPass
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink
from linker_spark.readers.statements import Statements, statements_job

EXPECTS = "Wikidata's JSON dump, with one entity to a line, or its N-Triples or Turtle dump"


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each file, whether it is JSON or RDF."""
    return [
        wikidata_json.job(file, wikidata_json.take_entities) or statements_job(file, _take)
        for file in inputs.files
    ]


def report_unclosed(file: InputFile) -> None:
    """Refuses a dump that lacks its end."""
    raise LinkerError(f"{file} is truncated: its closing ] is missing. To try a dump's head, pass --limit.")


def refine(facts: Facts, second: SecondPass) -> Facts:
    """The facts without the items of excluded classes."""
    return Facts(joins.without_concepts(facts.edges, second.notes), facts.names)


def _take(statements: Statements, sink: Sink) -> None:
    for predicate, type in defaults("wikidata")["labels"].items():
        named = statements.where(predicate)
        sink.languages(named.some_languages())
        for language, preference in ((sink.settings.language, MAIN_LABEL), (ANY_LANGUAGE, NEUTRAL_LABEL)):
            items, texts = named.texts(_item, language)
            sink.labels(items, texts, type, preference=preference if type == LABEL else OTHER_LABEL)
            if type == LABEL:
                properties, names = named.texts(_property, language)
                sink.names(properties, names, preference)

    direct = statements.where(lambda key: bool(re.fullmatch(r"wdt:P\d+", key)))
    src, type, dst = direct.rekeyed(lambda key: key.removeprefix("wdt:")).links(_item)
    sink.edges(src, type, dst)
    classes = pc.if_else(pc.equal(type, INSTANCE_OF), dst, "")
    excluded = src.filter(passes(classes, lambda key: sink.settings.leaves_out("classes", key)))
    sink.notes(excluded, EXCLUDED)
    sink.skip(EXCLUDED, len(excluded))


def _item(iris: pa.Array) -> pa.Array:
    return pc.extract_regex(iris, r"^http://www\.wikidata\.org/entity/(?P<id>Q\d+)$").flatten()[0]


def _property(iris: pa.Array) -> pa.Array:
    return pc.extract_regex(iris, r"^http://www\.wikidata\.org/entity/(?P<id>P\d+)$").flatten()[0]
