"""List every pair that a whitelist infers, for some terms or for whole graphs."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli import flags, model_flags
from linker_spark.inference.expansion import FORMATS


def add_arguments(parser: ArgumentParser) -> None:
    model_flags.add_model(parser, graphs_only=True)
    parser.add_argument("--terms", metavar="P", help="a file with one term to a line (default: every term)")
    flags.add_repeatable(parser, "--term", default=[], metavar="TERM", help="or these terms")
    parser.add_argument(
        "--side",
        choices=["x", "y"],
        default="x",
        help="x lists what the terms imply, y what implies them (default: x)",
    )
    flags.add_output(parser, "OUT")
    flags.add_repeatable(parser, "--format", choices=FORMATS, help="what to write (default: all three)")
    parser.add_argument("--sample", type=int, default=0, metavar="N", help="also draw N pairs to audit")
    model_flags.add_seed(parser)


def run(args: Namespace) -> None:
    from linker_spark.pipelines.expand import expand

    pairs = expand(
        args.model,
        args.output,
        terms=args.term or None,
        terms_file=args.terms,
        side=args.side,
        formats=args.format or FORMATS,
        sample=args.sample,
        seed=args.seed,
        overwrite=args.overwrite,
        **model_flags.predictor_keywords(args),
    )
    print(f"Wrote {pairs:,} pairs to {args.output}")
