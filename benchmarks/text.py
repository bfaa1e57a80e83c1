"""Times `extract-text-paths`.

`speed` compares it with parsing the whole corpus, and then times `train --method lexnet`.
`cores` repeats the corpus into one large file, and counts the cores that a search of it keeps busy.
"""

import argparse
import os
import re
import subprocess
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psutil
from harness import LINKER, time_command
from threadpoolctl import threadpool_limits

from linker_spark.io.outputs import read_manifest
from linker_spark.pairs.files import distinct_pairs, read_pairs
from linker_spark.readers.pieces import Piece
from linker_spark.text.corpus.documents import read_split
from linker_spark.text.corpus.parser import parse
from linker_spark.text.corpus.path_miner import PATH, PathMiner
from linker_spark.text.corpus.sentences import MAX_SENTENCE_CHARACTERS, split_sentences
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.splits import Split
from linker_spark.text.corpus.store import Corpus
from linker_spark.text.corpus.trees import Tree

CORES = os.cpu_count() or 1
SETTINGS = TextSettings()
SAMPLE_EVERY = 80
RARE_PAIRS = "trombone\tinstrument\nsparrow\tbird\nchisel\ttool\n"


def timed_parse(sentences: list[str]) -> tuple[float, list[Tree]]:
    trees = parse(sentences, SETTINGS.spacy_model)
    threadpool_limits(1)  # as on an executor
    started = time.perf_counter()
    parsed = list(trees)
    return time.perf_counter() - started, parsed


def sample(corpus: Corpus) -> list[str]:
    texts = (text for file in corpus.inputs for text in read_split(Split(Piece(file))))
    sentences = (sentence for text in texts for sentence in split_sentences(text)[::SAMPLE_EVERY])
    return [sentence for sentence in sentences if len(sentence) <= MAX_SENTENCE_CHARACTERS]


def cores(args: argparse.Namespace) -> None:
    args.output.mkdir(parents=True, exist_ok=True)
    large, pairs = args.output / "large.txt", args.output / "pairs.tsv"
    pairs.write_text(RARE_PAIRS)
    with large.open("wb") as stream:
        for file in cycle(Corpus.open([args.corpus]).inputs):
            stream.writelines(Piece(file).blocks())
            if stream.tell() >= args.megabytes * 10**6:
                break
    spent: dict[int, float] = {}
    finished = threading.Event()

    def watch() -> None:  # nobody waits for Spark's workers, so their time would not be added to ours
        while not finished.wait(0.5):
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    spent[child.pid] = sum(child.cpu_times()[:2])

    threading.Thread(target=watch, daemon=True).start()
    flags = ["--corpus", large, "--pairs", pairs, "--output", args.output / "large-paths", "--overwrite"]
    seconds = time_command([LINKER, "extract-text-paths", *flags])
    finished.set()
    counts, busy = read_manifest(args.output / "large-paths")["counts"], sum(spent.values())
    print(
        f"one file of {large.stat().st_size / 1e6:,.0f} MB: {seconds:.1f} s and {busy:.1f} core-seconds, so "
        f"{busy / seconds:.2f} of {CORES} cores; parsed {counts['parsed']:,} of {counts['sentences']:,}"
    )
    large.unlink()


def speed(args: argparse.Namespace) -> None:
    paths = args.output / "paths"

    command = [LINKER, "extract-text-paths", "--corpus", args.corpus, "--pairs", args.dataset]
    started = time.perf_counter()
    log = subprocess.run([*command, "--output", paths], capture_output=True, text=True, check=True).stderr
    job = time.perf_counter() - started
    in_parser = float(re.findall(r"([\d.]+) core-seconds", log)[0]) / CORES
    print(f"{log}extract-text-paths: {job:.1f} s, {in_parser / job:.0%} of it in the parser")

    sentences = sample(Corpus.open([args.corpus]))
    shares = [sentences[core::CORES] for core in range(CORES)]
    with ProcessPoolExecutor(CORES) as pool:
        seconds, parsed = zip(*pool.map(timed_parse, shares), strict=True)
    whole = sum(seconds) / CORES * read_manifest(paths)["counts"]["sentences"] / len(sentences)
    print(f"parsing all, from {len(sentences):,} sentences: {whole:.0f} s, {whole / job:.1f} times the job")

    trees = [pair for share, own in zip(shares, parsed, strict=True) for pair in zip(share, own, strict=True)]
    counter = PathMiner(distinct_pairs([read_pairs(args.dataset)]), SETTINGS)
    chosen = set(counter.select(sentences)[0])
    some, every = (
        sum(row["count"] for row in counter.mine(own).to_pylist() if row["kind"] == PATH)
        for own in ([tree for text, tree in trees if text in chosen], [tree for _, tree in trees])
    )
    print(f"path occurrences in the sample: {some:,} of {every:,}")

    train = [LINKER, "train", "--method", "lexnet", "--paths", paths, "--dataset", args.dataset]
    print(f"train --method lexnet: {time_command([*train, '--output', args.output / 'model']):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for run, names in ((speed, ["corpus", "dataset", "output"]), (cores, ["corpus", "megabytes", "output"])):
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        for name in names:
            command.add_argument(name, type=int if name == "megabytes" else Path)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
