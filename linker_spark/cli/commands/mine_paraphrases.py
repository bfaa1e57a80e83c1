"""Mine predicate paraphrases from dated headlines or tweets, or add days to those already mined."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli.flags import add_repeatable, add_spacy_model
from linker_spark.text.paraphrases.settings import DATE_ORDERS, SCORES, NewsColumns


def add_arguments(parser: ArgumentParser) -> None:
    add_repeatable(
        parser,
        "--input",
        required=True,
        metavar="P",
        help="files, folders or globs of TSV, CSV, JSON, Parquet or a day's texts",
    )
    parser.add_argument("--output", required=True, metavar="DIR", help="the folder to write or add to")
    parser.add_argument("--overwrite", action="store_true", help="discard the days that the folder holds")
    for role in ("date", "text", "id"):
        parser.add_argument(
            f"--{role}-column", metavar="C", help="a name, or a number from 1 (default: found from the file)"
        )
    parser.add_argument("--date-order", choices=DATE_ORDERS, help="of dates such as 03/04/2014")
    add_spacy_model(parser)
    parser.add_argument(
        "--score",
        choices=SCORES,
        default=SCORES[0],
        help="what to rank by; spread favours rules seen on many days (default: %(default)s)",
    )


def run(args: Namespace) -> None:
    from linker_spark.pipelines.mine_paraphrases import mine_paraphrases

    counts = mine_paraphrases(
        args.input,
        args.output,
        columns=NewsColumns(args.date_column, args.text_column, args.id_column, args.date_order),
        spacy_model=args.spacy_model,
        score=args.score,
        overwrite=args.overwrite,
    )["counts"]
    print(", ".join(f"{name}: {count:,}" for name, count in counts.items()), "in", args.output)
