"""Anyone's own N-Triples, N-Quads, Turtle or RDF/XML. A node's key is its IRI."""

from functools import partial
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.readers.columns import distinct, map_distinct, map_where, passes
from linker_spark.readers.facts import LAST_RESORT
from linker_spark.readers.labels import LOCAL_NAME, drop_spare_local_names, split_camel_case, take_labels
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink
from linker_spark.readers.statements import Statements, shorten, statements_job

EXPECTS = "N-Triples, N-Quads, Turtle, TriG or RDF/XML"
_BLANK = "_:"
refine = drop_spare_local_names


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    return [
        statements_job(file, partial(_take, number), turtle=file.name.endswith((".ttl", ".trig")) or None)
        for number, file in enumerate(inputs.files)
    ]


def _take(file_number: int, statements: Statements, sink: Sink) -> None:
    def node_key(iris: pa.Array) -> pa.Array:
        # Two files' blank nodes differ even if they are spelled alike.
        return pc.replace_substring_regex(iris, f"^{_BLANK}", f"{_BLANK}{file_number}.")

    labelled = take_labels(statements, sink, node_key, f"{sink.settings.language}(-[a-z0-9-]+)?")
    sink.notes(labelled, "labelled")

    inverses = defaults("rdf")["inverses"]
    wanted = statements.where(lambda key: sink.keeps(inverses.get(key, key)))
    src, type, dst = _without_vocabulary(wanted.links(node_key), sink)
    turned = passes(type, inverses.__contains__)
    type = map_distinct(type, lambda key: inverses.get(key, key))
    sink.edges(pc.if_else(turned, dst, src), type, pc.if_else(turned, src, dst))

    nodes = distinct(src, dst)
    nodes = nodes.filter(pc.invert(pc.starts_with(nodes, _BLANK)))
    sink.labels(nodes, _local_names(nodes), LOCAL_NAME, preference=LAST_RESORT)
    sink.names(distinct(type), _local_names(distinct(type)), LAST_RESORT)


def _without_vocabulary(links: list[pa.Array], sink: Sink) -> list[pa.Array]:
    dst = links[2]
    from_w3c = pc.if_else(pc.starts_with(dst, "http://www.w3.org/"), dst, "")
    wanted = passes(from_w3c, lambda iri: not sink.settings.leaves_out("classes", shorten(iri)))
    sink.skip("dropped class", wanted.false_count)
    return [column.filter(wanted) for column in links]


def _local_names(iris: pa.Array) -> pa.Array:
    names = pc.replace_substring_regex(pc.ascii_rtrim(iris, "/#"), r"^.*[/#:]", "")
    return split_camel_case(map_where(names, pc.match_substring(names, "%"), unquote))
