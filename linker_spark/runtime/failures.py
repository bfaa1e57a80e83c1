"""Turns a failure inside Spark, with its pages of Java frames, into one short message."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from linker_spark.errors import LinkerError
from linker_spark.io.storage import cache_folder
from linker_spark.runtime.spark import jvm_log

_OUR_ERROR = re.compile(r"^\s*linker_spark\.errors\.LinkerError: (.+)", re.MULTILINE)
_CAUSE = re.compile(r"^(?:Caused by: |: |\s*)((?:[\w$]+\.)*[\w$]*(?:Error|Exception)\b:? ?.*)", re.MULTILINE)
_LONGEST_CAUSE = 400
_ADVICE = {
    r"No space left on device|Disk quota exceeded": (
        "A disk is full. Make room for the output and for Spark's temporary files (SPARK_LOCAL_DIRS)."
    ),
    r"OutOfMemoryError|MemoryError": "Spark ran out of memory. Raise its driver or executor memory.",
    r"S3AFileSystem not found|No FileSystem for scheme \"s3": (
        "Spark lacks the S3 connector. Submit with spark-submit.sh, or add hadoop-aws with --packages."
    ),
    r"No FileSystem for scheme \"gs|GoogleHadoopFileSystem not found": (
        "Spark lacks the Cloud Storage connector. Submit with spark-submit.sh, or add its jar with --jars."
    ),
    r"No module named '(linker_spark|numba|numpy|pandas|pyarrow|scipy)": (
        "The executors' Python lacks this project or its dependencies. Submit with spark-submit.sh."
    ),
    r"No module named '(torch|sentence_transformers)": (
        "The executors' Python lacks PyTorch. Submit with --extra text, and name its wheel with --with."
    ),
    r"Python worker exited unexpectedly": "A Python worker was killed, most often for lack of memory.",
    r"Py4JNetworkError|Answer from Java side is empty|ConnectionRefusedError.*\Z": (
        "Spark's JVM stopped in mid-run, most often because it was killed for lack of memory."
    ),
}


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raises a `LinkerError` of a stage on Spark as itself. Put it around whatever makes Spark compute."""
    try:
        yield
    except Exception as error:
        if is_spark_failure(error) and (ours := _OUR_ERROR.search(_report(error))):
            raise LinkerError(ours[1]) from None
        raise


def is_spark_failure(error: BaseException) -> bool:
    """Whether the error came out of PySpark or its bridge to the JVM."""
    frames = traceback.walk_tb(error.__traceback__)
    raised_in = [frame.f_globals.get("__name__", "") for frame, _ in frames][-1:]
    return any(name.startswith(("py4j.", "pyspark.")) for name in (type(error).__module__, *raised_in))


def describe_failure(error: BaseException) -> str:
    """The cause in a line, and where the full report was saved."""
    report = _report(error)
    if ours := _OUR_ERROR.search(report):
        return ours[1]
    log = jvm_log()
    evidence = log if "JAVA_GATEWAY_EXITED" in report and _CAUSE.search(log) else report
    advice = (text for pattern, text in _ADVICE.items() if re.search(pattern, evidence.strip()))
    causes = _CAUSE.findall(evidence) or [str(error)]
    message = next(advice, None) or f"Spark failed: {causes[-1].strip()[:_LONGEST_CAUSE]}"
    details = cache_folder() / "spark-failure.log"
    try:
        details.write_text(f"{report}\n{log}")
    except OSError:
        return message
    return f"{message}\nThe full report is in {details}."


def _report(error: BaseException) -> str:
    return "".join(traceback.format_exception(error))
