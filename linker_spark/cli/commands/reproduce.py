"""Run a paper's experiments, and print our figures beside the published ones."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli import flags, model_flags


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "config",
        nargs="?",
        default="linker-2015",
        metavar="EXPERIMENTS",
        help="an experiments file, or the name of one in conf/experiments (default: linker-2015)",
    )
    parser.add_argument("--output", default="out/reproduce", metavar="DIR", help="(default: out/reproduce)")
    parser.add_argument("--overwrite", action="store_true", help="replace a finished output")
    parser.add_argument("--data", metavar="DIR", help="a local copy of the data, instead of downloading it")
    flags.add_repeatable(parser, "--only", default=[], metavar="NAME", help="just these, such as table-6")
    flags.add_repeatable(parser, "--graph", default=[], metavar="GRAPH", help="graphs that are built already")
    flags.add_repeatable(
        parser, "--corpus", default=[], metavar="P", help="text, for experiments that read it"
    )
    model_flags.add_mirror(parser)
    model_flags.add_seed(parser)
    model_flags.add_method_options(parser, without=("beta2", "min_precision"))


def run(args: Namespace) -> None:
    from linker_spark.experiments.reproduce import reproduce

    reproduce(
        args.config,
        args.output,
        data=args.data,
        only=args.only,
        graphs=args.graph,
        corpus=args.corpus,
        mirror=args.mirror,
        seed=args.seed,
        overwrite=args.overwrite,
        show=lambda text: print(text, flush=True),
        **model_flags.method_options(args),
    )
    print(f"Report: {args.output}/report.html")
