"""Times whole processes, and the floor that they are measured against."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).parents[1]
_TOOLS = Path(sys.executable).parent
LINKER = str(_TOOLS / "linker")
SPARK_SUBMIT = str(_TOOLS / "spark-submit")
ENVIRONMENT = {
    **os.environ,
    "PATH": f"{_TOOLS}{os.pathsep}{os.environ['PATH']}",
    "PYSPARK_PYTHON": sys.executable,
    "SPARK_LOCAL_IP": "127.0.0.1",
}


def job(name: str, *spark_flags: str) -> list[str]:
    """The start of a `spark-submit` command for `jobs/NAME.py`."""
    return [SPARK_SUBMIT, *spark_flags, str(ROOT / "jobs" / f"{name}.py")]


def time_command(argv: Sequence[object]) -> float:
    started = time.perf_counter()
    result = subprocess.run([str(part) for part in argv], env=ENVIRONMENT, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{argv} failed:\n{result.stderr[-3000:]}")
    return time.perf_counter() - started


def time_floor(runs: int = 1) -> float:
    """A whole `spark-submit`, with default settings, that passes one small file through `mapInArrow`."""
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(pa.table({"x": range(1000)}), f"{folder}/in.parquet")
        command = [SPARK_SUBMIT, ROOT / "benchmarks" / "floor.py", f"{folder}/in.parquet"]
        return statistics.median(time_command([*command, f"{folder}/out{run}"]) for run in range(runs))


@contextmanager
def peak_memory() -> Iterator[list[int]]:
    """Yields a list of one item: the most resident bytes of all new child processes together."""
    peak, finished = [0], threading.Event()
    earlier = set(psutil.Process().children(recursive=True))

    def watch() -> None:
        while not finished.wait(0.5):
            with suppress(psutil.Error):
                children = set(psutil.Process().children(recursive=True)) - earlier
                peak[0] = max(peak[0], sum(child.memory_info().rss for child in children))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        finished.set()
