"""The description of a text network, which is saved beside its weights."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from linker_spark.evidence.paths import Examples
from linker_spark.models.text.bags import PathBags
from linker_spark.text.corpus.nodes import Node, Steps, read_node

PATHS, X_VECTOR, Y_VECTOR, PHRASE, NEGATION = "paths", "x", "y", "phrase", "negation"

MAX_LEMMAS = 5_000
MAX_TERMS = 100_000


@dataclass(frozen=True)
class NetworkSpec:
    """What a network reads, and the vocabularies that number it.

    In each vocabulary, entry i has number i + 1, and 0 stands for anything else.
    """

    inputs: list[str]
    classes: int
    vectors: str
    node_fields: list[list[str]]  # lemmas, tags, labels and directions
    terms: list[str]  # those that learn a correction to their vectors
    frequent_paths: list[str] | None  # if there is a cut-off, the only paths that are read

    @property
    def term_inputs(self) -> list[str]:
        """Those of the inputs that are vectors of text."""
        return [name for name in (X_VECTOR, Y_VECTOR, PHRASE) if name in self.inputs]

    @staticmethod
    def of(
        train: Examples, inputs: list[str], classes: int, vectors: str, min_path_count: int
    ) -> "NetworkSpec":
        """The spec whose vocabularies are what recurs in the training rows."""
        paths: list[Steps] = []
        steps: Counter[str] = Counter()
        if PATHS in inputs:
            bags = PathBags.of(train.evidence)
            bags = bags.only(bags.counts_in(train).sum(axis=0) >= min_path_count)
            paths = bags.paths
            for path, joined in zip(paths, (bags.counts_in(train) > 0).sum(axis=0).tolist(), strict=True):
                for step in path:
                    steps[step] += joined
        fields: list[Counter[str]] = [Counter() for _ in Node._fields]
        for step, count in steps.items():
            for field, value in zip(fields, read_node(step), strict=True):
                field[value] += count
        pairs = train.evidence.pairs.take(train.pair)
        terms = Counter(t for end in (X_VECTOR, Y_VECTOR) if end in inputs for t in pairs[end].to_pylist())
        return NetworkSpec(
            inputs,
            classes,
            vectors,
            [_recurring(field, MAX_LEMMAS) for field in fields],
            _recurring(terms, MAX_TERMS),
            ["\t".join(path) for path in paths] if min_path_count > 1 else None,
        )

    def read(self, bags: PathBags) -> PathBags:
        """The paths that pass the cut-off."""
        if self.frequent_paths is None:
            return bags
        frequent = set(self.frequent_paths)
        return bags.only(np.array(["\t".join(path) in frequent for path in bags.paths], bool))

    def node_numbers(self, paths: list[Steps]) -> np.ndarray:
        """The paths as numbers: paths × nodes × fields. Short paths end in zeros."""
        steps: dict[str, int] = {}
        flat = [steps.setdefault(step, len(steps) + 1) for path in paths for step in path]
        nodes = [read_node(step) for step in steps]
        fields = [numbers((n[i] for n in nodes), known) for i, known in enumerate(self.node_fields)]
        lengths = np.array([len(path) for path in paths], int)
        grid = np.zeros((len(paths), lengths.max(initial=1)), np.int64)
        grid[np.arange(grid.shape[1]) < lengths[:, None]] = flat
        return np.pad(np.stack(fields, axis=1), ((1, 0), (0, 0))).astype(np.int32)[grid]


def numbers(values: Iterable[str], vocabulary: list[str]) -> np.ndarray:
    """Each value's number in the vocabulary."""
    number = {value: i for i, value in enumerate(vocabulary, 1)}
    return np.array([number.get(value, 0) for value in values], np.int64)


def _recurring(counts: Counter[str], most: int) -> list[str]:
    """What occurs once can only be memorised."""
    return [value for value, count in counts.most_common(most) if count > 1]
