"""How a path's steps are written, and the edge types that a model sees in them."""

from collections.abc import Sequence

from linker_spark.terms import CONCEPT_PREFIX

FIRST_MARK = "^"
LAST_MARK = "$"
SAME_TERM = "$"
SAME_CONCEPT = "same concept"


def forward(key: str) -> str:
    return f"-{key}->"


def backward(key: str) -> str:
    return f"<-{key}-"


def marked(step: str, *, first: bool, last: bool) -> str:
    return FIRST_MARK * first + step + LAST_MARK * last


def split_step(edge_type: str) -> tuple[str, bool]:
    """The key of a step or marked edge type, and whether it is walked forwards."""
    step = edge_type.removeprefix(FIRST_MARK).removesuffix(LAST_MARK)
    return (step[2:-1], False) if step.startswith("<") else (step[1:-2], True)


def edge_types(x: str, y: str, steps: Sequence[str]) -> list[str]:
    """The steps with the first and last marked.

    The marks tell a term's own edge from one in mid-path. An end that names a concept outright has
    no such edge and so no mark, which lets a model learned on terms judge it.
    """
    if not steps:
        return [SAME_TERM]
    first = -1 if x.startswith(CONCEPT_PREFIX) else 0
    last = -1 if y.startswith(CONCEPT_PREFIX) else len(steps) - 1
    return [marked(step, first=i == first, last=i == last) for i, step in enumerate(steps)]
