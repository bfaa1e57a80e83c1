"""Join graphs into one where a mapping says that two concepts are the same."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli.flags import add_graph_output, add_repeatable


def add_arguments(parser: ArgumentParser) -> None:
    add_repeatable(parser, "--graph", required=True, metavar="GRAPH", help="two or more graphs")
    meaning = "two columns of keys, RDF with owl:sameAs, or a Wikidata dump; YAGO's WordNet classes need none"
    add_repeatable(parser, "--mapping", default=[], metavar="P", help=meaning)
    add_graph_output(parser)


def run(args: Namespace) -> None:
    from linker_spark.pipelines.link_graphs import link_graphs

    graph = link_graphs(
        args.graph,
        args.output,
        mappings=args.mapping,
        name=args.name,
        index=args.index,
        overwrite=args.overwrite,
    )
    print(graph.summary())
    skipped = (f"{count:,} left out because {fault}" for fault, count in graph.manifest["skipped"].items())
    print(f"{graph.manifest['counts']['links']:,} links", *skipped, sep="; ")
