"""The entry points: `linker COMMAND`, and the scripts in `jobs/`."""

import argparse
import gc
import importlib
import logging
import os
import pkgutil
import sys
from collections.abc import Sequence

from linker_spark.cli import commands
from linker_spark.errors import LinkerError
from linker_spark.log import log


def build_parser(kind: type[argparse.ArgumentParser] = argparse.ArgumentParser) -> argparse.ArgumentParser:
    """The flags of every module in `commands`."""
    parser = kind(
        prog="linker",
        description="Learn whether a relation holds between two terms, and show the path that proves it.",
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}")
        subparser = subparsers.add_parser(
            module.name.replace("_", "-"),
            help=command.__doc__,
            description=command.__doc__,
            allow_abbrev=False,
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None, *, as_job: bool = False) -> int:
    """Runs one command, and returns its exit status."""
    parser = build_parser()
    for word in sys.argv[1:] if argv is None else argv:
        if (readable := word.encode(errors="replace").decode()) != word:
            parser.error(f"'{readable}' is not UTF-8. Set the terminal to UTF-8, or rename the file.")
    args = parser.parse_args(argv)
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())  # else Py4J prints its tracebacks there
    try:
        if as_job:
            from linker_spark.runtime.spark import get_spark

            get_spark()  # YARN fails an application that never opens a session
        args.run(args)
    except Exception as error:
        from linker_spark.runtime.failures import describe_failure, is_spark_failure

        in_spark = is_spark_failure(error)
        if not in_spark and not isinstance(error, LinkerError | OSError):
            raise
        print(f"linker {args.command}: {describe_failure(error) if in_spark else error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        log.removeHandler(handler)
    return 0


def run_linker() -> None:
    """The `linker` program."""
    _restart_in_utf8()
    # Importing numba makes many objects and little garbage, and sweeping them takes a fifth of `explain`.
    gc.set_threshold(100_000)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = main()
    gc.freeze()
    sys.exit(status)


def run_job(command: str) -> None:
    """A script in `jobs/`, under `spark-submit`."""
    _restart_in_utf8()
    from linker_spark.runtime.spark import get_spark, runs_locally

    status = main([command, *sys.argv[1:]], as_job=True)
    if not status and not runs_locally(get_spark()):
        get_spark().stop()  # left to the JVM's exit, the clean-up would be cut short after 30 seconds
    sys.exit(status)


def _restart_in_utf8() -> None:
    """In the C locale Python may take arguments and paths for ASCII, which it decides as it starts."""
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
