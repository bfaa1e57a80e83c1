"""Flags of the commands that train or apply a model."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from typing import Any

from linker_spark.cli import flags
from linker_spark.experiments import GITHUB
from linker_spark.models.options import Option
from linker_spark.models.registry import DEFAULT_METHOD, all_methods


def add_dataset(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--dataset", required=True, metavar="DIR", help="a folder of train, val and test files, or one file"
    )
    add_seed(parser)


def add_mirror(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--mirror",
        default=GITHUB,
        metavar="URL",
        help="what serves OWNER/REPOSITORY/COMMIT/PATH (default: %(default)s)",
    )


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for splits and search (default: 0)")


def add_training(parser: ArgumentParser) -> None:
    summaries = (f"{name}: {(cls.__doc__ or '').splitlines()[0]}" for name, cls in all_methods().items())
    parser.add_argument(
        "--method",
        choices=list(all_methods()),
        default=DEFAULT_METHOD,
        metavar="METHOD",
        help=f"(default: {DEFAULT_METHOD}) {'; '.join(summaries)}",
    )
    _add_overrides(parser)
    add_method_options(parser)


def add_method_options(parser: ArgumentParser, without: Collection[str] = ()) -> None:
    group = parser.add_argument_group("settings of the methods in brackets")
    for name, owners in _options().items():
        if name in without:
            continue
        option = next(iter(owners.values()))
        defaults = {repr(own.default) for own in owners.values()}
        default = f" (default: {option.default})" if len(defaults) == 1 and option.default else ""
        described = f"{option.help}{default} [{', '.join(owners)}]".replace("%", "%%")
        if option.type is bool:
            group.add_argument(option.flag, action="store_true", default=None, help=described)
        elif option.type is list:
            group.add_argument(
                option.flag, action="extend", nargs="+", metavar=option.metavar, help=described
            )
        else:
            choices = list(dict.fromkeys(choice for own in owners.values() for choice in own.choices or ()))
            group.add_argument(
                option.flag, type=option.type, choices=choices or None, metavar=option.metavar, help=described
            )


def method_options(args: Namespace) -> dict[str, Any]:
    """Those that the user gave."""
    return {name: value for name in _options() if (value := getattr(args, name, None)) is not None}


def training_keywords(args: Namespace) -> dict[str, Any]:
    return {"method": args.method, "seed": args.seed, "overrides": args.overrides, **method_options(args)}


def add_model(parser: ArgumentParser, *, several_values: bool = True, graphs_only: bool = False) -> None:
    parser.add_argument(
        "--model",
        required=True,
        help="a model folder, a whitelist file, or a ready-made whitelist such as basic",
    )
    for flag, metavar, meaning in (
        ("--graph", "GRAPH", "a graph to search, instead of the model's graph of that name"),
        ("--paths", "PATHS", "paths that are already extracted"),
        ("--corpus", "P", "text to search, instead of the model's corpus"),
    ):
        if graphs_only and flag != "--graph":
            continue
        if several_values:
            flags.add_repeatable(parser, flag, default=[], metavar=metavar, help=meaning)
        else:
            parser.add_argument(flag, action="append", default=[], metavar=metavar, help=meaning)
    parser.add_argument("--match", choices=["listed", "shortest"], help="instead of the whitelist's own way")
    _add_overrides(parser)


def predictor_keywords(args: Namespace) -> dict[str, Any]:
    """Those of `Predictor`'s keywords that the command has flags for."""
    flags = {"graphs": "graph"} | {
        name: name for name in ("paths", "corpus", "match", "overrides", "strategy")
    }
    return {keyword: getattr(args, flag) for keyword, flag in flags.items() if hasattr(args, flag)}


def _add_overrides(parser: ArgumentParser) -> None:
    parser.add_argument("--overrides", metavar="FILE", help="labelled pairs whose answers are fixed")


def _options() -> dict[str, dict[str, Option]]:
    """Each option's name, and the methods that take it, the default method's first."""
    options: dict[str, dict[str, Option]] = {}
    for name in sorted(all_methods(), key=lambda name: name != DEFAULT_METHOD):
        for option in all_methods()[name].options:
            options.setdefault(option.name, {})[name] = option
    return options
