"""A folder's best rules, and one predicate's paraphrases, read without Spark or pandas."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from linker_spark import schemas
from linker_spark.arrays import strings
from linker_spark.errors import LinkerError
from linker_spark.io.outputs import read_manifest
from linker_spark.io.storage import Place, locate
from linker_spark.text.paraphrases.settings import SCORES
from linker_spark.text.paraphrases.store import PARAPHRASES, RANKED_BY
from linker_spark.text.paraphrases.templates import exchanged, is_exchanged, predicate_of, template_of

_SUGGESTIONS = 5


def best_rules(folder: Place, count: int) -> list[dict[str, Any]]:
    """The first so many of a folder's rules."""
    order, best = _order(folder), pa.Table.from_batches([], schemas.RULES)
    for batch in (locate(folder) / "rules").read_batches(rows=1 << 16):
        rules = pa.concat_tables([best, pa.Table.from_batches([batch])])
        best = rules.take(pc.sort_indices(rules, order)[:count])
    return best.to_pylist()


def paraphrases_of(folder: Place, predicate: str) -> list[dict[str, Any]]:
    """The rules of `buy` or `{a0} buy {a1}`, best first, turned so that it is their first template."""
    order, rules = _order(folder), locate(folder) / "rules"
    template = template_of(predicate_of(predicate.lower().strip()).split())
    wanted = strings([template, exchanged(template)])
    batches = (
        batch.filter(pc.or_(*(pc.is_in(batch[f"template_{side}"], wanted) for side in (1, 2))))
        for batch in rules.read_batches()
    )
    found = pa.Table.from_batches(batches, schemas.RULES)
    if not found:
        near = process.extract(
            predicate_of(template), sorted(set(_predicates(rules))), scorer=fuzz.ratio, limit=_SUGGESTIONS
        )
        hint = f" The nearest are: {', '.join(name for name, _, _ in near)}." if near else ""
        raise LinkerError(f"{folder} has no rule for '{predicate}'.{hint}")
    ranked = found.take(pc.sort_indices(found, order)).to_pylist()
    return [rule if rule["template_1"] == template else _turned(rule) for rule in ranked]


def _order(folder: Place) -> list[tuple[str, str]]:
    score = read_manifest(folder, PARAPHRASES).get(RANKED_BY, SCORES[0])
    descending = [(name, "descending") for name in (score, "instances")]
    return [*descending, ("template_1", "ascending"), ("template_2", "ascending")]


def _turned(rule: dict[str, Any]) -> dict[str, Any]:
    first, second = rule["template_2"], rule["template_1"]
    if is_exchanged(first):
        first, second = template_of([predicate_of(first)]), exchanged(second)
    return rule | {
        "template_1": first,
        "template_2": second,
        "text_1": rule["text_2"],
        "text_2": rule["text_1"],
    }


def _predicates(rules: Place) -> Iterator[str]:
    for batch in locate(rules).read_batches(["template_1", "template_2"]):
        for column in batch.columns:
            yield from map(predicate_of, pc.unique(column).to_pylist())
