"""Pairs as tensors."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from scipy import sparse
from torch import Tensor

from linker_spark.arrays import whole
from linker_spark.evidence.paths import Evidence
from linker_spark.models.text.bags import PathBags
from linker_spark.models.text.negation import OPPOSED, negations
from linker_spark.models.text.spec import NEGATION, PHRASE, NetworkSpec, numbers
from linker_spark.text.corpus.nodes import X, Y
from linker_spark.text.vectors import load_vectors

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
NEGATION_STATES = OPPOSED + 1
_COUNT_POWER = 0.5  # or one dull path, such as a compound itself, drowns the telling ones


def tensor(values: np.ndarray) -> Tensor:
    """An array as a tensor on the device in use."""
    return torch.from_numpy(np.require(values, requirements="W")).to(DEVICE)


def pair_negations(evidence: Evidence, spec: NetworkSpec) -> np.ndarray:
    """Whether each x and y is negated, or zeros if the network does not read that."""
    if NEGATION not in spec.inputs:
        return np.zeros((len(evidence), 2), np.int64)
    return negations(evidence.pairs["x"].to_pylist(), evidence.pairs["y"].to_pylist())


class TermInputs:
    """The vectors of some pairs' terms, with each distinct text embedded once.

    `of_pair` has a column for each of the spec's term inputs.
    """

    def __init__(self, evidence: Evidence, spec: NetworkSpec) -> None:
        x, y = (whole(evidence.pairs[end]) for end in "xy")
        columns = {"x": x, "y": y, PHRASE: pc.binary_join_element_wise(x, y, " ")}
        texts = pa.concat_arrays([columns[name] for name in spec.term_inputs]).dictionary_encode()
        distinct = texts.dictionary.to_pylist()
        self.vectors = tensor(load_vectors(spec.vectors).embed(distinct))
        self.numbers = tensor(numbers(distinct, spec.terms))
        self.of_pair = tensor(texts.indices.to_numpy().reshape(len(spec.term_inputs), -1).T.astype(np.int64))
        self.negations = tensor(pair_negations(evidence, spec))


class PathInputs:
    """Some pairs' paths as the LSTM reads them. A reading is a path, with whether its terms are negated."""

    def __init__(self, evidence: Evidence, spec: NetworkSpec) -> None:
        self.bags = spec.read(PathBags.of(evidence))
        counts = self.bags.counts.power(_COUNT_POWER)
        self.totals = counts.sum(axis=1)
        states = pair_negations(evidence, spec) @ [NEGATION_STATES, 1]
        cell_states = np.repeat(states, np.diff(counts.indptr))
        keys, reading = np.unique(
            counts.indices * np.int64(NEGATION_STATES**2) + cell_states, return_inverse=True
        )
        self.path, state = np.divmod(keys, NEGATION_STATES**2)
        self.counts = sparse.csr_array(
            (counts.data, reading, counts.indptr), shape=(len(evidence), len(keys))
        )

        nodes = spec.node_numbers(self.bags.paths)[self.path]
        negation = np.zeros(nodes.shape[:2], np.int32)  # 0 for a node that is no term
        term_numbers = numbers([X, Y], spec.node_fields[0])
        for lemma, own in zip(term_numbers, np.divmod(state, NEGATION_STATES), strict=True):
            negation += (nodes[..., 0] == lemma) * (own[:, None] + 1) * (lemma > 0)
        self.nodes = tensor(np.dstack([nodes, negation]))
        self.lengths = tensor(np.array([len(path) for path in self.bags.paths], np.int64)[self.path])

    def sample(self, pairs: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
        """For each pair, which must have a path, readings drawn evenly in proportion to their counts."""
        shares = (np.arange(size) + random.random((len(pairs), 1))) / size
        draws = self._running_count[self.counts.indptr[pairs]][:, None] + shares * self.totals[pairs, None]
        cells = np.searchsorted(self._running_count, draws, side="right") - 1
        return self.counts.indices[np.minimum(cells, self.counts.indptr[pairs + 1, None] - 1)]

    @cached_property
    def _running_count(self) -> np.ndarray:
        return np.append(0, self.counts.data.cumsum(dtype=np.float64))
