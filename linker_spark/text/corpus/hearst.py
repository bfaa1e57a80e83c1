"""Hearst's six is-a patterns, matched on words and parts of speech, with lists of any length."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from linker_spark.text.corpus.nodes import DOWN, HEARST, TOP, Steps, X, Y, write_node
from linker_spark.text.corpus.trees import Tree

CUE = re.compile(r"\b(?:such|(?:and|or)\W+other|including|especially)\b", re.IGNORECASE)

# A sentence is spelled with one letter for each token, so that a pattern is a regular expression.
_WORD_LETTERS = {
    "such": "s", "as": "a", "other": "o", "including": "i", "especially": "e", "and": "&", "or": "|",
    ",": ",", "(": "(", "-": "A",
}  # fmt: skip
_TAG_LETTERS = {"NOUN": "N", "PROPN": "N", "ADJ": "A", "DET": "D"}
_QUOTES = frozenset('"“”')
_PHRASE = r"(?<![AN])[AN]*N"
_ITEM = rf"D?{_PHRASE}"
_HYPONYMS = rf"(?P<x>{_ITEM}(?:,{_ITEM})*(?:,?[&|]{_ITEM})?)"
_HYPERNYM = rf"(?P<y>{_PHRASE})"
_PATTERNS = {
    "Y such as X": re.compile(rf"{_HYPERNYM}(?=[,(]?sa{_HYPONYMS})"),
    "such Y as X": re.compile(rf"s{_HYPERNYM}a{_HYPONYMS}"),
    "X and other Y": re.compile(rf"(?P<x>{_ITEM}(?:,{_ITEM})*),?&o{_HYPERNYM}"),
    "X or other Y": re.compile(rf"(?P<x>{_ITEM}(?:,{_ITEM})*),?\|o{_HYPERNYM}"),
    "Y including X": re.compile(rf"{_HYPERNYM}(?=[,(]?i{_HYPONYMS})"),
    "Y especially X": re.compile(rf"{_HYPERNYM}(?=[,(]?e{_HYPONYMS})"),
}


class HearstMatch(NamedTuple):
    """Two phrases that a pattern joins. Each is its tokens, the last of which is a noun."""

    pattern: str
    hyponym: list[int]
    hypernym: list[int]


def hearst_matches(tree: Tree) -> Iterator[HearstMatch]:
    """Every match in a sentence, with one for each item of a list."""
    if not CUE.search(tree.text):
        return
    tokens = [token for token, word in enumerate(tree.words) if word not in _QUOTES]
    letters = "".join(_letter(tree, token) for token in tokens)
    for name, pattern in _PATTERNS.items():
        for match in pattern.finditer(letters):
            hypernym = tokens[slice(*match.span("y"))]
            for phrase in re.compile(_PHRASE).finditer(letters, *match.span("x")):
                yield HearstMatch(name, tokens[slice(*phrase.span())], hypernym)


def pattern_steps(pattern: str) -> Steps:
    """A match as a path, so that it is stored and learned from like any other."""
    return tuple(
        write_node(word, "NOUN" if word in (X, Y) else "CUE", HEARST, TOP if word == Y else DOWN)
        for word in pattern.split()
    )


IS_A_PATHS = {pattern_steps(pattern): pattern for pattern in _PATTERNS}


def _letter(tree: Tree, token: int) -> str:
    by_word = _WORD_LETTERS.get(tree.words[token].lower())
    return by_word or ("A" if tree.labels[token] == "amod" else _TAG_LETTERS.get(tree.tags[token], "."))
