"""Trains on millions of labelled pairs as a Spark job whose driver may receive 64 MB at a time.

`wordnet` trains with the default matching. A fifth of its pairs are a term and one of its ancestors,
a fifth are a term and a child, sibling or uncle, and the rest are random.
`types` has random stored paths over 5,000 edge types of Zipf frequency, and a planted whitelist.
In both, 3% of the labels are flipped.
"""

import argparse
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from harness import ENVIRONMENT, job

from linker_spark import schemas
from linker_spark.graph.store import BUNDLED_WORDNET, open_graph
from linker_spark.io.outputs import write_output
from linker_spark.io.provenance import GRAPH, Resource
from linker_spark.models.scores import f_beta
from linker_spark.models.trained import load_model
from linker_spark.search.settings import Found
from linker_spark.search.stored import PATHS, Part, describe_parts, write_part

TYPES, PLANTED_SHARE, NOISE, BETA2 = 5000, 0.3, 0.03, 0.25
PAIRS_PER_PARTITION, STORED_PARTS = 12_500, 8
IS_A = ["WN_HYPERNYM", "WN_INSTANCE_HYPERNYM"]


def write_wordnet(pairs: int, folder: Path) -> list[str]:
    """Writes the labelled pairs, and returns the flags that name their resource."""
    random, graph = np.random.default_rng(0), open_graph(BUNDLED_WORDNET)
    nodes = (graph.folder / "nodes").read_table(schemas.NODES).filter(pc.field("term").is_valid())
    edges = (graph.folder / "edges").read_table(schemas.EDGES).to_pandas()
    types = graph.edge_types.to_pandas().set_index("type").loc[edges["type"]]
    senses = edges[types["naming"].to_numpy()]
    upward = edges[types["key"].isin(IS_A).to_numpy()]

    def step(starts: np.ndarray, src: pd.Series, dst: pd.Series) -> np.ndarray:
        """Along a random edge from each start, or nowhere if it has none."""
        order = np.argsort(src.to_numpy())
        low, high = (np.searchsorted(src.to_numpy()[order], starts, side) for side in ("left", "right"))
        chosen = (low + random.random(len(starts)) * (high - low)).astype(int).clip(max=len(order) - 1)
        return np.where(high > low, dst.to_numpy()[order[chosen]], -1)

    def walks(*legs: tuple[pd.Series, pd.Series]) -> pd.DataFrame:
        x = random.choice(senses["src"], pairs // 5)
        y = step(x, senses["src"], senses["dst"])
        for src, dst in legs:
            y = step(y, src, dst)
        ends = pd.DataFrame({"x": x, "y": step(y, senses["dst"], senses["src"])})
        return ends[ends["y"] >= 0]

    up, down = (upward["src"], upward["dst"]), (upward["dst"], upward["src"])
    true = pd.concat(walks(*[up] * length) for length in range(1, 9))
    near = pd.concat([walks(down), walks(up, down), walks(up, up, down)])
    far = pd.DataFrame({end: random.choice(nodes["id"], 2 * pairs) for end in "xy"})
    true, near = (own.drop_duplicates().sample(frac=1, random_state=0)[: pairs // 5] for own in (true, near))
    rows = pd.concat([true.assign(label=True), near.assign(label=False), far.assign(label=False)])
    rows = rows.drop_duplicates(["x", "y"])[:pairs].sample(frac=1, random_state=0)
    terms = {end: nodes["term"].take(pc.index_in(pa.array(rows[end]), nodes["id"])) for end in "xy"}
    label = rows["label"].to_numpy() ^ (random.random(pairs) < NOISE)
    pq.write_table(pa.table(terms | {"label": label}), folder / "train.parquet", row_group_size=100_000)
    return ["--graph", BUNDLED_WORDNET]


def write_types(pairs: int, folder: Path) -> list[str]:
    """As `write_wordnet`, with a paths folder."""
    labelled, paths, pair, planted_score = generate(pairs)
    print(f"{len(paths):,} paths; the planted whitelist has F = {planted_score:.4f}")
    pq.write_table(labelled, folder / "train.parquet", row_group_size=100_000)
    store(labelled, paths, pair, STORED_PARTS, folder / "paths")
    return ["--paths", str(folder / "paths"), "--match", "shortest"]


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
        written = []
        for part in range(parts):
            own = (
                paths.filter(pair % parts == part),
                statuses.filter(np.arange(len(statuses)) % parts == part),
            )
            found = Found(*own, schemas.LAYERS.empty_table())
            write_part(output.folder, f"part-{part}", found)
            written.append(Part.of(found, f"part-{part}"))
        describe_parts(output, [Resource("random", GRAPH, "nowhere", "0")], {"random": written})


def peak_driver_memory(argv: list[str]) -> tuple[int, int]:
    """Of the JVM, which in local mode is the executor too, and of the driver's Python."""
    jvm, peaks = psutil.Popen(argv, env=ENVIRONMENT, stdout=subprocess.DEVNULL), [0, 0]
    while jvm.poll() is None:
        with suppress(psutil.Error):
            drivers = [child for child in jvm.children() if "pyspark.daemon" not in child.cmdline()]
            peaks = np.maximum(peaks, [jvm.memory_info().rss, sum(d.memory_info().rss for d in drivers)])
        time.sleep(0.5)
    if jvm.returncode:
        raise SystemExit(f"{argv} failed")
    return peaks[0], peaks[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=list(CASES))
    parser.add_argument("--pairs", type=int, help="default: 5,000,000 for wordnet, and 1,000,000 for types")
    parser.add_argument("--partitions", type=int, help=f"default: one for {PAIRS_PER_PARTITION:,} pairs")
    args = parser.parse_args()
    write, default_pairs = CASES[args.case]
    pairs = args.pairs or default_pairs
    partitions = args.partitions or max(2, pairs // PAIRS_PER_PARTITION)
    settings = {
        "driver.memory": "2g",
        "driver.maxResultSize": "64m",
        "default.parallelism": partitions,
        "sql.shuffle.partitions": partitions,
    }
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        command = job(
            "train", *(word for key, value in settings.items() for word in ("--conf", f"spark.{key}={value}"))
        )
        command += [*write(pairs, folder), "--dataset", temporary, "--output", str(folder / "model")]
        started = time.perf_counter()
        jvm, python = peak_driver_memory([*command, "--fitness", "spark"])
        seconds, trained = time.perf_counter() - started, load_model(folder / "model")
    print(*trained.describe()[:20], sep="\n")
    print(
        f"{pairs:,} pairs in {partitions} partitions: {seconds:.0f} s, JVM {jvm / 1e9:.2f} GB, "
        f"Python {python / 1e9:.2f} GB, "
        f"{len(trained.model.types):,} of {trained.training['edge_types']:,} types, "
        f"F = {trained.training['fitted']['f_beta']:.4f}"
    )


CASES = {"wordnet": (write_wordnet, 5_000_000), "types": (write_types, 1_000_000)}

if __name__ == "__main__":
    main()
