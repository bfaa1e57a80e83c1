"""The SparkSession: the caller's if there is one, and otherwise started on first use."""

import os
import re
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import IO, TYPE_CHECKING, Any, TypeVar

from linker_spark.errors import LinkerError
from linker_spark.io import gcs, s3
from linker_spark.io.spark_properties import is_local_master, launcher_properties, running_context
from linker_spark.log import log
from linker_spark.runtime.connectors import missing_connectors
from linker_spark.runtime.jvm import LOOPBACK, local_jvm_properties, utf8_variables
from linker_spark.runtime.progress import Progress

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import SparkSession
    from pyspark.sql.types import StructType

Item = TypeVar("Item")
Result = TypeVar("Result")

_DEFAULTS = {
    "spark.app.name": "linker",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.parquet.compression.codec": "zstd",
}
_BUCKETS = {"s3": s3, "gs": gcs}
_LOG_TAIL_BYTES = 1 << 20
_SECONDS_BETWEEN_REPORTS = 30


def get_spark() -> "SparkSession":
    """The running session, or a new one, which keeps whatever its launcher set, the master above all."""
    from pyspark import SparkConf, SparkContext
    from pyspark.sql import SparkSession

    if running_context():
        return SparkSession.getActiveSession() or SparkSession.builder.getOrCreate()
    submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    SparkContext._ensure_initialized(gateway=None if submitted or SparkContext._gateway else _launch_jvm())
    conf = SparkConf()
    local = is_local_master(conf.get("spark.master"))
    for key, value in (_DEFAULTS | (LOOPBACK if local else {})).items():
        conf.setIfMissing(key, value)
    if local:
        os.environ["PYSPARK_PYTHON"] = sys.executable
    if submitted and not conf.contains("spark.log.level"):
        # On a cluster, lost executors and missing resources are worth seeing.
        _set_log_level(SparkContext._jvm, "OFF" if local else "WARN")
    session = SparkSession.builder.config(conf=conf).getOrCreate()
    # If the JVM dies, this server's traceback would come before the message that says so.
    accumulators: Any = session.sparkContext._accumulatorServer
    accumulators.handle_error = lambda *_: None
    for store in _BUCKETS.values():
        if store.is_in_use():
            store.configure_hadoop(session.sparkContext)
    return session


def runs_locally(spark: "SparkSession") -> bool:
    """Whether the session's executors are on this machine alone."""
    return is_local_master(spark.sparkContext.master)


def local_cores() -> int | None:
    """How many cores Spark has, or would have, if it runs on this machine. It starts no JVM."""
    context = running_context()
    master = context.master if context else launcher_properties().get("spark.master")
    if not is_local_master(master):
        return None
    asked = re.fullmatch(r"local(?:\[(\d+).*)?", master or "")
    return int(asked[1] or 1) if asked else os.cpu_count()


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """For the driver's own work in Arrow, numpy and numba, which release Python's lock."""
    if len(items) <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(local_cores() or os.cpu_count()) as threads:
        return list(threads.map(work, items))


def spark_schema(schema: "pa.Schema") -> "StructType":
    """The same columns in Spark's types."""
    from pyspark.sql.pandas.types import from_arrow_schema

    return from_arrow_schema(schema)


def run_tasks(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work(item)` for each item, as one Spark task each. Results must be small."""
    if not items:
        return []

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


@contextmanager
def reporting(progress: Progress, doing: str) -> Iterator[None]:
    """Says now and then how far Spark has come, while the block waits for it."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_SECONDS_BETWEEN_REPORTS):
            counts = [
                f"{stage.numCompletedTasks:,} of {stage.numTasks:,} pieces" for stage in _active_stages()
            ]
            progress.report(f"{doing}: {' and '.join(counts)}" if counts else doing)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _active_stages() -> list[Any]:
    if not (context := running_context()):
        return []
    tracker = context.statusTracker()
    return [stage for stage in map(tracker.getStageInfo, tracker.getActiveStageIds()) if stage]


def jvm_log() -> str:
    """The end of what a JVM that was started here has printed."""
    file = _jvm_output().fileno()
    start = max(0, os.fstat(file).st_size - _LOG_TAIL_BYTES)
    return os.pread(file, _LOG_TAIL_BYTES, start).decode(errors="replace")


@cache
def _jvm_output() -> IO[bytes]:
    return tempfile.TemporaryFile()


def _launch_jvm() -> Any:
    from pyspark import SparkConf
    from pyspark.java_gateway import launch_gateway

    os.environ.update(utf8_variables())
    given = launcher_properties()
    ours = {key: value for key, value in local_jvm_properties(in_background=True).items() if key not in given}
    ours |= missing_connectors([scheme for scheme, store in _BUCKETS.items() if store.is_in_use()], given)
    if "spark.jars.packages" in ours:
        log.info("Starting Spark with its S3 connector, which is a large download the first time")
    local = is_local_master(given.get("spark.master"))
    output = _jvm_output() if local else sys.__stderr__
    return launch_gateway(SparkConf().setAll(list(ours.items())), {"stdout": output, "stderr": output})


def _set_log_level(jvm: Any, level: str) -> None:
    """`spark.log.level` would take hold only after the session's first lines."""
    utils = getattr(getattr(jvm.org.apache.spark.util, "Utils$"), "MODULE$")
    utils.initializeLogIfNecessary(False, True)  # or it would happen later, and reset the level
    utils.setLogLevel(jvm.org.apache.logging.log4j.Level.valueOf(level))
