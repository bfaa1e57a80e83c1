"""Why a model scored as it did: coverage, causes of misses, and what each listed edge type earns."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from linker_spark import schemas
from linker_spark.arrays import to_numpy
from linker_spark.evaluation.scoring import Evaluation
from linker_spark.evaluation.term_groups import scores_by_group
from linker_spark.evidence.path_types import path_types
from linker_spark.inference.predictor import OVERRIDDEN, UNKNOWN_TERM, Answer
from linker_spark.models.whitelist.files import in_reading_order
from linker_spark.models.whitelist.matching import (
    BLOCKED,
    BLOCKER_SEPARATOR,
    EVERY_RESOURCE,
    NONE_REQUIRED,
    SHORTEST,
    TOO_LONG,
)
from linker_spark.models.whitelist.model import Whitelist

NOT_COVERED = "Not covered: a term is unknown"
NO_PATH = "No path joins the terms"
ONE_TYPE_SHORT = "A path needs one unlisted type"
SEVERAL_TYPES_SHORT = "Every path needs several unlisted types"
_CAUSES = {
    UNKNOWN_TERM: NOT_COVERED,
    schemas.NO_PATH: NO_PATH,
    TOO_LONG: "A listed path is too long",
    NONE_REQUIRED: "A listed path has no required step",
    OVERRIDDEN: "Overridden",
}


@dataclass(frozen=True)
class TypeEffect:
    resource: str
    edge_type: str
    used: np.ndarray  # the rows whose witness has the type
    needed: np.ndarray | None  # those of them that are rejected without it; None if too dear to find out


def coverage(evaluation: Evaluation) -> dict[str, dict[str, float]]:
    """For each resource, the share of distinct pairs of which it knows x, y, both, and a path."""
    evidence = evaluation.examples.evidence
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for row in evidence.statuses.group_by(["resource", "status"]).aggregate([("pair", "count")]).to_pylist():
        statuses[row["resource"]][row["status"]] = row["pair_count"]
    shares = {}
    for name, count in sorted(statuses.items()):
        both = count[schemas.FOUND] + count[schemas.NO_PATH]
        known = {"x": both + count[schemas.Y_UNKNOWN], "y": both + count[schemas.X_UNKNOWN], "both": both}
        shares[name] = {
            what: pairs / len(evidence) for what, pairs in (known | {"path": count[schemas.FOUND]}).items()
        }
    return shares


def false_negatives(evaluation: Evaluation) -> dict[str, list[int]]:
    """The missed rows by cause, the commonest cause first."""
    causes = defaultdict(list)
    for row in np.flatnonzero(evaluation.examples.labels > evaluation.predicted).tolist():
        causes[_cause(evaluation.answer(row))].append(row)
    return dict(sorted(causes.items(), key=lambda entry: -len(entry[1])))


def type_effects(evaluation: Evaluation, whitelist: Whitelist) -> list[TypeEffect]:
    examples, matcher = evaluation.examples, whitelist.matcher
    evidence, sources = examples.evidence, examples.evidence.sources
    witnesses = matcher.witnesses(evidence)
    marked, witness_pair = path_types(witnesses), to_numpy(witnesses["pair"])
    # Each type takes a search of its own, which is worth it only if that is quick.
    cheap = whitelist.match == SHORTEST or sources.searches_quickly(len(witnesses))
    effects = []
    for entry in in_reading_order(whitelist.types):
        own = np.array([entry in (seen, (EVERY_RESOURCE, seen[1])) for seen in marked.vocabulary], bool)
        used = witness_pair[marked.count(own) > 0]
        needed = None
        if cheap:
            still = replace(matcher, types=whitelist.types - {entry}).accepts(evidence.take(used))
            needed = np.flatnonzero(np.isin(examples.pair, used[~still]))
        effects.append(TypeEffect(*entry, np.flatnonzero(np.isin(examples.pair, used)), needed))
    return effects


def analysed_metrics(evaluation: Evaluation) -> dict[str, Any]:
    metrics = evaluation.metrics | {"coverage": coverage(evaluation)}
    if groups := scores_by_group(evaluation):
        metrics["groups"] = groups
    if evaluation.predictor.trained.is_binary:
        metrics["false_negatives_by_cause"] = {
            c: len(rows) for c, rows in false_negatives(evaluation).items()
        }
    return metrics


def _cause(answer: Answer) -> str:
    reason = answer.reason or ""
    if reason.startswith(BLOCKED):
        return SEVERAL_TYPES_SHORT if BLOCKER_SEPARATOR in reason else ONE_TYPE_SHORT
    return next((cause for start, cause in _CAUSES.items() if reason.startswith(start)), "Scored too low")
