"""One predicate's paraphrases, read without Spark or pandas."""

from collections.abc import Iterator
from typing import Any

import pyarrow.compute as pc
from rapidfuzz import fuzz, process

from linker_spark.arrays import strings
from linker_spark.errors import LinkerError
from linker_spark.io.outputs import read_manifest
from linker_spark.io.storage import Place, locate
from linker_spark.text.paraphrases.store import PARAPHRASES
from linker_spark.text.paraphrases.templates import exchanged, is_exchanged, predicate_of, template_of

_SUGGESTIONS = 5


def paraphrases_of(folder: Place, predicate: str) -> list[dict[str, Any]]:
    """The rules of `buy` or `{a0} buy {a1}`, best first, turned so that it is their first template."""
    read_manifest(folder, PARAPHRASES)
    rules = locate(folder) / "rules"
    template = template_of(predicate_of(predicate.lower().strip()).split())
    wanted = strings([template, exchanged(template)])
    found = [
        rule if rule["template_1"] == template else _turned(rule)
        for batch in rules.read_batches()
        for rule in batch.filter(
            pc.or_(*(pc.is_in(batch[f"template_{side}"], wanted) for side in (1, 2)))
        ).to_pylist()
    ]
    if not found:
        near = process.extract(
            predicate_of(template), sorted(set(_predicates(rules))), scorer=fuzz.ratio, limit=_SUGGESTIONS
        )
        hint = f" The nearest are: {', '.join(name for name, _, _ in near)}." if near else ""
        raise LinkerError(f"{folder} has no rule for '{predicate}'.{hint}")
    return found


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
