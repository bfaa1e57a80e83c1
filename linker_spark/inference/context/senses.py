"""Chooses the concepts of a term that fit a sentence, from the graph alone."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, strings
from linker_spark.search.ends import Ends
from linker_spark.search.pagerank import personalised_rank
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from linker_spark.search.word_forms import base_forms
from linker_spark.terms import normalise
from linker_spark.text.paraphrases.lexicon import FUNCTION_WORDS

# Chosen on the development cases of benchmarks/context.py.
DAMPING = 0.85
PRECISION = 3e-6
SHARE_OF_BEST = 0.7

_WORD = re.compile(r"\w+(?:[-'.]\w+)*")
_PART_OF_SPEECH = re.compile(r"\d{8}-([nvar])$")
_LONGEST_PHRASE = 4


@dataclass(frozen=True)
class Sense:
    key: str
    name: str
    steps: tuple[str, ...]  # from the term to this concept
    matched: str | None  # what a fallback read the term as


def choose_senses(
    searcher: Searcher, term: str, sentence: str, settings: SearchSettings
) -> tuple[Sense, ...]:
    """Nothing if the sentence does not tell the term's concepts apart, or the term has only one."""
    index, codes = searcher.index, searcher.codes
    ends = searcher.find_ends(pa.Table.from_arrays([strings([term])] * 2, ["x", "y"]), settings)
    offsets, neighbours, steps = index.adjacency
    entries = np.array([at for node in ends.nodes for at in range(offsets[node], offsets[node + 1])], int)
    entries = entries[codes.naming[steps[entries]] & (steps[entries] % 2 == 0)]
    concepts = np.unique(neighbours[entries])
    if len(concepts) < 2 or not ends.is_term[0]:
        return ()
    seeds = _mentioned(searcher, sentence, ends.nodes)
    scores = personalised_rank(index.adjacency, seeds, ends.nodes, concepts, DAMPING, PRECISION)
    # The sentence is not tagged, so a wordnet's nouns compete only with its nouns, and verbs with verbs.
    all_keys = index.keys_and_names(concepts)[0].to_pylist()
    parts = np.unique(["".join(_PART_OF_SPEECH.findall(key)) for key in all_keys], return_inverse=True)[1]
    best = np.array([scores[parts == part].max() for part in range(parts.max() + 1)])
    chosen = concepts[scores >= SHARE_OF_BEST * best[parts]]
    if len(chosen) == len(concepts):
        return ()
    keys, names = (texts.to_pylist() for texts in index.keys_and_names(chosen))
    own_steps = (np.unique(steps[entries[neighbours[entries] == concept]]) for concept in chosen)
    written = (tuple(codes.written.take(from_numpy(own)).to_pylist()) for own in own_steps)
    return tuple(Sense(*own, ends.matched[0].as_py()) for own in zip(keys, names, written, strict=True))


def _mentioned(searcher: Searcher, sentence: str, own_nodes: np.ndarray) -> np.ndarray:
    """The nodes of the sentence's longest known phrases, other than the term's own."""
    words = _WORD.findall(normalise(strings([sentence.replace("’", "'")]))[0].as_py().replace("'s ", " "))
    spellings = {}
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1):
            if words[start] not in FUNCTION_WORDS and words[end - 1] not in FUNCTION_WORDS:
                phrase = " ".join(words[start:end])
                spellings[start, end] = [phrase, *base_forms(phrase)]
    asked = strings([spelling for own in spellings.values() for spelling in own])
    known = _nodes_by_query(
        searcher.find_ends(pa.Table.from_arrays([asked] * 2, ["x", "y"]), SearchSettings(exact_terms=True))
    )
    seeds: set[int] = set()
    covered: set[int] = set()
    for start, end in sorted(spellings, key=lambda span: span[0] - span[1]):
        nodes = next(filter(None, (known[spelling] for spelling in spellings[start, end])), [])
        if nodes and covered.isdisjoint(range(start, end)):
            covered.update(range(start, end))
            seeds.update(nodes)
    return np.array(sorted(seeds.difference(own_nodes.tolist())), np.int32)


def _nodes_by_query(ends: Ends) -> dict[str, list[int]]:
    nodes = np.split(ends.nodes, ends.offsets[1:-1])
    return {query: own.tolist() for query, own in zip(ends.queries.to_pylist(), nodes, strict=False)}
