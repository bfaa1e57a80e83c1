"""Pairs as the kernels see them, and the fitted encodings that make them so."""

from array import array
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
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

MAX_FEATURES = 20_000
MAX_COUNTED_FEATURES = 200_000  # past this, the rarer half of those seen so far is forgotten
_PAIRS_BETWEEN_PRUNINGS = 500
_LARGEST_MEASURE = 6  # in standard deviations
_READING_WIDTH = 512
_READ_AT_ONCE = 4000
_TRIED_PAIRS = 600  # with every question
_TRIAL_NOISE = 0.3


@dataclass(frozen=True)
class PathInputs:
    """Each pair's paths in one resource, as sparse features and a few dense measures."""

    features: sparse.csr_array
    measures: np.ndarray

    def take(self, rows: np.ndarray) -> "PathInputs":
        """Some of the pairs."""
        return PathInputs(self.features[rows], self.measures[rows])


@dataclass(frozen=True)
class TermInputs:
    """The vectors of each pair's terms."""

    vectors: np.ndarray
    ends: np.ndarray  # each pair's rows of `vectors`

    def take(self, rows: np.ndarray) -> "TermInputs":
        """Some of the pairs."""
        used, ends = np.unique(self.ends[rows], return_inverse=True)
        return TermInputs(self.vectors[used], ends.reshape(-1, 2))


@dataclass(frozen=True)
class ReadingInputs:
    """The reader's states for each pair."""

    states: np.ndarray

    def take(self, rows: np.ndarray) -> "ReadingInputs":
        """Some of the pairs."""
        return ReadingInputs(self.states[rows])


Inputs = PathInputs | TermInputs | ReadingInputs


@dataclass(frozen=True)
class Scale:
    """Standardises columns, and leaves out those of which training saw one value only."""

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        """From the training pairs' values."""
        return cls(values.mean(axis=0), _spread(values))

    def apply(self, values: np.ndarray) -> np.ndarray:
        """The varying columns, scaled so that a typical row has unit length."""
        varying = np.isfinite(self.spread)
        scaled = ((values - self.mean) / self.spread)[:, varying].clip(-_LARGEST_MEASURE, _LARGEST_MEASURE)
        return scaled / np.float32(max(1, varying.sum()) ** 0.5)


@dataclass(frozen=True)
class PathEncoding:
    """Turns what one resource has on pairs into `PathInputs`."""

    name: str
    vocabulary: list[str]
    scale: Scale

    def encode(self, findings: Iterable[Findings]) -> PathInputs:
        """A row for each of the findings."""
        features, measures = _tabulate(findings, self._numbers.get, self._numbers)
        return PathInputs(features, self.scale.apply(measures))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {feature: number for number, feature in enumerate(self.vocabulary)}


class PathEncodingBuilder:
    """Learns a `PathEncoding` from the training pairs, a batch at a time."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._numbers: dict[str, int] = {}
        self._features: list[sparse.csr_array] = []
        self._measures: list[np.ndarray] = []

    def add(self, findings: Iterable[Findings]) -> None:
        """Takes in the next pairs."""
        remaining = iter(findings)
        while (first := next(remaining, None)) is not None:
            some = chain([first], islice(remaining, _PAIRS_BETWEEN_PRUNINGS))
            features, measures = _tabulate(some, self._number, self._numbers)
            self._features.append(features)
            self._measures.append(measures)
            if len(self._numbers) > MAX_COUNTED_FEATURES:
                self._keep_commonest(MAX_COUNTED_FEATURES // 2, min_pairs=1)

    def build(self) -> tuple[PathEncoding, PathInputs]:
        """The encoding, and the inputs of all the pairs that were added."""
        self._keep_commonest(MAX_FEATURES, min_pairs=2)
        measures = np.concatenate(self._measures)
        encoding = PathEncoding(self._name, list(self._numbers), Scale.fit(measures))
        return encoding, PathInputs(self._features[0], encoding.scale.apply(measures))

    def _number(self, feature: str) -> int:
        return self._numbers.setdefault(feature, len(self._numbers))

    def _keep_commonest(self, count: int, min_pairs: int) -> None:
        names = list(self._numbers)
        for own in self._features:
            own.resize(own.shape[0], len(names))
        features = sparse.csr_array(sparse.vstack(self._features, format="csr"))
        pairs = np.bincount(features.indices, minlength=len(names)).tolist()
        recurring = (number for number, seen in enumerate(pairs) if seen >= min_pairs)
        kept = sorted(recurring, key=lambda number: (-pairs[number], names[number]))[:count]
        self._numbers = {names[old]: new for new, old in enumerate(kept)}
        self._features = [features[:, kept]]


@dataclass(frozen=True)
class TermEncoding:
    """Turns pairs into `TermInputs`, centred on the training terms."""

    name: str
    mean: np.ndarray

    @classmethod
    def fit(cls, name: str, pairs: pa.Table) -> tuple[Self, TermInputs]:
        """The encoding by the named vectors, and the training pairs' inputs."""
        vectors = load_vectors(name)
        embedded = _embed(vectors.name, pairs)
        encoding = cls(vectors.name, embedded.vectors.mean(axis=0))
        return encoding, encoding._centred(embedded)

    def encode(self, pairs: pa.Table) -> TermInputs:
        """The inputs of any pairs."""
        return self._centred(_embed(self.name, pairs))

    def _centred(self, embedded: TermInputs) -> TermInputs:
        known = embedded.vectors.any(axis=1, keepdims=True)
        return TermInputs(_unit((embedded.vectors - self.mean) * known).astype(np.float16), embedded.ends)


@dataclass(frozen=True)
class ReadingEncoding:
    """Turns pairs into `ReadingInputs`: the few hundred directions in which the states vary most."""

    name: str
    question: str
    mean: np.ndarray
    spread: np.ndarray
    basis: np.ndarray

    @classmethod
    def fit(cls, name: str, pairs: pa.Table, targets: np.ndarray, seed: int) -> tuple[Self, ReadingInputs]:
        """The encoding by the question that best predicts the targets, and the training pairs' inputs."""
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
        """The inputs of any pairs."""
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


def _tabulate(
    findings: Iterable[Findings], number_of: Callable[[str], int | None], vocabulary: Sized
) -> tuple[sparse.csr_array, np.ndarray]:
    """The features and the unscaled measures. Only one pair's routes are held at a time."""
    starts, columns, values, measures = array("i", [0]), array("i"), array("f"), array("f")
    for own in findings:
        for feature, value in path_features.features(own).items():
            if (number := number_of(feature)) is not None:
                columns.append(number)
                values.append(value)
        starts.append(len(columns))
        measures.extend(path_features.measures(own))
    shape = len(starts) - 1, len(vocabulary)
    features = sparse.csr_array((np.array(values), np.array(columns), np.array(starts)), shape)
    return features, np.array(measures).reshape(shape[0], -1)


def _spread(values: np.ndarray) -> np.ndarray:
    """Infinite where training saw one value only, so that such a column counts for nothing."""
    return np.where(np.ptp(values, axis=0) > 1e-6, values.std(axis=0), np.float32(np.inf))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.float32(1e-9))
