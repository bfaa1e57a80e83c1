"""Where the terms stand in a parsed sentence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import pyarrow as pa

from linker_spark.corpus.trees import Tree
from linker_spark.terms import normalise

# A one-word term is never a function word: "can" is a container, but not in "it can fly".
_CONTENT_TAGS = frozenset({"NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM", "X", "_"})
# Hyphens and stops are left out, so that "ice-cream" is "ice cream". Other marks count, as in "C++".
_PIECE = re.compile(r"\w+|[^\w\s.-]")


class Mention(NamedTuple):
    term: int
    span: range
    head: int


class MentionFinder:
    """A term is a run of tokens, each of which matches by its spelling or by its lemma."""

    def __init__(self, terms: Sequence[str]) -> None:
        self._terms: dict[str, list[int]] = defaultdict(list)
        self._prefixes: set[str] = set()
        for number, term in enumerate(terms):
            self._terms[_key(term)].append(number)
            self._prefixes.update(accumulate(f"{piece} " for piece in _PIECE.findall(term)))

    def find(self, trees: Sequence[Tree]) -> Iterator[list[Mention]]:
        """The mentions of each tree, from left to right."""
        spellings = list(set().union(*(tree.words for tree in trees), *(tree.lemmas for tree in trees)))
        normalised = normalise(pa.array(spellings, pa.string())).to_pylist()
        keys = dict(zip(spellings, map(_key, normalised), strict=True))
        return (list(self._mentions(tree, keys)) for tree in trees)

    def _mentions(self, tree: Tree, keys: dict[str, str]) -> Iterator[Mention]:
        prefixes = self._prefixes
        words, lemmas = [keys[word] for word in tree.words], [keys[lemma] for lemma in tree.lemmas]
        for start in [i for i, word in enumerate(words) if word in prefixes or lemmas[i] in prefixes]:
            texts = {""}
            for end in range(start, len(words)):
                if not words[end]:
                    continue
                texts = {text + key for text in texts for key in (words[end], lemmas[end])} & prefixes
                if not texts:
                    break
                if start < end or tree.tags[start] in _CONTENT_TAGS:
                    span = range(start, end + 1)
                    for text in texts:
                        for term in self._terms.get(text, ()):
                            yield Mention(term, span, _head(tree, span))


def _key(normalised: str) -> str:
    return "".join(f"{piece} " for piece in _PIECE.findall(normalised))


def _head(tree: Tree, span: range) -> int:
    """The token nearest the root, and among equals the last."""
    return span[0] if len(span) == 1 else min(reversed(span), key=lambda token: len(tree.ancestors(token)))
