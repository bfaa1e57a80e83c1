"""The compiled loops of `PathSets`. Pair p has the paths `pair_bounds[p]` up to `pair_bounds[p + 1]`."""

import numba
import numpy as np

WORD = 64


@numba.njit(cache=True, nogil=True)
def accepting(
    words: np.ndarray, pair_bounds: np.ndarray, bounds: np.ndarray, types: np.ndarray
) -> np.ndarray:
    """A type's word has a bit for each whitelist: AND along a path and OR over a pair judge them all."""
    accepted = np.zeros(len(pair_bounds) - 1, np.uint64)
    for pair in range(len(accepted)):
        for path in range(pair_bounds[pair], pair_bounds[pair + 1]):
            word = words[types[bounds[path]]]
            for entry in range(bounds[path] + 1, bounds[path + 1]):
                word &= words[types[entry]]
            accepted[pair] |= word
    return accepted


@numba.njit(cache=True, nogil=True)
def add_flips(
    listed: np.ndarray,
    pair_bounds: np.ndarray,
    bounds: np.ndarray,
    types: np.ndarray,
    rows: np.ndarray,
    scratch: np.ndarray,
    changes: np.ndarray,
) -> None:
    """A pair is won with the one type that a path lacks, and lost with one on all its passing paths."""
    last_pair, uses, touched = scratch[0], scratch[1], scratch[2]
    for pair in range(len(rows)):
        passing = count = 0
        for path in range(pair_bounds[pair], pair_bounds[pair + 1]):
            missing = 0
            for entry in range(bounds[path], bounds[path + 1]):
                missing += not listed[types[entry]]
            if missing > (passing == 0):
                continue
            passing += missing == 0
            for entry in range(bounds[path], bounds[path + 1]):
                edge_type = types[entry]
                if listed[edge_type] == (missing == 0):
                    if last_pair[edge_type] != pair:
                        last_pair[edge_type], uses[edge_type], touched[count] = pair, 0, edge_type
                        count += 1
                    uses[edge_type] += 1
        for edge_type in touched[:count]:
            if passing == 0 or (listed[edge_type] and uses[edge_type] == passing):
                for column in range(rows.shape[1]):
                    changes[edge_type, column] += -rows[pair, column] if passing else rows[pair, column]


@numba.njit(cache=True, nogil=True)
def sort_keys(hashes: np.ndarray, pair: np.ndarray, bounds: np.ndarray, types: np.ndarray) -> np.ndarray:
    """For each path, 25 bits of its pair, 6 of its size and 32 of a hash that ignores its types' order."""
    keys = np.empty(len(pair), np.int64)
    for path in range(len(pair)):
        total = np.uint64(0)
        for entry in range(bounds[path], bounds[path + 1]):
            total += hashes[types[entry]]
        size = min(bounds[path + 1] - bounds[path], 63)
        keys[path] = np.int64(pair[path]) << 38 | size << 32 | np.int64(total >> np.uint64(32))
    return keys


@numba.njit(cache=True, nogil=True)
def minimal_paths(
    order: np.ndarray, pair: np.ndarray, bounds: np.ndarray, types: np.ndarray, marks: np.ndarray
) -> np.ndarray:
    """Those of the paths, which come in order of `sort_keys`, that contain no earlier path of their pair."""
    kept, signatures = np.empty_like(order), np.empty_like(order)
    first = smaller = count = size = 0  # `kept[first:smaller]` are the pair's paths that are below `size`
    for path in order:
        if count and pair[path] != pair[kept[count - 1]]:
            first = smaller = count
        if bounds[path + 1] - bounds[path] != size:
            smaller, size = count, bounds[path + 1] - bounds[path]
        signature = 0  # a bit for each type, modulo a word: it settles most comparisons
        for entry in range(bounds[path], bounds[path + 1]):
            marks[types[entry]] = path
            signature |= 1 << (types[entry] % WORD)
        contains = False
        for place in range(first, min(smaller + 1, count)):
            k = place if place < smaller else count - 1  # an equal path would be the latest
            if not signatures[k] & ~signature:
                contains = True
                for entry in range(bounds[kept[k]], bounds[kept[k] + 1]):
                    contains &= marks[types[entry]] == path
                if contains:
                    break
        if not contains:
            kept[count], signatures[count] = path, signature
            count += 1
    return kept[:count]
