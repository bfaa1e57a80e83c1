"""Predictions for a caller's DataFrame."""

from pyspark.sql import DataFrame

from linker_spark.inference.predictor import Predictor
from linker_spark.inference.transform import answered, user_columns
from linker_spark.pairs.frames import frame_pair_rows
from linker_spark.runtime.on_spark import SparkRows


def with_answers(
    predictor: Predictor, frame: DataFrame, x: str, y: str, context_column: str | None = None
) -> DataFrame:
    """The rows with the columns that `predict` adds. Only a search of text, or by joins, runs at once."""
    pairs = frame_pair_rows(frame, x, y, lazy=True)
    rows = user_columns(answered(predictor, pairs, context_column=context_column))
    assert isinstance(rows, SparkRows)
    return rows.frame
