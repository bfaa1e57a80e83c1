"""One pass over a corpus: scan all of it cheaply, parse the chosen sentences, and sum what is found."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.io.outputs import Output
from linker_spark.io.storage import Location
from linker_spark.log import log
from linker_spark.runtime.engine import Engine, Rows, choose_engine
from linker_spark.runtime.progress import Progress
from linker_spark.text.corpus.documents import format_of, read_split
from linker_spark.text.corpus.parser import parse
from linker_spark.text.corpus.sentences import MAX_SENTENCE_CHARACTERS, split_sentences
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.splits import Split, plan_tasks, text_bytes
from linker_spark.text.corpus.store import Corpus
from linker_spark.text.corpus.tasks import checkpoint, filled_table, map_each_group, running, small_partitions
from linker_spark.text.corpus.trees import Tree

# How often something of a `kind` occurs, and a sentence that shows it. A miner tells its findings of one
# kind apart by `number`, by `label` or by both.
COUNTS = pa.schema(
    [
        ("kind", pa.string()),
        ("number", pa.int64()),
        ("label", pa.string()),
        ("count", pa.int64()),
        ("sentence", pa.string()),
    ]
)
_TOTALS = pa.schema(map(COUNTS.field, ["kind", "count"]))
_UNPARSED = "unparsed"  # a chosen sentence: its batch as `label`, and its length as `count`
_TOO_LONG = f"sentence of over {MAX_SENTENCE_CHARACTERS} characters"

_BYTES_PER_SECOND = 3_000_000  # scanned, with the least parsing that usually follows; or summed
_CHARACTERS_PER_SECOND = 100_000  # parsed
_BATCH_CHARACTERS = 150_000
_LENGTH_DIGITS = len(str(MAX_SENTENCE_CHARACTERS))


class Miner(Protocol):
    """What is wanted from a corpus, as tables of `COUNTS`."""

    def select(self, sentences: list[str]) -> tuple[list[str], pa.Table]:
        """The sentences worth parsing, and what the others tell."""

    def mine(self, trees: list[Tree]) -> pa.Table:
        """What these parsed sentences tell."""


class CorpusCounts(NamedTuple):
    """A miner's findings in a whole corpus, each with its shortest sentence, and the total of each kind."""

    rows: Rows
    totals: Counter[str]

    def of_kind(self, kind: str) -> Rows:
        """The findings of one kind."""
        return self.rows.map(partial(_of_kind, kind), COUNTS)

    def record(self, output: Output) -> None:
        """Puts in the manifest how much was read, parsed and left out."""
        output.counts |= {name: self.totals[name] for name in ("sentences", "parsed", "parsed tokens")}
        output.rejected |= {_TOO_LONG: self.totals[_TOO_LONG]} if self.totals[_TOO_LONG] else {}


def count_in_corpus(
    corpus: Corpus,
    miner: Callable[[], Miner],
    settings: TextSettings,
    scratch: Location,
    engine: Engine | None = None,
) -> CorpusCounts:
    """Runs over a corpus the miner that each task gets from `miner`.

    Run again with the same `scratch`, it skips the tasks that are done.
    """
    stages, progress = _Stages(miner, settings, scratch / "checkpoints"), Progress()
    format_of(max(corpus.inputs, key=text_bytes).location)  # refuses what is no text before Spark starts
    seconds = sum(map(text_bytes, corpus.inputs)) / _BYTES_PER_SECOND
    scanner = engine or choose_engine(seconds, holds_gil=True)
    with running(progress, "Scanning"):
        tasks = plan_tasks(corpus.inputs, scanner, scratch / "unpacked")
        totals = _summed(scanner.generate(stages.scan, list(enumerate(tasks)), _TOTALS))
    (scratch / "unpacked").delete()
    progress.report(f"Scanned {totals['sentences']:,} sentences, {totals['parsed']:,} of them to parse")
    if totals[_TOO_LONG]:
        log.info("Left out %s sentences of over %s characters", totals[_TOO_LONG], MAX_SENTENCE_CHARACTERS)

    parser = engine or choose_engine(seconds + totals[_UNPARSED] / _CHARACTERS_PER_SECOND, holds_gil=True)
    if totals[_UNPARSED]:
        batches = totals[_UNPARSED] // _BATCH_CHARACTERS + 1
        with running(progress, "Parsing"), small_partitions(parser, batches):
            chosen = parser.read_parquet(stages.folder, COUNTS).map(partial(_of_kind, _UNPARSED), COUNTS)
            totals += _summed(map_each_group(chosen, ["label"], stages.parse, _TOTALS))
        spent = totals["parser milliseconds"] / 1000
        progress.report(f"Parsed {totals['parsed tokens']:,} tokens in {spent:.1f} core-seconds")

    engine = engine or choose_engine(stages.folder.size() / _BYTES_PER_SECOND, holds_gil=True)
    found = engine.read_parquet(stages.folder, COUNTS).map(_length_first, COUNTS)
    summed = found.aggregate(["kind", "number", "label"], count="sum", sentence="min")
    return CorpusCounts(summed.kept(scratch / uuid4().hex).map(_without_length, COUNTS), totals)


