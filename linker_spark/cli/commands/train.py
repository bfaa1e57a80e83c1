"""Learn a model from labelled pairs and their paths."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli import flags, model_flags


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_repeatable(parser, "--paths", default=[], metavar="PATHS", help="paths of the dataset's pairs")
    flags.add_repeatable(
        parser, "--graph", default=[], metavar="GRAPH", help="a graph that has moved or is new"
    )
    model_flags.add_dataset(parser)
    flags.add_output(parser, "MODEL")
    flags.add_strategy(parser)
    model_flags.add_training(parser)


def run(args: Namespace) -> None:
    from linker_spark.pairs.datasets import open_dataset
    from linker_spark.pipelines.train import train

    trained = train(
        args.paths,
        open_dataset(args.dataset, args.seed),
        args.output,
        graphs=args.graph,
        strategy=args.strategy,
        overwrite=args.overwrite,
        **model_flags.training_keywords(args),
    )
    print(*trained.describe(), f"Wrote the model to {args.output}", sep="\n")
