"""Speed and quality of mine-paraphrases on the UCI news aggregator headlines.

NEWS is tab-separated: day, id, outlet, text, story, category. Only `quality` looks at the stories.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import pyarrow.parquet as pq
from harness import job, time_command

from linker_spark.io.storage import locate
from linker_spark.io.text_files import read_lines
from linker_spark.pipelines.mine_paraphrases import mine_paraphrases
from linker_spark.text.corpus.parser import BATCH_SIZE, load_parser
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.paraphrases.matching import Statement, find_instances
from linker_spark.text.paraphrases.propositions import Argument, Proposition
from linker_spark.text.paraphrases.settings import SCORES

LABELS = Path(__file__).with_name("paraphrase_labels.tsv")
SPACY_SAMPLE = 15_000  # headlines for each core
SCALING_SIZES = (950, 10_000)  # headlines, for the whole job and for matching alone
VERBS = (
    "buy acquire launch unveil announce release reveal sell sue drop add recall open close hire test "
    "build plan back block cancel delay expand report sign start stop target join offer"
)


def read_news(news: str) -> list[list[str]]:
    return [line.split("\t") for _, line in read_lines(locate(news))]


def speed(news: str, output: str) -> None:
    flags = ["--date-column=1", "--id-column=2", "--text-column=4"]
    seconds = time_command([*job("mine_paraphrases"), "--input", news, "--output", output, *flags])
    print(f"spark-submit: {seconds:.1f} s", flush=True)
    distinct = sorted({row[3] for row in read_news(news)})
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as folder:
        samples = [Path(folder, str(core)) for core in range(cores)]
        for core, sample in enumerate(samples):
            sample.write_text("\n".join(random.Random(core).sample(distinct, SPACY_SAMPLE)))
        one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
        commands = [[sys.executable, __file__, "spacy", sample] for sample in samples]
        running = [subprocess.Popen(command, env=one_thread, stdout=subprocess.PIPE) for command in commands]
        rate = sum(SPACY_SAMPLE / float(process.communicate()[0]) for process in running)
    alone = len(distinct) / rate
    print(f"spaCy alone: {rate:,.0f} headlines/s on {cores} cores, so {alone:.1f} s for {len(distinct):,}")
    print(f"ratio: {seconds / alone:.2f}")


def spacy(sample: str) -> None:
    """With the job's own components and settings, and without the time that loading takes."""
    parser, headlines = load_parser(TextSettings.spacy_model), Path(sample).read_text().split("\n")
    started = time.perf_counter()
    for _ in parser.pipe(headlines, batch_size=BATCH_SIZE):
        pass
    print(time.perf_counter() - started)


def one_company(size: int) -> list[tuple[str, str]]:
    """Distinct things that Amazon does. Every other one is done to Whole Foods."""
    chance, found = random.Random(size), {}

    def name(among: int) -> str:
        letters = random.Random(int(among ** chance.random()))  # Zipf's law
        return "".join(
            letters.choice(row) for row in ("BDKLMRTVZ", "aeiou", "bdklmr", "aeiou", "nrtvx", "aeio")
        )

    while len(found) < size:
        target = f"{name(size)} {name(size)} Whole Foods" if len(found) % 2 else f"{name(size)} {name(size)}"
        found[chance.choice(VERBS.split()), target if chance.random() < 0.9 else target.split(" ", 1)[1]] = (
            None
        )
    return [*found, *((verb, "Whole Foods") for verb in VERBS.split())]


