"""How a JVM that runs Spark on this machine alone is started."""

import codecs
import hashlib
import locale
import time
from contextlib import suppress
from pathlib import Path

import psutil

from linker_spark.io.spark_properties import spark_home
from linker_spark.io.storage import cache_folder
from linker_spark.runtime.java import check_java

_LOG_SETTINGS = Path(__file__).parents[1] / "data" / "log4j2.properties"
LOOPBACK = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
}

_CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")
_SECONDS_BETWEEN_DUMPS = 120
_ARCHIVES_KEPT = 3


def local_jvm_properties(*, in_background: bool) -> dict[str, str]:
    """A JVM in the background logs to a file, and nobody waits for it to exit."""
    options = [
        f"-Dlog4j2.configurationFile={_LOG_SETTINGS.as_uri()}",
        f"-Dlinker.log.level={'warn' if in_background else 'off'}",
        "-Xlog:disable",
        *_class_archive_options(check_java(), may_write=in_background),
    ]
    return {
        # The rest is for Python workers and for the page cache that holds the index.
        "spark.driver.memory": f"{max(1024, machine_memory() // 3 >> 20)}m",
        "spark.driver.defaultJavaOptions": " ".join(f'"{option}"' for option in options),
    }


def utf8_variables() -> dict[str, str]:
    """What a new process needs in the C locale, in which Java turns each accent of a path into `?`."""
    return {"LC_ALL": "C.UTF-8"} if codecs.lookup(locale.getencoding()).name == "ascii" else {}


def machine_memory() -> int:
    """The bytes that this machine has, or that its container may use."""
    limit = _CONTAINER_MEMORY.read_text().strip() if _CONTAINER_MEMORY.exists() else ""
    return min([psutil.virtual_memory().total, *([int(limit)] if limit.isdigit() else [])])


def _class_archive_options(java_version: str, may_write: bool) -> list[str]:
    """Loading Spark's classes is most of its start, and the JVM can map them from an archive instead.

    A JVM writes the archive as it exits, which takes a while. The first run therefore leaves only a
    stamp: a container that runs once never pays, and runs that start together do not all write.
    """
    jars, cache = spark_home() / "jars", cache_folder()
    with suppress(OSError):  # the cache may be read-only
        key = hashlib.sha256(f"{java_version}{jars}{jars.stat().st_mtime}".encode()).hexdigest()[:16]
        archive = Path(cache.path, "jvm", f"{key}.jsa")
        stamp = archive.with_suffix(".stamp")
        if archive.exists():
            return [f"-XX:SharedArchiveFile={archive}", "-XX:+VerifySharedSpaces"]
        # A Java without an archive of its own classes refuses to start when asked to extend it.
        if not may_write or "sharing" not in java_version:
            return []
        if not stamp.exists():
            stamp.parent.mkdir(parents=True, exist_ok=True)
            stamp.touch()
        elif time.time() - stamp.stat().st_mtime > _SECONDS_BETWEEN_DUMPS:
            stamp.touch()
            newest_first = sorted(archive.parent.glob("*.jsa"), key=lambda file: -file.stat().st_mtime)
            for old in newest_first[_ARCHIVES_KEPT - 1 :]:
                old.unlink()
            return [f"-XX:ArchiveClassesAtExit={archive}"]
    return []
