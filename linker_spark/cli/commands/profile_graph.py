"""Report a graph's components, hubs and edge types, and how many of some pairs it connects."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli.flags import add_output, add_repeatable


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--graph", required=True, help="the graph to profile")
    add_repeatable(parser, "--pairs", default=[], metavar="P", help="pair files or dataset folders")
    add_output(parser, "DIR")


def run(args: Namespace) -> None:
    from linker_spark.cli.summaries import summarise
    from linker_spark.graph.store import open_graph
    from linker_spark.io.storage import locate
    from linker_spark.pairs.files import distinct_pairs, read_pairs
    from linker_spark.pipelines.profile_graph import profile_graph

    pairs = distinct_pairs(map(read_pairs, args.pairs)) if args.pairs else None
    profile_graph(
        open_graph(args.graph), args.output, pairs=pairs, overwrite=args.overwrite, reads=args.pairs
    )
    print(summarise(locate(args.output)))
