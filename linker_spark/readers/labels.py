"""Terms for RDF nodes: their labels, or failing those, the names in their IRIs."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.readers import joins
from linker_spark.readers.columns import distinct
from linker_spark.readers.facts import ALIAS, LABEL, MAIN_LABEL, OTHER_LABEL, Facts
from linker_spark.readers.reader import SecondPass
from linker_spark.readers.settings import LOCAL_NAMES, defaults
from linker_spark.readers.sink import Sink
from linker_spark.readers.statements import Statements

LOCAL_NAME = "local_name"
LABELLED = "labelled"
OTHER_LANGUAGE = "label in another language"
CAMEL_CASE = (
    r"^[\pL\pN]*([\pL\pN]\p{Ll}\p{Lu}|[\p{Lu}\pN]\p{Lu}\p{Lu}\p{Ll}\p{Ll})[\pL\pN]*$"  # not pH or mRNA
)


def take_labels(
    statements: Statements, sink: Sink, node_key: Callable[[pa.Array], pa.Array], tags: str
) -> pa.Array:
    """Adds the labels and definitions that the format's defaults list, and returns the labelled concepts."""
    own, labelled = defaults(sink.settings.format), [pa.array([], pa.string())]
    for predicate, type in own["labels"].items():
        chosen = statements.where(predicate)
        keys, texts = chosen.texts(node_key, tags)
        if len(keys) < len(chosen):
            sink.skip(own.get("unused_label", f"{OTHER_LANGUAGE} or of no concept"), len(chosen) - len(keys))
            sink.languages(chosen.some_languages())
        preference = MAIN_LABEL if type == LABEL else OTHER_LABEL
        sink.labels(keys, texts, type, preference=preference - (predicate == "skos:prefLabel"))
        if own.get("camel_case") and type in (LABEL, ALIAS):
            add_split_words(keys, texts, sink)
        if type == LABEL:
            labelled.append(keys)
    for rank, predicate in enumerate(own.get("definitions", ())):
        keys, texts = statements.where(predicate).texts(node_key, tags)
        sink.definitions(keys, texts, rank)
    return distinct(*labelled)


def split_camel_case(names: pa.Array) -> pa.Array:
    """`Pet Shop` for `PetShop`."""
    words = pc.replace_substring_regex(names, r"(\p{Ll})(\p{Lu})", r"\1 \2")
    return pc.replace_substring_regex(words, r"(\p{Lu})(\p{Lu}\p{Ll}\p{Ll})", r"\1 \2")


def add_split_words(keys: pa.Array, texts: pa.Array, sink: Sink) -> None:
    """Gives a concept whose label is in CamelCase the words of that label as an alias."""
    joined = pc.match_substring_regex(texts, CAMEL_CASE)
    sink.labels(keys.filter(joined), split_camel_case(texts.filter(joined)), ALIAS, preference=None)


def drop_spare_local_names(facts: Facts, second: SecondPass) -> Facts:
    """A node that has a label does not also go by the name in its key."""
    if LOCAL_NAMES in second.settings.include:
        return facts
    local_names, others = joins.split(facts.edges, "type", LOCAL_NAME)
    return Facts(
        others.union(joins.having(local_names, "dst", second.noted(LABELLED), wanted=False)), facts.names
    )
