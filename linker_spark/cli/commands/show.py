"""Summarise any output folder."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", help="a graph, paths, a model or any other output; or wordnet")
    parser.add_argument("predicate", nargs="?", help="of a paraphrases folder: list what else says this")
    parser.add_argument("--all", action="store_true", help="list every row, such as every edge type")


def run(args: Namespace) -> None:
    from linker_spark.cli.summaries import summarise

    if args.predicate:
        from linker_spark.cli.paraphrase_listing import list_paraphrases

        print(list_paraphrases(args.folder, args.predicate, in_full=args.all))
        return
    print(summarise(args.folder, in_full=args.all))
