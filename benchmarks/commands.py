"""Times every command through `spark-submit`, `linker` and Python, on inputs of three sizes.

It needs the text extra. Python is timed in a session that is already running, by the
DataFrame functions where a command has one.
"""

import argparse
import contextlib
import gzip
import io
import shlex
import shutil
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from generate_graph import generate
from harness import LINKER, ROOT, job, time_command, time_floor

import linker_spark
from linker_spark.cli.main import main as run_here
from linker_spark.runtime.spark import get_spark

# Entities of the graph, pairs, lines of the corpus and headlines.
SIZES = {"tiny": (1500, 200, 100, 200), "large": (50_000, 5000, 30_000, 4000)}
SIZES["ten times"] = tuple(10 * size for size in SIZES["large"])
INTERFACES = ("spark-submit", "linker", "Python")
# In order, for each reads what earlier ones wrote.
COMMANDS = {
    "build-graph": "--format triples --input {0}/triples --labels {0}/labels --name hubs",
    "make-dataset": "--graph {0}/build-graph --edge-types P0",
    "subgraph": "--graph {0}/build-graph --pairs {0}/pairs.tsv --outgoing",
    "profile-graph": "--graph {0}/build-graph --pairs {0}/pairs.tsv",
    "link-graphs": "--graph {0}/build-graph wordnet --mapping {0}/same.tsv",
    "extract-paths": "--graph {0}/build-graph --pairs {0}/pairs.tsv",
    "train": "--paths {0}/extract-paths --dataset {0}/pairs.tsv",
    "evaluate": "--model {0}/train --paths {0}/extract-paths --pairs {0}/pairs.tsv",
    "predict": "--model {0}/train --pairs {0}/pairs.tsv",
    "expand": "--model {0}/train",
    "sweep": "--paths {0}/extract-paths --dataset {0}/pairs.tsv",
    "run": "--graph {0}/build-graph --dataset {0}/pairs.tsv",
    "suggest-pairs": "--paths {0}/extract-paths --pairs {0}/pairs.tsv",
    "lexical-split": "--pairs {0}/pairs.tsv",
    "explain": "--model {0}/train 'term 1200' 'term 0'",
    "show": "{0}/build-graph",
    "extract-text-paths": "--corpus {0}/corpus.txt --pairs {1}",
    "mine-paraphrases": "--input {0}/news.tsv",
}
PRINTING = ("explain", "show")


def prepare(folder: Path, size: tuple[int, ...], corpus: Path, news: Path) -> None:
    entities, pairs, lines, headlines = size
    generate("hubs", entities, folder, pairs, seed=1)
    (folder / "same.tsv").write_text("Q0\t00001740-n\n")
    for name, files, count in (
        ("corpus.txt", sorted(corpus.iterdir()), lines),
        ("news.tsv", [news], headlines),
    ):
        text = (line for file in files for line in gzip.open(file, "rt", encoding="utf-8"))  # noqa: SIM115
        (folder / name).write_text("".join(islice(text, count)), encoding="utf-8")


def from_python(command: str, words: list[str], folder: Path) -> Callable[[], object]:
    graph, model, paths = (folder / name for name in ("build-graph", "train", "extract-paths"))
    pairs = get_spark().read.csv(str(folder / "pairs.tsv"), "x string, y string, label boolean", sep="\t")
    return {
        "extract-paths": lambda: linker_spark.find_paths(pairs, graph, output=words[-1]).paths.count(),
        "train": lambda: linker_spark.train(pairs, paths=paths).save(words[-1]),
        "evaluate": lambda: linker_spark.evaluate(model, pairs, paths=paths),
        "predict": lambda: linker_spark.predict(model, pairs).write.format("noop").mode("overwrite").save(),
    }.get(command, lambda: run_here([command, *words]))


def seconds(command: str, words: list[str], interface: str, folder: Path) -> float | None:
    if interface == "linker":
        return time_command([LINKER, command, *words])
    if interface == "spark-submit":
        name = command.replace("-", "_")
        return time_command([*job(name), *words]) if (ROOT / "jobs" / f"{name}.py").exists() else None
    call, started = from_python(command, words, folder), time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
        if call() == 1:
            raise RuntimeError(errors.getvalue())
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for inputs and outputs; a second run reuses them")
    parser.add_argument("corpus", type=Path, help="a folder of WikiExtractor's files, as gzip")
    parser.add_argument("text_pairs", type=Path, help="the pairs to look for in it")
    parser.add_argument("news", type=Path, help="dated headlines, as gzip")
    for flag, choices in (("--sizes", SIZES), ("--interfaces", INTERFACES), ("--commands", COMMANDS)):
        parser.add_argument(flag, nargs="+", choices=list(choices), default=list(choices))
    args = parser.parse_args()
    folders = {size: args.folder.resolve() / size for size in args.sizes}
    for size, folder in folders.items():
        if not folder.exists():
            prepare(folder, SIZES[size], args.corpus, args.news)

    if "spark-submit" in args.interfaces:
        print(f"The floor is {time_floor():.1f} s.")
    print(f"| {' / '.join(args.interfaces)} | {' | '.join(folders)} |")
    for command in args.commands:
        cells = []
        for folder in folders.values():
            words = [word.format(folder, args.text_pairs) for word in shlex.split(COMMANDS[command])]
            times = []
            for interface in args.interfaces:
                output = folder / ("repeated" if (folder / command).exists() else command)
                own = words if command in PRINTING else [*words, "--output", str(output)]
                times.append(seconds(command, own, interface, folder))
                shutil.rmtree(folder / "repeated", ignore_errors=True)
            cells.append(" / ".join("–" if took is None else f"{took:.1f}" for took in times))
        print(f"| `{command}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
