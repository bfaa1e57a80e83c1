"""How the steps of a text path are written: one dependency node each, as `lemma/POS/label/direction`."""

from collections.abc import Sequence
from typing import NamedTuple

X, Y = "X", "Y"  # in place of the terms' lemmas; other lemmas are in lower case
UP, DOWN, TOP, SATELLITE = ">", "<", "^", "V"
ROOT = "ROOT"
HEARST = "hearst"  # the label of every node in the match of a Hearst pattern

Steps = tuple[str, ...]


class Node(NamedTuple):
    """One step of a text path, in its four parts."""

    lemma: str
    tag: str
    label: str
    direction: str


def write_node(lemma: str, tag: str, label: str, direction: str) -> str:
    """A node as the step that is stored."""
    return f"{lemma}/{tag}/{label}/{direction}"


def read_node(step: str) -> Node:
    """The parts of a stored step."""
    return Node(*step.rsplit("/", 3))  # from the right, since a lemma may hold a slash


def with_terms_exchanged(steps: Steps) -> Steps:
    """The same path for the reversed pair."""
    return tuple({"X/": "Y/", "Y/": "X/"}.get(step[:2], step[:2]) + step[2:] for step in steps)


def in_words(steps: Sequence[str]) -> str:
    """A path as a phrase, such as `X be a Y`."""
    return " ".join(read_node(step).lemma for step in steps)
