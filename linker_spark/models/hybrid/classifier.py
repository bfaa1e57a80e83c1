"""Everything that the hybrid learns, short of the threshold: evidence in, probabilities and reasons out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from linker_spark.evidence.paths import Evidence, Examples, pair_keys, positions
from linker_spark.models.hybrid.calibration import Calibration
from linker_spark.models.hybrid.chains import ChainModel
from linker_spark.models.hybrid.feature_lift import FeatureLift
from linker_spark.models.hybrid.inputs import (
    Inputs,
    PathEncoding,
    PathEncodingBuilder,
    ReadingEncoding,
    TermEncoding,
)
from linker_spark.models.hybrid.regression import Regression
from linker_spark.models.hybrid.routes import Routes, batches, find_routes
from linker_spark.models.unseen_terms import term_groups

WordEncoding = TermEncoding | ReadingEncoding
LABELLED_PAIRS = "labelled pairs"
_LEARNED_FROM_WORDS = {TermEncoding: "term vectors", ReadingEncoding: "the reader"}


@dataclass(frozen=True)
class Judgement:
    """What the classifier makes of a batch of pairs."""

    probabilities: np.ndarray  # pairs × classes
    pulls: np.ndarray  # kinds of evidence × pairs × classes, in log-odds
    routes: list[Routes]  # of each resource
    strongest_chains: Callable[[np.ndarray], dict[int, str]]  # given each pair's label


class HeldOut(NamedTuple):
    """The training rows' probabilities, by fits that lacked them."""

    pairs: np.ndarray  # without the row's pair and its reverse
    terms: np.ndarray  # without any pair of either term; NaN for the rows that were not scored so


@dataclass(frozen=True)
class Classifier:
    """The encodings of all the evidence, and the regression and calibration over them."""

    resources: list[PathEncoding]
    words: list[WordEncoding]
    feature_lift: list[FeatureLift]  # of each resource
    regression: Regression  # over the inputs of `resources`, then those of `words`
    calibration: Calibration
    chains: ChainModel | None
    classes: list[str]

    @classmethod
    def fit(
        cls, examples: Examples, classes: list[str], vectors: str | None, reader: str | None, seed: int
    ) -> tuple[Self, HeldOut]:
        """Learns from labelled rows, with the named vectors and reader if there are any."""
        used, pair_of_row = np.unique(examples.pair, return_inverse=True)
        evidence = examples.evidence if len(used) == len(examples.evidence) else examples.evidence.take(used)
        counts = np.zeros((len(used), len(classes)))
        np.add.at(counts, (pair_of_row, examples.labels), 1)
        targets = counts / counts.sum(axis=1, keepdims=True)

        of_words: list[tuple[WordEncoding, Inputs]] = []
        if vectors:
            of_words.append(TermEncoding.fit(vectors, evidence.pairs))
        names = list(evidence.sources.by_name)
        builders = [PathEncodingBuilder(name) for name in names]
        for _, batch in batches(evidence):
            for builder, routes in zip(builders, find_routes(batch, names), strict=True):
                builder.add(routes)
        of_paths = [builder.build() for builder in builders]
        if reader:  # the slowest comes last, after all that can be refused
            of_words.append(ReadingEncoding.fit(reader, evidence.pairs, targets, seed))
        reverses = positions(pair_keys(evidence.pairs.rename_columns(["y", "x"])), evidence.keys)
        regression, left_out, unseen = Regression.fit(
            [inputs for _, inputs in (*of_paths, *of_words)],
            targets,
            reverses,
            term_groups(evidence.pairs, seed),
        )
        calibration = Calibration.fit(left_out, counts)
        plain = calibration.probabilities(left_out)
        chains, probabilities = ChainModel.fit(evidence.pairs, counts, left_out, plain, seed)
        lift = [FeatureLift.fit(encoding.vocabulary, inputs, targets) for encoding, inputs in of_paths]
        resources, words = [encoding for encoding, _ in of_paths], [encoding for encoding, _ in of_words]
        fitted = cls(resources, words, lift, regression, calibration, chains, classes)
        return fitted, HeldOut(probabilities[pair_of_row], calibration.probabilities(unseen)[pair_of_row])

    @property
    def evidence_names(self) -> list[str]:
        """A name for each kind of evidence, in the order of `Judgement.pulls`."""
        of_words = [_LEARNED_FROM_WORDS[type(own)] for own in self.words]
        return [own.name for own in self.resources] + of_words + [LABELLED_PAIRS] * bool(self.chains)

    def with_odds_divided(self, false_weight: float) -> Self:
        """The classifier for use where each false pair of the training data stands for this many."""
        chains = self.chains and replace(
            self.chains, calibration=self.chains.calibration.with_odds_divided(false_weight)
        )
        return replace(self, calibration=self.calibration.with_odds_divided(false_weight), chains=chains)

    def judge(self, evidence: Evidence) -> Judgement:
        """Scores the pairs, whose paths it holds at once. So it is given `routes.batches` of many."""
        routes = find_routes(evidence, [encoding.name for encoding in self.resources])
        paths = [encoding.encode(own) for encoding, own in zip(self.resources, routes, strict=True)]
        scores = self.regression.score(
            [*paths, *(encoding.encode(evidence.pairs) for encoding in self.words)]
        )
        totals, parts = scores.totals, scores.parts
        probabilities, pulls = self.calibration.probabilities(totals), self.calibration.logits(parts)
        if not self.chains:
            return Judgement(probabilities, pulls, routes, lambda _: {})
        found, chained = self.chains.links.chains(evidence.pairs), self.chains.calibration
        rows, features = self.chains.features(found)
        probabilities[rows] = chained.probabilities(totals[:, rows], features)
        pulls = np.concatenate([pulls, np.zeros_like(pulls[:1])])
        pulls[:-1, rows] = chained.logits(parts[:, :, rows])
        pulls[-1, rows] = (features - self.chains.typical) @ chained.weights
        strongest = partial(self.chains.strongest, evidence.pairs, found, names=self.classes)
        return Judgement(probabilities, pulls, routes, strongest)
