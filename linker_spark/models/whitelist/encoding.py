"""Stored paths to path sets, with two kinds of made-up type that let one rule cover every case."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import compacted, to_numpy
from linker_spark.evidence.path_types import EdgeType, path_types
from linker_spark.evidence.paths import pair_keys, positions
from linker_spark.models.whitelist.matching import SHORTEST
from linker_spark.models.whitelist.path_sets import PathSets
from linker_spark.search.settings import Found

# The only type of a path that is accepted whatever is listed.
ALWAYS: EdgeType = ("", "\talways")
# A path that is longer than one of these has a type that says so: leaving it out limits the length.
LENGTH_LIMITS = (3, 4, 5, 6, 8, 12)


def longer_than(resource: str, limit: int) -> EdgeType:
    return resource, f"\tlonger than {limit}"


def is_made_up(edge_type: EdgeType) -> bool:
    return edge_type[1].startswith("\t")


@dataclass(frozen=True)
class Encoded:
    paths: PathSets  # in no order, and numbered by `vocabulary`
    vocabulary: list[EdgeType]

    def numbered_by(self, numbers: dict[EdgeType, int]) -> PathSets:
        return self.paths.renumber(np.array([numbers[edge_type] for edge_type in self.vocabulary], int))


@dataclass(frozen=True)
class Encoder:
    keys: pa.Array  # of the training pairs
    match: str
    graphs: Collection[str]

    def read(self, part: Callable[[], Found]) -> tuple[Encoded, pa.Table]:
        """The training pairs' paths in one part, and the layered graphs that matching will need."""
        found = part()
        layers = found.layers.slice(0, None if self.match == SHORTEST else 0)
        if len(layers):
            layers = layers.filter(positions(pair_keys(layers), self.keys) >= 0)
        return self.encode(found.paths), layers

    def encode(self, paths: pa.Table) -> Encoded:
        pair = positions(pair_keys(paths), self.keys)
        if (pair < 0).any():
            paths, pair = paths.filter(pair >= 0), pair[pair >= 0]
        marked = path_types(paths)
        made_up: dict[EdgeType, np.ndarray] = {}
        kept = np.ones(len(marked.path), bool)
        if self.match == SHORTEST:
            made_up[ALWAYS] = marked.synonymous
            kept = ~marked.synonymous[marked.path]
        else:
            for name in self.graphs:
                own = to_numpy(pc.equal(paths["resource"], name))
                made_up |= {
                    longer_than(name, limit): own & (marked.lengths > limit) for limit in LENGTH_LIMITS
                }
        rows = [np.flatnonzero(chosen) for chosen in made_up.values()]
        numbers = [np.full(len(own), len(marked.vocabulary) + i) for i, own in enumerate(rows)]
        path, types = (
            np.concatenate([marked.path[kept], *rows]),
            np.concatenate([marked.type[kept], *numbers]),
        )
        used, types = compacted(types)
        vocabulary = [*marked.vocabulary, *made_up]
        return Encoded(PathSets.from_entries(pair, path, types), [vocabulary[i] for i in used])
