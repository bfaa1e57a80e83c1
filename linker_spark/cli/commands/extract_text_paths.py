"""Find the dependency paths that join pairs in a corpus, or without --pairs harvest is-a pairs from it."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli.flags import add_output, add_repeatable, add_spacy_model
from linker_spark.errors import LinkerError
from linker_spark.text.corpus.settings import TextSettings


def add_arguments(parser: ArgumentParser) -> None:
    add_repeatable(
        parser,
        "--corpus",
        required=True,
        metavar="P",
        help="files or folders of plain text, JSON lines, Parquet, WikiExtractor output or CoNLL-U",
    )
    add_repeatable(parser, "--pairs", metavar="P", help="pair files, dataset folders or Parquet")
    add_output(parser, "PATHS")
    parser.add_argument("--name", help="the corpus's name as a resource (default: its folder's)")
    add_spacy_model(parser)
    parser.add_argument(
        "--text-column",
        default=TextSettings.text_column,
        metavar="C",
        help="the text's field in JSON lines or Parquet (default: %(default)s)",
    )
    parser.add_argument(
        "--max-length",
        type=int,
        default=TextSettings.max_length,
        metavar="N",
        help="the most nodes in a path besides x and y (default: %(default)s)",
    )
    harvest = parser.add_argument_group("without --pairs")
    harvest.add_argument("--rank", type=int, metavar="N", help="of the SVD of the PPMI scores (default: 50)")
    harvest.add_argument(
        "--min-count", type=int, metavar="N", help="sentences that a pair needs to be a triple (default: 1)"
    )


def run(args: Namespace) -> None:
    from linker_spark.pipelines.extract_text_paths import extract_text_paths, harvest_is_a

    settings = TextSettings(args.spacy_model, args.text_column, args.max_length)
    options = {"name": args.name, "settings": settings, "overwrite": args.overwrite}
    scoring = {name: value for name in ("rank", "min_count") if (value := getattr(args, name)) is not None}
    if not args.pairs:
        triples = harvest_is_a(args.corpus, args.output, **options, **scoring)["counts"]["triples"]
        print(f"{triples:,} is-a triples in {args.output.rstrip('/')}/triples")
    elif scoring:
        raise LinkerError("--rank and --min-count apply without --pairs. To leave out rare paths, see train.")
    else:
        print(extract_text_paths(args.corpus, args.pairs, args.output, **options).summary())
