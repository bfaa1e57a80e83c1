"""Rules: the instances of all days, counted and scored for each pair of templates."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.io.storage import Location
from linker_spark.io.tables import write_delimited
from linker_spark.text.paraphrases.store import Day, table_of
from linker_spark.text.paraphrases.templates import is_exchanged, predicate_of

WELL_ATTESTED = 5  # instances

_RULE = ["template_1", "template_2"]
_EXAMPLE = ["overlap", "text_1", "text_2"]
_ORIGINAL_RULES = [*_RULE, "instances", "days"]
_ORIGINAL_INSTANCES = pa.schema(
    field for field in schemas.INSTANCES if field.name != "day" and field.name not in _EXAMPLE
)
_TRIPLES = pa.schema([(name, pa.string()) for name in ("subject", "predicate", "object")])
_PRIOR_INSTANCES = 30  # keeps two rare predicates that met twice from looking inseparable


def write_rules(folder: Location, days: Sequence[Day], score: str) -> pa.Table:
    rules = rank_rules([_daily_rules(day.read("instances")) for day in days], score)
    (folder / "rules" / "part-00000.parquet").write_table(rules)
    (folder / "triples" / "part-00000.parquet").write_table(_triples(rules))
    write_delimited(rules.select(_ORIGINAL_RULES), folder / "rules.tsv", with_header=False)
    tables = (day.read("instances").select(_ORIGINAL_INSTANCES.names) for day in days)
    batches = (batch for table in tables for batch in table.to_batches())
    instances = pa.RecordBatchReader.from_batches(_ORIGINAL_INSTANCES, batches)
    write_delimited(instances, folder / "instances.tsv", with_header=False)
    return rules


def rank_rules(daily: Sequence[pa.Table], score: str) -> pa.Table:
    rules = _merged(pa.concat_tables(daily))
    instances, days = rules["instances"].to_numpy(), rules["days"].to_numpy()
    fruitful_days = sum(len(table) > 0 for table in daily)
    scored = rules.append_column("chirps", pa.array(instances * (1 + days / max(fruitful_days, 1))))
    scored = scored.append_column("spread", pa.array(_spread(rules)))
    order = [(score, "descending"), ("instances", "descending"), *((name, "ascending") for name in _RULE)]
    return scored.sort_by(order).select(schemas.RULES.names).cast(schemas.RULES)


def _spread(rules: pa.Table) -> np.ndarray:
    """The logarithm of the days, times how much the two predicates keep to each other.

    One day's story cannot raise the first, and a verb that goes with anything, like "get", lowers the second.
    """
    instances, days = rules["instances"].to_numpy(), rules["days"].to_numpy()
    templates = pa.chunked_array([*rules["template_1"].chunks, *rules["template_2"].chunks], pa.string())
    ends = pc.utf8_slice_codeunits(templates, 4, -4).combine_chunks().dictionary_encode().indices.to_numpy()
    totals = np.bincount(ends, np.tile(instances, 2))[ends].reshape(2, -1) + _PRIOR_INSTANCES
    return np.log(days) * instances / np.sqrt(totals.prod(axis=0))


def _daily_rules(instances: pa.Table) -> pa.Table:
    ones = pa.array(np.ones(len(instances), np.int64))
    rules = _merged(instances.append_column("instances", ones).append_column("days", ones))
    return rules.set_column(rules.schema.get_field_index("days"), "days", ones[: len(rules)])


def _merged(rules: pa.Table) -> pa.Table:
    """One row for each rule, whose example is the two texts that are most alike."""
    operations = [("instances", "sum"), ("days", "sum"), *((name, "first") for name in _EXAMPLE)]
    groups = rules.sort_by([("overlap", "descending")]).group_by(_RULE, use_threads=False)
    return groups.aggregate(operations).rename_columns({f"{name}_{how}": name for name, how in operations})


def _triples(rules: pa.Table) -> pa.Table:
    """Each rule in both directions, so that one edge type on a whitelist covers it."""
    triples = []
    for first, second, instances in zip(
        *rules.select([*_RULE, "instances"]).to_pydict().values(), strict=True
    ):
        relation = "converse" if is_exchanged(second) else "paraphrase"
        relation = relation if instances >= WELL_ATTESTED else f"rare_{relation}"
        one, other = predicate_of(first), predicate_of(second)
        triples += [(one, relation, other), (other, relation, one)]
    return table_of(triples, _TRIPLES)
