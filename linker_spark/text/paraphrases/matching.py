"""One day's instances: pairs of propositions that say different things of the same two arguments."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import filterfalse, product
from typing import NamedTuple

from rapidfuzz import fuzz

from linker_spark.text.paraphrases.arguments import Matches, Words, reduce_argument
from linker_spark.text.paraphrases.predicates import may_paraphrase
from linker_spark.text.paraphrases.propositions import Proposition

# An event's commonest predicates are paired with all its others, and the rare ones not with each other.
# So a story ten times as big gives ten times the pairs, not a hundred.
LEADING_PREDICATES = 5
_WITNESSES = 8  # texts of each predicate among which an instance's two are chosen
_SAME_TEXT_RATIO = 95
_STEM = re.compile(r"(\w{3,5})\w*")


class Statement(NamedTuple):
    """A proposition, and the text that makes it."""

    text: int  # which of the day's texts
    proposition: Proposition


class Instance(NamedTuple):
    """Two statements of one event, as evidence for a rule. `first` has the template that sorts first."""

    first: Statement
    second: Statement
    crosswise: bool  # one's a0 is the other's a1
    overlap: float  # the share of the two texts' words that both have


_Wording = tuple[str, bool]  # a template, and whether it takes the event's arguments in reverse
_Pair = tuple[Statement, Statement]


class _Event:
    """All that is said of two arguments: matched strictly, or with one of them matched loosely."""

    def __init__(self) -> None:
        self.strict: dict[_Wording, list[Statement]] = {}
        self.loose: dict[_Wording, list[Statement]] = {}

    def wordings(self) -> Iterator[tuple[_Wording, _Wording]]:
        """Pairs that may be paraphrases."""
        support = {
            own: len(self.strict.get(own, ())) + len(self.loose.get(own, ()))
            for own in self.strict | self.loose
        }
        ranked = sorted(support, key=lambda own: (-support[own], len(own[0]), own))
        for rank, leading in enumerate(ranked[:LEADING_PREDICATES]):
            for other in ranked[rank + 1 :]:
                if may_paraphrase(leading[0], other[0], leading[1] != other[1]):
                    yield min(leading, other), max(leading, other)

    def witnesses(self, one: _Wording, other: _Wording) -> Iterator[_Pair]:
        """Two loose matches need not match each other, so one side is always strict."""
        for left, right in ((self.strict, self.strict), (self.strict, self.loose), (self.loose, self.strict)):
            yield from product(left.get(one, [])[:_WITNESSES], right.get(other, [])[:_WITNESSES])


def find_instances(statements: Sequence[Statement], texts: Sequence[str]) -> list[Instance]:
    """A day's instances: one for each event and pair of predicates, from the two most alike texts."""
    stems = cache(lambda text: frozenset(_STEM.findall(texts[text].lower())))

    def overlap(pair: _Pair) -> float:
        one, other = stems(pair[0].text), stems(pair[1].text)
        return len(one & other) / (len(one | other) or 1)

    def is_one_text(pair: _Pair) -> bool:
        return fuzz.token_sort_ratio(*(texts[own.text].lower() for own in pair)) >= _SAME_TEXT_RATIO

    by_texts: dict[frozenset[int], Instance] = {}
    for event in _events(statements):
        for one, other in event.wordings():
            pairs = sorted(event.witnesses(one, other), key=overlap, reverse=True)
            if best := next(filterfalse(is_one_text, pairs), None):
                instance = Instance(*best, one[1] != other[1], overlap(best))
                key = frozenset(statement.text for statement in best)
                by_texts[key] = min(instance, by_texts.get(key, instance), key=_plainest)
    return sorted(by_texts.values())


def _plainest(instance: Instance) -> tuple[int, Instance]:
    return sum(own.proposition.template.count(" ") for own in instance[:2]), instance


def _events(statements: Sequence[Statement]) -> list[_Event]:
    reduced = [
        (own, reduce_argument(own.proposition.a0), reduce_argument(own.proposition.a1)) for own in statements
    ]
    reduced = [(own, a0, a1) for own, a0, a1 in reduced if a0.words and a1.words]
    matches = Matches(argument for _, *arguments in reduced for argument in arguments)
    events: dict[tuple[Words, Words], _Event] = defaultdict(_Event)
    for own, a0, a1 in reduced:
        x, y = matches.strict[a0.words], matches.strict[a1.words]
        if x != y:
            events[min(x, y), max(x, y)].strict.setdefault((own.proposition.template, y < x), []).append(own)
    for own, a0, a1 in reduced:
        exact_0, exact_1 = matches.strict[a0.words], matches.strict[a1.words]
        for x, y in (*product([exact_0], matches.loose(a1)), *product(matches.loose(a0), [exact_1])):
            if event := events.get((min(x, y), max(x, y))):
                event.loose.setdefault((own.proposition.template, y < x), []).append(own)
    return list(events.values())
