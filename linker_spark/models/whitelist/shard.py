"""A share of the training pairs with all their paths. It stays where it is made."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from linker_spark.arrays import to_numpy
from linker_spark.evidence.path_types import EdgeType
from linker_spark.models.whitelist.encoding import Encoded
from linker_spark.models.whitelist.path_sets import PathSets, scrambled
from linker_spark.search.stored import pair_hashes
from linker_spark.terms import names_concept

Filter = tuple[str, frozenset[str]]  # a resource, and the types that a whitelist lists in it
# The first labelled row that a paths folder lacks, as resource, split, row, x and y, and how many each lacks.
Unasked = tuple[tuple[str, int, int, str, str], Counter[str]] | None


@dataclass(frozen=True)
class Shard:
    """Entry i of `rows` and of the arrays in `searched` is about row i of `pairs`."""

    pairs: pa.Table  # distinct `x` and `y`
    rows: np.ndarray  # pairs × kinds of labelled row: the true and the false ones of each group
    paths: PathSets
    vocabulary: Sequence[EdgeType]  # what `paths` is numbered by, until all shards share one numbering
    layers: pa.Table
    searched: Mapping[Filter, np.ndarray] = field(default_factory=dict)  # packed bits
    added: int = 0  # paths, by the latest round of searches
    unasked: Unasked = None

    @classmethod
    def of(cls, pairs: pa.Table, rows: np.ndarray, pieces: Iterable[Encoded], layers: pa.Table) -> "Shard":
        """Each piece of the paths is encoded before the next is searched."""
        numbers: dict[EdgeType, int] = {}
        paths = []
        for piece in pieces:
            for edge_type in piece.vocabulary:
                numbers.setdefault(edge_type, len(numbers))
            paths.append(piece.numbered_by(numbers))
        return cls(pairs, rows, PathSets.merge(paths), list(numbers), layers)

    @property
    def is_true(self) -> np.ndarray:
        """Whether each pair has a true row."""
        return self.rows[:, ::2].sum(axis=1) > 0

    def numbered_by(self, numbers: Mapping[EdgeType, int]) -> "Shard":
        return replace(
            self, paths=Encoded(self.paths, list(self.vocabulary)).numbered_by(numbers), vocabulary=()
        )

    def draws(self, *seeds: int) -> np.ndarray:
        """A random number for each pair, which no partitioning changes."""
        salt = np.random.SeedSequence(seeds).generate_state(1, np.uint64)
        return (scrambled(pair_hashes(self.pairs) ^ salt) >> np.uint64(1)).astype(np.int64)

    def accepted(self, whitelist: np.ndarray) -> np.ndarray:
        """Whether the whitelist accepts each pair, by the paths known so far."""
        return np.bincount(self.paths.accepted_pairs(whitelist), minlength=len(self.rows)) > 0

    def ends_by_key(self) -> set[tuple[str, str]]:
        """Each resource, with `x` or `y`, in which a true pair that gives that end as `id:KEY` has a path."""
        found = set()
        for end in "xy":
            by_key = self.is_true & to_numpy(names_concept(self.pairs[end]))
            types = self.paths.take(np.flatnonzero(by_key[self.paths.pair])).types
            found |= {(self.vocabulary[number][0], end) for number in np.unique(types)}
        return found
