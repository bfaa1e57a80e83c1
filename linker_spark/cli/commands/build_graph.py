"""Read a dump, an ontology, a thesaurus or some tables into a graph."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli.flags import add_graph_output, add_properties, add_repeatable
from linker_spark.readers.settings import AUTO, FORMATS, ReadSettings


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=FORMATS,
        help="what the input is (default: what its name and its first lines show)",
    )
    add_repeatable(
        parser, "--input", required=True, metavar="P", help="files, folders or globs, packed or not"
    )
    add_repeatable(parser, "--labels", default=[], metavar="P", help="for triples: rows of id and term")
    add_repeatable(
        parser, "--names", default=[], metavar="P", help="for triples: rows of id and display name"
    )
    add_repeatable(
        parser,
        "--column",
        default=[],
        metavar="ROLE=COLUMN",
        help="which column of a table fills a role, by its heading or its number, such as predicate=kind",
    )
    add_graph_output(parser)
    parser.add_argument(
        "--language", default=ReadSettings.language, help="of the terms (default: %(default)s)"
    )
    parser.add_argument("--limit", type=int, metavar="N", help="read only the first N lines of each file")
    add_properties(parser)
    add_repeatable(
        parser, "--include", default=[], metavar="GROUP", help="what the format omits, such as categories"
    )
    parser.add_argument(
        "--max-rejected",
        type=float,
        default=ReadSettings.max_rejected,
        metavar="SHARE",
        help="fail if more of a file's records than this are bad (default: %(default)s)",
    )


def run(args: Namespace) -> None:
    from linker_spark.cli.summaries import Section, render
    from linker_spark.pipelines.build_graph import build_graph

    settings = ReadSettings(
        args.format or AUTO,
        args.language.lower(),
        args.limit,
        tuple(args.keep_properties),
        tuple(args.drop_properties),
        tuple(args.include),
        args.max_rejected,
        tuple(args.column),
    )
    graph = build_graph(
        args.input,
        args.output,
        settings,
        labels=args.labels,
        names=args.names,
        name=args.name,
        index=args.index,
        overwrite=args.overwrite,
    )
    print(graph.summary())
    print(render(Section("Some edges", [(edge,) for edge in graph.manifest["examples"]]), in_full=True))
    if left_out := graph.manifest["skipped"] | graph.manifest["rejected"]:
        print(render(Section("Left out", [(count, why) for why, count in left_out.items()]), in_full=True))
