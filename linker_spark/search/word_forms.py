"""What an English term that a graph lacks may be read as: its base form, or a phrase's head."""

import re
from collections.abc import Iterator
from functools import cache

import pyarrow as pa

from linker_spark.graph.store import BUNDLED_WORDNET, open_graph
from linker_spark.readers import word_endings
from linker_spark.search.settings import HEAD

MAX_HEAD_WORDS = 4
_COMPLEMENT = re.compile(r" (?:of|in|for|from|on|at|to|with|by) .*")
_EXCEPTIONS = pa.schema([("form", pa.string()), ("lemma", pa.string())])


def stand_ins(term: str, word_forms: str) -> Iterator[str]:
    """The best first: "us tech firms" is "us tech firm", then "tech firms", "tech firm", "firms", "firm"."""
    yield from base_forms(term)
    if word_forms == HEAD:
        words = _COMPLEMENT.sub("", term).split(" ")[-MAX_HEAD_WORDS:]
        for head in (" ".join(words[start:]) for start in range(len(words))):
            if head != term:
                yield from (head, *base_forms(head))


def base_forms(term: str) -> list[str]:
    """What the term may be an inflection of."""
    return word_endings.base_forms(term, _irregular())


@cache
def _irregular() -> dict[str, list[str]]:
    exceptions = (open_graph(BUNDLED_WORDNET).folder / "exceptions").read_table(_EXCEPTIONS)
    return word_endings.lemmas_by_form(exceptions)
