"""Split labelled pairs so that train, val and test share no term."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli import flags, model_flags


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--pairs", required=True, metavar="P", help="a labelled pair file or a dataset folder"
    )
    flags.add_output(parser, "DIR")
    model_flags.add_seed(parser)


def run(args: Namespace) -> None:
    from linker_spark.pipelines.lexical_split import lexical_split

    rows, left_out = lexical_split(args.pairs, args.output, seed=args.seed, overwrite=args.overwrite)
    kept = ", ".join(f"{count:,} {split}" for split, count in rows.items())
    print(f"{kept}; {left_out:,} rows had terms in two splits")
