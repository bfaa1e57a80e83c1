"""Where the terms stand in a parsed sentence."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import pyarrow as pa

from linker_spark.terms import normalise
from linker_spark.text.corpus.trees import Tree

# A one-word term is never a function word: "can" is a container, but not in "it can fly".
_CONTENT_TAGS = frozenset({"NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM", "X", "_"})
# Hyphens and stops are left out, so that "ice-cream" is "ice cream". Other marks count, as in "C++".
_PIECE = re.compile(r"\w+|[^\w\s.-]")

_Token = tuple[str, str]  # its spelling and its lemma
_Step = tuple[list[int], list[str]]  # the terms that end at a token, and the texts that may go on


class Mention(NamedTuple):
    """One occurrence of a term: its tokens, and the one that heads them."""

    term: int
    span: range
    head: int


class MentionFinder:
    """Finds terms in trees. A term is a run of tokens, each matched by its spelling or its lemma."""

    def __init__(self, terms: Sequence[str]) -> None:
        self._terms: dict[str, list[int]] = defaultdict(list)
        self._unfinished: set[str] = set()  # the starts of longer terms
        for number, term in enumerate(terms):
            self._terms[_key(term)].append(number)
            self._unfinished.update(accumulate(f"{piece} " for piece in _PIECE.findall(term)[:-1]))
        self._terms.pop("", None)

    def find(self, trees: Sequence[Tree]) -> Iterator[list[Mention]]:
        """The mentions of each tree, from left to right."""
        tokens = set().union(*(zip(tree.words, tree.lemmas, strict=True) for tree in trees))
        spellings = list(set().union(*tokens))
        normalised = normalise(pa.array(spellings, pa.string())).to_pylist()
        key_of = dict(zip(spellings, map(_key, normalised), strict=True))
        keys = {token: tuple({key_of[spelling] for spelling in token}) for token in tokens}
        starts = {token: step for token, own in keys.items() if any(step := self._step([""], own))}
        return (list(self._mentions(tree, keys, starts)) for tree in trees)

    def _step(self, texts: list[str], keys: tuple[str, ...]) -> _Step:
        longer = [text + key for text in texts for key in keys]
        terms = [term for text in longer for term in self._terms.get(text, ())]
        return terms, [text for text in longer if text in self._unfinished]

    def _mentions(
        self, tree: Tree, keys: dict[_Token, tuple[str, ...]], starts: dict[_Token, _Step]
    ) -> Iterator[Mention]:
        tokens = list(zip(tree.words, tree.lemmas, strict=True))
        for start in [i for i, token in enumerate(tokens) if token in starts]:
            terms, texts = starts[tokens[start]]
            for term in terms if tree.tags[start] in _CONTENT_TAGS else ():
                yield Mention(term, range(start, start + 1), start)
            end = start
            while texts and (end := end + 1) < len(tokens):
                terms, texts = self._step(texts, keys[tokens[end]])
                for term in terms if any(keys[tokens[end]]) else ():  # a term does not end in a hyphen
                    yield Mention(term, range(start, end + 1), _head(tree, range(start, end + 1)))


def _key(normalised: str) -> str:
    return "".join(f"{piece} " for piece in _PIECE.findall(normalised))


def _head(tree: Tree, span: range) -> int:
    """The token nearest the root, and among equals the last."""
    return min(reversed(span), key=lambda token: len(tree.ancestors(token)))
