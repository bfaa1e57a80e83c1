"""The unlabelled pairs whose labels would teach a whitelist most.

A Bayesian logistic model over edge types, and over the sets of them that paths have, stands in for the
whitelist. Each pick is the pair whose label would most shrink the doubt about all the other pairs. So
a kind of path is asked about in step with how common and how unsettled it is, and a pair with no path
is never asked about.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.special import expit

from linker_spark.arrays import to_numpy, whole
from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence, distinct, first_of_each_pair, pair_keys
from linker_spark.evidence.sources import Sources
from linker_spark.evidence.wording import readable_paths
from linker_spark.graph.dictionary import hash_prefixes
from linker_spark.models.base import BINARY
from linker_spark.models.training import class_numbers
from linker_spark.pairs.files import PairFile
from linker_spark.search.settings import Found

MAX_SUGGESTIONS = 10_000
MAX_CANDIDATES = 50_000
_PATHS_A_PAIR = 100  # in each resource, on average at most
_MAX_FEATURES = 1000
_PRIOR_VARIANCE = 2.0
_FADING = 0.75  # with each step of a path
_NEWTON_STEPS = 10
_BLOCK_ROWS = 2000


class NothingToLabelError(LinkerError):
    """No pair is left that would teach anything."""


def suggest(
    pool: PairFile, labelled: Sequence[PairFile], sources: Sources, count: int, seed: int = 0
) -> tuple[np.ndarray, pa.Array]:
    """Rows of the pool, the most useful first, and a shortest path of each. Its labels are not read."""
    if not 1 <= count <= MAX_SUGGESTIONS:
        raise LinkerError(f"--count must be from 1 to {MAX_SUGGESTIONS:,}, not {count}.")
    if seed < 0:
        raise LinkerError(f"--seed must not be negative, and is {seed}.")
    labels = np.concatenate([np.zeros(0, int), *(class_numbers(file, BINARY) for file in labelled)])
    sample = np.random.default_rng(seed).permutation(len(pool))[:MAX_CANDIDATES]
    files = [*labelled, pool.take(sample)]
    pairs, pair_of_row = distinct(*(pa.concat_arrays([getattr(f, end) for f in files]) for end in "xy"))
    evidence = Evidence(pairs, sources).thinned(_sample_paths)
    features, prior = _describe(evidence)

    known, offered = np.split(pair_of_row, [len(labels)])
    has_path = np.bincount(to_numpy(evidence.paths["pair"]), minlength=len(pairs)) > 0
    firsts = np.sort(np.unique(offered, return_index=True)[1])
    firsts = firsts[has_path[offered[firsts]] & ~np.isin(offered[firsts], known)]
    if not len(firsts):
        raise NothingToLabelError("No unlabelled pair has a path, so no label would teach a whitelist.")
    known, labels, candidates = known[has_path[known]], labels[has_path[known]], offered[firsts]
    weights, covariance = _posterior(features[known], prior[known], labels)
    chance = expit(features[candidates] @ weights + prior[candidates])
    picked = _most_telling(features[candidates], chance * (1 - chance), covariance, count)

    shortest = first_of_each_pair(evidence.paths, evidence.types.lengths)
    own = shortest.take(np.searchsorted(to_numpy(shortest["pair"]), candidates[picked]))
    return sample[firsts[picked]], readable_paths(own, sources.type_names)


def _sample_paths(found: Found) -> Found:
    """A few pairs have most of the paths. The draw is by hash, so that no partitioning changes it."""
    paths = found.paths
    owners = pc.binary_join_element_wise(pair_keys(paths), whole(paths["resource"]), "\t").dictionary_encode()
    owner = to_numpy(owners.indices)
    draws = hash_prefixes(whole(pc.binary_join(paths["steps"], "\t"))) / 2.0**64
    return replace(found, paths=paths.filter(draws * np.bincount(owner)[owner] < _PATHS_A_PAIR))


def _describe(evidence: Evidence) -> tuple[sparse.csr_array, np.ndarray]:
    """Each pair's features, and its log-odds before any label: short paths are likelier to mean something."""
    types, pair = evidence.types, to_numpy(evidence.paths["pair"])
    paths = len(pair)
    on_path = sparse.csr_array(
        (np.ones(len(types.path), bool), (types.path, types.type)), (paths, len(types.vocabulary))
    )
    codes = np.random.default_rng(0).integers(2**48, size=len(types.vocabulary))
    sets, set_of_path = np.unique(on_path @ codes, return_inverse=True)
    is_set = sparse.csr_array((np.ones(paths), (np.arange(paths), set_of_path)), (paths, len(sets)))
    strength = _FADING ** np.maximum(types.lengths - 3, 0)
    of_pair = sparse.csr_array((strength, (pair, np.arange(paths))), (len(evidence), paths))
    features = sparse.hstack([of_pair @ is_set, (of_pair @ on_path) / 2], format="csr")
    features = (
        sparse.diags_array(1 / np.sqrt(np.maximum(np.bincount(pair, minlength=len(evidence)), 1))) @ features
    )
    features.data = np.minimum(features.data, 1)
    nearest = np.zeros(len(evidence))
    np.maximum.at(nearest, pair, strength)
    commonest = np.argsort(-features.sum(axis=0), kind="stable")[:_MAX_FEATURES]
    constant = np.column_stack([np.ones(len(evidence)), nearest])
    return sparse.csr_array(sparse.hstack([features[:, commonest], constant])), 4 * (nearest - 1)


