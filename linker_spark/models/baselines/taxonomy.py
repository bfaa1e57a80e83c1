"""The hypernym hierarchy of the bundled WordNet, and the information content of its concepts."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.arrays import scalar, strings, to_numpy, whole
from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import positions
from linker_spark.graph.store import BUNDLED_WORDNET, Graph, open_graph
from linker_spark.io.storage import Location
from linker_spark.io.text_files import read_lines

_UPWARDS = ("WN_HYPERNYM", "WN_INSTANCE_HYPERNYM")
_SENSE = "WN_to_sense"
_COUNT_LINE = re.compile(r"(\d+)([nv])\s+(\d+(?:\.\d*)?(?:e[-+]?\d+)?)(?:\s+ROOT)?")


class Taxonomy:
    """A wordnet's hierarchy. Concepts are numbered in the order of `keys`, which end in a part of speech."""

    def __init__(self, graph: Graph) -> None:
        from scipy.sparse import csr_array, identity

        nodes = (graph.folder / "nodes").read_table(schemas.NODES).sort_by("key")
        is_concept = pc.equal(nodes["kind"], scalar(schemas.CONCEPT))
        concepts, terms = nodes.filter(is_concept), nodes.filter(pc.invert(is_concept))
        edges = (graph.folder / "edges").read_table(schemas.EDGES)
        type_keys = graph.edge_types["key"].take(edges["type"])
        self.keys, self._names = whole(concepts["key"]), concepts["name"].to_pylist()
        self._terms = whole(terms["term"])

        def links(keys: tuple[str, ...], sources: pa.Table, spare_rows: int) -> csr_array:
            own = edges.filter(pc.is_in(type_keys, strings(keys)))
            ends = positions(own["src"], whole(sources["id"])), positions(own["dst"], whole(concepts["id"]))
            return csr_array(
                (np.ones(len(own), bool), ends), shape=(len(sources) + spare_rows, len(concepts))
            )

        self._senses = links((_SENSE,), terms, 1)  # an unknown term is numbered -1, and gets the empty row
        above = links(_UPWARDS, concepts, 0) + csr_array(identity(len(concepts), bool))
        while (further := above @ above).nnz > above.nnz:
            above = further
        self._above = above

    def information(self, counts: Location | None) -> np.ndarray:
        """-log of each concept's share of its part of speech, by a corpus or else by its hyponyms."""
        frequency = self._read_counts(counts) if counts else np.bincount(self._above.indices).astype(float)
        is_root = np.diff(self._above.indptr) == 1
        part = to_numpy(pc.utf8_slice_codeunits(self.keys, -1).dictionary_encode().indices)
        total = np.bincount(part, frequency * is_root)[part]
        # A concept that the corpus lacks counts as seen once, and one outside any hierarchy says nothing.
        in_hierarchy = np.bincount(part, ~is_root)[part] > 0
        return np.log(np.maximum(total, 1) / np.maximum(frequency, 1)) * in_hierarchy

    def by_concept(self, keys: pa.Array, values: pa.Array) -> np.ndarray:
        """The values in the order of the concepts, and 0 for one that has none."""
        return np.append(to_numpy(values), 0)[positions(self.keys, whole(keys))]

    def most_informative(
        self, pairs: pa.Table, information: np.ndarray
    ) -> tuple[np.ndarray, list[str | None]]:
        """For each pair, the most information in a concept above both terms, and that concept's name."""
        x, y = (self._senses[positions(pairs[end], self._terms)] @ self._above for end in "xy")
        shared = x.multiply(y).tocsr()
        shared.sort_indices()
        shared.data = information[shared.indices] + 1  # above the zeros that stand for other concepts
        values, concepts = shared.max(axis=1).toarray().ravel(), np.ravel(shared.argmax(axis=1))
        names = [
            self._names[concept] if value else None for concept, value in zip(concepts, values, strict=True)
        ]
        return np.maximum(values - 1, 0), names

    def _read_counts(self, place: Location) -> np.ndarray:
        files = place.files()
        if len(files) != 1:
            raise LinkerError(f"--information-content takes one counts file, and {place} has {len(files)}.")
        keys, counts = [], []
        for number, line in read_lines(files[0]):
            if fields := _COUNT_LINE.fullmatch(line.strip()):
                keys.append(f"{int(fields[1]):08}-{fields[2]}")
                counts.append(float(fields[3]))
            elif line.strip() and not line.startswith("wnver::"):
                raise LinkerError(
                    f"{files[0]}, line {number}: expected a synset and a count, as in '1740n 1915712'."
                )
        if not keys or (positions(strings(keys), self.keys) < 0).mean() > 0.5:
            raise LinkerError(f"{files[0]} does not count the synsets of WordNet 3.0.")
        return self.by_concept(strings(keys), pa.array(counts))


@cache
def wordnet_taxonomy() -> Taxonomy:
    """The bundled WordNet's hierarchy, read once."""
    return Taxonomy(open_graph(BUNDLED_WORDNET))
