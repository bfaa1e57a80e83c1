"""Pairs together with the paths that join them: the input of every model."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import from_numpy, scalar, to_numpy, whole
from linker_spark.evidence.path_types import PathTypes, path_types
from linker_spark.search.settings import Found, Thinning

if TYPE_CHECKING:
    from linker_spark.evidence.sources import Sources


def pair_keys(table: pa.Table) -> pa.Array:
    """One string for each x and y. No normalised term holds a tab."""
    return whole(pc.binary_join_element_wise(table["x"], table["y"], scalar("\t")))


def positions(keys: pa.Array, among: pa.Array) -> np.ndarray:
    """Where each key is in `among`, or -1."""
    return to_numpy(pc.fill_null(pc.index_in(keys, among), from_numpy(np.array([-1], np.int32))[0]))


def restrict(found: Found, keys: pa.Array) -> Found:
    return found.filter(lambda table: pc.is_in(pair_keys(table), keys))


def first_of_each_pair(paths: pa.Table, *keys: np.ndarray) -> pa.Table:
    """Each pair's row with the lowest keys, and among equals the earliest."""
    pair = to_numpy(paths["pair"])
    order = np.lexsort((*reversed(keys), pair))
    return paths.take(from_numpy(order[np.unique(pair[order], return_index=True)[1]]))


class Evidence:
    """Distinct normalised pairs. Their paths are read or searched on first use."""

    def __init__(self, pairs: pa.Table, sources: "Sources", found: Found | None = None) -> None:
        self.pairs = pairs
        self.sources = sources
        self._found = found
        self.derived: dict[Hashable, Any] = {}  # features that several models of these pairs can share

    def __len__(self) -> int:
        return self.pairs.num_rows

    @property
    def found(self) -> Found:
        if self._found is None:
            self._found = self.sources.find(self.pairs)
        return self._found

    @cached_property
    def keys(self) -> pa.Array:
        return pair_keys(self.pairs)

    @cached_property
    def paths(self) -> pa.Table:
        """The `paths` table with `pair`, a row number of `pairs`, in order of pair, resource and steps."""
        return self.numbered(self.found.paths)

    @cached_property
    def types(self) -> PathTypes:
        """The edge types on each row of `paths`."""
        return path_types(self.paths)

    @cached_property
    def statuses(self) -> pa.Table:
        """The `pairs` table of a paths folder, likewise numbered."""
        return self.numbered(self.found.pairs)

    def numbered(self, table: pa.Table) -> pa.Table:
        """Rows about these pairs, with their `pair`, in an order that no partitioning changes."""
        pair = from_numpy(positions(pair_keys(table), self.keys))
        keys = {"pair": pair, "resource": table["resource"]}
        if "steps" in table.column_names:
            keys["steps"] = pc.binary_join(table["steps"], scalar("\t"))
        ordering = pa.Table.from_arrays(list(keys.values()), list(keys))
        order = pc.sort_indices(ordering, sort_keys=[(name, "ascending") for name in keys])
        return table.append_column("pair", pair).take(order)

    def unrestricted(self) -> "Evidence":
        """The same pairs, with no edge type required of their paths."""
        sources = self.sources.unrestricted()
        return self if sources is self.sources else Evidence(self.pairs, sources)

    def thinned(self, thin: Thinning) -> "Evidence":
        """The same pairs with fewer paths."""
        found = thin(self._found) if self._found else self.sources.find(self.pairs, thin)
        return Evidence(self.pairs, self.sources, found)

    def take(self, rows: np.ndarray) -> "Evidence":
        """Some of the pairs. Paths that were already fetched are not fetched again."""
        pairs = self.pairs.take(from_numpy(rows))
        return Evidence(pairs, self.sources, self._found and restrict(self._found, pair_keys(pairs)))


def distinct(x: pa.Array, y: pa.Array) -> tuple[pa.Table, np.ndarray]:
    """The distinct pairs in sorted order, and which of them each row is."""
    rows = pa.Table.from_arrays([x, y], ["x", "y"]).cast(pa.schema({"x": pa.string(), "y": pa.string()}))
    rank = to_numpy(pc.rank(pair_keys(rows), tiebreaker="dense")).astype(np.int64) - 1
    return rows.take(from_numpy(np.unique(rank, return_index=True)[1])), rank


@dataclass(frozen=True)
class Examples:
    """Labelled rows. A pair may be on several, even with different labels."""

    evidence: Evidence
    pair: np.ndarray  # each row's pair in `evidence`
    labels: np.ndarray  # each row's index into the classes

    def __len__(self) -> int:
        return len(self.pair)

    def take(self, rows: np.ndarray) -> "Examples":
        """Some of the rows, over the same evidence, so that features are computed once."""
        return Examples(self.evidence, self.pair[rows], self.labels[rows])
