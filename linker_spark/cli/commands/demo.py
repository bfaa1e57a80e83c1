"""Learn is-a and part-of from the bundled examples and WordNet, and explain a few answers."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from linker_spark.log import log

_EXAMPLES = Path(__file__).parents[2] / "data" / "examples"
_QUESTIONS = {
    "is-a": [("cat", "animal"), ("wheel", "car"), ("Einstein", "physicist"), ("elephnt", "animal")],
    "part-of": [("wheel", "car"), ("animal", "cat"), ("car", "automobile")],
}
# A car inherits the wheels of a wheeled vehicle, but a path of kinds alone is no part.
_OPTIONS: dict[str, dict[str, Any]] = {"part-of": {"require": ["part of"]}}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--output", default="out/demo", metavar="DIR", help="where to write both runs (default: out/demo)"
    )


def run(args: Namespace) -> None:
    from linker_spark.evaluation.metrics import describe_metrics
    from linker_spark.inference.predictor import Predictor
    from linker_spark.io.storage import locate
    from linker_spark.pairs.datasets import open_dataset
    from linker_spark.pipelines.evaluate import EVALUATION, REPORT_FILE
    from linker_spark.pipelines.run import run as run_all

    log.setLevel(logging.WARNING)  # every step takes a moment, and progress would bury the results
    for relation, questions in _QUESTIONS.items():
        print(f"== {relation} ==", flush=True)
        folder = locate(args.output) / relation
        trained, metrics = run_all(
            open_dataset(_EXAMPLES / relation),
            folder,
            title=relation,
            overwrite=True,
            **_OPTIONS.get(relation, {}),
        )
        assert metrics is not None
        predictor = Predictor(trained)
        print(*trained.describe(), f"Test {describe_metrics(metrics)}", "", sep="\n")
        print(*(predictor.explain(x, y) for x, y in questions), sep="\n")
        print(f"\nReport: {args.output}/{relation}/{EVALUATION}/{REPORT_FILE}\n", flush=True)
    print(f"Ask your own: linker explain --model {args.output}/is-a/model violin instrument")
