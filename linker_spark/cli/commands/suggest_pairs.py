"""Pick the unlabelled pairs whose labels would teach a whitelist most."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli import flags, model_flags


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--pairs", required=True, metavar="P", help="the pairs to choose from")
    flags.add_repeatable(parser, "--labelled", default=[], metavar="FILE", help="the pairs labelled so far")
    flags.add_repeatable(
        parser, "--graph", default=[], metavar="GRAPH", help="a graph to search (default: wordnet)"
    )
    flags.add_repeatable(
        parser, "--paths", default=[], metavar="PATHS", help="paths that are already extracted"
    )
    parser.add_argument("--count", type=int, default=50, metavar="N", help="how many to pick (default: 50)")
    model_flags.add_seed(parser)
    flags.add_output(parser, "DIR")


def run(args: Namespace) -> None:
    from linker_spark.pipelines.suggest_pairs import suggest_pairs

    count = suggest_pairs(
        args.pairs,
        args.output,
        count=args.count,
        labelled=args.labelled,
        paths=args.paths,
        graphs=args.graph,
        seed=args.seed,
        overwrite=args.overwrite,
    )
    print(
        f"Wrote {count:,} pairs to {args.output}/suggestions.tsv. Fill in a copy, and pass it to --labelled."
    )
