"""Sentences that are already parsed, in CoNLL-U."""

from collections.abc import Iterable, Iterator
from itertools import chain

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location
from linker_spark.text.corpus.trees import NO_HEAD, Tree

_TEXT_COMMENT = "# text = "


def read_trees(lines: Iterable[tuple[int, str]], file: Location) -> Iterator[Tree]:
    """The sentences in some numbered lines of a file."""
    text = ""
    tokens: list[list[str]] = []
    first_line = 0
    for number, line in chain(lines, [(0, "")]):
        fields = line.split("\t")
        if line.startswith("#"):
            text = line.removeprefix(_TEXT_COMMENT) if line.startswith(_TEXT_COMMENT) else text
        elif len(fields) == 10 and fields[0]:
            if not tokens:
                first_line = number
            if fields[0].isdigit():  # 3-4 is a contraction of two words, and 3.1 an elided one
                tokens.append(fields)
        elif line.strip():
            raise LinkerError(
                f"{file}, line {number}: expected 10 tab-separated fields, found {len(fields)}."
            )
        elif tokens:
            yield _tree(text, tokens, f"{file}, line {first_line}")
            text, tokens = "", []


def _tree(text: str, tokens: list[list[str]], where: str) -> Tree:
    ids, words, lemmas, tags, _, _, written_heads, labels, _, _ = map(list, zip(*tokens, strict=True))
    if list(map(int, ids)) != list(range(1, len(ids) + 1)):
        raise LinkerError(f"{where}: the words are not numbered 1, 2, 3... Is an empty line missing?")
    if not all(map(str.isdigit, written_heads)) or max(map(int, written_heads)) > len(words):
        raise LinkerError(f"{where}: this sentence is not parsed: each HEAD must be 0 or a word's number.")
    heads = [int(head) - 1 for head in written_heads]
    if _has_cycle(heads):
        raise LinkerError(f"{where}: the heads of this sentence form a cycle.")
    lemmas = [(word if lemma == "_" else lemma).lower() for word, lemma in zip(words, lemmas, strict=True)]
    return Tree(text or " ".join(words), words, lemmas, tags, labels, heads)


def _has_cycle(heads: list[int]) -> bool:
    reached_from = [-1] * len(heads)
    for start in range(len(heads)):
        token = start
        while token != NO_HEAD and reached_from[token] < 0:
            reached_from[token] = start
            token = heads[token]
        if token != NO_HEAD and reached_from[token] == start:
            return True
    return False
