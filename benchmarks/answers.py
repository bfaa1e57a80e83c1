"""Times the ways of getting answers out of a whitelist.

python benchmarks/answers.py --graph WIKIDATA_SAMPLE --dataset PROPER2015
"""

import argparse
import statistics
import tempfile
import time

import numpy as np
from harness import LINKER, job, time_command, time_floor

from linker_spark import Predictor
from linker_spark.pairs.files import read_pairs


def service(graph: str, dataset: str, folder: str) -> None:
    time_command([LINKER, "run", "--graph", graph, "--dataset", dataset, "--output", f"{folder}/run"])
    predictor, file = Predictor(f"{folder}/run"), read_pairs(dataset)
    pairs = list(zip(file.x.to_pylist(), file.y.to_pylist(), strict=True))
    for name, ask in (("holds", predictor.holds), ("explain", predictor.explain)):
        timings = []
        for x, y in [*pairs[:20], *pairs]:
            started = time.perf_counter()
            ask(x, y)
            timings.append(1000 * (time.perf_counter() - started))
        median, tail = np.percentile(timings[20:], [50, 99])
        print(f"Predictor.{name}: median {median:.2f} ms, 99th percentile {tail:.2f} ms")


def commands(folder: str) -> None:
    for name, flags in {
        "--help": ["--help"],
        "explain": ["explain", "--model=is-a", "cat", "animal"],
        "explain, unknown term": ["explain", "--model=is-a", "elephnt", "animal"],
        "explain --context": ["explain", "--model=is-a", "--context=He caught a bass.", "bass", "fish"],
        "demo": ["demo", f"--output={folder}/demo"],
    }.items():
        print(f"linker {name}: {statistics.median(time_command([LINKER, *flags]) for _ in range(3)):.2f} s")
    floor = time_floor()
    seconds = time_command([*job("expand"), "--model=basic", f"--output={folder}/expanded"])
    print(f"floor: {floor:.1f} s")
    print(f"expand, all of WordNet under basic: {seconds:.1f} s, {seconds / floor:.1f} x the floor")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graph", required=True)
    parser.add_argument("--dataset", required=True)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        service(args.graph, args.dataset, scratch)
        commands(scratch)


if __name__ == "__main__":
    main()
