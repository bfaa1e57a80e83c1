"""Says of each judged pair which evidence decided it, and by which path."""

import numpy as np
import pyarrow as pa

from linker_spark import schemas
from linker_spark.evidence.paths import Evidence
from linker_spark.models.base import Verdicts
from linker_spark.models.hybrid.classifier import LABELLED_PAIRS, Classifier

_PAIRS_AT_ONCE = 100_000
_LEAST_PULL_SHOWN = 0.05
_PATHS, _STATUSES = (schema.append(pa.field("pair", pa.int32())) for schema in (schemas.PATHS, schemas.PAIRS))


def labels_of(probabilities: np.ndarray, threshold: float | None) -> np.ndarray:
    if threshold is None:
        return probabilities.argmax(axis=1)
    return (probabilities[:, 1] >= threshold).astype(np.int64)


def verdicts(classifier: Classifier, threshold: float | None, evidence: Evidence) -> Verdicts:
    probabilities = np.zeros((len(evidence), len(classifier.calibration.intercepts)))
    reasons, witnesses, statuses = [], [], []
    for start in range(0, len(evidence), _PAIRS_AT_ONCE):
        rows = np.arange(start, min(start + _PAIRS_AT_ONCE, len(evidence)))
        batch = evidence if len(rows) == len(evidence) else evidence.take(rows)
        judgement = classifier.judge(batch)
        probabilities[rows] = judgement.probabilities
        labels = labels_of(judgement.probabilities, threshold)
        rivals = np.where(np.eye(probabilities.shape[1], dtype=bool)[labels], -1, judgement.probabilities)
        own = np.arange(len(rows))
        pulls = judgement.pulls[:, own, labels] - judgement.pulls[:, own, rivals.argmax(axis=1)]
        chains = judgement.strongest_chains(labels)
        for row, label in enumerate(labels.tolist()):
            findings = [of_resource[row] for of_resource in judgement.findings]
            reasons.append(_reason(classifier.evidence_names, pulls[:, row], chains.get(row)))
            statuses += [found.status | {"pair": start + row} for found in findings]
            # A false pair is shown with the path that came closest to true.
            is_false = threshold is not None and label == 0
            support = -pulls[:, row] if is_false else pulls[:, row]
            usable = [i for i, found in enumerate(findings) if found.routes and (is_false or support[i] > 0)]
            if usable:
                best = max(usable, key=support.__getitem__)
                route = classifier.leanings[best].best(findings[best].routes, 1 if is_false else label)
                witnesses.append(route.row | {"pair": start + row})
    return Verdicts(
        labels_of(probabilities, threshold),
        probabilities,
        pa.Table.from_pylist(witnesses, _PATHS),
        reasons,
        pa.Table.from_pylist(statuses, _STATUSES),
    )


def _reason(names: list[str], pulls: np.ndarray, chain: str | None) -> str:
    """Pulls are towards the answer given, in log-odds against the likeliest other answer."""
    order = [i for i in np.argsort(-pulls, kind="stable") if abs(pulls[i]) >= _LEAST_PULL_SHOWN]
    shown = [f"{names[i]} {pulls[i]:+.1f}" for i in order]
    decider = names[order[0]] if order and pulls[order[0]] > 0 else "the base rate"
    reason = f"decided by {decider}" + (f" ({', '.join(shown)})" if shown else "")
    return f"{reason}: {chain}" if chain and decider == LABELLED_PAIRS else reason
