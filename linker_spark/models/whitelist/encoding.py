"""Stored paths to path sets, with two kinds of made-up type that let one rule cover every case."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import compacted, to_numpy
from linker_spark.evidence.path_types import EdgeType, path_types
from linker_spark.evidence.paths import pair_keys, positions
from linker_spark.models.whitelist.matching import SHORTEST, length_by_name
from linker_spark.models.whitelist.path_sets import PathSets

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
    """Some paths, with a numbering of their own."""

    paths: PathSets  # in no order, and numbered by `vocabulary`
    vocabulary: list[EdgeType]

    def numbered_by(self, numbers: Mapping[EdgeType, int]) -> PathSets:
        return self.paths.renumber(np.array([numbers[edge_type] for edge_type in self.vocabulary], int))


@dataclass(frozen=True)
class Encoder:
    """Turns rows of a paths table into the sets of types that one way of matching needs listed."""

    match: str
    graphs: Collection[str]

    def encode(self, paths: pa.Table, keys: pa.Array) -> Encoded:
        """The paths of the pairs that have those `keys`, each with its pair's place among them."""
        pair = positions(pair_keys(paths), keys)
        if (pair < 0).any():
            paths, pair = paths.filter(pair >= 0), pair[pair >= 0]
        marked = path_types(paths)
        made_up: dict[EdgeType, np.ndarray] = {}
        kept = np.ones(len(marked.path), bool)
        if self.match == SHORTEST:
            made_up[ALWAYS] = marked.synonymous
            kept = ~marked.synonymous[marked.path]
        else:
            lengths = length_by_name(paths)
            for name in self.graphs:
                own = to_numpy(pc.equal(paths["resource"], name))
                made_up |= {longer_than(name, limit): own & (lengths > limit) for limit in LENGTH_LIMITS}
        rows = [np.flatnonzero(chosen) for chosen in made_up.values()]
        numbers = [np.full(len(own), len(marked.vocabulary) + i) for i, own in enumerate(rows)]
        path, types = (
            np.concatenate([marked.path[kept], *rows]),
            np.concatenate([marked.type[kept], *numbers]),
        )
        used, types = compacted(types)
        vocabulary = [*marked.vocabulary, *made_up]
        return Encoded(PathSets.from_entries(pair, path, types), [vocabulary[i] for i in used])