def scaling() -> None:
    def whole_job(size: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            day = Path(folder, "2017-06-16.txt")
            day.write_text("".join(f"Amazon to {verb} {target}\n" for verb, target in one_company(size)))
            started = time.perf_counter()
            counts = mine_paraphrases([day], Path(folder, "mined"))["counts"]
        seconds = time.perf_counter() - started
        print(f"whole job, {counts['texts']:,} headlines: {seconds:.2f} s, {counts['instances']:,} instances")
        return seconds

    def matching(size: int) -> float:
        deeds, amazon = one_company(size), Argument("amazon", "amazon")
        statements = [
            Statement(
                row, Proposition(verb, f"{{a0}} {verb} {{a1}}", amazon, Argument(*[target.lower()] * 2))
            )
            for row, (verb, target) in enumerate(deeds)
        ]
        started = time.perf_counter()
        instances = find_instances(statements, [f"Amazon to {verb} {target}" for verb, target in deeds])
        seconds = time.perf_counter() - started
        print(f"matching alone, {len(deeds):,} headlines: {seconds:.2f} s, {len(instances):,} instances")
        return seconds

    whole_job(100)  # loads the parser and WordNet
    for measure, size in zip((whole_job, matching), SCALING_SIZES, strict=True):
        small = measure(size)
        print(f"ten times the headlines: {measure(10 * size) / small:.1f} times as long")


def quality(news: str, output: str) -> None:
    rows = read_news(news)
    story = {row[1]: row[4] for row in rows}
    instances = pq.read_table(f"{output}/instances", columns=["day", "id_1", "id_2"]).to_pylist()
    pairs = [(own["id_1"], own["id_2"]) for own in instances]

    def report(what: str, pairs: Iterable[tuple[str, str]], story: dict[str, str] = story) -> None:
        same = [story[one] == story[other] for one, other in pairs]
        print(f"{what}: {sum(same) / len(same):.1%} of {len(same):,} in one story")

    report("instances", pairs)
    report("instances, stories that share a headline merged", pairs, merged_stories(rows))
    report("two headlines with the very same proposition", same_propositions(output))

    rules = pq.read_table(f"{output}/rules").to_pylist()
    print(
        f"rules: {len(rules):,}; with 5 or more instances: {sum(rule['instances'] >= 5 for rule in rules):,}"
    )
    with LABELS.open() as file:
        labels = {(row[0], row[1]): row[2] == "right" for row in csv.reader(file, delimiter="\t")}
    for score in SCORES:
        drawn = [labels.get((rule["template_1"], rule["template_2"])) for rule in draw(rules, score)]
        print(
            f"{score}: {drawn.count(True)} right, {drawn.count(False)} wrong, {drawn.count(None)} unlabelled"
        )


def draw(rules: list[dict], score: str) -> list[dict]:
    ranked = sorted(
        rules, key=lambda rule: (-rule[score], -rule["instances"], rule["template_1"], rule["template_2"])
    )
    return random.Random(0).sample(ranked[:500], min(200, len(ranked)))


def merged_stories(rows: list[list[str]]) -> dict[str, str]:
    """The file gives some events several story ids on one day. Ids that share a whole headline become one."""
    parent: dict[str, str] = {}

    def root(story: str) -> str:
        while story in parent:
            story = parent[story]
        return story

    first: dict[tuple[str, str], str] = {}
    for day, _, _, text, story, _ in rows:
        one, other = root(first.setdefault((day, text), story)), root(story)
        if one != other:
            parent[other] = one
    return {row[1]: root(row[4]) for row in rows}


def same_propositions(output: str) -> Iterable[tuple[str, str]]:
    """One pair of headlines for each proposition that a day has twice. These surely report one event."""
    chance = random.Random(0)
    for file in sorted(Path(output, "propositions").iterdir()):
        ids = pq.read_table(Path(output, "texts", file.name))["id"].to_pylist()
        saying = defaultdict(set)
        for own in pq.read_table(file, columns=["row", "template", "a0", "a1"]).to_pylist():
            saying[own["template"], own["a0"], own["a1"]].add(ids[own["row"]])
        yield from (
            chance.choice(list(combinations(sorted(own), 2))) for own in saying.values() if len(own) > 1
        )


def main() -> None:
    commands = {command.__name__: command for command in (speed, quality, scaling, spacy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("places", nargs="*", metavar="NEWS OUTPUT")
    args = parser.parse_args()
    commands[args.command](*args.places)


if __name__ == "__main__":
    main()
