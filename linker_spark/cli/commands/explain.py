"""Say whether the relation holds for one pair, and why."""

import json
from argparse import ArgumentParser, Namespace

from linker_spark.cli import model_flags


def add_arguments(parser: ArgumentParser) -> None:
    # One value a flag, or `--graph wordnet cat animal` would name three graphs.
    model_flags.add_model(parser, several_values=False)
    parser.add_argument("--context", metavar="SENTENCE", help="a sentence that shows the sense of X")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("x", metavar="X")
    parser.add_argument("y", metavar="Y")


def run(args: Namespace) -> None:
    from linker_spark.inference.predictor import Predictor

    predictor = Predictor(args.model, **model_flags.predictor_keywords(args))
    explanation = predictor.explain(args.x, args.y, args.context)
    print(json.dumps(explanation.to_dict(), ensure_ascii=False) if args.json else explanation)
