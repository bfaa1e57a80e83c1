"""Training data as the optimiser sees it: each pair's paths, each a set of numbered edge types."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linker_spark.models.whitelist import kernels
from linker_spark.models.whitelist.kernels import WORD


@dataclass(frozen=True)
class PathSets:
    """Path i belongs to `pair[i]` and has the next `sizes[i]` of `types`: at least one, and no repeats."""

    pair: np.ndarray
    sizes: np.ndarray
    types: np.ndarray

    def __getstate__(self) -> dict[str, np.ndarray]:
        return {"pair": self.pair, "sizes": self.sizes, "types": self.types}

    @staticmethod
    def from_entries(pair: np.ndarray, path: np.ndarray, types: np.ndarray) -> "PathSets":
        """From one entry for each type on each path, in any order and with repeats."""
        entries = np.sort(path.astype(np.int64) << 32 | types)
        entries = entries[np.diff(entries, prepend=-1) != 0]
        sizes = np.bincount(entries >> 32, minlength=len(pair))
        return PathSets(pair.astype(np.int32), sizes.astype(np.int32), entries.astype(np.int32))

    @staticmethod
    def merge(pieces: Sequence["PathSets"]) -> "PathSets":
        """Their paths in order of pair, as counting needs them, less each that contains another.

        A pair's paths come by size, and then by a hash of their types.
        """
        columns = ([getattr(piece, name) for piece in pieces] for name in ("pair", "sizes", "types"))
        merged = PathSets(*(np.concatenate([np.zeros(0, np.int32), *own], dtype=np.int32) for own in columns))
        hashes = scrambled(np.arange(merged.types.max(initial=0) + 1))
        order = np.argsort(kernels.sort_keys(hashes, merged.pair, merged.bounds, merged.types))
        marks = np.full(len(hashes), -1)
        return merged.take(kernels.minimal_paths(order, merged.pair, merged.bounds, merged.types, marks))

    @cached_property
    def bounds(self) -> np.ndarray:
        """Where each path starts in `types`, and where the last one ends."""
        return np.append(0, np.cumsum(self.sizes, dtype=np.int64))

    @property
    def starts(self) -> np.ndarray:
        return self.bounds[:-1]

    @cached_property
    def pair_bounds(self) -> np.ndarray:
        """Where the paths of each pair that has any start, and where the last pair's end."""
        return np.flatnonzero(np.diff(self.pair, prepend=-1, append=-2))

    def take(self, paths: np.ndarray) -> "PathSets":
        sizes = self.sizes[paths]
        shift = self.starts[paths] - (np.cumsum(sizes) - sizes)
        return PathSets(self.pair[paths], sizes, self.types[np.repeat(shift, sizes) + np.arange(sizes.sum())])

    def first_of_each_pair(self, count: int, among: np.ndarray) -> "PathSets":
        """At most so many paths of each of the pairs that are marked in `among`."""
        sizes = np.diff(self.pair_bounds).clip(max=count) * among[self._pairs]
        return self.take(
            np.repeat(self.pair_bounds[:-1] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
        )

    def with_first(self, new: "PathSets") -> "PathSets":
        """With a few more paths, which go before the others of their pairs."""
        new = PathSets.merge([new])
        places = np.searchsorted(self.pair, new.pair)
        return PathSets(
            np.insert(self.pair, places, new.pair),
            np.insert(self.sizes, places, new.sizes),
            np.insert(self.types, np.repeat(self.bounds[places], new.sizes), new.types),
        )

    def renumber(self, numbers: np.ndarray) -> "PathSets":
        return PathSets(self.pair, self.sizes, numbers[self.types].astype(np.int32))

    def missing(self, whitelist: np.ndarray) -> np.ndarray:
        """How many unlisted types each path has."""
        return np.add.reduceat(~whitelist[self.types], self.starts, dtype=np.int32)

    def accepted_pairs(self, whitelist: np.ndarray) -> np.ndarray:
        """The numbers of the pairs that have a path of listed types."""
        return self._pairs[self._accepting(whitelist[None]) > 0]

    def count(self, population: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each whitelist, the sum of `rows` (pairs × kinds of row) over the pairs that it accepts."""
        counts = np.zeros((len(population), rows.shape[1]), np.int64)
        for start in range(0, len(population), WORD):
            members = population[start : start + WORD]
            accepting = self._accepting(members)
            words, kind = np.unique(accepting[accepting > 0], return_inverse=True)
            columns = rows[self._pairs[accepting > 0]].T
            sums = np.column_stack([np.bincount(kind, column, len(words)) for column in columns])
            by_member = np.unpackbits(words.view(np.uint8)).reshape(-1, WORD).T[: len(members)]
            counts[start : start + WORD] = by_member @ sums
        return counts

    def flips(self, whitelist: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each type, how the whitelist's counts change if that type alone is added or dropped."""
        changes = np.zeros((len(whitelist), rows.shape[1]), np.int64)
        own, scratch = rows[self._pairs].astype(np.int64), np.full((3, len(whitelist)), -1)
        kernels.add_flips(whitelist, self.pair_bounds, self.bounds, self.types, own, scratch, changes)
        return changes

    @cached_property
    def _pairs(self) -> np.ndarray:
        return self.pair[self.pair_bounds[:-1]]

    def _accepting(self, members: np.ndarray) -> np.ndarray:
        """For each of `_pairs`, a word with a bit for each of up to 64 whitelists."""
        bits = np.zeros((members.shape[1], WORD), bool)
        bits[:, : len(members)] = members.T
        words = np.packbits(bits, axis=1).view(np.uint64).ravel()
        return kernels.accepting(words, self.pair_bounds, self.bounds, self.types)


def scrambled(numbers: np.ndarray) -> np.ndarray:
    """A uint64 that looks random for each number: SplitMix64."""
    mixed = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return mixed ^ mixed >> np.uint64(31)
