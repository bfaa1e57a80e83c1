"""HTML and SVG in which any text that is not `Markup` is escaped."""

import base64
import hashlib
import html
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any


class Markup(str):
    """Text that is already HTML."""


def tag(name: str, /, *children: Any, **attributes: Any) -> Markup:
    """`class_` is `class`, and `text_anchor` is `text-anchor`. A child that is None is left out."""
    opening = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    inside = "".join(c if isinstance(c, Markup) else html.escape(str(c)) for c in children if c is not None)
    return Markup(
        f"<{name}{opening}>" if name in ("meta", "input") else f"<{name}{opening}>{inside}</{name}>"
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]], **attributes: Any) -> Markup:
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    body = tag("tbody", *(tag("tr", *map(_cell, row)) for row in rows))
    return tag("div", tag("table", head, body, **attributes), class_="scrolls")


def section(title: str, *children: Any) -> Markup:
    return tag("section", tag("h2", title), *children)


def note(text: str) -> Markup:
    return tag("p", text, class_="note")


def page(title: str, *children: Any) -> str:
    """A whole document that can load nothing, and runs no script but its own."""
    style, script = (
        Markup(Path(__file__).with_name(f"report.{kind}").read_text("utf-8")) for kind in ("css", "js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", style),
    )
    body = tag("body", tag("h1", title), *children, tag("script", script))
    return "<!doctype html>\n" + tag("html", head, body, lang="en")


def _cell(value: Any) -> Markup:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return tag("td", f"{value:,}" if isinstance(value, int) else f"{value:.3f}", class_="number")
    return tag("td", value)
