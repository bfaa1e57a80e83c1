"""What an English term that a graph lacks may be read as: its base form, or a phrase's head."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import pyarrow as pa

from linker_spark.graph.store import BUNDLED_WORDNET, open_graph
from linker_spark.search.settings import HEAD

_PLURALS = {"s": "", "ses": "s", "xes": "x", "zes": "z", "ches": "ch", "shes": "sh", "men": "man", "ies": "y"}
_VERB_ENDINGS = ("ing", "ed", "es")
_SHORTEST_BASE = 3
_MOST_HEAD_WORDS = 4
_COMPLEMENT = re.compile(r" (?:of|in|for|from|on|at|to|with|by) .*")
_EXCEPTIONS = pa.schema([("form", pa.string()), ("lemma", pa.string())])


def stand_ins(term: str, word_forms: str) -> Iterator[str]:
    """The best first: "us tech firms" is "us tech firm", then "tech firms", "tech firm", "firms", "firm"."""
    yield from base_forms(term)
    if word_forms == HEAD:
        words = _COMPLEMENT.sub("", term).split(" ")[-_MOST_HEAD_WORDS:]
        for head in (" ".join(words[start:]) for start in range(len(words))):
            if head != term:
                yield from (head, *base_forms(head))


def base_forms(term: str) -> list[str]:
    """Guesses at the term without its last word's inflection. Only a dictionary can tell which is right."""
    before, space, word = term.rpartition(" ")
    plurals = (word.removesuffix(ending) + base for ending, base in _PLURALS.items() if word.endswith(ending))
    stems = (word.removesuffix(ending) for ending in _VERB_ENDINGS if word.endswith(ending))
    regular = [] if word.endswith("ss") else [*plurals, *(stem + e for stem in stems for e in ("e", ""))]
    bases = [*_irregular().get(word, ()), *(base for base in regular if len(base) >= _SHORTEST_BASE)]
    return [before + space + base for base in dict.fromkeys(bases) if base != word]


@cache
def _irregular() -> dict[str, list[str]]:
    table = (open_graph(BUNDLED_WORDNET).folder / "exceptions").read_table(_EXCEPTIONS)
    lemmas = defaultdict(list)
    for form, lemma in zip(*table.to_pydict().values(), strict=True):
        lemmas[form].append(lemma)
    return dict(lemmas)
