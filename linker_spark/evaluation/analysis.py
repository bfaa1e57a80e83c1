"""Why a model scored as it did: coverage, causes of misses, and what each listed edge type earns."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from linker_spark import schemas
from linker_spark.arrays import to_numpy
from linker_spark.evaluation.scoring import Evaluation
from linker_spark.evidence.path_types import path_types
from linker_spark.models.causes import Cause
from linker_spark.models.whitelist.files import in_reading_order
from linker_spark.models.whitelist.matching import EVERY_RESOURCE, SHORTEST, Matcher


@dataclass(frozen=True)
class TypeEffect:
    """What one listed edge type does for the labelled rows."""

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


def false_negatives(evaluation: Evaluation) -> dict[Cause, np.ndarray]:
    """The missed rows of each cause."""
    missed = np.flatnonzero(evaluation.examples.labels > evaluation.predicted)
    causes = to_numpy(evaluation.table["cause"])[evaluation.examples.pair[missed]]
    return {cause: missed[causes == cause] for cause in Cause}


def type_effects(evaluation: Evaluation, matcher: Matcher) -> list[TypeEffect]:
    """One for each listed type, in reading order."""
    examples = evaluation.examples
    evidence, sources = examples.evidence, examples.evidence.sources
    if matcher.match == SHORTEST:
        _ = evidence.found  # fetched once for all the types
    witnesses = matcher.witnesses(evidence)
    marked, witness_pair = path_types(witnesses), to_numpy(witnesses["pair"])
    # Each type takes a search of its own, which is worth it only if that is quick.
    cheap = matcher.match == SHORTEST or sources.searches_quickly(len(witnesses))
    effects = []
    for entry in in_reading_order(matcher.types):
        own = np.array([entry in (seen, (EVERY_RESOURCE, seen[1])) for seen in marked.vocabulary], bool)
        used = witness_pair[marked.count(own) > 0]
        needed = None
        if cheap:
            still = replace(matcher, types=matcher.types - {entry}).accepts(evidence.take(used))
            needed = np.flatnonzero(np.isin(examples.pair, used[~still]))
        effects.append(TypeEffect(*entry, np.flatnonzero(np.isin(examples.pair, used)), needed))
    return effects
