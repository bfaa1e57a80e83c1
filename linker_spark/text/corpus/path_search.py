"""Searches a corpus for given pairs, and writes the tables of a paths folder."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location
from linker_spark.runtime.engine import Engine, Rows
from linker_spark.search.settings import Found
from linker_spark.search.stored import Part, write_part
from linker_spark.text.corpus.counting import COUNTS, CorpusCounts, count_in_corpus
from linker_spark.text.corpus.path_miner import MENTION, PAIR, PATH, PathMiner, load_path_miner
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.store import Corpus
from linker_spark.text.corpus.tasks import filled_table, map_each_group

MAX_PAIRS = 20_000_000  # every task holds an index of them all
_ROWS_PER_PART = 1_000_000
_STATUSES = [schemas.BOTH_UNKNOWN, schemas.X_UNKNOWN, schemas.Y_UNKNOWN, schemas.NO_PATH]
_IN_PART = COUNTS.append(pa.field("part", pa.int64()))
_WRITTEN = pa.schema(
    [("name", pa.string()), ("paths", pa.int64()), ("status", pa.string()), ("pairs", pa.int64())]
)


def write_text_paths(
    corpus: Corpus,
    pairs: Rows,
    settings: TextSettings,
    scratch: Location,
    folder: Location,
    engine: Engine | None = None,
) -> tuple[list[Part], CorpusCounts]:
    """Writes the paths of normalised pairs under `folder`, and returns its parts and what was counted."""
    asked = scratch / uuid4().hex
    pairs.aggregate(PAIR.names).write_parquet(asked, in_parts=True)
    distinct = sum(map(len, asked.read_batches([])))
    if distinct > MAX_PAIRS:
        raise LinkerError(
            f"A corpus can be searched for {MAX_PAIRS:,} distinct pairs at once, and these are {distinct:,}. "
            "Divide them among several runs."
        )
    miner = partial(load_path_miner, asked, settings)
    counts = count_in_corpus(corpus, miner, settings, scratch, engine)
    mentions = counts.of_kind(MENTION).select("number", "count").collect()
    parts = max(1, min(distinct, (distinct + counts.totals[PATH]) // _ROWS_PER_PART + 1))
    writer = _PartWriter(miner, corpus.name, mentions, -(-distinct // parts) or 1, folder)
    # Pairs without a path must be written too, so every part gets one row that is no path.
    starts = range(0, distinct or 1, writer.pairs_per_part)
    every_part = counts.rows.engine.rows(filled_table(COUNTS, len(starts), number=starts))
    paths = counts.of_kind(PATH).union(every_part).map(writer.assign, _IN_PART)
    written: dict[str, Part] = {}
    for row in map_each_group(paths, ["part"], writer.write, _WRITTEN).collect().sort_by("name").to_pylist():
        part = written.setdefault(row["name"], Part(row["name"], 0, {}, row["paths"]))
        part.statuses[row["status"]] = row["pairs"]
    return list(written.values()), counts


@dataclass(frozen=True)
class _PartWriter:
    """A part holds a run of the index's pairs."""

    miner: Callable[[], PathMiner]
    resource: str
    mentions: pa.Table  # how often each term of the index occurs
    pairs_per_part: int
    folder: Location

    def assign(self, paths: pa.Table) -> pa.Table:
        return paths.append_column("part", pc.divide(paths["number"], self.pairs_per_part))

    def write(self, paths: pa.Table) -> pa.Table:
        number, terms = paths["part"][0].as_py(), self.miner().index.terms
        mentions = np.zeros(len(terms), np.int64)
        mentions[self.mentions["number"].to_numpy()] = self.mentions["count"].to_numpy()
        found, name = self._found(number, paths.drop_null(), mentions > 0), f"part-{number:05}"
        write_part(self.folder, name, found)
        if number == 0:
            table = filled_table(
                schemas.TERMS, len(terms), term=terms, resource=self.resource, count=mentions
            )
            (self.folder / "terms" / f"{name}.parquet").write_table(table)
        status, pairs = found.pairs["status"].value_counts().flatten()
        return filled_table(
            _WRITTEN, len(status), name=name, paths=len(found.paths), status=status, pairs=pairs
        )

    def _found(self, part: int, paths: pa.Table, is_mentioned: np.ndarray) -> Found:
        index = self.miner().index
        own = slice(part * self.pairs_per_part, (part + 1) * self.pairs_per_part)
        pairs, paths = index.pairs[own], paths.sort_by([("number", "ascending"), ("label", "ascending")])
        row = paths["number"].to_numpy() - own.start
        status = pa.array(_STATUSES).take(is_mentioned[index.x[own]] * 2 + is_mentioned[index.y[own]])
        return Found(
            filled_table(
                schemas.PATHS,
                len(paths),
                x=pairs["x"].take(row),
                y=pairs["y"].take(row),
                resource=self.resource,
                steps=pc.split_pattern(paths["label"], "\t"),
                count=paths["count"],
                same_concept=False,
                sentence=paths["sentence"],
            ),
            filled_table(
                schemas.PAIRS,
                len(pairs),
                x=pairs["x"],
                y=pairs["y"],
                resource=self.resource,
                status=pc.if_else(np.bincount(row, minlength=len(pairs)) > 0, schemas.FOUND, status),
                layered=False,
            ),
            schemas.LAYERS.empty_table(),
        )
