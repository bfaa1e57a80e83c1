"""The results of one search, looked up by pair. Paths stay in Arrow until their pair is asked for."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import from_numpy, scalar, to_numpy, whole
from linker_spark.evidence.paths import pair_keys
from linker_spark.search.settings import NOTHING_FOUND, Found

Row = dict[str, Any]
Pair = tuple[str, str]

MAX_PATHS = 60  # of one pair in one resource and search


def commonest_paths(found: Found) -> Found:
    """A `Thinning` that keeps each pair's `MAX_PATHS` commonest paths in each resource, in that order."""
    paths = found.paths
    if len(paths):
        owner = pc.binary_join_element_wise(pair_keys(paths), whole(paths["resource"]), scalar("\t"))
        number = whole(owner).dictionary_encode().indices
        keys = [number, paths["count"], pc.binary_join(paths["steps"], scalar("\t"))]
        directions = {"owner": "ascending", "count": "descending", "steps": "ascending"}
        order = to_numpy(
            pc.sort_indices(pa.Table.from_arrays(keys, list(directions)), list(directions.items()))
        )
        owners = to_numpy(number)[order]
        place = np.arange(len(order)) - np.searchsorted(owners, owners)
        paths = paths.take(from_numpy(order[place < MAX_PATHS]))
    return Found(paths, found.pairs, NOTHING_FOUND.layers)


class PathTable:
    """One resource's share of what a search found, once it is thinned by `commonest_paths`."""

    def __init__(self, found: Found, name: str) -> None:
        own = found.filter(lambda table: pc.equal(table["resource"], scalar(name)))
        self._paths, self._statuses = own.paths, own.pairs
        self._steps, self._counts = whole(own.paths["steps"]), to_numpy(own.paths["count"])
        runs = pc.run_end_encode(pair_keys(own.paths))
        ends = runs.run_ends.to_pylist()
        self._spans = dict(zip(runs.values.to_pylist(), zip([0, *ends], ends, strict=False), strict=True))

    @cached_property
    def statuses(self) -> dict[Pair, Row]:
        """Each pair's row of the `pairs` table."""
        return {(row["x"], row["y"]): row for row in self._statuses.to_pylist()}

    def paths(self, pair: Pair) -> Iterator[tuple[int, list[str], int]]:
        """The row number, steps and count of each of the pair's paths."""
        if (span := self._spans.get("\t".join(pair))) is None:
            return iter(())
        rows = slice(*span)
        return zip(range(*span), self._steps[rows].to_pylist(), self._counts[rows].tolist(), strict=True)

    def row(self, number: int) -> Row:
        """A whole row of the `paths` table."""
        return self._paths.slice(number, 1).to_pylist()[0]
