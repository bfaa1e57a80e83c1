"""Plain tables of subject, predicate and object, with optional tables of labels and of names."""

from functools import partial

import pyarrow as pa

from linker_spark.io.headings import Columns
from linker_spark.readers.columns import distinct
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.rows import table_job
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.sink import Sink

EXPECTS = "subject, predicate and object as TSV, CSV or Parquet"

_ID = ("id", "key", "node", "entity", "concept", "qid", "subject")
_TRIPLES: Columns = {
    "subject": ("subject", "subj", "s", "head", "h", "source", "src", "from", "node1", "entity1", "left"),
    "predicate": (
        "predicate",
        "pred",
        "p",
        "relation",
        "relationship",
        "rel",
        "r",
        "property",
        "type",
        "label",
    ),
    "object": ("object", "obj", "o", "tail", "t", "target", "dst", "to", "node2", "entity2", "right"),
}
_LABELS: Columns = {"id": _ID, "term": ("term", "label", "alias", "name", "text")}
_NAMES: Columns = {"id": _ID, "name": ("name", "displayname", "label", "title")}


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    take_triples = partial(_take_triples, ids_are_terms=not inputs.labels)
    return [
        *(table_job(file, _TRIPLES, take_triples) for file in inputs.files),
        *(table_job(file, _LABELS, Sink.labels) for file in inputs.labels),
        *(table_job(file, _NAMES, Sink.names) for file in inputs.names),
    ]


def _take_triples(sink: Sink, src: pa.Array, type: pa.Array, dst: pa.Array, *, ids_are_terms: bool) -> None:
    sink.edges(src, type, dst)
    if ids_are_terms:
        ids = distinct(src, dst)
        sink.labels(ids, ids)
