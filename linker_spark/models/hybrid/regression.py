"""Gaussian process regression on the labels, with one weighted sum of kernels for all the evidence.

It has a closed form, and so has each pair's score as it would be had that pair been left out. So the
model is cross-validated at the cost of one fit, and a score splits exactly into each input's part.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack

from linker_spark.models.hybrid.inputs import Inputs, TermInputs
from linker_spark.models.hybrid.kernels import Kernels
from linker_spark.models.hybrid.partitions import SHARES_OF_X, Partition
from linker_spark.models.unseen_terms import lexical_folds
from linker_spark.runtime.progress import Progress

MAX_IN_ONE_BLOCK = 10_000
BLOCK_ROWS = 6000  # when there are more than that
_TUNING_ROWS, _TUNING_BLOCKS, _TUNING_ROUNDS = 1400, 3, 10
_ROWS_AT_ONCE = 64
_LARGEST_WEIGHT = 2.0
_LEAST_NOISE = 0.02


@dataclass(frozen=True)
class Block:
    """An exact regression on some of the training pairs."""

    rows: np.ndarray
    coefficients: np.ndarray  # rows × classes
    typical: np.ndarray  # inputs × classes: each input's mean part in the scores of these rows


@dataclass(frozen=True)
class Scores:
    """What the regression says of some pairs, before calibration."""

    totals: np.ndarray  # partitions × pairs × classes
    parts: np.ndarray  # inputs × the same: how far each input moves the total from what is typical


@dataclass(frozen=True)
class Regression:
    """The training pairs' inputs, with the weights and coefficients that score new pairs against them."""

    inputs: list[Inputs]  # of the training pairs
    weights: list[np.ndarray]  # of each input's kernels
    partitions: list[Partition]
    blocks: list[list[Block]]  # of each partition

    @classmethod
    def fit(
        cls, inputs: list[Inputs], targets: np.ndarray, reverses: np.ndarray, term_groups: np.ndarray
    ) -> tuple[Self, np.ndarray, np.ndarray]:
        """The regression, and two more sets of `totals` for the training pairs.

        The first is each pair's when it and its reverse are left out. The second is when all pairs with
        a term of its group are, and is NaN for a pair whose two `term_groups` differ.

        `reverses` has the row of each pair's reverse, or -1. Datasets often label both directions, and
        a score that leaned on the other one would promise too much for a new pair.
        """
        targets = targets - targets.mean(axis=0)
        targets = (targets / max(targets.std(), 1e-6)).astype(np.float32)
        weights, noise = tune(inputs, targets)
        in_one = len(targets) <= MAX_IN_ONE_BLOCK
        by_terms = not in_one and any(isinstance(own, TermInputs) for own in inputs)
        model, held_out, progress = cls(inputs, weights, [], []), [], Progress()
        for share in SHARES_OF_X if by_terms else SHARES_OF_X[:1]:
            partition, blocks = Partition.fit(inputs, share, MAX_IN_ONE_BLOCK if in_one else BLOCK_ROWS)
            solved = [
                model._solve(rows, targets[rows], reverses[rows], term_groups[rows], noise) for rows in blocks
            ]
            model.partitions.append(partition)
            model.blocks.append([block for block, _ in solved])
            held_out.append(np.concatenate([own for _, own in solved])[np.argsort(np.concatenate(blocks))])
            if not in_one:
                progress.report(f"{sum(map(len, model.blocks))} blocks of pairs fitted")
        left_out, unseen = np.moveaxis(np.array(held_out), 2, 0)
        return model, left_out, unseen

    def score(self, inputs: Sequence[Inputs]) -> Scores:
        """The scores of any pairs."""
        numbers = [partition.block_of_rows(inputs) for partition in self.partitions]
        totals = np.zeros((len(numbers), len(numbers[0]), self.blocks[0][0].typical.shape[1]))
        parts = np.zeros((len(inputs), *totals.shape))
        for partition, (blocks, number) in enumerate(zip(self.blocks, numbers, strict=True)):
            for own in np.unique(number):
                block = blocks[own]
                for rows, kernels in self._kernels(inputs, np.flatnonzero(number == own), block.rows):
                    raw = np.array([kernel @ block.coefficients for kernel in kernels])
                    totals[partition, rows] = raw.sum(axis=0) + block.coefficients.sum(axis=0)
                    parts[:, partition, rows] = raw - block.typical[:, None]
        return Scores(totals, parts)

    def _solve(
        self,
        rows: np.ndarray,
        targets: np.ndarray,
        reverses: np.ndarray,
        term_groups: np.ndarray,
        noise: float,
    ) -> tuple[Block, np.ndarray]:
        matrix = np.ones((len(rows), len(rows)), np.float32)  # a constant kernel stands for the intercept
        column_sums = np.zeros((len(self.inputs), len(rows)))
        for own, kernels in self._kernels(self.inputs, rows, rows):
            start = np.searchsorted(rows, own[0])
            for number, kernel in enumerate(kernels):
                matrix[start : start + len(own)] += kernel
                column_sums[number] += kernel.sum(axis=0)
        unseen = np.full_like(targets, np.nan)
        for fitted, held in lexical_folds(term_groups):
            factor = _factorise(matrix[np.ix_(fitted, fitted)], noise)
            unseen[held] = matrix[np.ix_(held, fitted)] @ cho_solve(
                (factor, True), targets[fitted], check_finite=False
            )
        factor = _factorise(matrix, noise)
        coefficients = cho_solve((factor, True), targets, check_finite=False)
        inverse = lapack.strtri(factor, lower=True, overwrite_c=True)[0]
        partners = np.searchsorted(rows, reverses) % len(rows)
        left_out = targets - _residuals(
            inverse, coefficients, np.where(rows[partners] == reverses, partners, -1)
        )
        return Block(rows, coefficients, column_sums @ coefficients / len(rows)), np.stack(
            [left_out, unseen], 1
        )

    def _kernels(
        self, inputs: Sequence[Inputs], rows: np.ndarray, training_rows: np.ndarray
    ) -> Iterator[tuple[np.ndarray, list[np.ndarray]]]:
        """A few of the rows at a time, with each input's kernel between them and the training rows."""
        fixed = [Kernels(own.take(training_rows)) for own in self.inputs]
        for some in np.split(rows, range(_ROWS_AT_ONCE, len(rows), _ROWS_AT_ONCE)):
            each = zip(fixed, inputs, self.weights, strict=True)
            yield some, [kernels.weighted(own.take(some), weights) for kernels, own, weights in each]


