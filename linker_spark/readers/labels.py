"""Terms for RDF nodes: their labels, or failing those, the names in their IRIs."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from linker_spark.readers.columns import distinct
from linker_spark.readers.facts import LABEL, MAIN_LABEL, OTHER_LABEL, Facts
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink
from linker_spark.readers.statements import Statements

LOCAL_NAME = "local_name"


def take_labels(
    statements: Statements, sink: Sink, node_key: Callable[[pa.Array], pa.Array], tags: str
) -> pa.Array:
    """Adds the labels that the format's defaults list, and returns the concepts that have one."""
    labelled = [pa.array([], pa.string())]
    for predicate, type in defaults(sink.settings.format)["labels"].items():
        chosen = statements.where(predicate)
        keys, texts = chosen.texts(node_key, tags)
        sink.skip("label in another language or of no concept", len(chosen) - len(keys))
        preference = MAIN_LABEL if type == LABEL else OTHER_LABEL
        sink.labels(keys, texts, type, preference=preference - (predicate == "skos:prefLabel"))
        if type == LABEL:
            labelled.append(keys)
    return distinct(*labelled)


def split_camel_case(names: pa.Array) -> pa.Array:
    words = pc.replace_substring_regex(names, r"(\p{Ll})(\p{Lu})", r"\1 \2")
    return pc.replace_substring_regex(words, r"(\p{Lu})(\p{Lu}\p{Ll}\p{Ll})", r"\1 \2")


def drop_spare_local_names(facts: Facts, labelled: DataFrame, settings: ReadSettings) -> DataFrame:
    edges = facts.edges
    spare = edges.where(edges.type == LOCAL_NAME)
    needed = spare.join(labelled.select(labelled.key.alias("dst")), "dst", how="left_anti")
    return edges.where(edges.type != LOCAL_NAME).unionByName(needed)
