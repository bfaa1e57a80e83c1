"""Any command from Python, with keywords for its flags."""

import argparse
from typing import Any, NoReturn

from linker_spark.cli.main import build_parser
from linker_spark.errors import LinkerError
from linker_spark.io.storage import listed


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LinkerError(f"{self.prog}: {message}")


def command(name: str, *words: object, **flags: Any) -> None:
    """Runs `linker NAME` in this process, on its SparkSession if it has one.

    `max_length=6` is `--max-length 6`, a list repeats its flag, and True is a flag without a value.
    """
    argv = [name]
    for keyword, given in flags.items():
        flag = "--" + keyword.replace("_", "-")
        values = (value for value in listed(given) if value is not None and value is not False)
        argv += [flag if value is True else f"{flag}={value}" for value in values]
    args = build_parser(_Parser).parse_args([*argv, *["--"] * bool(words), *map(str, words)])
    args.run(args)