@dataclass(frozen=True)
class _Stages:
    """Each stage saves its rows in `folder`, and returns their totals."""

    miner: Callable[[], Miner]
    settings: TextSettings
    folder: Location

    def scan(self, task: tuple[int, list[Split]]) -> pa.Table:
        return self._saved(f"scan-{task[0]}", partial(self._scan, *task))

    def parse(self, batch: pa.Table) -> pa.Table:
        sentences = sorted(batch["sentence"].to_pylist())
        return self._saved(f"parse-{batch['label'][0]}", partial(self._parse, sentences))

    def _saved(self, name: str, compute: Callable[[], Iterator[pa.Table]]) -> pa.Table:
        counts = checkpoint(self.folder / name, compute, COUNTS).read_table(_TOTALS)
        totals = counts.group_by("kind").aggregate([("count", "sum")])
        return pa.table([totals["kind"], totals["count_sum"]], schema=_TOTALS)

    def _scan(self, task: int, splits: list[Split]) -> Iterator[pa.Table]:
        totals: Counter[str] = Counter()
        characters = 0
        for block in (block for split in splits for block in read_split(split, self.settings.text_column)):
            if isinstance(block, str):
                sentences = split_sentences(block)
                short = [sentence for sentence in sentences if len(sentence) <= MAX_SENTENCE_CHARACTERS]
                chosen, found = self.miner().select(short)
                batches = [(characters := characters + len(own)) // _BATCH_CHARACTERS for own in chosen]
                labels, lengths = [f"{task}-{batch}" for batch in batches], list(map(len, chosen))
                yield filled_table(
                    COUNTS, len(chosen), kind=_UNPARSED, label=labels, count=lengths, sentence=chosen
                )
                read, kept = len(sentences), len(short)
                totals["parsed"] += len(chosen)
            else:
                trees = [tree for tree in block if len(tree.text) <= MAX_SENTENCE_CHARACTERS]
                found, read, kept = self.miner().mine(trees), len(block), len(trees)
            totals.update({"sentences": read, _TOO_LONG: read - kept})
            yield found
        yield _as_counts(totals)

    def _parse(self, sentences: list[str]) -> Iterator[pa.Table]:
        parsing = parse(sentences, self.settings.spacy_model)
        started = time.perf_counter()
        trees = list(parsing)
        spent, tokens = round(1000 * (time.perf_counter() - started)), sum(len(tree.words) for tree in trees)
        yield _as_counts({"parser milliseconds": spent, "parsed tokens": tokens})
        yield self.miner().mine(trees)


def _as_counts(totals: dict[str, int]) -> pa.Table:
    return filled_table(COUNTS, len(totals), kind=list(totals), count=list(totals.values()))


def _summed(totals: Rows) -> Counter[str]:
    summed: Counter[str] = Counter()
    for row in totals.collect().to_pylist():
        summed[row["kind"]] += row["count"]
    return summed


def _of_kind(kind: str, counts: pa.Table) -> pa.Table:
    return counts.filter(pc.equal(counts["kind"], kind))


def _length_first(counts: pa.Table) -> pa.Table:
    """Puts each sentence's length before it, so that the least of them is the shortest."""
    counts = counts.filter(pc.not_equal(counts["kind"], _UNPARSED))
    lengths = pc.ascii_lpad(pc.utf8_length(counts["sentence"]).cast(pa.string()), _LENGTH_DIGITS, "0")
    return _with_sentences(counts, pc.binary_join_element_wise(lengths, counts["sentence"], ""))


def _without_length(counts: pa.Table) -> pa.Table:
    return _with_sentences(counts, pc.utf8_replace_slice(counts["sentence"], 0, _LENGTH_DIGITS, ""))


def _with_sentences(counts: pa.Table, sentences: pa.ChunkedArray) -> pa.Table:
    return counts.drop_columns("sentence").append_column("sentence", sentences)
