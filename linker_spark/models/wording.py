"""Edge types and paths as people read them."""

from collections.abc import Mapping
from typing import Any

from linker_spark.steps import FIRST_MARK, LAST_MARK, SAME_TERM, backward, forward, marked, split_step


def step_key(edge_type: str) -> str | None:
    """None for what is no step of a graph: same term, same concept, or a node of a sentence."""
    key, _ = split_step(edge_type)
    bare = edge_type.removeprefix(FIRST_MARK).removesuffix(LAST_MARK)
    return key if key and bare in (forward(key), backward(key)) else None


def readable_type(edge_type: str, names: Mapping[str, str]) -> str:
    """`-P106->` is `-occupation->`."""
    if edge_type == SAME_TERM:
        return "same term"
    if step_key(edge_type) not in names:
        return edge_type
    key, forwards = split_step(edge_type)
    step = (forward if forwards else backward)(names[key])
    return marked(step, first=edge_type.startswith(FIRST_MARK), last=edge_type.endswith(LAST_MARK))


def readable_path(path: Mapping[str, Any], names: Mapping[str, str]) -> str:
    """A row of the paths table, with its witness: the nodes between the steps, or the sentence."""
    if path["sentence"] is not None:
        return f"{' '.join(path['steps'])}: “{path['sentence']}”"
    words = [path["x"]]
    for step, node in zip(path["steps"], [*(path["via_names"] or []), path["y"]], strict=False):
        words += [readable_type(step, names), node]
    return " ".join(words) if path["steps"] else f"{path['x']} = {path['y']}"
