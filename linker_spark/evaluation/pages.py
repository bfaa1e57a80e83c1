"""HTML pages from Jinja templates, which escape whatever text they are given."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from linker_spark.evaluation.pictures import lay_out_chart, path_steps

_PACKAGE = Path(__file__).parents[1]


def render_page(template: str, title: str, **values: Any) -> str:
    """A whole document that can load nothing, and runs no script but its own.

    `template` is a file's path within the package, and extends `evaluation/page.html`.
    """
    return _environment().get_template(template).render(title=title, **values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PACKAGE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = (Path(__file__).with_name(f"report.{kind}").read_text("utf-8") for kind in ("css", "js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals |= {"style": style, "script": script, "script_digest": digest}
    environment.globals |= {"lay_out_chart": lay_out_chart, "path_steps": path_steps}
    return environment
