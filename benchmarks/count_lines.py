"""The least that Spark can do with a dump: count its lines."""

import sys

from pyspark.sql import SparkSession

print(SparkSession.builder.getOrCreate().read.text(sys.argv[1]).count())
