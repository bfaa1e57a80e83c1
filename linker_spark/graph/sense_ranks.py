"""The senses of a wordnet's terms, with their ranks."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.arrays import from_numpy, to_numpy, whole
from linker_spark.graph.store import Graph
from linker_spark.readers.formats.wordnet import TO_SENSE


class RankedSense(NamedTuple):
    """One of the concepts that a term names."""

    key: str
    name: str
    rank: int  # from 1, within its part of speech


class SenseRanks:
    """Held in memory, since only wordnets rank senses. For any other graph it is empty."""

    def __init__(self, graph: Graph) -> None:
        self._spans: dict[str, range] = {}
        if TO_SENSE not in graph.edge_types["key"].to_pylist():
            return
        edges = _rows(graph, "edges", schemas.EDGES, lambda rows: rows["rank"].is_valid())
        ends = pa.concat_arrays([whole(edges["src"]), whole(edges["dst"])]).unique()
        nodes = _rows(graph, "nodes", schemas.NODES, lambda rows: pc.is_in(rows["id"], ends))
        terms, concepts = (nodes.take(pc.index_in(edges[end], whole(nodes["id"]))) for end in ("src", "dst"))
        encoded = whole(terms["term"]).dictionary_encode()
        owner = to_numpy(encoded.indices)
        order = from_numpy(np.argsort(owner, kind="stable"))
        self._senses = concepts.select(["key", "name"]).append_column("rank", edges["rank"]).take(order)
        stops = np.cumsum(np.bincount(owner)).tolist()
        self._spans = dict(zip(encoded.dictionary.to_pylist(), map(range, [0, *stops], stops), strict=True))

    def __bool__(self) -> bool:
        return bool(self._spans)

    def of(self, term: str) -> list[RankedSense]:
        """The senses of a normalised term, by key."""
        if term not in self._spans:
            return []
        span = self._spans[term]
        return sorted(RankedSense(**row) for row in self._senses.slice(span.start, len(span)).to_pylist())


def _rows(
    graph: Graph, table: str, schema: pa.Schema, wanted: Callable[[pa.RecordBatch], pa.Array]
) -> pa.Table:
    """A batch at a time, since a wordnet may be linked to a graph of any size."""
    batches = (graph.folder / table).read_batches(schema.names)
    return pa.Table.from_batches((batch.filter(wanted(batch)).cast(schema) for batch in batches), schema)


_ranks: dict[str, SenseRanks] = {}


def sense_ranks(graph: Graph) -> SenseRanks:
    """A graph's ranked senses, read once in each process."""
    if graph.fingerprint not in _ranks:
        _ranks[graph.fingerprint] = SenseRanks(graph)
    return _ranks[graph.fingerprint]
