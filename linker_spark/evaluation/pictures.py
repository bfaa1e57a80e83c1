"""Lays out the report's pictures: precision-recall charts, and paths as in the paper's Figure 1."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from linker_spark.steps import split_step
from linker_spark.terms import CONCEPT_PREFIX

_COLOURS = ("#0b62a4", "#d55e00", "#00875f", "#8e5bb5", "#b8860b", "#cc5a9a", "#3aa3c9", "#6b6b6b", "#7a3b12")
_LEFT, _TOP, _WIDTH, _HEIGHT = 48, 12, 500, 300


@dataclass(frozen=True)
class Line:
    """One curve of a chart."""

    name: str
    colour: str
    points: list[dict[str, Any]]  # those with any recall, each with its `x` and `y`
    single: dict[str, Any] | None  # the point, if the curve has only one
    radius: float
    is_hollow: bool  # so that single points that coincide all show


def lay_out_chart(curves: Mapping[str, Sequence[dict[str, Any]]]) -> dict[str, Any]:
    """The lines, the ticks and the box of a chart of precision against recall."""
    lines, singles = [], 0
    for (name, points), colour in zip(curves.items(), cycle(_COLOURS)):
        shown = sorted((p for p in points if p["recall"]), key=lambda p: (p["recall"], -p["precision"]))
        placed = [point | _place(point["recall"], point["precision"]) for point in shown]
        single = points[0] if len(points) == 1 else None
        singles += bool(single)
        radius = 3.5 + singles * 1.5 if single else 2.5
        lines.append(Line(name, colour, placed, single, radius, bool(single) and singles > 1))
    ticks = [{"label": f"{tick / 5:g}"} | _place(tick / 5, tick / 5) for tick in range(6)]
    box = {"left": _LEFT, "top": _TOP, "right": _LEFT + _WIDTH, "bottom": _TOP + _HEIGHT}
    return {"lines": lines, "ticks": ticks, **box}


def path_steps(
    nodes: Sequence[str], steps: Sequence[str], names: Mapping[str, str], naming_keys: Collection[str]
) -> Iterator[dict[str, Any]]:
    """Each node of a path, with whether it is a term, and the step that leads to it."""
    yield {"node": nodes[0], "is_term": not nodes[0].startswith(CONCEPT_PREFIX), "step": None}
    for number, (step, node) in enumerate(zip(steps, nodes[1:], strict=False), 1):
        key, forwards = split_step(step)
        is_last = number == len(steps)
        is_term = not node.startswith(CONCEPT_PREFIX) if is_last else key in naming_keys and not forwards
        yield {
            "node": node,
            "is_term": is_term,
            "step": step,
            "name": names.get(key, key),
            "forwards": forwards,
        }


def _place(recall: float, precision: float) -> dict[str, float]:
    return {"x": round(_LEFT + recall * _WIDTH, 1), "y": round(_TOP + (1 - precision) * _HEIGHT, 1)}
