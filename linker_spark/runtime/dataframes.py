"""Small things that the DataFrame jobs share."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from linker_spark.io.storage import Location
from linker_spark.runtime.spark import spark_schema

_ROWS_PER_TASK = 2_000_000
_FEWEST_ROWS_PER_TASK = 100_000


def written_out(rows: DataFrame, place: Location) -> DataFrame:
    """The rows read back from Parquet: computed once, with a short plan, and safe from lost executors."""
    rows.write.parquet(place.spark_uri)
    return rows.sparkSession.read.schema(rows.schema).parquet(place.spark_pattern)


def from_arrow(spark: SparkSession, table: pa.Table) -> DataFrame:
    """Spark 3.5 takes Arrow only by way of pandas."""
    with configured(spark, {"spark.sql.execution.arrow.pyspark.enabled": "true"}):
        frame = table.to_pandas(types_mapper={pa.int32(): pd.Int32Dtype()}.get)
        return spark.createDataFrame(frame if len(table) else [], spark_schema(table.schema))


@contextmanager
def sized_for(spark: SparkSession, rows: int) -> Iterator[int]:
    """Sets the number of shuffle partitions for so many rows, and yields it."""
    cores = min(spark.sparkContext.defaultParallelism, rows // _FEWEST_ROWS_PER_TASK)
    tasks = max(1, cores, rows // _ROWS_PER_TASK)
    with configured(spark, {"spark.sql.shuffle.partitions": str(tasks)}):
        yield tasks


@contextmanager
def configured(spark: SparkSession, settings: dict[str, str]) -> Iterator[None]:
    """The session may be the caller's, so its settings are put back."""
    before = {key: spark.conf.get(key) for key in settings}
    try:
        for key, value in settings.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, earlier in before.items():
            spark.conf.set(key, str(earlier))
