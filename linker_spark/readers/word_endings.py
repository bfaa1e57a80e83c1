"""English inflections, undone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import pyarrow as pa

NOUN, VERB, ADJECTIVE, ADVERB = "nvar"

_PLURALS = [("s", ""), ("es", ""), ("ies", "y")]
ENDINGS = {
    NOUN: [*_PLURALS, ("men", "man")],
    VERB: [*_PLURALS, ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")],
    ADJECTIVE: [("er", ""), ("er", "e"), ("est", ""), ("est", "e")],
    ADVERB: [],
}
_SHORTEST_BASE = 3


def stems(word: str, pos: str) -> list[str]:
    """Guesses at the word without a regular ending. Only a dictionary can tell which is right."""
    endings = [] if word.endswith("ss") else ENDINGS[pos]
    return [word.removesuffix(ending) + base for ending, base in endings if word.endswith(ending)]


def base_forms(term: str, irregular: Mapping[str, Sequence[str]]) -> list[str]:
    """The term with each guess at its last word's base, as a noun or a verb."""
    before, space, word = term.rpartition(" ")
    regular = (stem for pos in (NOUN, VERB) for stem in stems(word, pos) if len(stem) >= _SHORTEST_BASE)
    bases = dict.fromkeys([*irregular.get(word, ()), *regular])
    return [before + space + base for base in bases if base != word]


def lemmas_by_form(exceptions: pa.Table) -> dict[str, list[str]]:
    """From a wordnet's `exceptions` table."""
    lemmas = defaultdict(list)
    for form, lemma in zip(exceptions["form"].to_pylist(), exceptions["lemma"].to_pylist(), strict=True):
        lemmas[form].append(lemma)
    return dict(lemmas)
