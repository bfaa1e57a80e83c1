"""Trains on a million labelled pairs over 5,000 edge types, under two partitionings.

The paths are random, with edge types of Zipf frequency. A planted whitelist gives the labels, and
3% of them are then flipped.
"""

import argparse
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from harness import ENVIRONMENT, job

from linker_spark import schemas
from linker_spark.io.outputs import write_output
from linker_spark.io.provenance import GRAPH, Resource
from linker_spark.models.scores import f_beta
from linker_spark.models.trained import load_model
from linker_spark.search.settings import Found
from linker_spark.search.stored import PATHS, describe, write_part

TYPES, PLANTED_SHARE, NOISE, BETA2 = 5000, 0.3, 0.03, 0.25
LAYOUTS = ((8, 2), (13, 7))  # stored parts, and Spark's default parallelism


def generate(pairs: int) -> tuple[pa.Table, pa.Table, np.ndarray, float]:
    """Labelled pairs, their paths, each path's pair, and the planted whitelist's F."""
    random = np.random.default_rng(0)
    pair = np.repeat(np.arange(pairs), random.integers(1, 6, pairs))
    lengths = random.integers(1, 4, pairs)[pair] + 2
    ends = np.cumsum(lengths)
    frequency = 1 / np.arange(1, TYPES - 1)
    step = random.choice(TYPES - 2, ends[-1], p=frequency / frequency.sum())
    step[ends - lengths], step[ends - 1] = TYPES - 2, TYPES - 1
    names = pa.array([*(f"-P{number}->" for number in range(TYPES - 2)), "-label->", "<-label-"])
    planted = np.append(random.random(TYPES - 2) < PLANTED_SHARE, [True, True])
    accepted = np.bincount(pair, np.logical_and.reduceat(planted[step], ends - lengths)) > 0
    label = accepted ^ (random.random(pairs) < NOISE)

    x, y = (pc.binary_join_element_wise(end, pa.array(np.arange(pairs)).cast("string"), " ") for end in "xy")
    steps = pa.ListArray.from_arrays(np.append(0, ends).astype(np.int32), names.take(step))
    paths = with_schema(schemas.PATHS, x=x.take(pair), y=y.take(pair), steps=steps)
    score = f_beta((accepted & label).sum(), (accepted & ~label).sum(), label.sum(), BETA2)
    return pa.table({"x": x, "y": y, "label": label}), paths, pair, score


def with_schema(schema: pa.Schema, **columns: pa.Array) -> pa.Table:
    rows = len(columns["x"])
    columns |= {"resource": pa.repeat("random", rows), "status": pa.repeat(schemas.FOUND, rows)}
    return pa.table([columns.get(field.name, pa.nulls(rows, field.type)) for field in schema], schema=schema)


def store(labelled: pa.Table, paths: pa.Table, pair: np.ndarray, parts: int, folder: Path) -> None:
    statuses = with_schema(schemas.PAIRS, x=labelled["x"], y=labelled["y"])
    with write_output(folder, PATHS, inputs={}, settings={"max_length": 8, "exact_terms": True}) as output:
        for part in range(parts):
            own = (
                paths.filter(pair % parts == part),
                statuses.filter(np.arange(len(statuses)) % parts == part),
            )
            write_part(output.folder, f"part-{part}", Found(*own, schemas.LAYERS.empty_table()))
        describe(output, [Resource("random", GRAPH, "nowhere", "0")])


def peak_driver_memory(argv: list[str]) -> tuple[int, int]:
    """Of the JVM, which in local mode is the executor too, and of the driver's Python."""
    jvm, peaks = psutil.Popen(argv, env=ENVIRONMENT, stdout=subprocess.DEVNULL), [0, 0]
    while jvm.poll() is None:
        with suppress(psutil.Error):
            drivers = [child for child in jvm.children() if "pyspark.daemon" not in child.cmdline()]
            peaks = np.maximum(peaks, [jvm.memory_info().rss, sum(d.memory_info().rss for d in drivers)])
        time.sleep(0.05)
    if jvm.returncode:
        raise SystemExit(f"{argv} failed")
    return peaks[0], peaks[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("flags", nargs="*", help="more flags for train, after --")
    args = parser.parse_args()
    labelled, paths, pair, planted_score = generate(args.pairs)
    print(f"{len(labelled):,} pairs, {len(paths):,} paths; the planted whitelist has F = {planted_score:.4f}")
    learned = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        pq.write_table(labelled, folder / "train.parquet")
        for parts, parallelism in LAYOUTS:
            stored, model = folder / f"paths-{parts}", folder / f"model-{parts}"
            store(labelled, paths, pair, parts, stored)
            command = job(
                "train", "--driver-memory", "640m", "--conf", f"spark.default.parallelism={parallelism}"
            )
            command += ["--paths", str(stored), "--dataset", temporary, "--output", str(model)]
            started = time.perf_counter()
            jvm, python = peak_driver_memory([*command, "--match", "shortest", *args.flags])
            seconds, trained = time.perf_counter() - started, load_model(model)
            learned.append(trained.model.types)
            print(
                f"{parts} parts, parallelism {parallelism}: {seconds:.0f} s, JVM {jvm / 1e9:.2f} GB, "
                f"Python {python / 1e9:.2f} GB, "
                f"{len(learned[-1]):,} of {trained.training['edge_types']:,} types, "
                f"F = {trained.training['fitted']['f_beta']:.4f}",
                flush=True,
            )
    print("the same whitelist" if len(set(learned)) == 1 else "DIFFERENT whitelists")


if __name__ == "__main__":
    main()
