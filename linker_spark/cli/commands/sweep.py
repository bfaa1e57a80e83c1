"""Draw precision-recall curves, by training at 40 values of β²."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli import flags, model_flags
from linker_spark.errors import LinkerError
from linker_spark.models.registry import DEFAULT_METHOD, find_method


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_repeatable(parser, "--paths", default=[], metavar="PATHS", help="paths of the dataset's pairs")
    flags.add_repeatable(
        parser, "--graph", default=[], metavar="GRAPH", help="a graph that has moved or is new"
    )
    model_flags.add_dataset(parser)
    flags.add_output(parser, "DIR")
    flags.add_repeatable(
        parser, "--method", metavar="METHOD", help=f"a curve each (default: {DEFAULT_METHOD})"
    )
    flags.add_strategy(parser)
    model_flags.add_method_options(parser, without=("beta2", "min_precision"))


def run(args: Namespace) -> None:
    from linker_spark.io.storage import locate
    from linker_spark.pairs.datasets import open_dataset
    from linker_spark.pipelines.evaluate import REPORT_FILE
    from linker_spark.pipelines.sweep import sweep_to_folder

    given = model_flags.method_options(args)
    methods = {
        name: {
            option.name: given[option.name] for option in find_method(name).options if option.name in given
        }
        for name in args.method or [DEFAULT_METHOD]
    }
    if unused := set(given).difference(*methods.values()):
        raise LinkerError(f"--{min(unused).replace('_', '-')} applies to none of: {', '.join(methods)}.")
    curves = sweep_to_folder(
        methods,
        open_dataset(args.dataset, args.seed),
        args.output,
        title=locate(args.dataset).name,
        paths=args.paths,
        graphs=args.graph,
        seed=args.seed,
        strategy=args.strategy,
        overwrite=args.overwrite,
    )
    for name, points in curves.items():
        ends = dict.fromkeys(
            "{precision:.3f} at {recall:.3f} ({label})".format(**p) for p in (points[0], points[-1])
        )
        print(f"{name}: precision at recall {' to '.join(ends)}")
    print(f"Report: {locate(args.output) / REPORT_FILE}")
