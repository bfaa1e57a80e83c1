"""The report's pictures: precision-recall charts, and paths as in the paper's Figure 1."""

from collections.abc import Collection, Mapping, Sequence
from itertools import cycle

from linker_spark.evaluation.curves import Point
from linker_spark.evaluation.markup import Markup, tag
from linker_spark.steps import split_step
from linker_spark.terms import CONCEPT_PREFIX

_COLOURS = ("#0b62a4", "#d55e00", "#00875f", "#8e5bb5", "#b8860b", "#cc5a9a", "#3aa3c9", "#6b6b6b", "#7a3b12")
_LEFT, _TOP, _WIDTH, _HEIGHT = 48, 12, 500, 300


def chart(curves: Mapping[str, Sequence[Point]]) -> Markup:
    """A curve of one point is drawn as a hollow mark, so that those that coincide all show."""
    parts, legend, singles = list(_axes()), [], 0
    for (name, points), colour in zip(curves.items(), cycle(_COLOURS)):
        shown = sorted((p for p in points if p["recall"]), key=lambda p: (p["recall"], -p["precision"]))
        places = [_place(point["recall"], point["precision"]) for point in shown]
        single = len(points) == 1
        singles += single
        if not single:
            line = " ".join(f"{x},{y}" for x, y in places)
            parts.append(tag("polyline", points=line, fill="none", stroke=colour, stroke_width=1.8))
        for point, (x, y) in zip(shown, places, strict=True):
            hint = (
                f"{name}, {point['label']}: precision {point['precision']:.3f}, recall {point['recall']:.3f}"
            )
            fill = colour if not single or singles == 1 else "none"
            radius = 3.5 + singles * 1.5 if single else 2.5
            parts.append(
                tag(
                    "circle",
                    tag("title", hint),
                    cx=x,
                    cy=y,
                    r=radius,
                    fill=fill,
                    stroke=colour,
                    stroke_width=1.6,
                )
            )
        mark = "━" if not single else "●" if singles == 1 else "○"
        scores = " {precision:.2f} at {recall:.2f}".format(**points[0]) if single else None
        legend.append(tag("li", tag("b", mark, style=f"color:{colour}"), name, tag("small", scores)))
    size = f"0 0 {_LEFT + _WIDTH + 16} {_TOP + _HEIGHT + 42}"
    picture = tag("svg", *parts, viewBox=size, role="img", aria_label="Precision against recall")
    return tag("div", picture, tag("ul", *legend), class_="chart")


def draw_path(
    nodes: Sequence[str], steps: Sequence[str], names: Mapping[str, str], naming_keys: Collection[str]
) -> Markup:
    """Terms are ellipses and concepts are rectangles."""

    def node(text: str, is_term: bool) -> Markup:
        return tag("span", text, class_="term" if is_term else "concept")

    parts = [node(nodes[0], not nodes[0].startswith(CONCEPT_PREFIX))]
    for number, (step, reached) in enumerate(zip(steps, nodes[1:], strict=False), 1):
        key, forwards = split_step(step)
        is_term = (
            not reached.startswith(CONCEPT_PREFIX)
            if number == len(steps)
            else key in naming_keys and not forwards
        )
        edge = tag(
            "span", names.get(key, key), class_="edge forwards" if forwards else "edge backwards", title=step
        )
        parts.append(tag("span", edge, node(reached, is_term), class_="step"))
    return tag("div", *parts, class_="path")


def _place(recall: float, precision: float) -> tuple[float, float]:
    return round(_LEFT + recall * _WIDTH, 1), round(_TOP + (1 - precision) * _HEIGHT, 1)


def _axes() -> list[Markup]:
    parts = []
    bottom, right = _TOP + _HEIGHT, _LEFT + _WIDTH
    for tick in range(6):
        x, y = _place(tick / 5, tick / 5)
        parts += [
            tag("path", d=f"M{x} {_TOP}V{bottom}M{_LEFT} {y}H{right}", class_="grid"),
            tag("text", f"{tick / 5:g}", x=x, y=bottom + 16, text_anchor="middle"),
            tag("text", f"{tick / 5:g}", x=_LEFT - 8, y=y + 4, text_anchor="end"),
        ]
    turned = f"translate(12 {_TOP + _HEIGHT / 2}) rotate(-90)"
    return [
        *parts,
        tag("text", "recall", x=_LEFT + _WIDTH / 2, y=bottom + 36, text_anchor="middle"),
        tag("text", "precision", transform=turned, text_anchor="middle"),
    ]
