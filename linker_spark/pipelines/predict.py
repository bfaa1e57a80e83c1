"""`predict`: a model and pairs in, every row with its answer out."""

from typing import Any

import pyarrow as pa

from linker_spark.inference.predictor import Predictor
from linker_spark.inference.transform import answered, user_columns
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Location, Place
from linker_spark.models.trained import TrainedModel, load_model
from linker_spark.pairs.rows import PARSED, PairRows, read_pair_rows
from linker_spark.pipelines.files import places_read, write_tsv
from linker_spark.runtime.engine import Rows

PREDICTIONS = "predictions"
_TALLY = pa.schema({"prediction": pa.string(), "rows": pa.int64()})


def predict(
    model: Place | TrainedModel,
    pairs: Place,
    output: Place,
    *,
    context_column: str | None = None,
    overwrite: bool = False,
    **sources: Any,
) -> dict[str, int]:
    """Writes the answers, and returns the number of rows of each class. `sources` are `Predictor`'s."""
    trained, rows = load_model(model), read_pair_rows(pairs)
    with write_output(
        output,
        PREDICTIONS,
        inputs={"pairs": str(pairs)},
        settings={"method": trained.model.method},
        overwrite=overwrite,
        reads=[pairs, *places_read(model, trained, sources)],
    ) as out:
        predictor = Predictor(trained, scratch=out.scratch, **sources)
        answers = answered(predictor, rows, context_column=context_column, in_order=True)
        counts = write_predictions(answers, rows, out.folder)
        out.counts |= {"rows": sum(counts.values()), "predicted": counts}
    return counts


def write_predictions(answers: Rows, pairs: PairRows, folder: Location) -> dict[str, int]:
    """Parquet has every column. The TSV leaves out `steps` and `via`, which `path` spells out."""
    in_parts = pairs.size > answers.engine.max_rows_in_one_file
    own = len(pairs.rows.schema) - len(PARSED)
    written = user_columns(answers).written(folder / f"{PREDICTIONS}.parquet", in_parts=in_parts)
    flat = [
        column.name
        for number, column in enumerate(written.schema)
        if number < own or not pa.types.is_list(column.type)
    ]
    write_tsv(written.select(*flat), folder / f"{PREDICTIONS}.tsv", in_parts=in_parts)
    tally = written.select(written.schema.names[own]).map(_count_classes, _TALLY)
    totals = tally.aggregate(["prediction"], rows="sum").collect().to_pydict()
    return dict(sorted(zip(*totals.values(), strict=True)))


def _count_classes(batch: pa.Table) -> pa.Table:
    counts = batch[0].value_counts()
    return pa.Table.from_arrays(
        [counts.field("values").cast(pa.string()), counts.field("counts")], schema=_TALLY
    )
