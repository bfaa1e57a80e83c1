"""`expand`: a whitelist and terms in, every pair that it infers for them out."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from linker_spark.arrays import strings, whole
from linker_spark.errors import LinkerError
from linker_spark.evidence.sources import Sources
from linker_spark.inference.expansion import FORMATS
from linker_spark.inference.expansion.expander import INFERRED, Expander
from linker_spark.inference.expansion.synonyms import synonym_lines
from linker_spark.inference.predictor import Predictor
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Location, Place
from linker_spark.io.tables import write_delimited
from linker_spark.io.term_files import read_terms
from linker_spark.log import log
from linker_spark.models.trained import TrainedModel, load_model
from linker_spark.pairs.sampling import draw_pairs
from linker_spark.pipelines.files import TEXT, places_read, write_tsv
from linker_spark.runtime.engine import Rows, choose_engine
from linker_spark.search.dispatch import reachable_graph
from linker_spark.terms import normalise_queries

EXPANSION = "expansion"
_FLAT_COLUMNS = ["x", "y", "resource", "path"]
_TERM = pa.schema({"term": pa.string()})
_PAIRS_PER_BATCH = 100_000
_SECONDS_PER_PAIR = 1e-5
_BYTES_PER_SYNONYM = 100


def expand(
    model: Place | TrainedModel,
    output: Place,
    *,
    terms: Sequence[str] | None = None,
    terms_file: Place | None = None,
    side: str = "x",
    formats: Collection[str] = FORMATS,
    sample: int = 0,
    seed: int = 0,
    overwrite: bool = False,
    **sources: Any,
) -> int:
    """Lists the pairs whose `side` is one of the terms, or any term, and returns their number.

    `sources` are `graphs`, `match` and `overrides`, as for `Predictor`.
    """
    if min(sample, seed) < 0:
        raise LinkerError("--sample and --seed must not be negative.")
    if terms_file:
        terms = [*(terms or ()), *read_terms(terms_file).to_pylist()]
    trained = load_model(model)
    predictor = Predictor(trained, **sources)
    if not (matcher := predictor.matcher):
        raise LinkerError(f"Only a whitelist can be expanded, and this is a {trained.model.method} model.")
    with write_output(
        output,
        EXPANSION,
        inputs={resource.name: resource.fingerprint for resource in predictor.sources.resources},
        settings={"side": side, "match": matcher.match, "sample": sample, "seed": seed},
        overwrite=overwrite,
        reads=[terms_file, *places_read(model, trained, sources)],
    ) as out:
        predictor = predictor.reading(_graphs_alone(predictor.sources, out.scratch).for_tasks())
        expander = Expander(matcher, predictor.sources, predictor.overrides, "xy".index(side))
        inferred, term_count = _infer(expander, terms, out.scratch)
        pairs = inferred.written((out.folder if "parquet" in formats else out.scratch) / "pairs")
        count = pairs.select("resource").count()
        if "tsv" in formats:
            in_parts = count > pairs.engine.max_rows_in_one_file
            write_tsv(pairs.select(*_FLAT_COLUMNS), out.folder / "pairs.tsv", in_parts=in_parts)
        if "synonyms" in formats:
            _write_synonyms(pairs, side, out.folder / "synonyms.txt")
        if sample:
            drawn = draw_pairs(pairs.select(*_FLAT_COLUMNS), ("x", "y"), sample, seed)
            write_delimited(
                drawn.add_column(2, "label", pa.nulls(len(drawn), pa.string())), out.folder / "sample.tsv"
            )
        out.counts |= {"terms": term_count, "pairs": count}
    return count


def _graphs_alone(sources: Sources, scratch: Location) -> Sources:
    if not sources.graph_names:
        raise LinkerError("expand walks graphs, and this model knows only text. Use predict.")
    if corpora := sorted(sources.by_name.keys() - sources.graph_names):
        log.warning(
            "Pairs that only %s supports are not listed, since text cannot be walked.", ", ".join(corpora)
        )
    return Sources([sources.by_name[name] for name in sources.graph_names], scratch)


def _infer(expander: Expander, terms: Sequence[str] | None, scratch: Location) -> tuple[Rows, int]:
    """The pairs in order of their given terms, and the number of those."""
    names, rng = expander.sources.graph_names, np.random.default_rng(0)
    reach = 1 + sum(expander.typical_reach(name, rng) for name in names)
    if terms is None:
        graphs = list(map(expander.sources.graph, names))
        named = strings([pair[expander.side] for pair in expander.overrides.fixed])
    else:
        graphs, named = [], normalise_queries(strings(terms))
        if unknown := expander.unknown(named):
            log.warning("No graph has %d of the terms, such as '%s'.", len(unknown), unknown[0])
    pairs = reach * (len(named) + sum(graph.manifest["counts"]["nodes"] / 2 for graph in graphs))
    engine = choose_engine(pairs * _SECONDS_PER_PAIR, bytes_held=pairs * _BYTES_PER_SYNONYM)
    given = engine.rows(pa.Table.from_arrays([named], schema=_TERM))
    for graph in graphs:
        nodes = engine.read_parquet(reachable_graph(graph, scratch).folder / "nodes", _TERM)
        given = given.union(nodes.map(lambda batch: batch.drop_null(), _TERM))
    given = given.aggregate(["term"]).kept(scratch / "terms")
    count, size = given.count(), math.ceil(_PAIRS_PER_BATCH / reach)
    given = given.sort("term").spread("term", count // size + 1, scratch / "spread")
    inferred = given.map(lambda batch: expander.infer(whole(batch["term"])), INFERRED, size)
    return inferred.reporting("expanding"), count


def _write_synonyms(pairs: Rows, side: str, file: Location) -> None:
    """One file at any size, since that is what a search engine loads."""
    other = "y" if side == "x" else "x"

    def rules(batch: pa.Table) -> pa.Table:
        ordered = batch.sort_by(other)
        return pa.Table.from_arrays([synonym_lines(ordered[side], ordered[other])], schema=TEXT)

    pairs.select("x", "y").map_groups([side], rules, TEXT).sort("text").write_text(file, in_parts=False)
