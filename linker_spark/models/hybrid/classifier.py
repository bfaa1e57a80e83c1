"""Everything that the hybrid learns, short of the threshold: evidence in, probabilities and reasons out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pyarrow as pa

from linker_spark.evidence.paths import Evidence, Examples, pair_keys, positions
from linker_spark.models.hybrid.calibration import Calibration
from linker_spark.models.hybrid.chains import ChainModel
from linker_spark.models.hybrid.feature_lift import Leanings
from linker_spark.models.hybrid.inputs import Inputs, PathEncoding, ReadingEncoding, TermEncoding
from linker_spark.models.hybrid.regression import Regression, Scores
from linker_spark.models.hybrid.routes import Findings, gather
from linker_spark.runtime.spark import run_tasks

_PAIRS_PER_TASK = 5000
_MOST_IN_PLACE = 20_000
WordEncoding = TermEncoding | ReadingEncoding
LABELLED_PAIRS = "labelled pairs"
_LEARNED_FROM_WORDS = {TermEncoding: "term vectors", ReadingEncoding: "the reader"}


@dataclass(frozen=True)
class Judgement:
    probabilities: np.ndarray  # pairs × classes
    pulls: np.ndarray  # kinds of evidence × pairs × classes, in log-odds
    findings: list[list[Findings]]  # for each resource and pair
    strongest_chains: Callable[[np.ndarray], dict[int, str]]  # given each pair's label


@dataclass(frozen=True)
class Classifier:
    resources: list[PathEncoding]
    words: list[WordEncoding]
    leanings: list[Leanings]  # of each resource
    regression: Regression  # over the inputs of `resources`, then those of `words`
    calibration: Calibration
    chains: ChainModel | None
    classes: list[str]

    @classmethod
    def fit(
        cls, examples: Examples, classes: list[str], vectors: str | None, reader: str | None, seed: int
    ) -> tuple[Self, np.ndarray]:
        """Also returns each row's probabilities, had its pair and the reverse been left out."""
        used, pair_of_row = np.unique(examples.pair, return_inverse=True)
        evidence = examples.evidence if len(used) == len(examples.evidence) else examples.evidence.take(used)
        counts = np.zeros((len(used), len(classes)))
        np.add.at(counts, (pair_of_row, examples.labels), 1)
        targets = counts / counts.sum(axis=1, keepdims=True)

        of_words: list[tuple[WordEncoding, Inputs]] = []
        if vectors:
            of_words.append(TermEncoding.fit(vectors, evidence.pairs))
        of_paths = [PathEncoding.fit(name, gather(evidence, name)) for name in evidence.sources.by_name]
        if reader:  # the slowest comes last, after all that can be refused
            of_words.append(ReadingEncoding.fit(reader, evidence.pairs, targets, seed))
        reverses = positions(pair_keys(evidence.pairs.rename_columns(["y", "x"])), evidence.keys)
        regression, left_out = Regression.fit(
            [inputs for _, inputs in (*of_paths, *of_words)], targets, reverses
        )
        calibration = Calibration.fit(left_out, counts)
        plain = calibration.probabilities(left_out)
        chains, probabilities = ChainModel.fit(evidence.pairs, counts, left_out, plain, seed)
        leanings = [Leanings.fit(encoding.vocabulary, inputs, targets) for encoding, inputs in of_paths]
        resources, words = [encoding for encoding, _ in of_paths], [encoding for encoding, _ in of_words]
        fitted = cls(resources, words, leanings, regression, calibration, chains, classes)
        return fitted, probabilities[pair_of_row]

    @property
    def evidence_names(self) -> list[str]:
        of_words = [_LEARNED_FROM_WORDS[type(own)] for own in self.words]
        return [own.name for own in self.resources] + of_words + [LABELLED_PAIRS] * bool(self.chains)

    def with_odds_divided(self, false_weight: float) -> Self:
        """For use where each false pair of the training data stands for this many."""
        chains = self.chains and replace(
            self.chains, calibration=self.chains.calibration.with_odds_divided(false_weight)
        )
        return replace(self, calibration=self.calibration.with_odds_divided(false_weight), chains=chains)

    def judge(self, evidence: Evidence) -> Judgement:
        """Graphs are searched from here, by whichever strategy suits them. Executors may do the rest."""
        findings = [gather(evidence, encoding.name) for encoding in self.resources]
        paths = [encoding.encode(own) for encoding, own in zip(self.resources, findings, strict=True)]
        in_place = evidence.sources.scratch is None or len(evidence) < _MOST_IN_PLACE
        shares = [
            (evidence.pairs.take(rows), [own.take(rows) for own in paths])
            for rows in np.split(
                np.arange(len(evidence)), range(_PAIRS_PER_TASK, len(evidence), _PAIRS_PER_TASK)
            )
        ]
        scores = run_tasks(partial(_score, self.words, self.regression), shares, in_place=in_place)
        totals = np.concatenate([own.totals for own in scores], axis=-2)
        parts = np.concatenate([own.parts for own in scores], axis=-2)
        probabilities, pulls = self.calibration.probabilities(totals), self.calibration.logits(parts)
        if not self.chains:
            return Judgement(probabilities, pulls, findings, lambda _: {})
        found, chained = self.chains.links.chains(evidence.pairs), self.chains.calibration
        rows, features = self.chains.features(found)
        probabilities[rows] = chained.probabilities(totals[:, rows], features)
        pulls = np.concatenate([pulls, np.zeros_like(pulls[:1])])
        pulls[:-1, rows] = chained.logits(parts[:, :, rows])
        pulls[-1, rows] = (features - self.chains.typical) @ chained.weights
        strongest = partial(self.chains.strongest, evidence.pairs, found, names=self.classes)
        return Judgement(probabilities, pulls, findings, strongest)


def _score(words: Sequence[WordEncoding], regression: Regression, share: tuple[pa.Table, Any]) -> Scores:
    pairs, paths = share
    return regression.score([*paths, *(encoding.encode(pairs) for encoding in words)])
