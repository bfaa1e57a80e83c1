"""The SparkSession: the caller's if there is one, and otherwise started on first use."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import psutil

from linker_spark.errors import LinkerError

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import SparkSession
    from pyspark.sql.types import StructType

Item = TypeVar("Item")
Result = TypeVar("Result")

_OLDEST_JAVA = 17
_LOG_SETTINGS = Path(__file__).with_name("data") / "log4j2.properties"
_DEFAULTS = {
    "spark.app.name": "linker",
    "spark.log.level": "ERROR",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.parquet.compression.codec": "zstd",
}
_LOCAL_DEFAULTS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
}


def get_spark() -> "SparkSession":
    """A new session keeps whatever its launcher set, the master above all."""
    from pyspark import SparkConf, SparkContext
    from pyspark.sql import SparkSession

    if SparkContext._active_spark_context:
        return SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()
    launched = "PYSPARK_GATEWAY_PORT" in os.environ
    SparkContext._ensure_initialized(conf=None if launched else SparkConf().setAll(_own_jvm_settings()))
    conf = SparkConf()
    local = _is_local_master(conf.get("spark.master") or "local")
    for key, value in (_DEFAULTS | (_LOCAL_DEFAULTS if local else {})).items():
        conf.setIfMissing(key, value)
    if local:
        os.environ["PYSPARK_PYTHON"] = sys.executable
    return SparkSession.builder.config(conf=conf).getOrCreate()


def runs_locally(spark: "SparkSession") -> bool:
    return _is_local_master(spark.sparkContext.master)


def spark_schema(schema: "pa.Schema") -> "StructType":
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema)


def run_tasks(
    work: Callable[[Item], Result], items: Sequence[Item], *, in_place: bool = False
) -> list[Result]:
    """`work(item)` for each item, as one Spark task each, or here. Results must be small."""
    if in_place or not items:
        return [work(item) for item in items]

    def guarded(item: Item) -> Result | LinkerError:
        try:
            return work(item)
        except LinkerError as error:  # retrying cannot help, and Spark would bury the message
            return error

    results = []
    for result in get_spark().sparkContext.parallelize(items, len(items)).map(guarded).collect():
        if isinstance(result, LinkerError):
            raise result
        results.append(result)
    return results


def check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(os.path.join(home, "bin", "java") if home else "java")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if not version or int(version[1]) < _OLDEST_JAVA:
        found = f"Java {version[1]}" if version else "none"
        raise LinkerError(
            f"Spark needs Java {_OLDEST_JAVA} or later, and found {found}: install it or set JAVA_HOME."
        )


def _is_local_master(master: str) -> bool:
    return master == "local" or master.startswith("local[")


def _own_jvm_settings() -> list[tuple[str, str]]:
    check_java()
    # The rest is for Python workers and for the page cache that holds the index.
    megabytes = max(1024, psutil.virtual_memory().total // 3 >> 20)
    return [
        ("spark.driver.memory", f"{megabytes}m"),
        ("spark.driver.defaultJavaOptions", f"-Dlog4j2.configurationFile={_LOG_SETTINGS.as_uri()}"),
    ]
