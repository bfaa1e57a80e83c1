"""The least that a Python job on Spark can do."""

import sys

from pyspark.sql import SparkSession

if __name__ == "__main__":
    rows = SparkSession.builder.getOrCreate().read.parquet(sys.argv[1])
    rows.mapInArrow(lambda batches: batches, rows.schema).write.parquet(sys.argv[2])
