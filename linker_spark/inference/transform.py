"""A predictor as a transform of rows. The commands, `linker.predict` and the Spark ML model all use it."""

import math

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, take_or_null, to_numpy
from linker_spark.evidence.fetching import Fetched
from linker_spark.evidence.paths import pair_keys
from linker_spark.evidence.sources import Sources
from linker_spark.inference.answers import added_names
from linker_spark.inference.predictor import Predictor
from linker_spark.io.provenance import GRAPH
from linker_spark.models.training import class_numbers
from linker_spark.pairs.rows import PARSED, ROW, PairRows, X, Y
from linker_spark.runtime.engine import Rows
from linker_spark.search.choice import pairs_per_second, search_seconds
from linker_spark.search.settings import keep_all

# The columns that follow `PARSED`: the numbers of the predicted class and the labelled one, and a `Cause`.
PREDICTED, TRUTH, CAUSE = "_linker_predicted", "_linker_truth", "_linker_cause"
_JUDGED = pa.schema(dict.fromkeys((PREDICTED, TRUTH, CAUSE), pa.int32()))

_MAX_KEYS_SHARED = 100_000
_PAIRS_PER_TASK = 250_000
_SECONDS_PER_ANSWER = 1e-5  # of one core, besides the search
_SECONDS_PER_SLOW_TASK = 60  # of a model that says how many pairs make a task
_BYTES_PER_FETCHED_ROW = 400


def answered(
    predictor: Predictor,
    pairs: PairRows,
    *,
    context_column: str | None = None,
    labelled: bool = False,
    in_order: bool = False,
) -> Rows:
    """The user's columns, those that `predict` adds, and then ours, which `user_columns` leaves out.

    The answers of a row that lacks a term are null. Only `labelled` pairs have a `TRUTH`.
    """
    sources, matcher, classes = predictor.sources, predictor.matcher, predictor.trained.classes
    slow_task = predictor.trained.model.pairs_per_task
    must_spread = pairs.is_one_task or (slow_task and not pairs.engine and pairs.size > slow_task)
    pairs = _on_suitable_engine(predictor, pairs)
    rows, as_file = pairs.rows, pairs.as_file
    if must_spread and sources.scratch:
        rows = rows.spread(
            ROW, math.ceil(pairs.size / (slow_task or _PAIRS_PER_TASK)), sources.scratch / "pairs"
        )
    own = [column for column in rows.schema if column.name not in PARSED.names]
    added = predictor.schema.append(pa.field("senses", pa.string())) if context_column else predictor.schema
    names = added_names([column.name for column in own], added.names)
    schema = pa.schema([*own, *map(pa.field, names, added.types), *PARSED, *_JUDGED])

    def stage(batch: pa.Table, given: Sources) -> pa.Table:
        file = as_file(batch)
        truth = pa.nulls(len(file), pa.int32())
        if labelled:
            truth = from_numpy(class_numbers(file, classes).astype(np.int32))
            given.require_asked(file)
        is_complete = to_numpy(file.is_complete)
        asked = file if is_complete.all() else file.take(np.flatnonzero(is_complete))
        sentences = asked.column(context_column).to_pylist() if context_column else None
        answers = predictor.reading(given).answer_rows(asked.x, asked.y, sentences)
        columns = answers.select([*added.names, "class", "cause"]).columns
        if asked is not file:
            columns = [
                take_or_null(column, np.where(is_complete, is_complete.cumsum() - 1, -1))
                for column in columns
            ]
        *shown, predicted, cause = columns
        parsed = batch.select(PARSED.names).columns
        return pa.Table.from_arrays(
            [*file.rows.columns, *shown, *parsed, predicted, truth, cause], schema=schema
        )

    # About a second's search at most, so that few pairs still keep every thread busy.
    graphs = map(sources.graph, filter(sources.has_graph, sources.graph_names))
    batch_rows = min([predictor.batch_size, *map(pairs_per_second, graphs)])
    if context_column:  # each sentence narrows the search in its own way
        shared = sources.for_tasks()
        return rows.map(lambda batch: stage(batch, shared), schema, batch_rows)
    fetched = Fetched(
        rows,
        sources,
        matcher.requests(sources) if matcher else [],
        matcher.least_blocked if matcher else keep_all,
    )
    keys = None
    if fetched and 0 < pairs.size <= _MAX_KEYS_SHARED:
        keys = pair_keys(rows.select(X, Y).collect().rename_columns(["x", "y"]))
    answers = fetched.map(stage, schema, batch_rows, keys).reporting("predicting")
    if fetched and in_order:
        assert sources.scratch
        return answers.kept(sources.scratch / "unordered").sort(ROW)
    return answers


def user_columns(answers: Rows) -> Rows:
    """Of what `answered` gives, the user's columns and those that `predict` adds."""
    return answers.select(*answers.schema.names[: answers.schema.names.index(X)])


def _on_suitable_engine(predictor: Predictor, pairs: PairRows) -> PairRows:
    sources, slow_task = predictor.sources, predictor.trained.model.pairs_per_task
    seconds, fetched_rows = (
        pairs.size * (_SECONDS_PER_SLOW_TASK / slow_task if slow_task else _SECONDS_PER_ANSWER),
        0,
    )
    for name, source in sources.by_name.items():
        if source.stored and not predictor.matcher:
            counts = source.stored.manifest["counts"]
            fetched_rows += counts["paths"] * min(1, pairs.size / max(1, sum(counts["pairs"][name].values())))
        if source.stored or source.resource.kind != GRAPH or sources.needs_joins(name):
            fetched_rows += 3 * pairs.size
        else:
            seconds += search_seconds(sources.graph(name), pairs.size)
    return pairs.for_work(seconds, bytes_held=fetched_rows * _BYTES_PER_FETCHED_ROW)
