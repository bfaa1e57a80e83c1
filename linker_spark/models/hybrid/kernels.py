"""The ways in which two pairs can be alike. Training learns how much each way counts."""

from collections.abc import Iterator

import numpy as np

from linker_spark.models.hybrid.inputs import Inputs, PathInputs, ReadingInputs, TermInputs

_BROAD, _SHARP = 0.7, 5.0  # how fast likeness falls with the angle between two vectors
_COSINE_SCALE = 0.3
_PATH_SCALE = 0.2


class Kernels:
    """Compares any pairs with some fixed ones. Every matrix is a positive semi-definite kernel's."""

    def __init__(self, fixed: Inputs) -> None:
        self._fixed = _widened(fixed)

    def against(self, others: Inputs) -> Iterator[np.ndarray]:
        """Others × fixed pairs, for each way of being alike."""
        match _widened(others), self._fixed:
            case PathInputs() as own, PathInputs() as fixed:
                return _of_paths(own, fixed)
            case TermInputs() as own, TermInputs() as fixed:
                return _of_terms(own, fixed)
            case ReadingInputs() as own, ReadingInputs() as fixed:
                return iter([np.exp(own.states @ fixed.states.T - 1)])
        raise TypeError("Inputs of two kinds cannot be compared.")

    def weighted(self, others: Inputs, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the kernels of `against`."""
        kernels = zip(weights, self.against(others), strict=True)
        return np.asarray(sum(weight * kernel for weight, kernel in kernels))


def _widened(inputs: Inputs) -> Inputs:
    """Vectors are kept in half precision, which numpy cannot multiply quickly."""
    if isinstance(inputs, TermInputs):
        return TermInputs(inputs.vectors.astype(np.float32), inputs.ends)
    return ReadingInputs(inputs.states.astype(np.float32)) if isinstance(inputs, ReadingInputs) else inputs


def _of_paths(own: PathInputs, fixed: PathInputs) -> Iterator[np.ndarray]:
    yield _PATH_SCALE * np.ascontiguousarray((fixed.features @ own.features.T.toarray()).T)
    products = own.measures @ fixed.measures.T
    yield products
    lengths = np.square(own.measures).sum(axis=1)[:, None] + np.square(fixed.measures).sum(axis=1)
    yield np.exp(0.35 * (2 * products - lengths))


def _of_terms(own: TermInputs, fixed: TermInputs) -> Iterator[np.ndarray]:
    """`xy` compares one pair's x with the other's y: that is how a pair learns from its reverse."""
    cosines = own.vectors @ fixed.vectors.T
    by_end = [cosines.take(column, axis=1) for column in fixed.ends.T]
    corners = [matrix[row] for row in own.ends.T for matrix in by_end]
    xx, xy, yx, yy = (np.exp(_BROAD * (corner - 1)) - np.float32(np.exp(-_BROAD) / 2) for corner in corners)
    own_cosine, fixed_cosine = _cosines(own), _cosines(fixed)
    as_close = np.exp(-np.square((own_cosine[:, None] - fixed_cosine) / np.float32(2 * _COSINE_SCALE)))
    yield as_close
    for of_one_term in (xx, yy, xx + yy - xy - yx):
        yield of_one_term
        yield of_one_term * as_close

    straight, crossed = corners[0] + corners[3], corners[1] + corners[2]
    near, near_reversed = (np.exp(_SHARP * (total - 2)) for total in (straight, crossed))
    # The last takes up what a pair shares with its own reverse alone, which says nothing of other pairs.
    itself, own_reverse = (np.square(np.square(kernel)) for kernel in (near, near_reversed))
    for same, opposite in ((xx * yy, xy * yx), (near, near_reversed), (itself, own_reverse)):
        yield same + opposite
        yield same - opposite

    offsets = (straight - crossed) * _inverse_distances(own)[:, None] * _inverse_distances(fixed)
    yield np.square(offsets)
    yield np.exp(2 * (offsets - 1))


def _cosines(terms: TermInputs) -> np.ndarray:
    return np.einsum("ij,ij->i", *terms.vectors[terms.ends.T])


def _inverse_distances(terms: TermInputs) -> np.ndarray:
    distances = np.linalg.norm(np.subtract(*terms.vectors[terms.ends.T]), axis=1)
    return (distances > 0.05) / np.maximum(distances, np.float32(0.05))
