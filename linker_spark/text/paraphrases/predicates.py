"""Pairs of predicates that are no paraphrases, however well their arguments agree."""

from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from linker_spark.readers.word_endings import VERB
from linker_spark.text.paraphrases.lexicon import CACHED_WORDS, MINOR_WORDS, load_lexicon, word_set
from linker_spark.text.paraphrases.templates import predicate_of

NEGATIVE_VERBS = word_set("deny refuse fail reject doubt")

_SAME_TEMPLATE_RATIO = 90
_MODALS = word_set("may can should must")
_ATTEMPTS = word_set("threaten offer try seek want hope aim bid ask urge urged propose look need")
_PONDERING = word_set("consider mull weigh ponder explore eye")
_BEFORE_A_VERB = _MODALS | {"to", "be", "not"}
_UP = word_set(
    "rise climb gain jump soar surge rally rebound increase raise boost lift hike grow up beat top"
)
_DOWN = word_set(
    "fall drop slip slide dip plunge tumble sink slump decline decrease cut lower reduce shrink down miss"
)


class _Predicate(NamedTuple):
    words: frozenset[str]
    core: str  # the last verb and what follows it: "be set to buy" and "be bought by" are both "buy"
    by_agent: bool
    force: tuple[bool, bool]  # whether it is negated, and whether it is only a possibility
    opposites: frozenset[str]


@lru_cache(CACHED_WORDS)
def may_paraphrase(template_1: str, template_2: str, crosswise: bool) -> bool:
    """Whether two templates could say the same. With `crosswise`, one's a0 is the other's a1."""
    first, second = _analyse(template_1), _analyse(template_2)
    if first.force != second.force or "have" in (first.core, second.core):  # it says as little as "be"
        return False
    changes_voice = first.by_agent != second.by_agent
    if fuzz.ratio(first.core, second.core) >= _SAME_TEMPLATE_RATIO:
        return crosswise and changes_voice
    if crosswise != changes_voice:  # the roles are exchanged, and opposites agree: "buy", "be sold to"
        return True
    return not (
        first.opposites & (second.words - first.words) or second.opposites & (first.words - second.words)
    )


@lru_cache(CACHED_WORDS)
def _analyse(template: str) -> _Predicate:
    lexicon, words = load_lexicon(), predicate_of(template).split()
    # A "to" at the end is a preposition.
    last_verb = max((at + 1 for at, word in enumerate(words[:-1]) if word in _BEFORE_A_VERB), default=0)
    leading, (verb, *rest) = set(words[:last_verb]), words[last_verb:]
    by_agent = "be" in leading and rest[-1:] == ["by"]
    core = [lexicon.lemma(verb, VERB) or verb, *(rest[:-1] if by_agent else rest)]
    negated = "not" in leading or "no" in rest or bool(NEGATIVE_VERBS & {*leading, *([verb] if rest else [])})
    possible = bool(leading & (_MODALS | _ATTEMPTS)) or verb in _PONDERING
    opposites = {antonym for word in set(core) - MINOR_WORDS for antonym in lexicon.antonyms(word)}
    opposites |= (_DOWN if _UP.intersection(core) else set()) | (_UP if _DOWN.intersection(core) else set())
    return _Predicate(frozenset(core), " ".join(core), by_agent, (negated, possible), frozenset(opposites))
