"""The smallest problem that has the same best whitelists."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from linker_spark.models.whitelist.path_sets import PathSets


@dataclass(frozen=True)
class Problem:
    """Pairs that the choice of types decides, with each type's paths indexed for local search."""

    paths: PathSets
    rows: np.ndarray  # pairs × kinds of row
    settled: np.ndarray  # the rows that the forced types accept on their own
    totals: np.ndarray  # all rows, those without a path too
    type_starts: np.ndarray
    type_paths: np.ndarray


def reduce(paths: PathSets, rows: np.ndarray, forced: np.ndarray, banned: np.ndarray) -> Problem:
    """Drops paths that cannot matter, and merges pairs that are left with the same ones."""
    paths = paths.take(np.flatnonzero(paths.missing(~banned) == 0))
    useful = forced.copy()
    useful[paths.take(np.flatnonzero(rows[paths.pair, ::2].any(axis=1))).types] = True
    settled = paths.accepted_pairs(forced)
    paths = paths.take(np.flatnonzero((paths.missing(useful) == 0) & ~np.isin(paths.pair, settled)))
    paths = PathSets.merge([PathSets(paths.pair, paths.missing(forced), paths.types[~forced[paths.types]])])

    types = paths.types.tolist()
    sets = [tuple(sorted(types[start:end])) for start, end in pairwise(paths.bounds.tolist())]
    alike = defaultdict(list)
    for start, end in pairwise(paths.pair_bounds.tolist()):
        alike[tuple(sorted(sorted(sets[start:end]), key=len))].append(paths.pair[start])

    merged = sorted(alike)
    kept = list(chain.from_iterable(merged))
    reduced = PathSets(
        np.repeat(np.arange(len(merged), dtype=np.int32), np.fromiter(map(len, merged), int)),
        np.fromiter(map(len, kept), np.int32),
        np.fromiter(chain.from_iterable(kept), np.int32),
    )
    path_of_entry = np.repeat(np.arange(len(kept), dtype=np.int32), reduced.sizes)
    return Problem(
        reduced,
        np.array([rows[alike[key]].sum(axis=0) for key in merged], np.int64).reshape(-1, rows.shape[1]),
        rows[settled].sum(axis=0),
        rows.sum(axis=0),
        np.cumsum([0, *np.bincount(reduced.types, minlength=len(forced))]),
        path_of_entry[np.argsort(reduced.types, kind="stable")],
    )