def _residuals(inverse_factor: np.ndarray, coefficients: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """Each row's error when it is left out along with its partner: a 2 × 2 system of the inverse kernel."""
    own, shared = np.einsum("ij,ij->j", inverse_factor, inverse_factor)[:, None], np.zeros((len(partners), 1))
    for row, partner in enumerate(partners.tolist()):
        if partner not in (-1, row):
            shared[row] = inverse_factor[:, row] @ inverse_factor[:, partner]
    other = own[partners]
    return (other * coefficients - shared * coefficients[partners]) / (own * other - shared**2)


def tune(inputs: Sequence[Inputs], targets: np.ndarray) -> tuple[list[np.ndarray], float]:
    """Each input's kernel weights, and the noise, that make the labels of a few small blocks likeliest.

    MacKay's update multiplies a weight by the fit that its kernel buys, over the freedom that it spends.
    """
    blocks = Partition.fit(inputs, SHARES_OF_X[0], _TUNING_ROWS)[1]
    count = min(len(blocks), _TUNING_BLOCKS)
    blocks = [blocks[(2 * i + 1) * len(blocks) // (2 * count)] for i in range(count)]
    stacks = []
    for rows in blocks:
        each = [list(Kernels(own.take(rows)).against(own.take(rows))) for own in inputs]
        sizes = np.array([len(kernels) for kernels in each])
        stacks.append(np.array([kernel.ravel() for kernels in each for kernel in kernels]))
    weights, noise = np.repeat(1 / (len(inputs) * sizes), sizes).astype(np.float32), 0.3
    for _ in range(_TUNING_ROUNDS):
        bought, spent = np.zeros((2, len(weights) + 1))
        for rows, stack in zip(blocks, stacks, strict=True):
            factor = _factorise((weights @ stack).reshape(len(rows), -1) + 1, noise)
            lower = lapack.spotri(factor, lower=True, overwrite_c=True)[0]
            inverse = lower + np.tril(lower, -1).T
            coefficients = inverse @ targets[rows]
            for total, matrix in (
                (bought, coefficients @ coefficients.T),
                (spent, targets.shape[1] * inverse),
            ):
                total += np.append(stack @ matrix.ravel(), matrix.trace())
        gains = np.clip(bought / np.maximum(spent, 1e-6), 0.1, 10)
        weights = np.minimum(weights * gains[:-1], _LARGEST_WEIGHT).astype(np.float32)
        noise = max(noise * gains[-1] ** 0.7, _LEAST_NOISE)
    return np.split(weights, np.cumsum(sizes)[:-1]), float(noise)


def _factorise(matrix: np.ndarray, noise: float) -> np.ndarray:
    """In place. The noise must outweigh single precision's rounding, which grows with the whole matrix."""
    rounding = 4 * np.finfo(np.float32).eps * matrix.trace()
    matrix[np.diag_indices(len(matrix))] += max(noise, rounding)
    return cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
