"""Cut a graph down to some edge types, or to the neighbourhood of some terms."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli.flags import add_graph_output, add_properties, add_repeatable
from linker_spark.errors import LinkerError
from linker_spark.log import log


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--graph", required=True, help="the graph to cut")
    add_graph_output(parser)
    add_properties(parser)
    parser.add_argument(
        "--terms", metavar="P", help="keep what lies near the terms in this file, one to a line"
    )
    add_repeatable(parser, "--term", default=[], metavar="TERM", help="or near this term")
    add_repeatable(parser, "--pairs", default=[], metavar="P", help="or near the terms of these pairs")
    parser.add_argument("--hops", type=int, default=2, help="how far from the terms' concepts (default: 2)")
    parser.add_argument(
        "--outgoing", action="store_true", help="hop only along edges, so that a class brings no members"
    )


def run(args: Namespace) -> None:
    import pyarrow as pa

    from linker_spark.graph.store import open_graph
    from linker_spark.io.term_files import read_terms
    from linker_spark.pairs.files import read_pairs
    from linker_spark.pipelines.subgraph import Cut, cut_graph, wanted_types
    from linker_spark.search.ends import nodes_of_queries
    from linker_spark.search.lookup import spark_candidates
    from linker_spark.terms import normalise_queries

    graph = open_graph(args.graph)
    cut = Cut(args.keep_properties, args.drop_properties, args.hops, args.outgoing)
    wanted_types(graph, cut)  # a mistyped key should not wait for Spark
    seeds = None
    if args.terms or args.term or args.pairs:
        given = [
            normalise_queries(pa.array(args.term, pa.string())),
            *([read_terms(args.terms)] if args.terms else []),
        ]
        given += [end for file in map(read_pairs, args.pairs) for end in (file.x, file.y)]
        queries = pa.chunked_array(given).unique()
        nodes = nodes_of_queries(queries, spark_candidates(graph))
        if not len(nodes):
            raise LinkerError(f"{graph.name} knows none of the {len(queries):,} terms.")
        log.info("%s knows %d of the %d terms", graph.name, len(nodes["query"].unique()), len(queries))
        seeds = nodes["id"]
    elif not (cut.keep_properties or cut.drop_properties):
        raise LinkerError(
            "Say what to keep: --keep-properties, --drop-properties, --terms, --term or --pairs."
        )
    piece = cut_graph(
        graph,
        args.output,
        cut,
        seeds=seeds,
        name=args.name,
        index=args.index,
        overwrite=args.overwrite,
        reads=[*filter(None, [args.terms]), *args.pairs],
    )
    print(piece.summary())
