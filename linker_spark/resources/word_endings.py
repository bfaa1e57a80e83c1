"""English inflections, undone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import pyarrow as pa

_PLURALS = {"s": "", "ses": "s", "xes": "x", "zes": "z", "ches": "ch", "shes": "sh", "men": "man", "ies": "y"}
_VERB_ENDINGS = ("ing", "ed", "es")
_SHORTEST_BASE = 3


def base_forms(term: str, irregular: Mapping[str, Sequence[str]]) -> list[str]:
    """Guesses at the term without its last word's inflection. Only a dictionary can tell which is right."""
    before, space, word = term.rpartition(" ")
    plurals = (word.removesuffix(ending) + base for ending, base in _PLURALS.items() if word.endswith(ending))
    stems = (word.removesuffix(ending) for ending in _VERB_ENDINGS if word.endswith(ending))
    regular = [] if word.endswith("ss") else [*plurals, *(stem + e for stem in stems for e in ("e", ""))]
    bases = [*irregular.get(word, ()), *(base for base in regular if len(base) >= _SHORTEST_BASE)]
    return [before + space + base for base in dict.fromkeys(bases) if base != word]


def lemmas_by_form(exceptions: pa.Table) -> dict[str, list[str]]:
    """From a wordnet's `exceptions` table."""
    lemmas = defaultdict(list)
    for form, lemma in zip(exceptions["form"].to_pylist(), exceptions["lemma"].to_pylist(), strict=True):
        lemmas[form].append(lemma)
    return dict(lemmas)
