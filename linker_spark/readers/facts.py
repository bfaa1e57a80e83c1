"""What every reader hands to the build step: edges between keys, and names for those keys."""

from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from linker_spark import schemas
from linker_spark.errors import LinkerError
from linker_spark.runtime.engine import Rows
from linker_spark.runtime.on_spark import SparkRows

MAX_EDGE_TYPES = 200_000
LABEL, ALIAS = "label", "alias"
# Of a concept's names, the one with the lowest preference is shown, then the shortest, then the first.
GIVEN_NAME, MAIN_LABEL, NEUTRAL_LABEL, OTHER_LABEL, LAST_RESORT = range(5)
DEFINITION = 10  # a name with this preference or a higher one is its concept's definition

EDGES = pa.schema(
    [
        ("src", pa.string()),
        ("src_is_term", pa.bool_()),
        ("type", pa.string()),
        ("dst", pa.string()),
        ("dst_is_term", pa.bool_()),
        ("rank", pa.int32()),
        ("naming", pa.bool_()),
    ]
)
NAMES = pa.schema(
    [
        ("key", pa.string()),  # of a node or an edge type
        ("is_term", pa.bool_()),
        ("name", pa.string()),  # for a term, its normalised form where the key is not that
        ("preference", pa.int32()),
        ("declares", pa.bool_()),  # the node exists even if no edge touches it
    ]
)
# What a reader keeps for its own second pass.
NOTES = pa.schema([("key", pa.string()), ("note", pa.string()), ("value", pa.string())])
STAGED_TABLES = {"edges": EDGES, "names": NAMES, "notes": NOTES, "sense_counts": schemas.SENSE_COUNTS}


@dataclass(frozen=True)
class Facts:
    """What a graph is built from: rows of `EDGES` and of `NAMES`. Both may hold repeats."""

    edges: Rows
    names: Rows

    @classmethod
    def of(cls, edges: DataFrame, names: DataFrame) -> "Facts":
        """Facts that are on Spark."""
        return cls(SparkRows.of(edges), SparkRows.of(names))


def concept_edges(links: DataFrame) -> DataFrame:
    """Edges between concepts, from `src`, `type` and `dst`."""
    unset = dict.fromkeys(("src_is_term", "dst_is_term", "naming"), F.lit(False))
    return links.withColumns(unset | {"rank": F.lit(None).cast("int")}).select(*EDGES.names)


def check_edge_types(count: int, source: object) -> None:
    """Refuses more edge types than any real graph has."""
    if count > MAX_EDGE_TYPES:
        raise LinkerError(
            f"{source} has over {MAX_EDGE_TYPES:,} edge types. Are its columns in the right order?"
        )
