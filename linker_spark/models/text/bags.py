"""Each pair's text paths, numbered and counted."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from linker_spark.arrays import whole
from linker_spark.evidence.paths import Evidence, Examples, first_of_each_pair
from linker_spark.text.corpus.nodes import Steps, in_words

_BAGS: "WeakKeyDictionary[Evidence, PathBags]" = WeakKeyDictionary()
_TOP_PATHS = 15
_PAIRS_OF_A_TOP_PATH = 3


@dataclass(frozen=True)
class PathBags:
    """The text paths of some pairs, with each distinct path numbered once."""

    pairs: int
    paths: list[Steps]  # distinct
    rows: pa.Table  # of `Evidence.paths`
    path: np.ndarray  # each row's place in `paths`

    @staticmethod
    def of(evidence: Evidence) -> "PathBags":
        """The bags of these pairs, built once. Paths from graphs are left out."""
        if evidence not in _BAGS:
            rows = evidence.paths.filter(pc.is_valid(evidence.paths["sentence"]))
            joined = whole(pc.binary_join(rows["steps"], "\t")).dictionary_encode()
            paths = [tuple(map(sys.intern, steps.split("\t"))) for steps in joined.dictionary.to_pylist()]
            _BAGS[evidence] = PathBags(len(evidence), paths, rows, joined.indices.to_numpy())
        return _BAGS[evidence]

    @cached_property
    def counts(self) -> sparse.csr_array:
        """How many sentences have each path, as pairs × paths."""
        cells = self.rows["pair"].to_numpy(), self.path
        counts = self.rows["count"].to_numpy().astype(np.float32)
        return sparse.csr_array((counts, cells), shape=(self.pairs, len(self.paths)))

    def counts_in(self, examples: Examples) -> sparse.csr_array:
        """The rows of `counts` for the distinct pairs of the examples."""
        return self.counts[np.unique(examples.pair)]

    def only(self, wanted: np.ndarray) -> "PathBags":
        """The paths for which `wanted` is true."""
        kept = wanted[self.path]
        paths = [self.paths[i] for i in np.flatnonzero(wanted)]
        return PathBags(self.pairs, paths, self.rows.filter(kept), (wanted.cumsum() - 1)[self.path[kept]])

    def witnesses(self, path_scores: np.ndarray, classes: np.ndarray) -> pa.Table:
        """Each pair's path that speaks most for the class given for it. Scores are paths × classes."""
        score = path_scores[self.path, classes[self.rows["pair"].to_numpy()]]
        return first_of_each_pair(self.rows, -score)

    def top_paths(
        self, path_scores: np.ndarray, examples: Examples, classes: dict[int, str]
    ) -> list[dict[str, Any]]:
        """The best paths of each class, among those that join several of the examples' pairs."""
        pairs = (self.counts_in(examples) > 0).sum(axis=0)
        common = np.flatnonzero(pairs >= min(_PAIRS_OF_A_TOP_PATH, pairs.max(initial=0)))
        common = common[pairs[common] > 0]
        trained_on = np.isin(self.rows["pair"].to_numpy(), examples.pair)
        top = []
        for number, name in classes.items():
            own = common[path_scores[common].argmax(axis=1) == number]
            for path in own[np.argsort(-path_scores[own, number], kind="stable")[:_TOP_PATHS]].tolist():
                [row] = self.rows.slice(np.argmax((self.path == path) & trained_on), 1).to_pylist()
                top.append(
                    {
                        "class": name,
                        "path": in_words(self.paths[path]),
                        "score": float(path_scores[path, number]),
                        "pairs": int(pairs[path]),
                        "example": f"{row['x']} → {row['y']}: {row['sentence']}",
                        "steps": " ".join(self.paths[path]),
                    }
                )
        return top
