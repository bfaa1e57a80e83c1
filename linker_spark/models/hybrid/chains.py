"""The labelled pairs as evidence: two of them that share a term lead from x to y.

If opium is a narcotic and a narcotic is a drug, training learns what such a chain says of (opium, drug).
A pair without a chain is judged as if there were no such evidence. Its terms may just be new, and a model
that had learned from the absence of chains would take them for unrelated.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from scipy.special import xlogy

from linker_spark.arrays import strings, to_numpy, whole
from linker_spark.evidence.paths import positions
from linker_spark.models.hybrid.calibration import Calibration
from linker_spark.search.ends import encode_queries
from linker_spark.steps import backward, forward

_FOLDS = 4
MAX_KINDS = 64
MIN_PAIRS = 10  # with one kind of chain, for it to be learned
MAX_MIDDLES = 200  # tried for one pair


class Chains(NamedTuple):
    """Ways from pairs' x to their y by two labelled pairs.

    A step is twice its pair's class, plus one against that pair's direction.
    """

    pair: np.ndarray
    middle: np.ndarray  # the shared term
    kind: np.ndarray  # the first step times the number of steps, plus the second

    def of_kinds(self, kinds: np.ndarray) -> "Chains":
        """Only the chains of these kinds."""
        kept = np.isin(self.kind, kinds)
        return Chains(*(column[kept] for column in self))


@dataclass(frozen=True)
class Links:
    """The labelled pairs as a graph of terms."""

    terms: list[str]
    links: np.ndarray  # rows of term, other term and step, sorted; each pair is in it both ways
    classes: int

    @classmethod
    def of(cls, pairs: pa.Table, targets: np.ndarray) -> Self:
        """Links each pair by its commonest label."""
        terms, labels = encode_queries(pairs), targets.argmax(axis=1)
        x, y = to_numpy(terms.indices).reshape(2, -1)
        links = np.concatenate([np.column_stack([x, y, 2 * labels]), np.column_stack([y, x, 2 * labels + 1])])
        distinct = np.unique(links[np.tile(x != y, 2)], axis=0)
        return cls(terms.dictionary.to_pylist(), distinct, targets.shape[1])

    def chains(self, pairs: pa.Table) -> Chains:
        """The chains of any pairs. A pair's own label, and its reverse's, are in none of its chains."""
        x, y = (positions(whole(pairs[end]), self._terms) for end in "xy")
        starts = self._starts
        degrees = np.append(np.diff(starts), 0)  # an unknown term is numbered -1
        from_y = degrees[y] < degrees[x]  # the end with fewer links is walked, and the other looked up
        near, far = np.where(from_y, y, x), np.where(from_y, x, y)
        pair, first = _runs(starts[near], np.minimum(degrees[near], MAX_MIDDLES) * (x != y))
        middle = self.links[first, 1]
        wanted = far[pair].astype(np.int64) * len(self.terms) + middle
        begin, end = (np.searchsorted(self._keys, wanted, side) for side in ("left", "right"))
        found, second = _runs(begin, end - begin)
        pair, own, other = pair[found], self.links[first[found], 2], self.links[second, 2]
        from_x, to_y = np.where(from_y[pair], other, own), np.where(from_y[pair], own, other) ^ 1
        return Chains(pair, middle[found], from_x.astype(np.int64) * 2 * self.classes + to_y)

    @cached_property
    def _terms(self) -> pa.Array:
        return strings(self.terms)

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.searchsorted(self.links[:, 0], np.arange(len(self.terms) + 1))

    @cached_property
    def _keys(self) -> np.ndarray:
        return self.links[:, 0].astype(np.int64) * len(self.terms) + self.links[:, 1]


@dataclass(frozen=True)
class ChainModel:
    """Takes the place of the plain calibration, for the pairs that have a chain."""

    links: Links
    kinds: np.ndarray  # of chains, sorted
    lifts: np.ndarray  # kinds × classes: a class's share among the pairs with that chain, less overall
    typical: np.ndarray  # the mean of the features
    calibration: Calibration

    @classmethod
    def fit(
        cls, pairs: pa.Table, counts: np.ndarray, scores: np.ndarray, plain: np.ndarray, seed: int
    ) -> tuple[Self | None, np.ndarray]:
        """The model and its held-out probabilities, or None if chains do not improve on the `plain` ones."""
        targets = counts / counts.sum(axis=1, keepdims=True)
        links = Links.of(pairs, targets)
        chains = links.chains(pairs)
        kinds = _commonest_kinds(chains, len(pairs))
        rows, features = _features(chains, kinds)
        if not len(rows):
            return None, plain
        scores, counts, held_out = scores[:, rows], counts[rows], plain.copy()
        fold = np.random.default_rng(seed).permutation(len(rows)) % _FOLDS
        for held in (fold == number for number in range(_FOLDS)):
            fitted = Calibration.fit(scores[:, ~held], counts[~held], features[~held])
            held_out[rows[held]] = fitted.probabilities(scores[:, held], features[held])
        if xlogy(counts, held_out[rows]).sum() <= xlogy(counts, plain[rows]).sum():
            return None, plain
        has = features[:, : len(kinds)] > 0
        lifts = has.T @ (targets[rows] - targets.mean(axis=0)) / has.sum(axis=0)[:, None]
        calibration = Calibration.fit(scores, counts, features)
        return cls(links, kinds, lifts, features.mean(axis=0), calibration), held_out

    def features(self, chains: Chains) -> tuple[np.ndarray, np.ndarray]:
        """The rows that have a chain, and their features."""
        return _features(chains, self.kinds)

    def strongest(
        self, pairs: pa.Table, found: Chains, labels: np.ndarray, names: list[str]
    ) -> dict[int, str]:
        """For each row that has one, the chain that speaks most for its label."""
        chains = found.of_kinds(self.kinds)
        lift = self.lifts[np.searchsorted(self.kinds, chains.kind), labels[chains.pair]]
        order = np.lexsort((-lift, chains.pair))
        best = order[np.unique(chains.pair[order], return_index=True)[1]]
        steps = [written(name) for name in names for written in (forward, backward)]
        x, y = (pairs[end].to_pylist() for end in "xy")
        shown = {}
        for row, middle, kind in np.column_stack(chains)[best[lift[best] > 0]].tolist():
            first, second = divmod(kind, len(steps))
            shown[row] = " ".join([x[row], steps[first], self.links.terms[middle], steps[second], y[row]])
        return shown


def _commonest_kinds(chains: Chains, pairs: int) -> np.ndarray:
    once_a_pair = np.unique(chains.kind * pairs + chains.pair) // pairs
    kinds, counts = np.unique(once_a_pair, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MAX_KINDS]
    return np.sort(kinds[commonest[counts[commonest] >= MIN_PAIRS]])


def _features(chains: Chains, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many chains of each kind a pair has, and whether it has any."""
    own = chains.of_kinds(kinds)
    rows, row = np.unique(own.pair, return_inverse=True)
    cells = row * len(kinds) + np.searchsorted(kinds, own.kind)
    counts = np.bincount(cells, minlength=len(rows) * len(kinds)).reshape(len(rows), len(kinds))
    return rows, np.hstack([np.log1p(counts), counts > 0], dtype=np.float32)


def _runs(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every position in some runs, with the number of its run."""
    run = np.repeat(np.arange(len(starts)), lengths)
    return run, np.arange(len(run)) + (starts - np.cumsum(lengths) + lengths)[run]
