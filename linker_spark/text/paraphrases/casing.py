"""Title Case undone, so that capitals mark names again.

The evidence is the same day's headlines in sentence case: on the day that Apple buys Beats, "Beats" is a
name. No other day is consulted, so a day's result never changes as the collection grows.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from linker_spark.text.paraphrases.lexicon import FUNCTION_WORDS, MINOR_WORDS, load_lexicon

_WORD = re.compile(r"[^\W\d_]\w*(?:'t\b)?")
_LOWER_CASE_WORD = re.compile(r"(?<![^ ])[a-z]+\b(?!-)")
_MAX_ACRONYM_LETTERS = 4


def is_title_case(clause: str) -> bool:
    """Whether every word but the minor ones has a capital."""
    return MINOR_WORDS.issuperset(_LOWER_CASE_WORD.findall(clause))


class Casing:
    """Learns from one day's clauses which words are names."""

    def __init__(self, clauses: Iterable[str]) -> None:
        # How much more often a word, or a word after a given one, has a capital than not.
        self._lead: Counter[str | tuple[str, str]] = Counter()
        for clause in clauses:
            if is_title_case(clause) or clause.islower():
                continue
            words = _WORD.findall(clause)
            lowered = [word.lower() for word in words]
            for word, pair in zip(words[1:], pairwise(lowered), strict=True):
                vote = -1 if word == pair[1] else 1
                self._lead[pair[1]] += vote
                self._lead[pair] += vote

    def restore(self, clause: str) -> str:
        """The clause with a capital only on names, in its first word too."""
        shouted, previous = clause.isupper(), ""

        def recased(match: re.Match[str]) -> str:
            nonlocal previous
            word, before = match[0], previous
            previous = lowered = word.lower()
            is_emphasis = word.isupper() and (shouted or len(word) > _MAX_ACRONYM_LETTERS)
            is_own_spelling = word[1:] != lowered[1:] and not is_emphasis  # "iPhone", "GM"
            return word if is_own_spelling or self._is_name(before, lowered) else lowered

        return _WORD.sub(recased, clause, count=0 if is_title_case(clause) else 1)

    def _is_name(self, before: str, word: str) -> bool:
        lead = self._lead.get((before, word), 0)
        if word in FUNCTION_WORDS:
            return lead > 0
        if lead := lead or self._lead.get(word, 0):
            return lead > 0
        return not before or not load_lexicon().is_common(word)  # most headlines open with a name
