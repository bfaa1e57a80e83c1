"""One pass over a corpus: scan all of it cheaply, then parse the chosen sentences in even pieces.

Every task leaves its tables in the scratch folder and then a receipt, so a rerun skips what is done.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from linker_spark.io.outputs import Output
from linker_spark.io.storage import Location
from linker_spark.log import log
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import reporting, run_tasks
from linker_spark.text.corpus.conllu import read_trees
from linker_spark.text.corpus.documents import CONLLU, format_of, in_groups, read_text
from linker_spark.text.corpus.parser import parse
from linker_spark.text.corpus.sentences import LONGEST_SENTENCE, split_sentences
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.store import Corpus
from linker_spark.text.corpus.trees import Tree

Item = TypeVar("Item")
Tables = dict[str, pa.Table]

TOO_LONG = f"sentence of over {LONGEST_SENTENCE} characters"
_BYTES_A_SCAN = 6 << 20
_CHARACTERS_A_PARSE = 300_000  # about three seconds
_TOKENS_A_BATCH = 200_000
_ROWS_A_GROUP = 20_000  # lets a reader skip to the pairs that it wants
_SENTENCES = pa.schema([("sentence", pa.string())])


class Miner(Protocol):
    """What is wanted from the corpus. It is sent to the executors, so it must be small."""

    def select(self, sentences: list[str]) -> tuple[list[str], Tables]:
        """The sentences worth parsing, and what the others tell."""

    def mine(self, trees: list[Tree]) -> Tables: ...


@dataclass(frozen=True)
class Sweep:
    miner: Miner
    settings: TextSettings
    scratch: Location

    def run(self, corpus: Corpus, *, in_place: bool = False) -> Counter[str]:
        """Fills `scratch/NAME` for each table of the miner's, and returns counts of what was read."""
        progress = Progress()
        sizes = dict(zip(corpus.files, corpus.sizes, strict=True))
        groups = list(in_groups(corpus.files, sizes.__getitem__, _BYTES_A_SCAN))
        with reporting(progress, "Scanning"):
            counts = self._run_once("scan", self._scan, groups, in_place)
        pieces = (self.scratch / "chosen").files()
        progress.report(f"Scanned {counts['sentences']:,} sentences, {counts['parsed']:,} of them to parse")
        with reporting(progress, "Parsing"):
            counts.update(self._run_once("parse", self._parse, pieces, in_place))
        if seconds := counts.pop("parser seconds", 0):
            progress.report(f"Parsed {counts['parsed tokens']:,} tokens in {seconds:.1f} core-seconds")
        if counts[TOO_LONG]:
            log.info("Left out %s sentences of over %s characters", counts[TOO_LONG], LONGEST_SENTENCE)
        return counts

    def _run_once(
        self, stage: str, work: Callable[[str, Item], Counter[str]], items: Sequence[Item], in_place: bool
    ) -> Counter[str]:
        tasks = [(f"{stage}-{number:06}", item) for number, item in enumerate(items)]
        total: Counter[str] = Counter()
        once = partial(self._with_receipt, work)
        for counts in run_tasks(once, tasks, in_place=in_place or len(tasks) == 1):
            total.update(counts)
        return total

    def _with_receipt(self, work: Callable[[str, Item], Counter[str]], task: tuple[str, Item]) -> Any:
        receipt = self.scratch / "receipts" / task[0]
        if not receipt.exists():
            receipt.write_json(work(*task))
        return receipt.read_json()

    def _scan(self, task: str, files: list[Location]) -> Counter[str]:
        counts: Counter[str] = Counter()
        forms = {file: format_of(file) for file in files}

        trees = (tree for file in files if forms[file] == CONLLU for tree in read_trees(file))
        for number, batch in enumerate(in_groups(trees, lambda tree: len(tree.words), _TOKENS_A_BATCH)):
            short = _short(batch, lambda tree: tree.text, counts)
            self._store(f"{task}-trees-{number}", self.miner.mine(short))

        column = self.settings.text_column
        texts = (
            text for file in files if forms[file] != CONLLU for text in read_text(file, forms[file], column)
        )
        for number, piece in enumerate(
            in_groups(self._choose(task, texts, counts), len, _CHARACTERS_A_PARSE)
        ):
            (self.scratch / "chosen" / f"{task}-{number:06}").write_table(
                pa.table([piece], schema=_SENTENCES)
            )
            counts["parsed"] += len(piece)
        return counts

    def _choose(self, task: str, texts: Iterable[str], counts: Counter[str]) -> Iterator[str]:
        for number, text in enumerate(texts):
            chosen, tables = self.miner.select(_short(split_sentences(text), str, counts))
            self._store(f"{task}-text-{number}", tables)
            yield from chosen

    def _parse(self, task: str, piece: Location) -> Counter[str]:
        trees = parse(piece.read_table(_SENTENCES)["sentence"].to_pylist(), self.settings.spacy_model)
        started = time.perf_counter()
        parsed = list(trees)
        seconds = time.perf_counter() - started
        self._store(task, self.miner.mine(parsed))
        return Counter({"parser seconds": seconds, "parsed tokens": sum(len(tree.words) for tree in parsed)})

    def _store(self, part: str, tables: Tables) -> None:
        for name, table in tables.items():
            with (self.scratch / name / part).create() as stream:
                pq.write_table(table, stream, row_group_size=_ROWS_A_GROUP)


def record_counts(output: Output, counts: Counter[str]) -> None:
    output.counts |= {name: counts[name] for name in ("sentences", "parsed", "parsed tokens")}
    output.rejected |= {TOO_LONG: counts[TOO_LONG]} if counts[TOO_LONG] else {}


def _short(sentences: list[Item], text: Callable[[Item], str], counts: Counter[str]) -> list[Item]:
    short = [sentence for sentence in sentences if len(text(sentence)) <= LONGEST_SENTENCE]
    counts.update({"sentences": len(sentences), TOO_LONG: len(sentences) - len(short)})
    return short
