"""Score a model on labelled pairs, and write a report."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli import flags, model_flags


def add_arguments(parser: ArgumentParser) -> None:
    model_flags.add_model(parser)
    parser.add_argument(
        "--pairs", required=True, metavar="FILE", help="labelled pairs, or a dataset folder for its test file"
    )
    flags.add_strategy(parser)
    flags.add_output(parser, "DIR")
    parser.add_argument("--sweep", metavar="DIR", help="an output of `sweep`, whose curves the report draws")


def run(args: Namespace) -> None:
    from linker_spark.evaluation.metrics import describe_metrics
    from linker_spark.io.storage import locate
    from linker_spark.pipelines.evaluate import REPORT_FILE, evaluate
    from linker_spark.pipelines.sweep import read_curves

    metrics = evaluate(
        args.model,
        args.pairs,
        args.output,
        curves=args.sweep and read_curves(args.sweep),
        overwrite=args.overwrite,
        **model_flags.predictor_keywords(args),
    )
    print(describe_metrics(metrics), f"Report: {locate(args.output) / REPORT_FILE}", sep="\n")
