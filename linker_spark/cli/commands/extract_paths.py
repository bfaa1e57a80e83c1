"""Find all shortest paths between the terms of each pair."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli import flags


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_repeatable(parser, "--graph", metavar="GRAPH", help="graphs to search (default: wordnet)")
    flags.add_repeatable(parser, "--pairs", required=True, metavar="P", help="pair files or dataset folders")
    flags.add_output(parser, "PATHS")
    flags.add_search(parser)


def run(args: Namespace) -> None:
    from linker_spark.graph.store import BUNDLED_WORDNET
    from linker_spark.pipelines.extract_paths import extract_paths, read_terms
    from linker_spark.search.settings import SearchSettings

    stored = extract_paths(
        args.graph or [BUNDLED_WORDNET],
        read_terms(args.pairs),
        args.output,
        settings=SearchSettings(args.max_length, args.exact_terms),
        strategy=args.strategy,
        overwrite=args.overwrite,
        reads=args.pairs,
    )
    print(stored.summary())
