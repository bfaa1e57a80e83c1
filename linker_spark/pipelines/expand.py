"""The `expand` job: a chunk of terms for each task, and one output folder."""

import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.evidence.sources import Sources
from linker_spark.graph.store import Graph
from linker_spark.inference.expansion import FORMATS
from linker_spark.inference.expansion.expander import INFERRED, Expander
from linker_spark.inference.expansion.synonyms import synonym_lines
from linker_spark.inference.predictor import Predictor
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Location, Place
from linker_spark.io.tables import write_delimited
from linker_spark.log import log
from linker_spark.models.trained import TrainedModel
from linker_spark.models.whitelist.model import Whitelist
from linker_spark.pairs.files import TRUE
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import run_tasks
from linker_spark.terms import normalise_queries

EXPANSION = "expansion"
_FLAT_COLUMNS = ["x", "y", "resource", "path"]
_PAIRS_PER_TASK = 300_000
_MOST_TASKS_IN_PLACE = 3
_TASKS_PER_REPORT = 256


@dataclass(frozen=True)
class _Task:
    expander: Expander
    formats: Collection[str]
    sample: int
    seed: int
    folder: Location
    scratch: Location


def expand(
    model: Place | TrainedModel,
    output: Place,
    *,
    graphs: Sequence[Place | Graph] = (),
    terms: Sequence[str] | None = None,
    side: str = "x",
    formats: Collection[str] = FORMATS,
    sample: int = 0,
    seed: int = 0,
    overwrite: bool = False,
) -> int:
    """Lists the pairs whose `side` is one of the `terms`, or any term. Returns their number."""
    if min(sample, seed) < 0:
        raise LinkerError("--sample and --seed must not be negative.")
    expander, progress = _expander(Predictor(model, graphs=graphs), side), Progress()
    inputs = {resource.name: resource.fingerprint for resource in expander.sources.resources}
    settings = {"side": side, "match": expander.matcher.match, "sample": sample, "seed": seed}
    with write_output(output, EXPANSION, inputs=inputs, settings=settings, overwrite=overwrite) as out:
        chunks = list(enumerate(_chunks(expander, terms, np.random.default_rng(seed))))
        work = partial(_expand_chunk, _Task(expander, formats, sample, seed, out.folder, out.scratch))
        counts: list[int] = []
        for first in range(0, len(chunks), _TASKS_PER_REPORT):
            batch = chunks[first : first + _TASKS_PER_REPORT]
            counts += run_tasks(work, batch, in_place=len(chunks) <= _MOST_TASKS_IN_PLACE)
            done = sum(len(given) for _, given in chunks[: len(counts)])
            progress.report(f"{done:,} terms expanded into {sum(counts):,} pairs")
        for format, name in (("tsv", "pairs.tsv"), ("synonyms", "synonyms.txt")):
            if format in formats:
                _concatenate((out.scratch / format).files(), out.folder / name)
        if sample:
            drawn = _lowest_draws((out.scratch / "sample").read_table(_with_draw(INFERRED)), sample)
            unjudged = pa.nulls(len(drawn), pa.string())
            write_delimited(
                drawn.select(_FLAT_COLUMNS).add_column(2, "label", unjudged), out.folder / "sample.tsv"
            )
        out.counts |= {"terms": done, "pairs": sum(counts)}
    return sum(counts)


def _expander(predictor: Predictor, side: str) -> Expander:
    trained, sources = predictor.trained, predictor.sources
    if not isinstance(trained.model, Whitelist):
        raise LinkerError(f"Only a whitelist can be expanded, and this is a {trained.model.method} model.")
    if not sources.graph_names:
        raise LinkerError("expand walks graphs, and this model knows only text. Use predict.")
    if corpora := sorted(sources.by_name.keys() - sources.graph_names):
        log.warning(
            "Pairs that only %s supports are not listed, since text cannot be walked.", ", ".join(corpora)
        )
    graphs = Sources([sources.by_name[name] for name in sources.graph_names])
    overrides = {pair: label == TRUE for pair, label in trained.overrides.items()}
    return Expander(trained.model.matcher, graphs, overrides, "xy".index(side))


def _chunks(expander: Expander, terms: Sequence[str] | None, rng: np.random.Generator) -> list[pa.Array]:
    """At least one chunk, of about one task's work each."""
    known, reach = [], 1.0
    for name in expander.sources.graph_names:
        nodes = (expander.sources.graph(name).folder / "nodes").read_table(pa.schema({"term": pa.string()}))
        known.append(nodes["term"].drop_null().unique().sort())
        reach += expander.typical_reach(name, known[-1], rng)
    if terms is None:
        known.append(pa.array([pair[expander.side] for pair in expander.overrides], pa.string()))
    else:
        known = [normalise_queries(pa.array(terms, pa.string()))]
        if unknown := expander.unknown(known[0]):
            log.warning("No graph has %d of the terms, such as '%s'.", len(unknown), unknown[0])
    given = pa.chunked_array(known).unique().sort()
    size = max(1, int(_PAIRS_PER_TASK / reach))
    return [given.take(rows) for rows in np.split(np.arange(len(given)), range(size, len(given), size))]


def _expand_chunk(task: _Task, chunk: tuple[int, pa.Array]) -> int:
    number, given = chunk
    name, side = f"part-{number:06}", task.expander.side
    pairs = pa.concat_tables(task.expander.infer(given))
    if "parquet" in task.formats:
        (task.folder / "pairs" / f"{name}.parquet").write_table(pairs)
    if "tsv" in task.formats:
        write_delimited(pairs.select(_FLAT_COLUMNS), task.scratch / "tsv" / name, with_header=number == 0)
    if "synonyms" in task.formats:
        (task.scratch / "synonyms" / name).write_text(synonym_lines(pairs[side], pairs[1 - side]))
    if task.sample:
        draws = pa.array(np.random.default_rng([task.seed, number]).random(len(pairs)))
        (task.scratch / "sample" / name).write_table(
            _lowest_draws(pairs.append_column("draw", draws), task.sample)
        )
    return len(pairs)


def _with_draw(schema: pa.Schema) -> pa.Schema:
    return schema.append(pa.field("draw", pa.float64()))


def _lowest_draws(pairs: pa.Table, count: int) -> pa.Table:
    return pairs.take(np.argsort(pairs["draw"].to_numpy())[:count])


def _concatenate(parts: list[Location], file: Location) -> None:
    with file.create() as target:
        for part in parts:
            with part.open() as source:
                shutil.copyfileobj(source, target, 1 << 24)
            part.delete()
