"""Searches a graph's index in this process, with no JVM."""

import threading
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from linker_spark.graph.index import Index
from linker_spark.graph.store import Graph
from linker_spark.search.ends import Ends, find_ends
from linker_spark.search.kernel.required import DoubledGraph
from linker_spark.search.kernel.search import Kernel, Piece, Queries, make_rules
from linker_spark.search.kernel.step_codes import StepCodes
from linker_spark.search.settings import Found, SearchSettings, Thinning, keep_all
from linker_spark.search.spelling import near_spellings
from linker_spark.search.tabulate import name_nodes, tabulate


class Searcher:
    """Finds paths in one graph. It is safe to share between threads."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.index = Index(graph)
        self.codes = StepCodes(graph.edge_types)
        self._per_thread = threading.local()
        self._doubled: dict[frozenset[str], DoubledGraph] = {}
        self._doubling = threading.Lock()

    def search(self, pairs: pa.Table, settings: SearchSettings, thin: Thinning = keep_all) -> Found:
        """The pairs' paths. `pairs` has distinct, normalised `x` and `y`."""
        return Found.concat(list(map(thin, self.search_in_pieces(pairs, settings))))

    def search_in_pieces(self, pairs: pa.Table, settings: SearchSettings) -> Iterator[Found]:
        """As `search`, in pieces of bounded size that hold whole pairs."""
        ends = self.find_ends(pairs, settings)
        for piece in self._pieces(ends, settings):
            yield name_nodes(tabulate(piece, ends, self.codes, self.graph.name), self.index.keys_and_names)

    def connects(self, pairs: pa.Table, settings: SearchSettings) -> np.ndarray:
        """Whether `search` would find a path for each pair."""
        pieces = self._pieces(self.find_ends(pairs, settings), settings)
        return np.concatenate([piece.lengths >= 0 for piece in pieces])

    def find_ends(self, pairs: pa.Table, settings: SearchSettings) -> Ends:
        """The nodes that the pairs' terms stand for."""
        return find_ends(pairs, self.index.candidates, settings.exact_terms, settings.word_forms)

    def near_spellings(self, term: str) -> list[str]:
        """The graph's terms that this one may be a misspelling of."""
        return near_spellings(term, self.index.texts["term"])

    def _pieces(self, ends: Ends, settings: SearchSettings) -> Iterator[Piece]:
        queries = Queries(ends.offsets, ends.nodes, ends.is_term, ends.pairs)
        max_lengths = np.full(len(ends.pairs), settings.max_length)
        return self._kernel(settings).search(queries, make_rules(self.codes, settings), max_lengths)

    def _kernel(self, settings: SearchSettings) -> Kernel | DoubledGraph:
        if settings.require is not None:
            required = frozenset(settings.require)
            with self._doubling:
                if required not in self._doubled:
                    self._doubled[required] = DoubledGraph(self.graph, self.index.adjacency, required)
            return self._doubled[required]
        if not hasattr(self._per_thread, "kernel"):
            self._per_thread.kernel = Kernel(self.index.adjacency, len(self.codes.written))
        return self._per_thread.kernel


_searchers: dict[tuple[str, str], Searcher] = {}
MAX_KEPT = 16


def shared_searcher(graph: Graph) -> Searcher:
    """This process's searcher of the graph, so that a worker's tasks reuse its maps and working memory."""
    key = graph.name, graph.fingerprint
    searcher = _searchers.get(key) or Searcher(graph)
    if key not in _searchers and len(_searchers) >= MAX_KEPT:
        _searchers.clear()
    _searchers[key] = searcher
    return searcher
