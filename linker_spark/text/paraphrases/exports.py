"""The files for other programs. Each is written by one task, a batch at a time."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.io.storage import Location
from linker_spark.io.tables import write_delimited
from linker_spark.text.corpus.tasks import checkpoint
from linker_spark.text.paraphrases.store import Day, rows_of, table_of
from linker_spark.text.paraphrases.templates import is_exchanged, predicate_of

WELL_ATTESTED = 5  # instances

_BATCH_RULES = 1 << 16
_ORIGINAL_RULES = pa.schema(map(schemas.RULES.field, ["template_1", "template_2", "instances", "days"]))
_ORIGINAL_INSTANCES = pa.schema(
    field for field in schemas.INSTANCES if field.name not in ("day", "overlap", "text_1", "text_2")
)
_TRIPLES = pa.schema([(name, pa.string()) for name in ("subject", "predicate", "object")])


def export_instances(folder: Location, days: Sequence[str]) -> None:
    """Writes `instances.tsv`, with the columns of Chirps's own."""
    tables = (Day(folder, day).read("instances").select(_ORIGINAL_INSTANCES.names) for day in days)
    batches = (batch for table in tables for batch in table.to_batches())
    reader = pa.RecordBatchReader.from_batches(_ORIGINAL_INSTANCES, batches)
    write_delimited(reader, folder / "instances.tsv", with_header=False)


def export_rules(folder: Location) -> int:
    """Writes `rules.tsv`, with the columns of Chirps's own, and `triples`. Returns the number of rules."""

    def batches() -> Iterator[pa.RecordBatch]:
        return (folder / "rules").read_batches(_ORIGINAL_RULES.names, _BATCH_RULES)

    reader = pa.RecordBatchReader.from_batches(_ORIGINAL_RULES, batches())
    write_delimited(reader, folder / "rules.tsv", with_header=False)
    trusted = sum(pc.greater_equal(batch["instances"], WELL_ATTESTED).true_count for batch in batches())
    checkpoint(folder / "triples" / "part-00000.parquet", lambda: _triples(batches(), trusted), _TRIPLES)
    return sum(map(len, batches()))


def _triples(batches: Iterator[pa.RecordBatch], trusted: int) -> Iterator[pa.Table]:
    """Each rule in both directions, so that one edge type on a whitelist covers it.

    The score decides which rules are trusted, and the well-attested ones only how many.
    """
    rank = 0
    for batch in batches:
        triples = []
        for first, second, _, _ in rows_of(batch):
            relation = "converse" if is_exchanged(second) else "paraphrase"
            relation = relation if (rank := rank + 1) <= trusted else f"rare_{relation}"
            one, other = predicate_of(first), predicate_of(second)
            triples += [(one, relation, other), (other, relation, one)]
        yield table_of(triples, _TRIPLES)
