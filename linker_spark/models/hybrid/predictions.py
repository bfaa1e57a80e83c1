"""Says of each judged pair which evidence decided it, and by which path."""

import numpy as np
import pyarrow as pa

from linker_spark import schemas
from linker_spark.evidence.paths import Evidence
from linker_spark.models.base import Predictions
from linker_spark.models.hybrid.classifier import LABELLED_PAIRS, Classifier
from linker_spark.models.hybrid.routes import batches

_LEAST_PULL_SHOWN = 0.05
_PATHS, _STATUSES = (schema.append(pa.field("pair", pa.int32())) for schema in (schemas.PATHS, schemas.PAIRS))


def labels_of(probabilities: np.ndarray, threshold: float | None) -> np.ndarray:
    """Each pair's class: true from the threshold up, or without one the likeliest."""
    if threshold is None:
        return probabilities.argmax(axis=1)
    return (probabilities[:, 1] >= threshold).astype(np.int64)


def predict(classifier: Classifier, threshold: float | None, evidence: Evidence) -> Predictions:
    """Each pair's answer, with its reason and its most telling path."""
    probabilities = np.zeros((len(evidence), len(classifier.calibration.intercepts)))
    reasons, witnesses, statuses = [], [], []
    for rows, batch in batches(evidence):
        judgement = classifier.judge(batch)
        probabilities[rows] = judgement.probabilities
        labels = labels_of(judgement.probabilities, threshold)
        rivals = np.where(np.eye(probabilities.shape[1], dtype=bool)[labels], -1, judgement.probabilities)
        own = np.arange(len(rows))
        pulls = judgement.pulls[:, own, labels] - judgement.pulls[:, own, rivals.argmax(axis=1)]
        chains = judgement.strongest_chains(labels)
        for row, label in enumerate(labels.tolist()):
            findings = [of_resource[row] for of_resource in judgement.routes]
            reasons.append(_reason(classifier.evidence_names, pulls[:, row], chains.get(row)))
            statuses += [found.status | {"pair": int(rows[row])} for found in findings]
            # A false pair is shown with the path that came closest to true.
            is_false = threshold is not None and label == 0
            support = -pulls[:, row] if is_false else pulls[:, row]
            supporting = [
                i for i, found in enumerate(findings) if found.routes and (is_false or support[i] > 0)
            ]
            if supporting:
                best = max(supporting, key=support.__getitem__)
                route = classifier.feature_lift[best].best(findings[best].routes, 1 if is_false else label)
                witnesses.append(route.read_row() | {"pair": int(rows[row])})
    return Predictions(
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
