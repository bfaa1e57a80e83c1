"""Extract paths, train, evaluate and write a report, all in one go."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli import flags, model_flags


def add_arguments(parser: ArgumentParser) -> None:
    model_flags.add_dataset(parser)
    flags.add_repeatable(
        parser, "--graph", default=[], metavar="GRAPH", help="graphs to search (default: wordnet)"
    )
    flags.add_output(parser, "DIR")
    flags.add_search(parser)
    model_flags.add_training(parser)


def run(args: Namespace) -> None:
    from linker_spark.evaluation.metrics import describe_metrics
    from linker_spark.io.storage import locate
    from linker_spark.pairs.datasets import open_dataset
    from linker_spark.pipelines.evaluate import EVALUATION, REPORT_FILE
    from linker_spark.pipelines.run import run as run_all
    from linker_spark.search.settings import SearchSettings

    trained, metrics = run_all(
        open_dataset(args.dataset, args.seed),
        args.output,
        title=locate(args.dataset).name,
        graphs=args.graph,
        search=SearchSettings(args.max_length, args.exact_terms),
        strategy=args.strategy,
        overwrite=args.overwrite,
        **model_flags.training_keywords(args),
    )
    folder = locate(args.output)
    print(*trained.describe(), sep="\n")
    if metrics is None:
        print("The dataset has no test split, so nothing was evaluated.")
    else:
        print(
            f"Test {describe_metrics(metrics)}",
            f"Report: {folder / EVALUATION / REPORT_FILE}",
            sep="\n",
        )
    print(f"Model: {folder / 'model'}")
