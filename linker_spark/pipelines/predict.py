"""`predict`: a model and pairs in, every row with its answer out."""

from typing import Any

import pyarrow as pa

from linker_spark.inference.predictor import Predictor
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Location, Place
from linker_spark.io.tables import write_delimited
from linker_spark.models.trained import TrainedModel, load_model
from linker_spark.pairs.files import read_pairs

PREDICTIONS = "predictions"


def predict(
    model: Place | TrainedModel,
    pairs: Place,
    output: Place,
    *,
    context_column: str | None = None,
    overwrite: bool = False,
    **sources: Any,
) -> dict[str, int]:
    """`sources` are `Predictor`'s keywords. Returns the number of rows of each predicted class."""
    trained, file = load_model(model), read_pairs(pairs)
    inputs, settings = {"pairs": str(pairs)}, {"method": trained.model.method}
    with write_output(output, PREDICTIONS, inputs=inputs, settings=settings, overwrite=overwrite) as out:
        table = Predictor(trained, scratch=out.scratch, **sources).predict(file, context_column)
        write_predictions(table, file.rows.num_columns, out.folder)
        tally = table[file.rows.num_columns].cast(pa.string()).value_counts().to_pylist()
        counts = dict(sorted((entry["values"], entry["counts"]) for entry in tally))
        out.counts |= {"rows": len(table), "predicted": counts}
    return counts


def write_predictions(table: pa.Table, own_columns: int, folder: Location) -> None:
    """Parquet has every column. The TSV leaves out `steps` and `via`, which `path` spells out."""
    (folder / f"{PREDICTIONS}.parquet").write_table(table)
    flat = [
        i for i, column in enumerate(table.schema) if i < own_columns or not pa.types.is_list(column.type)
    ]
    write_delimited(table.select(flat), folder / f"{PREDICTIONS}.tsv")
