"""Make labelled pairs from a graph's own edges, with hard negatives."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli.flags import add_output, add_repeatable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--graph", default="wordnet", help="the graph to draw from (default: wordnet)")
    add_repeatable(
        parser, "--edge-types", default=[], metavar="KEY", help="edges from x to y, by key or name"
    )
    add_repeatable(parser, "--reversed-edge-types", default=[], metavar="KEY", help="edges from y to x")
    parser.add_argument("--positives", type=int, default=2000, metavar="N", help="at most (default: 2000)")
    parser.add_argument(
        "--negatives", type=float, default=1, metavar="R", help="for each positive (default: 1)"
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="of the draw and the split (default: 0)"
    )
    add_output(parser, "DIR")


def run(args: Namespace) -> None:
    from linker_spark.cli.summaries import summarise
    from linker_spark.graph.store import open_graph
    from linker_spark.io.storage import locate
    from linker_spark.pipelines.make_dataset import Recipe, make_dataset

    recipe = Recipe(args.edge_types, args.reversed_edge_types, args.positives, args.negatives, args.seed)
    make_dataset(open_graph(args.graph), args.output, recipe, overwrite=args.overwrite)
    print(summarise(locate(args.output)))
