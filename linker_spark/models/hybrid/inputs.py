"""Pairs as the kernels see them, and the fitted encodings that make them so."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from linker_spark.arrays import to_numpy
from linker_spark.models.hybrid import path_features, reader
from linker_spark.models.hybrid.routes import Findings
from linker_spark.runtime.progress import Progress
from linker_spark.search.ends import encode_queries
from linker_spark.text.vectors import load_vectors

_MOST_FEATURES = 20_000
_LARGEST_MEASURE = 6  # in standard deviations
_READING_WIDTH = 512
_READ_AT_ONCE = 4000
_TRIED_PAIRS = 600  # with every question
_TRIAL_NOISE = 0.3


@dataclass(frozen=True)
class PathInputs:
    features: sparse.csr_array
    measures: np.ndarray

    def take(self, rows: np.ndarray) -> "PathInputs":
        return PathInputs(self.features[rows], self.measures[rows])


@dataclass(frozen=True)
class TermInputs:
    vectors: np.ndarray
    ends: np.ndarray  # each pair's rows of `vectors`

    def take(self, rows: np.ndarray) -> "TermInputs":
        used, ends = np.unique(self.ends[rows], return_inverse=True)
        return TermInputs(self.vectors[used], ends.reshape(-1, 2))


@dataclass(frozen=True)
class ReadingInputs:
    states: np.ndarray

    def take(self, rows: np.ndarray) -> "ReadingInputs":
        return ReadingInputs(self.states[rows])


Inputs = PathInputs | TermInputs | ReadingInputs


@dataclass(frozen=True)
class Scale:
    """Standardises columns, and leaves out those of which training saw one value only."""

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        return cls(values.mean(axis=0), _spread(values))

    def apply(self, values: np.ndarray) -> np.ndarray:
        varying = np.isfinite(self.spread)
        scaled = ((values - self.mean) / self.spread)[:, varying].clip(-_LARGEST_MEASURE, _LARGEST_MEASURE)
        return scaled / np.float32(max(1, varying.sum()) ** 0.5)


@dataclass(frozen=True)
class PathEncoding:
    """For one resource."""

    name: str
    vocabulary: list[str]
    scale: Scale

    @classmethod
    def fit(cls, name: str, findings: Sequence[Findings]) -> tuple[Self, PathInputs]:
        pairs = Counter(feature for own in findings for feature in path_features.features(own))
        commonest = sorted(pairs, key=lambda feature: (-pairs[feature], feature))[:_MOST_FEATURES]
        vocabulary = [feature for feature in commonest if pairs[feature] > 1]
        encoding = cls(name, vocabulary, Scale.fit(_measures(findings)))
        return encoding, encoding.encode(findings)

    def encode(self, findings: Sequence[Findings]) -> PathInputs:
        numbers = {feature: number for number, feature in enumerate(self.vocabulary)}
        starts, columns, values = [0], [], []
        for own in findings:
            for feature, value in path_features.features(own).items():
                if feature in numbers:
                    columns.append(numbers[feature])
                    values.append(value)
            starts.append(len(columns))
        features = sparse.csr_array((values, columns, starts), (len(findings), len(numbers)), np.float32)
        return PathInputs(features, self.scale.apply(_measures(findings)))


@dataclass(frozen=True)
class TermEncoding:
    name: str
    mean: np.ndarray

    @classmethod
    def fit(cls, name: str, pairs: pa.Table) -> tuple[Self, TermInputs]:
        vectors = load_vectors(name)
        embedded = _embed(vectors.name, pairs)
        encoding = cls(vectors.name, embedded.vectors.mean(axis=0))
        return encoding, encoding._centred(embedded)

    def encode(self, pairs: pa.Table) -> TermInputs:
        return self._centred(_embed(self.name, pairs))

    def _centred(self, embedded: TermInputs) -> TermInputs:
        known = embedded.vectors.any(axis=1, keepdims=True)
        return TermInputs(_unit((embedded.vectors - self.mean) * known).astype(np.float16), embedded.ends)


@dataclass(frozen=True)
class ReadingEncoding:
    """Keeps the few hundred directions in which the reader's states vary most."""

    name: str
    question: str
    mean: np.ndarray
    spread: np.ndarray
    basis: np.ndarray

    @classmethod
    def fit(cls, name: str, pairs: pa.Table, targets: np.ndarray, seed: int) -> tuple[Self, ReadingInputs]:
        model, random = reader.load_reader(name), np.random.default_rng(seed)
        order = random.permutation(len(pairs))
        tried, rest = (_listed(pairs.take(rows)) for rows in np.split(order[:_READ_AT_ONCE], [_TRIED_PAIRS]))
        trials = {question: model.read(tried, question) for question in reader.QUESTIONS}
        question = min(trials, key=lambda own: _left_out_error(trials[own], targets[order[:_TRIED_PAIRS]]))
        sample = np.concatenate([trials[question], model.read(rest, question)], dtype=np.float32)
        mean, spread = sample.mean(axis=0), _spread(sample)
        sample = _unit((sample - mean) / spread)
        basis = sample.T @ random.standard_normal((len(sample), min(len(sample), _READING_WIDTH)), np.float32)
        for _ in range(2):  # power iteration
            basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
        encoding = cls(model.name, question, mean, spread, basis.astype(np.float16))
        states = [encoding._projected(sample), encoding.encode(pairs.take(order[_READ_AT_ONCE:])).states]
        return encoding, ReadingInputs(np.concatenate(states)[np.argsort(order)])

    def encode(self, pairs: pa.Table) -> ReadingInputs:
        model, listed = reader.load_reader(self.name), _listed(pairs)
        states, progress = np.empty((len(listed), self.basis.shape[1]), np.float16), Progress()
        for start in range(0, len(listed), _READ_AT_ONCE):
            if start:
                progress.report(f"{start:,} of {len(listed):,} pairs read")
            own = model.read(listed[start : start + _READ_AT_ONCE], self.question)
            states[start : start + len(own)] = self._projected(_unit((own - self.mean) / self.spread))
        return ReadingInputs(states)

    def _projected(self, states: np.ndarray) -> np.ndarray:
        return (states @ self.basis.astype(np.float32)).astype(np.float16)


def _left_out_error(states: np.ndarray, targets: np.ndarray) -> float:
    """Of kernel regression on these states alone."""
    widened = states.astype(np.float32)
    unit = _unit((widened - widened.mean(axis=0)) / _spread(widened))
    inverse = np.linalg.inv(np.exp(unit @ unit.T - 1) + _TRIAL_NOISE * np.eye(len(unit)))
    return float(np.square(inverse @ (targets - targets.mean(axis=0)) / inverse.diagonal()[:, None]).sum())


def _embed(name: str, pairs: pa.Table) -> TermInputs:
    terms = encode_queries(pairs)
    ends = to_numpy(terms.indices).reshape(2, -1).T
    return TermInputs(load_vectors(name).embed(terms.dictionary.to_pylist()), ends)


def _listed(pairs: pa.Table) -> list[tuple[str, str]]:
    return list(zip(pairs["x"].to_pylist(), pairs["y"].to_pylist(), strict=True))


def _measures(findings: Sequence[Findings]) -> np.ndarray:
    return np.array([path_features.measures(own) for own in findings], np.float32)


def _spread(values: np.ndarray) -> np.ndarray:
    """Infinite where training saw one value only, so that such a column counts for nothing."""
    return np.where(np.ptp(values, axis=0) > 1e-6, values.std(axis=0), np.float32(np.inf))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-9))
