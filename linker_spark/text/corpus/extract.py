"""`extract-text-paths`: the paths that join given pairs in a corpus."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from linker_spark import schemas
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Location, Place
from linker_spark.runtime.spark import run_tasks
from linker_spark.search.settings import Found
from linker_spark.search.stored import PATHS, StoredPaths, describe, pairs_fingerprint, write_part
from linker_spark.text.corpus.pair_index import PairIndex
from linker_spark.text.corpus.path_miner import PAIR_LIST, PATH_COUNTS, TERM_COUNTS, PathMiner
from linker_spark.text.corpus.scan import Sweep, record_counts
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.store import Corpus

_BYTES_A_PART = 1 << 27  # of partial counts, compressed
_STATUSES = [schemas.BOTH_UNKNOWN, schemas.X_UNKNOWN, schemas.Y_UNKNOWN, schemas.NO_PATH]


def extract_text_paths(
    corpus: Corpus,
    pairs: pa.Table,
    output: Place,
    *,
    settings: TextSettings = TextSettings(),  # noqa: B008 (frozen)
    overwrite: bool = False,
) -> StoredPaths:
    """`pairs` holds distinct, normalised x and y. An interrupted run carries on where it stopped."""
    inputs = {"corpus": asdict(corpus.resource), "pairs": pairs_fingerprint(pairs)}
    with write_output(
        output, PATHS, inputs=inputs, settings=asdict(settings), overwrite=overwrite, resumable=True
    ) as out:
        record_counts(out, search_corpus(corpus, pairs, settings, out.scratch, out.folder))
        describe(out, [corpus.resource])
    return StoredPaths(output)


def search_corpus(
    corpus: Corpus,
    pairs: pa.Table,
    settings: TextSettings,
    scratch: Location,
    folder: Location,
    *,
    in_place: bool = False,
) -> Counter[str]:
    """Writes the tables of a paths folder, and returns counts of what was read."""
    pairs = pairs.select(PAIR_LIST.names).cast(PAIR_LIST)
    pairs_file = scratch / f"pairs-{pairs_fingerprint(pairs)}"
    pairs_file.write_table(pairs)
    counts = Sweep(PathMiner(pairs_file, settings), settings, scratch).run(corpus, in_place=in_place)

    index = PairIndex(pairs)
    occurrences = np.zeros(len(index.terms), np.int64)
    for batch in (scratch / "terms").read_batches(TERM_COUNTS.names):
        occurrences[batch["term"].to_numpy()] += batch["count"].to_numpy()
    terms = [index.terms, pa.repeat(corpus.name, len(index.terms)), occurrences]
    (folder / "terms" / "part-00000.parquet").write_table(pa.table(terms, schema=schemas.TERMS))
    status = pa.array(_STATUSES).take((occurrences[index.x] > 0) * 2 + (occurrences[index.y] > 0))
    (scratch / "statuses").write_table(pairs.append_column("status", status))

    partials = (scratch / "paths").files()
    parts = min(len(pairs), (scratch / "paths").size() // _BYTES_A_PART + 1)
    ranges = [range(len(pairs) * i // parts, len(pairs) * (i + 1) // parts) for i in range(parts)]
    merge = partial(_merge, corpus.name, scratch / "statuses", partials, folder)
    run_tasks(merge, list(enumerate(ranges)), in_place=in_place or parts == 1)
    return counts


def _merge(
    resource: str, statuses: Location, partials: Sequence[Location], folder: Location, part: tuple[int, range]
) -> None:
    number, rows = part
    pairs = statuses.read_table(PAIR_LIST.append(pa.field("status", pa.string())))[rows.start : rows.stop]
    counts = _sum_counts(partials, rows)
    pair = counts["pair"].to_numpy() - rows.start
    paths = {
        "x": pairs["x"].take(pair),
        "y": pairs["y"].take(pair),
        "steps": pc.split_pattern(counts["steps"], "\t"),
        "count": counts["count"],
        "same_concept": np.zeros(len(pair), bool),
        "sentence": counts["sentence"],
    }
    found = np.bincount(pair, minlength=len(rows)) > 0
    asked = {
        "x": pairs["x"],
        "y": pairs["y"],
        "status": pc.if_else(found, schemas.FOUND, pairs["status"]),
        "layered": np.zeros(len(rows), bool),
    }
    tables = (_filled(paths, resource, schemas.PATHS), _filled(asked, resource, schemas.PAIRS))
    write_part(folder, f"part-{number:05}", Found(*tables, schemas.LAYERS.empty_table()))


def _sum_counts(partials: Sequence[Location], rows: range) -> pa.Table:
    wanted = [("pair", ">=", rows.start), ("pair", "<", rows.stop)]
    tables = [pq.read_table(file.path, filesystem=file.filesystem, filters=wanted) for file in partials]
    counts = pa.concat_tables([PATH_COUNTS.empty_table(), *tables])
    counts = counts.append_column("length", pc.utf8_length(counts["sentence"]))
    ordered = counts.sort_by([(column, "ascending") for column in ("length", "sentence")])
    summed = ordered.group_by(["pair", "steps"], use_threads=False).aggregate(
        [("count", "sum"), ("sentence", "first")]
    )
    renamed = summed.rename_columns({"count_sum": "count", "sentence_first": "sentence"})
    return renamed.sort_by([("pair", "ascending"), ("steps", "ascending")])


def _filled(columns: dict, resource: str, schema: pa.Schema) -> pa.Table:
    """The columns that only graphs use are null."""
    length = len(columns["x"])
    columns = columns | {"resource": pa.repeat(resource, length)}
    return pa.table(
        [columns.get(field.name, pa.nulls(length, field.type)) for field in schema], schema=schema
    )
