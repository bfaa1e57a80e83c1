"""Times `extract-text-paths` against parsing the whole corpus, then `train --method lexnet`.

python benchmarks/text.py CORPUS DATASET OUTPUT
"""

import argparse
import os
import re
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import LINKER, time_command
from threadpoolctl import threadpool_limits

from linker_spark.io.outputs import read_manifest
from linker_spark.pairs.files import distinct_pairs, read_pairs
from linker_spark.text.corpus.documents import format_of, read_text
from linker_spark.text.corpus.parser import parse
from linker_spark.text.corpus.path_miner import PathCounter
from linker_spark.text.corpus.sentences import LONGEST_SENTENCE, split_sentences
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.store import Corpus
from linker_spark.text.corpus.trees import Tree

CORES = os.cpu_count() or 1
SETTINGS = TextSettings()
SAMPLE_EVERY = 80


def timed_parse(sentences: list[str]) -> tuple[float, list[Tree]]:
    trees = parse(sentences, SETTINGS.spacy_model)
    threadpool_limits(1)  # as on an executor
    started = time.perf_counter()
    parsed = list(trees)
    return time.perf_counter() - started, parsed


def sample(corpus: Corpus) -> list[str]:
    texts = (text for file in corpus.files for text in read_text(file, format_of(file), SETTINGS.text_column))
    sentences = (sentence for text in texts for sentence in split_sentences(text)[::SAMPLE_EVERY])
    return [sentence for sentence in sentences if len(sentence) <= LONGEST_SENTENCE]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "dataset", "output"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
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
    counter = PathCounter(distinct_pairs([read_pairs(args.dataset)]), SETTINGS)
    chosen = set(counter.select(sentences)[0])
    some, every = (
        sum(counter.mine(own)["paths"]["count"].to_pylist())
        for own in ([tree for text, tree in trees if text in chosen], [tree for _, tree in trees])
    )
    print(f"path occurrences in the sample: {some:,} of {every:,}")

    train = [LINKER, "train", "--method", "lexnet", "--paths", paths, "--dataset", args.dataset]
    print(f"train --method lexnet: {time_command([*train, '--output', args.output / 'model']):.1f} s")


if __name__ == "__main__":
    main()
