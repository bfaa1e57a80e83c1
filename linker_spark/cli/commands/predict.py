"""Answer each pair of a file, with the path behind the answer or the reason against it."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli import flags, model_flags


def add_arguments(parser: ArgumentParser) -> None:
    model_flags.add_model(parser)
    parser.add_argument("--pairs", required=True, metavar="P", help="a pair file, dataset folder or Parquet")
    parser.add_argument(
        "--context-column", metavar="C", help="a name, or a number from 1: sentences that show the sense of x"
    )
    flags.add_strategy(parser)
    flags.add_output(parser, "OUT")


def run(args: Namespace) -> None:
    from linker_spark.pipelines.predict import predict

    counts = predict(
        args.model,
        args.pairs,
        args.output,
        context_column=args.context_column,
        overwrite=args.overwrite,
        **model_flags.predictor_keywords(args),
    )
    tally = ", ".join(f"{rows:,} {label}" for label, rows in counts.items())
    print(f"Wrote {sum(counts.values()):,} predictions to {args.output}: {tally}")
