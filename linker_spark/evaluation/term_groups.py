"""Scores on the pairs where paths from text should matter most: those with rare or polysemous terms."""

from collections import Counter
from typing import Any

import numpy as np

from linker_spark import schemas
from linker_spark.arrays import to_numpy
from linker_spark.evaluation.scoring import Evaluation
from linker_spark.graph.senses import sense_counts
from linker_spark.io.provenance import CORPUS
from linker_spark.models.scores import classification_scores

_RARE = 20  # mentions in the corpus
_POLYSEMOUS = 5  # senses in WordNet


def scores_by_group(evaluation: Evaluation) -> dict[str, dict[str, Any]]:
    """Empty unless the model reads a corpus. A group without rows is left out."""
    evidence = evaluation.examples.evidence
    corpora = [source for source in evidence.sources.by_name.values() if source.resource.kind == CORPUS]
    if not corpora:
        return {}
    pairs = list(zip(evidence.pairs["x"].to_pylist(), evidence.pairs["y"].to_pylist(), strict=True))
    senses = sense_counts()
    joined = np.isin(np.arange(len(pairs)), to_numpy(evidence.paths["pair"]))
    polysemous = np.array([max(senses.get(x, 0), senses.get(y, 0)) >= _POLYSEMOUS for x, y in pairs])
    groups = {
        "with a path": joined,
        "without a path": ~joined,
        f"a polysemous term ({_POLYSEMOUS} or more senses in WordNet)": polysemous,
        "no polysemous term": ~polysemous,
    }
    mentions: Counter[str] = Counter()
    for stored in filter(None, (source.stored for source in corpora)):
        terms = (stored.folder / "terms").read_table(schemas.TERMS).to_pydict()
        mentions.update(dict(zip(terms["term"], terms["count"], strict=True)))
    if mentions:  # only a paths folder has them
        rare = np.array([min(mentions[x], mentions[y]) < _RARE for x, y in pairs])
        groups |= {f"a rare term (under {_RARE} mentions in the corpus)": rare, "no rare term": ~rare}
    return {name: _scores_among(evaluation, own) for name, own in groups.items() if own.any()}


def _scores_among(evaluation: Evaluation, pairs: np.ndarray) -> dict[str, Any]:
    """`pairs` is true for those of the evidence that count."""
    rows = pairs[evaluation.examples.pair]
    classes = evaluation.predictor.trained.classes
    scores = classification_scores(evaluation.examples.labels[rows], evaluation.predicted[rows], classes)
    return {name: scores[name] for name in ("rows", "precision", "recall", "f1")}
