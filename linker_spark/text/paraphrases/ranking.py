"""Rules: the instances of all days, counted and scored for each pair of templates."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.io.storage import Location
from linker_spark.runtime.engine import Rows
from linker_spark.text.paraphrases.store import Day

_RULE = ["template_1", "template_2"]
_EXAMPLE = ["overlap", "day", "text_1", "text_2"]
COUNTED_RULES = pa.schema(
    [*map(schemas.INSTANCES.field, [*_RULE, *_EXAMPLE]), ("instances", pa.int64()), ("days", pa.int64())]
)
_PREDICATES = pa.schema([("predicate", pa.string()), ("instances", pa.int64())])
_SORTABLE_RULES = schemas.RULES.append(pa.field("order", pa.string()))
_PRIOR_INSTANCES = 30  # keeps two rare predicates that met twice from looking inseparable


def count_rules(days: Sequence[Day]) -> Iterator[pa.Table]:
    """Each day's rules, as `COUNTED_RULES`."""
    for day in days:
        instances = day.read("instances")
        ones = pa.array(np.ones(len(instances), np.int64))
        rules = _merged(instances.append_column("instances", ones).append_column("days", ones))
        yield rules.drop_columns("days").append_column("days", ones[: len(rules)])


def rank_rules(daily: Rows, fruitful_days: int, score: str, scratch: Location) -> Rows:
    """The rules of all days with both scores, best first by one. `fruitful_days` have any instance."""
    rules = daily.map_groups(_RULE, _merged, COUNTED_RULES).kept(scratch)
    totals = rules.map(_predicates, _PREDICATES).aggregate(["predicate"], instances="sum").collect()
    scored = rules.map(partial(_scored, totals, fruitful_days, score), _SORTABLE_RULES)
    return scored.sort("order").select(*schemas.RULES.names)


def _merged(rules: pa.Table) -> pa.Table:
    """One row for each rule, whose example is the earliest of the two texts that are most alike."""
    operations = [*((name, "first") for name in _EXAMPLE), ("instances", "sum"), ("days", "sum")]
    best_first = rules.sort_by([("overlap", "descending"), ("day", "ascending")])
    merged = best_first.group_by(_RULE, use_threads=False).aggregate(operations)
    return merged.rename_columns({f"{name}_{how}": name for name, how in operations})


def _predicates(rules: pa.Table) -> pa.Table:
    """The first predicate of every rule, and then the second of every rule."""
    sides = ([pc.utf8_slice_codeunits(rules[side], 4, -4), rules["instances"]] for side in _RULE)
    return pa.concat_tables(pa.table(side, schema=_PREDICATES) for side in sides)


def _scored(totals: pa.Table, fruitful_days: int, score: str, rules: pa.Table) -> pa.Table:
    """`spread` is the logarithm of the days, times how much the two predicates keep to each other.

    One day's story cannot raise the first, and a verb that goes with anything, like "get", lowers the second.
    """
    instances, days = rules["instances"].to_numpy(), rules["days"].to_numpy()
    own = totals["instances"].take(pc.index_in(_predicates(rules)["predicate"], totals["predicate"]))
    product = (own.to_numpy().reshape(2, -1) + _PRIOR_INSTANCES).prod(axis=0, dtype=float)
    scores = {
        "chirps": instances * (1 + days / fruitful_days),
        "spread": np.log(days) * instances / np.sqrt(product),
    }
    # One key for all four orders. Floats that are not negative sort as their bits do.
    keys = zip((~scores[score].view(np.uint64)).tolist(), (~instances.view(np.uint64)).tolist(), strict=True)
    numbers = pa.array([f"{first:016x}{second:016x}" for first, second in keys], pa.string())
    order = pc.binary_join_element_wise(numbers, *(rules[side] for side in _RULE), "\t")
    columns = dict(zip(rules.column_names, rules.columns, strict=True)) | scores | {"order": order}
    return pa.table(columns, schema=_SORTABLE_RULES)
