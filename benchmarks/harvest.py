"""Harvests is-a pairs from a corpus, and ranks all of a dataset's rows by each of the three scores."""

import argparse
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from harness import LINKER, time_command
from sklearn.metrics import average_precision_score

from linker_spark.pairs.files import read_pairs

IS_A_LABELS = ["true", "hyper", "isa"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("output", type=Path, help="a second run reuses it")
    parser.add_argument("datasets", nargs="+", type=Path)
    args = parser.parse_args()
    if not (args.output / "manifest.json").exists():
        time_command([LINKER, "extract-text-paths", "--corpus", args.corpus, "--output", args.output])
    matched = {(row["x"], row["y"]): row for row in pq.read_table(args.output / "scores").to_pylist()}
    factors = pq.read_table(args.output / "factors").to_pandas().set_index("term")
    as_x, as_y = factors["as_x"].to_dict(), factors["as_y"].to_dict()
    for dataset in args.datasets:
        file = read_pairs(dataset, labelled=True)
        pairs = list(zip(file.x.to_pylist(), file.y.to_pylist(), strict=True))
        truth = np.isin([label.lower() for label in file.labels.to_pylist()], IS_A_LABELS)
        scores = {name: [matched.get(pair, {}).get(name, 0) for pair in pairs] for name in ("count", "ppmi")}
        scores["spmi"] = [as_x[x] @ as_y[y] if x in as_x and y in as_y else 0 for x, y in pairs]
        seen = np.array(scores["count"]) > 0
        print(
            f"{dataset.name}: {truth.mean():.3f} true",
            f"matched pairs have precision {truth[seen].mean():.3f} at recall {seen[truth].mean():.3f}",
            *(f"{name} {average_precision_score(truth, own):.3f}" for name, own in scores.items()),
            sep="; ",
        )


if __name__ == "__main__":
    main()
