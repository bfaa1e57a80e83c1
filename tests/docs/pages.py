"""The commands and code that the documentation shows."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted(str(page.relative_to(ROOT)) for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def commands(page):
    """The arguments of each `linker` line, and the job and flags of each `./spark-submit.sh` line."""
    lines = re.findall(
        r"^(?:\$ |    )?(linker|\./spark-submit\.sh) (.*)", text_of(page).replace("\\\n", " "), re.M
    )
    return [(program, shlex.split(rest, comments=True)) for program, rest in lines]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", text_of(page), re.M | re.S)