def _posterior(
    features: sparse.csr_array, prior: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest weights, and their covariance by Laplace's approximation."""
    weights = np.zeros(features.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = expit(features @ weights + prior)
        curvature = _weighted_gram(features, chance * (1 - chance)) + np.eye(len(weights)) / _PRIOR_VARIANCE
        step = np.linalg.solve(curvature, features.T @ (labels - chance) - weights / _PRIOR_VARIANCE)
        weights += step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 0.05:
            break
    return weights, np.linalg.inv(curvature)


def _most_telling(
    features: sparse.csr_array, information: np.ndarray, covariance: np.ndarray, count: int
) -> np.ndarray:
    """Greedy picks, each made as if the earlier ones were labelled: doubt shrinks whatever they say."""
    stakes = _weighted_gram(features, information**2)
    variance, reach = (
        _quadratic(features, matrix) for matrix in (covariance, covariance @ stakes @ covariance)
    )
    picked: list[int] = []
    for _ in range(min(count, len(information))):
        gain = reach * information / (1 + information * variance)
        gain[picked] = -np.inf
        picked.append(best := int(gain.argmax()))
        direction = (features[[best]] @ covariance)[0]
        shrink = information[best] / (1 + information[best] * variance[best])
        staked = stakes @ direction
        along, across = features @ direction, features @ (covariance @ staked)
        variance -= shrink * along**2
        reach += shrink * along * (shrink * along * (direction @ staked) - 2 * across)
        covariance = covariance - np.outer(shrink * direction, direction)
    return np.array(picked)


def _weighted_gram(features: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    scaled = sparse.diags_array(np.sqrt(weights)) @ features
    return sum((block.T @ block for block in _dense_blocks(scaled)), np.zeros((features.shape[1],) * 2))


def _quadratic(features: sparse.csr_array, matrix: np.ndarray) -> np.ndarray:
    """Each row's product with the matrix and itself."""
    return np.concatenate([np.einsum("ij,ij->i", block @ matrix, block) for block in _dense_blocks(features)])


def _dense_blocks(features: sparse.csr_array) -> Iterator[np.ndarray]:
    """Pairs with many paths fill their rows, and sparse products are then the slower ones."""
    return (
        features[start : start + _BLOCK_ROWS].toarray() for start in range(0, features.shape[0], _BLOCK_ROWS)
    )
