"""Negating prefixes, a sign of antonyms (Rajana and others, 2017)."""

import numpy as np

from linker_spark.graph.senses import sense_counts

PLAIN, NEGATED, OPPOSED = 0, 1, 2  # opposed: the other term, negated
_PREFIXES = ("not ", "anti", "non", "dis", "de", "un", "in", "im", "il", "ir")
_SHORTEST_BASE = 3


def bases(term: str) -> set[str]:
    """What is left without a negating prefix: "able" for "unable", but nothing for "uncle"."""
    rests = {term.removeprefix(prefix).lstrip("- ") for prefix in _PREFIXES if term.startswith(prefix)}
    return {rest for rest in rests if len(rest) >= _SHORTEST_BASE}


def negations(x: list[str], y: list[str]) -> np.ndarray:
    """For each pair, the state of x and of y. A base must be the other term, or a word of WordNet."""
    words = sense_counts().keys()

    def state(term: str, other: str) -> int:
        rests = bases(term)
        return OPPOSED if other in rests else NEGATED if any(rest in words for rest in rests) else PLAIN

    return np.array([(state(a, b), state(b, a)) for a, b in zip(x, y, strict=True)], np.int64).reshape(-1, 2)
