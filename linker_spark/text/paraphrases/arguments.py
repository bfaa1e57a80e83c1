"""Which of one day's arguments name the same thing, found by look-up and never by comparing all pairs."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from linker_spark.readers.word_endings import NOUN
from linker_spark.text.paraphrases.lexicon import CACHED_WORDS, load_lexicon, word_set
from linker_spark.text.paraphrases.propositions import Argument

Words = tuple[str, ...]

_STRICT_RATIO = 85
_NEIGHBOURS = 3  # in alphabetical order, that an argument's spelling is compared with
_MAX_WORDS = 8
_WORD = re.compile(r"\d+(?:\.\d+)+|[^\W_]+|%")
_SILENT = re.compile(r"'s\b|\.(?!\d)|,(?=\d{3})")
_DIGITS = re.compile(r"\d+")
_EMPTY_WORDS = word_set("the a an of and new its his her their")
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_SPELLINGS = {word: str(number) for number, word in enumerate(_NUMBERS.split())} | {
    "percent": "%",
    "pct": "%",
}


class Reduced(NamedTuple):
    """An argument's content words, in the singular. The last `head` of them are its head."""

    words: Words
    head: int


@lru_cache(CACHED_WORDS)
def reduce_argument(argument: Argument) -> Reduced:
    """An argument in the form by which it is matched."""
    words = _content_words(argument.text)[-_MAX_WORDS:]
    return Reduced(words, min(len(words), len(_content_words(argument.head))))


class Matches:
    """Which of a day's arguments name the same thing.

    `strict[words]` is the one spelling that stands for all that match `words` strictly.
    `loose(argument)` is what else the argument matches. Of two that match loosely, only one finds the other.
    """

    def __init__(self, arguments: Iterable[Reduced]) -> None:
        self.strict = {argument.words: argument.words for argument in arguments}
        respelled = (sorted(pair) for pair in _neighbours(list(self.strict)) if _is_respelling(*pair))
        for first, second in sorted(respelled):
            self.strict[second] = min(self.strict[first], self.strict[second])
        self.loose = cache(self._loose)

    def _loose(self, argument: Reduced) -> set[Words]:
        others = (*_parts(argument), *_synonymous(argument.words))
        return {self.strict[other] for other in others if other in self.strict} - {
            self.strict[argument.words]
        }


def _content_words(text: str) -> Words:
    lemma = load_lexicon().lemma
    words = _WORD.findall(_SILENT.sub("", text))
    return tuple(
        _SPELLINGS.get(word) or lemma(word, NOUN) or word for word in words if word not in _EMPTY_WORDS
    )


def _neighbours(arguments: list[Words]) -> Iterator[tuple[Words, Words]]:
    """Two spellings share their start or their end, so they sort together forwards or backwards."""
    for direction in (1, -1):
        ordered = [words for _, words in sorted(("".join(words)[::direction], words) for words in arguments)]
        for distance in range(1, _NEIGHBOURS + 1):
            yield from zip(ordered, ordered[distance:], strict=False)


def _is_respelling(a: Words, b: Words) -> bool:
    joined_a, joined_b = "".join(a), "".join(b)
    if joined_a.removesuffix("s") == joined_b.removesuffix("s"):
        return True
    if fuzz.ratio(joined_a, joined_b) < _STRICT_RATIO or len(a) != len(b):
        return False
    # A near spelling is another thing if a number or a real word differs: "iPhone 6", "unemployment".
    is_common = load_lexicon().is_common
    changed = [(x, y) for x, y in zip(a, b, strict=True) if x != y]
    return all(
        _DIGITS.findall(x) == _DIGITS.findall(y)
        and fuzz.ratio(x, y) >= _STRICT_RATIO - 10
        and not (is_common(x) and is_common(y))
        for x, y in changed
    )


def _parts(argument: Reduced) -> Iterator[Words]:
    """Runs of words that reach into the head: a "car recall" is a recall, and no car."""
    words = argument.words
    for end in range(len(words) - argument.head + 1, len(words) + 1):
        for start in range(end):
            yield words[start:end]


def _synonymous(words: Words) -> Iterator[Words]:
    for at, word in enumerate(words):
        for synonym in load_lexicon().synonyms(word):
            if synonym < word:
                yield (*words[:at], synonym, *words[at + 1 :])
