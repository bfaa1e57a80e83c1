"""Times `predict` and `evaluate` on random pairs of WordNet's terms, and watches the driver's memory."""

import argparse
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.compute as pc
from harness import LINKER, job, time_command, time_floor

from linker_spark.graph.store import BUNDLED_WORDNET, open_graph

_ROWS_AT_ONCE = 500_000


def write_pairs(file: Path, count: int) -> None:
    """Tab-separated pairs, of which one in ten is labelled true."""
    terms = (open_graph(BUNDLED_WORDNET).folder / "nodes").read_table(pa.schema({"term": pa.string()}))[
        "term"
    ]
    terms, rng = terms.drop_null().combine_chunks(), np.random.default_rng(0)
    with file.open("w", encoding="utf-8") as stream:
        stream.write("x\ty\tlabel\n")
        for start in range(0, count, _ROWS_AT_ONCE):
            size = min(_ROWS_AT_ONCE, count - start)
            x, y = (terms.take(rng.integers(len(terms), size=size)) for _ in "xy")
            labels = pc.if_else(rng.random(size) < 0.1, "true\n", "false\n")
            stream.write("".join(pc.binary_join_element_wise(x, y, labels, "\t").to_pylist()))


@contextmanager
def driver_memory() -> Iterator[list[int]]:
    """Yields a list of one item: the most resident bytes of the Python process that runs the command."""
    peak, finished = [0], threading.Event()

    def watch() -> None:
        while not finished.wait(0.2):
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if "--output" in child.cmdline() and child.name().startswith(("python", "linker")):
                        peak[0] = max(peak[0], child.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        finished.set()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the pairs, which a second run reuses, and the outputs")
    parser.add_argument("--pairs", type=int, nargs="+", default=[2_000_000])
    parser.add_argument(
        "--commands", nargs="+", choices=["predict", "evaluate"], default=["predict", "evaluate"]
    )
    parser.add_argument(
        "--interfaces", nargs="+", choices=["linker", "spark-submit"], default=["spark-submit"]
    )
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    floor, output = time_floor(), args.folder / "output"
    print(
        f"The floor is {floor:.1f} s.\n| Pairs | Command | Seconds | Floors | µs a pair | Driver's Python |"
    )
    for count in args.pairs:
        if not (file := args.folder / f"pairs-{count}.tsv").exists():
            write_pairs(file, count)
        for command in args.commands:
            for interface in args.interfaces:
                start = [LINKER, command] if interface == "linker" else job(command)
                with driver_memory() as peak:
                    took = time_command([*start, "--model", "is-a", "--pairs", file, "--output", output])
                shutil.rmtree(output)
                figures = (
                    f"{took:.1f} | {took / floor:.1f} | {took / count * 1e6:.1f} | {peak[0] / 1e6:,.0f} MB"
                )
                print(f"| {count:,} | `{command}` by `{interface}` | {figures} |", flush=True)


if __name__ == "__main__":
    main()
