"""From a pair's terms to the sets of nodes that a search starts from."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import terms
from linker_spark.arrays import optional_strings, scalar, strings, to_numpy, whole
from linker_spark.search.settings import WRITTEN
from linker_spark.search.word_forms import stand_ins

CANDIDATES = pa.schema([("id", pa.int64()), ("key", pa.string()), ("term", pa.string())])
Candidates = Callable[[pa.Array], pa.Table]


@dataclass(frozen=True)
class Ends:
    """The distinct queries of some pairs. Query q stands for `nodes[offsets[q]:offsets[q + 1]]`."""

    queries: pa.Array
    matched: pa.Array  # the terms that a fallback found, or null
    offsets: np.ndarray
    nodes: np.ndarray
    pairs: np.ndarray  # a row for each pair: x's query, y's query

    @property
    def is_term(self) -> np.ndarray:
        """For each query, false if it is an `id:KEY`."""
        return ~to_numpy(terms.names_concept(self.queries))


def lookup_texts(queries: pa.Array, exact_terms: bool, word_forms: str = WRITTEN) -> pa.Array:
    """What the queries' nodes may go by: as a term, a folded term or a concept's key."""
    names_concept = terms.names_concept(queries)
    keys = pc.utf8_slice_codeunits(queries.filter(names_concept), len(terms.CONCEPT_PREFIX))
    words = queries.filter(pc.invert(names_concept))
    texts = [keys, words] if exact_terms else [keys, words, terms.folded_forms(words)]
    if not exact_terms and word_forms != WRITTEN:
        texts.append(strings([form for term in words.to_pylist() for form in stand_ins(term, word_forms)]))
    return pa.concat_arrays(texts)


def encode_queries(pairs: pa.Table) -> pa.DictionaryArray:
    """All the xs, then all the ys."""
    return pa.concat_arrays([whole(pairs[end]).cast(pa.string()) for end in "xy"]).dictionary_encode()


def find_ends(pairs: pa.Table, candidates: Candidates, exact_terms: bool, word_forms: str = WRITTEN) -> Ends:
    """The nodes that the pairs' terms stand for.

    `candidates(texts)` gives `id`, `key` and `term` of at least the nodes that go by those texts.
    """
    encoded = encode_queries(pairs)
    queries = encoded.dictionary
    names_concept = to_numpy(terms.names_concept(queries))
    found = candidates(lookup_texts(queries, exact_terms, word_forms))

    ids, found_terms = to_numpy(found["id"]), whole(found["term"])
    by_key = pc.binary_join_element_wise(scalar(terms.CONCEPT_PREFIX), whole(found["key"]), scalar(""))
    owners = pc.index_in(pc.coalesce(found_terms, by_key), queries)
    asked = to_numpy(owners.is_valid())
    owner, node = to_numpy(owners.drop_null()), ids[asked]
    # A term that happens to start with `id:` is not what such a query asks for.
    right_kind = names_concept[owner] == to_numpy(found_terms.is_null())[asked]
    owner, node = owner[right_kind], node[right_kind]

    matched: list[str | None] = [None] * len(queries)
    unknown = np.bincount(owner, minlength=len(queries)) == 0
    if not exact_terms and unknown.any():
        loose = _match_loosely(queries, unknown & ~names_concept, found_terms)
        if word_forms != WRITTEN:
            loose = _match_forms(queries, unknown & ~names_concept, found_terms, word_forms) | loose
        for query, rows in loose.items():
            matched[query] = " | ".join(sorted({found_terms[row].as_py() for row in rows}))
        owner = np.concatenate([owner, *(np.full(len(rows), query) for query, rows in loose.items())])
        node = np.concatenate([node, *(ids[rows] for rows in loose.values())])

    offsets = np.concatenate([[0], np.cumsum(np.bincount(owner, minlength=len(queries)))])
    pair_queries = np.ascontiguousarray(to_numpy(encoded.indices).reshape(2, -1).T)
    return Ends(queries, optional_strings(matched), offsets, node[np.argsort(owner)], pair_queries)


def nodes_of_queries(queries: pa.Array, candidates: Candidates) -> pa.Table:
    """`query` and `id`, for each node that one of these normalised queries stands for."""
    ends = find_ends(pa.table({"x": queries, "y": queries}), candidates, exact_terms=False)
    owners = np.repeat(np.arange(len(ends.queries)), np.diff(ends.offsets))
    return pa.table({"query": ends.queries.take(owners), "id": pa.array(ends.nodes, pa.int64())})


def _match_loosely(queries: pa.Array, wanted: np.ndarray, found_terms: pa.Array) -> dict[int, list[int]]:
    """For each wanted query, the rows of the terms that equal it without accents and punctuation."""
    rows_by_folded = defaultdict(list)
    for row, folded in enumerate(terms.fold(found_terms).to_pylist()):
        if folded:
            rows_by_folded[folded].append(row)
    folded_queries = terms.fold(queries).to_pylist()
    return {
        query: rows_by_folded[folded_queries[query]]
        for query in np.flatnonzero(wanted).tolist()
        if folded_queries[query] in rows_by_folded
    }


def _match_forms(
    queries: pa.Array, wanted: np.ndarray, found_terms: pa.Array, word_forms: str
) -> dict[int, list[int]]:
    """For each wanted query, the rows of the best of its stand-ins that is a term."""
    rows_by_term = defaultdict(list)
    for row, term in enumerate(found_terms.to_pylist()):
        rows_by_term[term].append(row)
    known = {
        query: [form for form in stand_ins(queries[query].as_py(), word_forms) if form in rows_by_term]
        for query in np.flatnonzero(wanted).tolist()
    }
    return {query: rows_by_term[forms[0]] for query, forms in known.items() if forms}
