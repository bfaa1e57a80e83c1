"""Counts the paths between given pairs, sentence by sentence."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa

from linker_spark.io.storage import Location
from linker_spark.text.corpus.candidates import CandidateFinder
from linker_spark.text.corpus.counting import COUNTS
from linker_spark.text.corpus.dependency_paths import dependency_paths
from linker_spark.text.corpus.hearst import hearst_matches, pattern_steps
from linker_spark.text.corpus.inflections import Inflections
from linker_spark.text.corpus.mentions import Mention, MentionFinder
from linker_spark.text.corpus.nodes import Steps, with_terms_exchanged
from linker_spark.text.corpus.pair_index import PairIndex
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.tasks import filled_table
from linker_spark.text.corpus.trees import Tree

PAIR = pa.schema([("x", pa.string()), ("y", pa.string())])
PATH = "path"  # its `number` is the pair's, and its `label` the steps, joined by tabs, which no token holds
MENTION = "mention"  # its `number` is the term's


class PathMiner:
    """The miner of the paths between given pairs, and of their terms' mentions."""

    def __init__(self, pairs: pa.Table, settings: TextSettings) -> None:
        self.index = PairIndex(pairs)
        self._settings = settings

    def select(self, sentences: list[str]) -> tuple[list[str], pa.Table]:
        """The sentences that may hold a pair, and the mentions in the others."""
        chosen, terms_elsewhere = self._candidates.find(sentences)
        return [sentences[i] for i in chosen.tolist()], _mention_counts(terms_elsewhere)

    def mine(self, trees: list[Tree]) -> pa.Table:
        """The paths and mentions in these sentences. A path counts once in each."""
        mentions = list(self._mentions.find(trees))
        sentences: dict[tuple[int, Steps], list[str]] = defaultdict(list)
        for tree, mentioned in zip(trees, self._mentioned_pairs(mentions), strict=True):
            for occurrence in set(self._paths(tree, mentioned)) if mentioned else ():
                sentences[occurrence].append(tree.text)
        paths = filled_table(
            COUNTS,
            len(sentences),
            kind=PATH,
            number=[pair for pair, _ in sentences],
            label=["\t".join(steps) for _, steps in sentences],
            count=list(map(len, sentences.values())),
            sentence=[min(texts, key=lambda text: (len(text), text)) for texts in sentences.values()],
        )
        terms = np.array([mention.term for found in mentions for mention in found], np.int64)
        return pa.concat_tables([paths, _mention_counts(terms)])

    @cached_property
    def _mentions(self) -> MentionFinder:
        return MentionFinder(self.index.terms)

    @cached_property
    def _candidates(self) -> CandidateFinder:
        return CandidateFinder(self.index, Inflections(self._settings.spacy_model))

    def _mentioned_pairs(
        self, mentions: list[list[Mention]]
    ) -> list[list[tuple[Mention, Mention, int, int]]]:
        """For each tree: an earlier and a later mention, the pair that they are, and its reverse, or -1."""
        flat = [mention for found in mentions for mention in found]
        tree_of = np.repeat(np.arange(len(mentions)), list(map(len, mentions)))
        first, last, term = (
            np.array([(m.span[0], m.span[-1], m.term) for m in flat], np.int64).reshape(-1, 3).T
        )
        a, b = self.index.among(tree_of, first, last, term)
        columns = (tree_of[a], a, b, self.index.rows(term[a], term[b]), self.index.rows(term[b], term[a]))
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


@lru_cache(maxsize=1)
def load_path_miner(place: Location, settings: TextSettings) -> PathMiner:
    """The miner of the pairs in some Parquet, which each worker builds once."""
    # Sorted, so that a resumed run numbers the pairs as its checkpoints do.
    pairs = place.read_table(PAIR).sort_by([("x", "ascending"), ("y", "ascending")])
    return PathMiner(pairs.combine_chunks(), settings)


def _mention_counts(terms: np.ndarray) -> pa.Table:
    numbers, counts = np.unique(terms, return_counts=True)
    return filled_table(COUNTS, len(numbers), kind=MENTION, number=numbers, count=counts)
