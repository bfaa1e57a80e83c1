"""How often `--min-precision` holds on fresh pairs, and how much recall it keeps.

Each shuffle of a dataset gives some rows to train on, and the rest are the fresh pairs. A run that is
refused is trained again with the precision that the refusal offers.
"""

import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from paper_data import ALL_GRAPHS, data_parser, open_workbench

from linker_spark.evidence.paths import Examples
from linker_spark.models.base import BINARY
from linker_spark.models.guarantee import PrecisionNotPromisedError
from linker_spark.models.scores import classification_scores
from linker_spark.models.trained import TrainedModel
from linker_spark.models.training import labelled_examples, train_model
from linker_spark.pairs.files import read_pairs


def run(train: Callable[..., TrainedModel], fresh: Examples, precision: float) -> dict[str, Any] | None:
    """The fresh pairs' scores, with the precision that was promised. None if none could be."""
    try:
        trained = train(min_precision=precision)
    except PrecisionNotPromisedError as refusal:
        if refusal.offer is None:
            return None
        trained = train(min_precision=(precision := refusal.offer))
    predicted = trained.model.classify(fresh.evidence)[fresh.pair]
    return classification_scores(fresh.labels, predicted, BINARY) | {"promised": precision}


def summary(runs: list[dict[str, Any]]) -> str:
    """How many runs kept their promise, and their mean scores."""
    if not runs:
        return "0"
    held = sum(own["precision"] >= own["promised"] for own in runs)
    means = (
        f"{n} {statistics.mean(own[n] for own in runs):.2f}" for n in ("promised", "precision", "recall")
    )
    return f"{len(runs)}, held in {held}; mean {', '.join(means)}"


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--rows", type=int, default=300, help="how many to train on")
    parser.add_argument("--graphs", type=int, default=1, help="how many of the five, WordNet first")
    parser.add_argument("--precision", type=float, nargs="+", default=[0.8])
    parser.add_argument("--method", default="whitelist")
    parser.add_argument("--vectors")
    parser.add_argument("--reader")
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 120), metavar=("FROM", "TO"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workbench = open_workbench(args, scratch)
        rows = read_pairs(workbench.find(args.dataset, "pairs"), labelled=True)
        sources = workbench.sources(args.dataset, ALL_GRAPHS[: args.graphs])
        options = {"vectors": args.vectors, "reader": args.reader}
        results: dict[float, list[dict[str, Any]]] = {precision: [] for precision in args.precision}
        for seed in range(*args.seeds):
            labelled, rest = np.split(np.random.default_rng(seed).permutation(len(rows)), [args.rows])
            train = partial(
                train_model, args.method, rows.take(labelled), None, sources, seed=seed, **options
            )
            fresh = labelled_examples([rows.take(rest)], sources, BINARY)
            for precision, runs in results.items():
                runs += filter(None, [run(train, fresh, precision)])
    for precision, runs in results.items():
        print(f"{args.method}, {args.dataset} at {args.rows} rows, asking for {precision:g}")
        print(f"  granted: {summary([own for own in runs if own['promised'] == precision])}")
        print(f"  offered less: {summary([own for own in runs if own['promised'] < precision])}")


if __name__ == "__main__":
    main()
