"""Gives Arrow's Cloud Storage client and Hadoop's the same endpoint: Google's, or STORAGE_EMULATOR_HOST."""

import os
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING

import pyarrow.fs as pafs

from linker_spark.io.spark_properties import running_context

if TYPE_CHECKING:
    from pyspark import SparkContext

_RETRY_TIME = timedelta(seconds=30)  # Arrow's own limit is 15 minutes, in silence


def filesystem() -> pafs.FileSystem:
    """Arrow's client. A Spark that is already running is told of the emulator too."""
    if context := running_context():
        configure_hadoop(context)
    return _connect(_emulator())


def is_in_use() -> bool:
    """Whether this process has been given a `gs://` path."""
    return _connect.cache_info().currsize > 0


def configure_hadoop(context: "SparkContext") -> None:
    """Points Google's connector at the emulator, if there is one."""
    for key, value in emulator_settings().items():
        context._jsc.hadoopConfiguration().set(key, value)


def emulator_settings() -> dict[str, str]:
    """Hadoop's settings for the emulator, under which it looks for no credentials."""
    if not (emulator := _emulator()):
        return {}
    return {
        "fs.gs.storage.root.url": f"{emulator}/",
        "fs.gs.auth.type": "UNAUTHENTICATED",
        "fs.gs.client.type": "HTTP_API_CLIENT",
        "fs.gs.grpc.enable": "false",
        "fs.gs.operation.move.enable": "false",
        "fs.gs.project.id": "emulated",
    }


def _emulator() -> str | None:
    host = os.environ.get("STORAGE_EMULATOR_HOST", "").rstrip("/")
    return (host if "://" in host else f"http://{host}") if host else None


@cache
def _connect(emulator: str | None) -> pafs.FileSystem:
    if not emulator:
        return pafs.GcsFileSystem(retry_time_limit=_RETRY_TIME)
    scheme, _, host = emulator.partition("://")
    return pafs.GcsFileSystem(
        anonymous=True, scheme=scheme, endpoint_override=host, retry_time_limit=_RETRY_TIME
    )
