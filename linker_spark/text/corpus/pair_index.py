"""The pairs that a corpus is searched for, with their terms numbered."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


class PairIndex:
    """Finds pairs among mentions. Pair i is row i of its table of distinct, normalised x and y."""

    def __init__(self, pairs: pa.Table) -> None:
        self.pairs = pairs
        terms = pc.unique(pa.chunked_array([*pairs["x"].chunks, *pairs["y"].chunks], pairs["x"].type))
        self.terms: list[str] = terms.to_pylist()
        self.x, self.y = (pc.index_in(pairs[end], terms).to_numpy().astype(np.int64) for end in "xy")
        keys = self._key(self.x, self.y)
        self._rows = np.argsort(keys)
        self._keys = keys[self._rows]

    def rows(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The row of each pair of terms, or -1."""
        keys = self._key(x, y)
        at = np.searchsorted(self._keys, keys)
        return np.where(self._keys.take(at, mode="clip") == keys, self._rows.take(at, mode="clip"), -1)

    def among(
        self, sentence: np.ndarray, first: np.ndarray, last: np.ndarray, term: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The earlier and the later of every two mentions that are a pair, in one sentence, and apart.

        Mentions come in reading order, with the positions of their first and last words.
        """
        found = [np.empty((2, 0), np.int64)]
        a, gap = np.arange(len(term)), 0
        while len(a):  # each mention with the next, then with the one after that
            gap += 1
            a = a[a + gap < len(term)]
            a = a[sentence[a] == sentence[a + gap]]
            paired = a[self._joins(term[a], term[a + gap])]
            apart = paired[last[paired] < first[paired + gap]]
            found.append(np.stack([apart, apart + gap]))
        earlier, later = np.concatenate(found, axis=1)
        return earlier, later

    def _joins(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Whether the terms are a pair in either order."""
        keys = self._key(a, b)
        joined = self._sieve[keys % len(self._sieve)]
        maybe = np.flatnonzero(joined)
        joined[maybe] = np.maximum(self.rows(a[maybe], b[maybe]), self.rows(b[maybe], a[maybe])) >= 0
        return joined

    def _key(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return x * len(self.terms) + y

    @cached_property
    def _sieve(self) -> np.ndarray:
        """Rules out most keys in one look, which is several times faster than a binary search."""
        sieve = np.zeros(32 * len(self.x) + 1, bool)
        sieve[self._keys % len(sieve)] = sieve[self._key(self.y, self.x) % len(sieve)] = True
        return sieve
