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
    from linker_spark.pairs.files import read_pairs
    from linker_spark.pairs.splits import write_lexical_split

    file = read_pairs(args.pairs, labelled=True)
    rows = write_lexical_split(file, args.output, seed=args.seed, overwrite=args.overwrite)
    kept = ", ".join(f"{count:,} {split}" for split, count in rows.items())
    print(f"{kept}; {len(file) - sum(rows.values()):,} rows had terms in two splits")
