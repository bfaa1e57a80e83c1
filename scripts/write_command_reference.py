"""Writes docs/commands.md from the commands' own flags. A test fails while it is out of date."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from linker_spark.cli.main import build_parser

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "commands.md"
_INTRODUCTION = """# Commands

`linker NAME-WITH-DASHES` and `spark-submit jobs/name_with_dashes.py` take the same flags. A flag shown with
`...` takes several values and can be repeated; one in **bold** is required. Any path may be local, `s3://`,
`gs://` or `hdfs://`. Results go to standard output and progress to standard error. The exit status is 1 for
bad input and 2 for a bad flag.

`python scripts/write_command_reference.py` writes this page.
"""


def render() -> str:
    (commands,) = (action.choices for action in build_parser()._actions if action.dest == "command")
    described: dict[str, str] = {}
    sections = (line for name, parser in commands.items() for line in _section(name, parser, described))
    return "\n".join([_INTRODUCTION, *sections])


def _section(name: str, parser: argparse.ArgumentParser, described: dict[str, str]) -> Iterator[str]:
    is_job = (ROOT / "jobs" / f"{name.replace('-', '_')}.py").exists()
    yield from (f"## {name}", "", f"{parser.description}{'' if is_job else ' Only through `linker`.'}", "")
    yield from ("| Flag | Meaning |", "|---|---|")
    shared: dict[str, list[str]] = {}
    for action in parser._actions[1:]:
        meaning = _cell((action.help or "") % vars(action))
        flag = _cell(_usage(action))
        # A method's settings are many, so each is described once.
        if meaning.endswith("]") and described.setdefault(flag + meaning, name) != name:
            shared.setdefault(described[flag + meaning], []).append(f"`{action.option_strings[0]}`")
        else:
            is_required = action.required and action.nargs != "*"  # Pythons differ on that
            yield f"| {f'**`{flag}`**' if is_required else f'`{flag}`'} | {meaning} |"
    yield from (f"| {', '.join(flags)} | as for [{other}](#{other}) |" for other, flags in shared.items())
    yield ""


def _usage(action: argparse.Action) -> str:
    value = action.metavar or "|".join(action.choices or []) or action.dest.upper()
    values = "" if action.nargs == 0 else f"{value}{'...' * (action.nargs in ('+', '*'))}"
    return " ".join([*action.option_strings[:1], values]).strip()


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
