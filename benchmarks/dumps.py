"""Times `build-graph` on generated dumps of 2.1 GB, against Spark's bare line count of the same file.

Both run as whole `spark-submit` processes with default settings, and so with a heap of 1 GB.
"""

import argparse
import gzip
import json
import tempfile
import time
from pathlib import Path

import orjson
import pyoxigraph
from generate_dumps import PACKERS, PARTS, SOURCES, dump
from harness import ROOT, SPARK_SUBMIT, job, peak_memory, time_command

PARSERS = {
    "wikidata": ("orjson", lambda text: sum(1 for line in text.splitlines() if orjson.loads(line[:-1]))),
    "freebase": (
        "pyoxigraph",
        lambda text: sum(1 for _ in pyoxigraph.parse(text, pyoxigraph.RdfFormat.N_TRIPLES, lenient=True)),
    ),
}


def time_build(format: str, file: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--format", format, "--input", file, "--output", f"{folder}/graph"]
        with peak_memory() as peak:
            seconds = time_command([*job("build_graph"), *flags])
        manifest = json.loads(Path(folder, "graph", "manifest.json").read_text())
    index, counts = manifest["index_seconds"], manifest["counts"]
    print(
        f"{file.name}: build {seconds - index:.1f} s, index {index} s, peak {peak[0] / 1e9:.1f} GB, "
        f"{counts['records']:,} records, {counts['nodes']:,} nodes, {counts['edges']:,} edges"
    )
    return seconds - index


def time_parser(folder: Path, format: str) -> None:
    """On one core, with the text already unpacked in memory."""
    name, parse = PARSERS[format]
    seconds = 0.0
    for part in range(PARTS):
        text = gzip.decompress((folder / "parts" / f"{format}-{part}.gz").read_bytes())
        started = time.process_time()
        parse(text)
        seconds += time.process_time() - started
    print(f"{format}: {name} parses it in {seconds:.1f} CPU s")


def main() -> None:
    steps = [*PACKERS, "tenth", "parser"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the dumps are, or are to be written")
    parser.add_argument("--formats", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--steps", nargs="+", choices=steps, default=steps)
    args = parser.parse_args()
    for format in args.formats:
        for suffix in (step for step in args.steps if step in PACKERS):
            file = dump(args.folder, format, suffix)
            build = time_build(format, file)
            count = time_command([SPARK_SUBMIT, ROOT / "benchmarks" / "count_lines.py", file])
            print(f"{file.name}: line count {count:.1f} s, so the build takes {build / count:.2f} times that")
        if "tenth" in args.steps:
            time_build(format, dump(args.folder, format, "gz", PARTS // 10))
        if "parser" in args.steps:
            dump(args.folder, format, "gz")
            time_parser(args.folder, format)


if __name__ == "__main__":
    main()
