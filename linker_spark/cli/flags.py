"""Flags that several commands share."""

from argparse import ArgumentParser
from typing import Any

from linker_spark.text.corpus.settings import TextSettings


def add_repeatable(parser: ArgumentParser, flag: str, **options: Any) -> None:
    """Takes both `--flag A --flag B` and `--flag A B`."""
    parser.add_argument(flag, action="extend", nargs="+", **options)


def add_output(parser: ArgumentParser, metavar: str) -> None:
    parser.add_argument("--output", required=True, metavar=metavar, help="the folder to write")
    parser.add_argument("--overwrite", action="store_true", help="replace a finished output")


def add_strategy(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--strategy",
        choices=["auto", "joins", "broadcast"],
        default="auto",
        help="how to search; the results are the same (default: broadcast if the index fits)",
    )


def add_graph_output(parser: ArgumentParser) -> None:
    add_output(parser, "GRAPH")
    parser.add_argument(
        "--name", metavar="N", help="what models call this graph (default: its folder's name)"
    )
    parser.add_argument(
        "--no-index", dest="index", action="store_false", help="do not write the broadcast search's index"
    )


def add_search(parser: ArgumentParser) -> None:
    parser.add_argument("--max-length", type=int, default=8, metavar="N", help="most steps (default: 8)")
    add_strategy(parser)
    parser.add_argument("--exact-terms", action="store_true", help="use no fallback for an unknown term")


def add_properties(parser: ArgumentParser) -> None:
    keep = "keep only these edge types, and the terms' own; * is a wildcard"
    add_repeatable(parser, "--keep-properties", default=[], metavar="KEY", help=keep)
    add_repeatable(parser, "--drop-properties", default=[], metavar="KEY", help="leave these edge types out")


def add_spacy_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--spacy-model",
        default=TextSettings.spacy_model,
        metavar="NAME_OR_DIR",
        help="the parser (default: %(default)s)",
    )
