"""Statements that two resources' concepts are one. Both ends stay as written, for `link-graphs` to find."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.io.archives import PARQUET
from linker_spark.readers.files import InputFile
from linker_spark.readers.formats import wikidata_json
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.roles import find_columns, roles_of
from linker_spark.readers.rows import Cells, read_head, table_job
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink
from linker_spark.readers.statements import Statements, looks_like_rdf, statements_job

EXPECTS = "two columns of keys, RDF with owl:sameAs or skos:exactMatch, or a Wikidata dump"
SAME_AS = "same_as"
_ENDS = ("source", "target")


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each file, whether it is a table, RDF or a Wikidata dump."""
    return [_job(file) for file in inputs.files]


def _job(file: InputFile) -> Job:
    if file.packing != PARQUET:
        if job := wikidata_json.job(file, _take_identifiers):
            return job
        if looks_like_rdf(file.head()):
            return statements_job(file, _take_statements)
    return table_job(file, find_columns(read_head(file), roles_of("mappings"), _ENDS, {}), _ENDS, _take_rows)


def _take_rows(cells: Cells, sink: Sink) -> None:
    sink.edges(cells["source"], SAME_AS, cells["target"])


def _take_statements(statements: Statements, sink: Sink) -> None:
    statements = statements.rekeyed(lambda key: key.removeprefix("wdt:"))
    sink.edges(*statements.where(defaults("mappings")["links"].__contains__).links(_as_written))
    for property, namespace in defaults("mappings")["identifiers"].items():
        items, identifiers = statements.where(property).texts(_as_written)
        sink.edges(items, property, pc.binary_join_element_wise(namespace, identifiers, ""))


def _take_identifiers(entities: Iterable[Any], sink: Sink) -> None:
    namespaces = dict.fromkeys(defaults("mappings")["links"], "") | defaults("mappings")["identifiers"]
    rows = [
        (f"wd:{entity.id}", property, namespace + data.value)
        for entity in entities
        for property, namespace in namespaces.items()
        for statement in (entity.claims or {}).get(property, ())
        if statement.rank != "deprecated"
        and (data := statement.mainsnak.datavalue)
        and isinstance(data.value, str)
    ]
    if rows:
        sink.edges(*zip(*rows, strict=True))


def _as_written(iris: pa.Array) -> pa.Array:
    return iris
