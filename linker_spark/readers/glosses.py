"""Edges from a wordnet's concepts to the terms in their definitions."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import pyarrow as pa

from linker_spark.readers.sink import Sink
from linker_spark.readers.word_endings import base_forms
from linker_spark.terms import normalise

GLOSS = "WN_GLOSS"
_WORD = re.compile(r"\w+(?:[-']\w+)*")
_SHORTEST_WORD = 3
# WordNet has entries for these, but a definition is never about them.
_FILLERS = frozenset(
    """about also any are been being but especially etc had has have having its made more most not one other
    out some something such used using usually various very was were who""".split()  # noqa: SIM905
)


def add_glosses(
    definitions: Iterable[tuple[str, str]],
    lemmas: Sequence[str],
    irregular: Mapping[str, Sequence[str]],
    sink: Sink,
) -> None:
    """Each word or two-word phrase of a concept's definition leads to the term that it is a form of."""
    terms = set(normalise(pa.array(lemmas, pa.string())).to_pylist())
    found: dict[str, str | None] = {}
    concepts, targets = [], []
    for concept, definition in definitions:
        words = _WORD.findall(definition.lower())
        kept = [word if len(word) >= _SHORTEST_WORD and word not in _FILLERS else "" for word in words]
        for text in [*filter(None, kept), *(" ".join(two) for two in pairwise(kept) if all(two))]:
            if text not in found:
                found[text] = next(
                    (form for form in (text, *base_forms(text, irregular)) if form in terms), None
                )
            if found[text]:
                concepts.append(concept)
                targets.append(found[text])
    if concepts:
        sink.edges_to_terms(concepts, GLOSS, targets)
        sink.names([GLOSS], ["definition has"])
