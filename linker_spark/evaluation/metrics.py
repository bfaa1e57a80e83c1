"""The scores of any number of labelled answers. A pair that repeats with one label counts once."""

from typing import Any

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, to_numpy
from linker_spark.inference.transform import CAUSE, PREDICTED, TRUTH
from linker_spark.models.causes import Cause
from linker_spark.models.scores import classification_scores, precision_interval, ratio
from linker_spark.models.trained import TrainedModel
from linker_spark.pairs.rows import X, Y
from linker_spark.pairs.seen import NEW, NOT_RECORDED, REVERSED, TRAINED_ON, pair_hashes
from linker_spark.runtime.engine import Rows

_KEYS = [TRUTH, PREDICTED, CAUSE, "seen"]
_TALLY = pa.schema(dict.fromkeys(_KEYS, pa.int32()) | {"rows": pa.int64(), "pairs": pa.int64()})
_HASHED = _TALLY.append(pa.field("hash", pa.int64()))
_HEADLINE = ("precision", "recall", "f1", "pairs")


def measure(answers: Rows, trained: TrainedModel) -> dict[str, Any]:
    """The metrics of what `answered` gave for labelled pairs. Only counts come to the driver."""
    seen = trained.seen

    def hashed(batch: pa.Table) -> pa.Table:
        hashes, ones = pair_hashes(batch[X], batch[Y]), np.ones(len(batch), np.int64)
        kinds = seen.kinds(hashes) if seen else np.full(len(batch), NEW)
        added = [from_numpy(kinds.astype(np.int32)), *map(from_numpy, (ones, ones, hashes))]
        return pa.Table.from_arrays([*batch.select(_KEYS[:3]).columns, *added], schema=_HASHED)

    pairs = (
        answers.select(X, Y, *_KEYS[:3])
        .map(hashed, _HASHED)
        .aggregate(["hash", *_KEYS], rows="sum", pairs="max")
    )
    tally = pairs.aggregate(_KEYS, rows="sum", pairs="sum").collect()
    counts = {name: to_numpy(tally[name]) for name in tally.column_names}
    metrics = _scores(counts, np.ones(len(tally), bool), trained.classes)
    if trained.is_binary:
        missed = counts["pairs"] * (counts[TRUTH] > counts[PREDICTED])
        metrics["false_negatives_by_cause"] = by_cause(counts[CAUSE], missed)
        if prevalence := trained.training.get("options", {}).get("prevalence"):
            metrics["reweighted"] = _reweighted(metrics, prevalence)
    repeated, reverses = (
        int(counts["pairs"][counts["seen"] == kind].sum()) for kind in (TRAINED_ON, REVERSED)
    )
    if repeated or reverses:
        rest = _scores(counts, counts["seen"] == NEW, trained.classes)
        metrics["seen_in_training"] = {
            "pairs": repeated,
            "reverses": reverses,
            "among": int(counts["pairs"][counts["seen"] != NOT_RECORDED].sum()),
            "without_them": {name: rest[name] for name in _HEADLINE} if rest["pairs"] else None,
        }
    return metrics


def by_cause(causes: np.ndarray, counts: np.ndarray) -> dict[str, int]:
    """The counts summed for each `Cause` that has any, the commonest first."""
    totals = np.bincount(causes, counts).astype(int)
    return {
        Cause(code).heading: int(totals[code]) for code in np.argsort(-totals, kind="stable") if totals[code]
    }


def describe_metrics(metrics: dict[str, Any]) -> str:
    """The scores in a line, and below it whatever a reader must know so as not to be misled by them."""
    return "\n".join([_headline(metrics), *caveats(metrics)])


def caveats(metrics: dict[str, Any]) -> list[str]:
    """Sentences on repeated rows, on the prevalence, and on pairs that the model was trained on."""
    lines = []
    if metrics["rows"] != metrics["pairs"]:
        lines.append(
            "The {rows:,} rows hold {pairs:,} distinct labelled pairs, and each counts once.".format(
                **metrics
            )
        )
    if reweighted := metrics.get("reweighted"):
        share, precision = reweighted["prevalence"], reweighted["precision"]
        lines.append(
            f"That precision is plain. Reweighted to a prevalence of {share:g} it is {precision:.3f}."
        )
    if seen := metrics.get("seen_in_training"):
        among = (
            "these pairs"
            if seen["among"] == metrics["pairs"]
            else f"a sample of {seen['among']:,} of these pairs"
        )
        kinds = {"trained on": seen["pairs"], "trained on in reverse": seen["reverses"]}
        found = " and ".join(
            f"{count:,} {'was' if count == 1 else 'were'} {kind}" for kind, count in kinds.items() if count
        )
        rest = (
            f"Without them: {_headline(seen['without_them'])}."
            if seen["without_them"]
            else "That is all of them, so this is no test."
        )
        lines.append(f"Of {among}, {found}. {rest}")
    return lines


def _headline(scores: dict[str, Any]) -> str:
    return "precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f} on {pairs:,} pairs".format(**scores)


def _scores(counts: dict[str, np.ndarray], wanted: np.ndarray, classes: list[str]) -> dict[str, Any]:
    truth, predicted, rows, pairs = (counts[name][wanted] for name in (TRUTH, PREDICTED, "rows", "pairs"))
    scores = classification_scores(truth, predicted, classes, pairs)
    return scores | {"rows": int(rows.sum()), "pairs": int(pairs.sum())}


def _reweighted(metrics: dict[str, Any], prevalence: float) -> dict[str, Any]:
    true, false = metrics["true_positives"], metrics["false_positives"]
    positives, negatives = true + metrics["false_negatives"], false + metrics["true_negatives"]
    weight = (1 - prevalence) / prevalence * max(positives, 1) / max(negatives, 1)
    return {
        "prevalence": prevalence,
        "precision": float(ratio(true, true + weight * false)),
        "precision_interval": precision_interval(true, false, weight),
    }
