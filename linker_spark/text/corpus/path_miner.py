"""Counts the paths between given pairs, sentence by sentence."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from linker_spark.io.storage import Location
from linker_spark.text.corpus.candidates import CandidateFinder
from linker_spark.text.corpus.dependency_paths import dependency_paths
from linker_spark.text.corpus.hearst import hearst_matches, pattern_steps
from linker_spark.text.corpus.inflections import Inflections
from linker_spark.text.corpus.mentions import Mention, MentionFinder
from linker_spark.text.corpus.nodes import Steps, with_terms_exchanged
from linker_spark.text.corpus.pair_index import PairIndex
from linker_spark.text.corpus.scan import Tables
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.trees import Tree

PAIR_LIST = pa.schema([("x", pa.string()), ("y", pa.string())])
PATH_COUNTS = pa.schema(
    [("pair", pa.int64()), ("steps", pa.string()), ("count", pa.int64()), ("sentence", pa.string())]
)  # steps are joined by tabs, which no token holds
TERM_COUNTS = pa.schema([("term", pa.int64()), ("count", pa.int64())])


class PathCounter:
    def __init__(self, pairs: pa.Table, settings: TextSettings) -> None:
        self._pairs = PairIndex(pairs)
        self._settings = settings
        self._mentions = MentionFinder(self._pairs.terms)

    def select(self, sentences: list[str]) -> tuple[list[str], Tables]:
        chosen, terms_elsewhere = self._candidates.find(sentences)
        return [sentences[i] for i in chosen.tolist()], {"terms": _term_counts(terms_elsewhere)}

    def mine(self, trees: list[Tree]) -> Tables:
        """A path counts once in a sentence. Its witness is its shortest sentence."""
        mentions = list(self._mentions.find(trees))
        sentences: dict[tuple[int, Steps], list[str]] = defaultdict(list)
        for tree, mentioned in zip(trees, self._mentioned_pairs(mentions), strict=True):
            for occurrence in set(self._paths(tree, mentioned)) if mentioned else ():
                sentences[occurrence].append(tree.text)
        rows = [
            (pair, "\t".join(steps), len(texts), min(texts, key=lambda text: (len(text), text)))
            for (pair, steps), texts in sentences.items()
        ]
        paths = pa.table(list(zip(*rows, strict=True)) or [()] * len(PATH_COUNTS), schema=PATH_COUNTS)
        terms = np.array([mention.term for found in mentions for mention in found], np.int64)
        return {"paths": paths.sort_by("pair"), "terms": _term_counts(terms)}

    @cached_property
    def _candidates(self) -> CandidateFinder:
        return CandidateFinder(self._pairs, Inflections(self._settings.spacy_model))

    def _mentioned_pairs(
        self, mentions: list[list[Mention]]
    ) -> list[list[tuple[Mention, Mention, int, int]]]:
        """For each tree: an earlier and a later mention, the pair that they are, and its reverse, or -1."""
        flat = [mention for found in mentions for mention in found]
        tree_of = np.repeat(np.arange(len(mentions)), list(map(len, mentions)))
        first, last, term = (
            np.array([(m.span[0], m.span[-1], m.term) for m in flat], np.int64).reshape(-1, 3).T
        )
        a, b = self._pairs.among(tree_of, first, last, term)
        columns = (tree_of[a], a, b, self._pairs.rows(term[a], term[b]), self._pairs.rows(term[b], term[a]))
        mentioned: list[list[tuple[Mention, Mention, int, int]]] = [[] for _ in mentions]
        for tree, earlier, later, pair, reverse in np.stack(columns, axis=1).tolist():
            mentioned[tree].append((flat[earlier], flat[later], pair, reverse))
        return mentioned

    def _paths(
        self, tree: Tree, mentioned: list[tuple[Mention, Mention, int, int]]
    ) -> Iterator[tuple[int, Steps]]:
        matches = list(hearst_matches(tree))
        for earlier, later, pair, reverse in mentioned:
            paths = dependency_paths(tree, earlier, later, self._settings.max_length)
            for pattern, hyponym, hypernym in matches:
                if hyponym[-1] in earlier.span and hypernym[-1] in later.span:
                    paths.append(pattern_steps(pattern))
                elif hyponym[-1] in later.span and hypernym[-1] in earlier.span:
                    paths.append(with_terms_exchanged(pattern_steps(pattern)))
            if pair >= 0:
                yield from ((pair, steps) for steps in paths)
            if reverse >= 0:
                yield from ((reverse, with_terms_exchanged(steps)) for steps in paths)


@dataclass(frozen=True)
class PathMiner:
    """Stands for a `PathCounter` that each worker builds once, from a file named for its content."""

    pairs_file: Location
    settings: TextSettings

    def select(self, sentences: list[str]) -> tuple[list[str], Tables]:
        return _counter(self).select(sentences)

    def mine(self, trees: list[Tree]) -> Tables:
        return _counter(self).mine(trees)


@lru_cache(maxsize=1)
def _counter(miner: PathMiner) -> PathCounter:
    return PathCounter(miner.pairs_file.read_table(PAIR_LIST), miner.settings)


def _term_counts(terms: np.ndarray) -> pa.Table:
    return pa.table(list(np.unique(terms, return_counts=True)), schema=TERM_COUNTS)
