"""The edge types on many paths at once, as numbers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import compacted, to_numpy, whole
from linker_spark.steps import SAME_CONCEPT, SAME_TERM, marked
from linker_spark.terms import names_concept

EdgeType = tuple[str, str]  # a resource's name, and a marked step in it


@dataclass(frozen=True)
class PathTypes:
    """Path `path[i]` has the type `vocabulary[type[i]]`. Each path's entries are together and in order."""

    path: np.ndarray
    type: np.ndarray
    vocabulary: list[EdgeType]
    lengths: np.ndarray  # of each path, in steps
    synonymous: np.ndarray  # whether each path only says that x and y are one term or name one concept

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """How many of each path's entries are among the chosen types."""
        return np.bincount(self.path[chosen[self.type]], minlength=len(self.lengths))


def path_types(paths: pa.Table) -> PathTypes:
    """Each row's steps with the first and last marked, and SAME_TERM or SAME_CONCEPT where they apply.

    The marks tell a term's own edge from one in mid-path. An end that names a concept outright has
    no such edge and so no mark, which lets a model learned on terms judge it.
    """
    steps = whole(paths["steps"])
    lengths = to_numpy(pc.list_value_length(steps))
    path = np.repeat(np.arange(len(steps)), lengths)
    position = np.arange(len(path)) - (np.cumsum(lengths) - lengths)[path]
    first = (position == 0) & ~to_numpy(names_concept(paths["x"]))[path]
    last = (position == lengths[path] - 1) & ~to_numpy(names_concept(paths["y"]))[path]
    encoded = steps.flatten().dictionary_encode()
    names = [*encoded.dictionary.to_pylist(), SAME_TERM, SAME_CONCEPT]

    flags = whole(paths["same_concept"])
    same_concept = to_numpy(pc.and_kleene(flags, flags.is_valid()))
    extras = [np.flatnonzero(lengths == 0), np.flatnonzero(same_concept)]
    step = [to_numpy(encoded.indices).astype(np.int64) * 4 + first * 2 + last]
    step += [np.full(len(rows), (len(names) - 2 + i) * 4) for i, rows in enumerate(extras)]
    path = np.concatenate([path, *extras])
    order = np.argsort(path, kind="stable") if any(map(len, extras)) else slice(None)

    resources = whole(paths["resource"]).dictionary_encode()
    resource_names = resources.dictionary.to_pylist()
    codes = np.concatenate(step) * len(resource_names) + to_numpy(resources.indices)[path]
    used, numbers = compacted(codes[order])
    vocabulary = []
    for code in used.tolist():
        code, resource = divmod(code, len(resource_names))
        edge_type = marked(names[code // 4], first=bool(code & 2), last=bool(code & 1))
        vocabulary.append((resource_names[resource], edge_type))
    return PathTypes(path[order], numbers, vocabulary, lengths, same_concept | (lengths == 0))
