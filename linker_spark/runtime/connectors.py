"""The Hadoop connectors that Spark needs for a bucket, and that a pip-installed Spark lacks."""

import os
import subprocess
import tempfile
from collections.abc import Collection
from pathlib import Path

from linker_spark.caches import cache_path, is_writable
from linker_spark.errors import LinkerError
from linker_spark.io import gcs, s3
from linker_spark.io.spark_properties import spark_home
from linker_spark.log import log
from linker_spark.runtime.java import find_java

# Only the shaded jar works beside Spark's libraries, and `--packages` cannot ask for it.
GCS_CONNECTOR = "com.google.cloud.bigdataoss:gcs-connector:4.0.4:shaded"
_GCS_SETTINGS = {
    # Hadoop 3.5's defaults for these two are those of another connector.
    "fs.gs.impl": "com.google.cloud.hadoop.fs.gcs.GoogleHadoopFileSystem",
    "fs.gs.block.size": str(64 << 20),
    "fs.gs.auth.type": "APPLICATION_DEFAULT",  # as Arrow's client
}
_IVY_SETTINGS = """<ivysettings>
  <settings defaultResolver="central"/>
  <resolvers>
    <ibiblio name="central" m2compatible="true" usepoms="false" useMavenMetadata="false"
             pattern="[organisation]/[module]/[revision]/{jar}"/>
  </resolvers>
</ivysettings>"""


def missing_connectors(
    schemes: Collection[str], given: dict[str, str], *, fetch: bool = True
) -> dict[str, str]:
    """The Spark properties to add to those `given`, for paths of these schemes."""
    added = s3.missing_connector(given) if {"s3", "s3a"} & set(schemes) else {}
    if added and "spark.jars.ivy" not in given and not is_writable(Path(os.path.expanduser("~"))):
        added["spark.jars.ivy"] = str(cache_path() / "ivy")
    if "gs" in schemes and _lacks_gcs_connector(given):
        jar = fetch_jar(GCS_CONNECTOR) if fetch else _jar_path(GCS_CONNECTOR)
        settings = _GCS_SETTINGS | gcs.emulator_settings()
        ours = {f"spark.hadoop.{key}": value for key, value in settings.items()}
        added |= {key: value for key, value in ours.items() if key not in given}
        added["spark.jars"] = ",".join(filter(None, (given.get("spark.jars"), jar.as_uri())))
    return added


def fetch_jar(coordinates: str) -> Path:
    """The jar `GROUP:NAME:VERSION[:CLASSIFIER]` alone, which Spark's Ivy fetches from Maven Central, once."""
    jar = _jar_path(coordinates)
    if jar.exists():
        return jar
    log.info("Fetching %s", jar.name)
    jar.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=jar.parent) as work:
        Path(work, "settings.xml").write_text(_IVY_SETTINGS.format(jar=jar.name))
        ivy = [find_java() or "java", "-jar", str(next((spark_home() / "jars").glob("ivy-*.jar")))]
        options = ["-settings", "settings.xml", "-cache", work, "-retrieve", f"{work}/[type].fetched"]
        command = [*ivy, *options, "-dependency", *coordinates.split(":")[:3]]
        if subprocess.run(command, cwd=work, capture_output=True).returncode:
            raise LinkerError(f"{coordinates} could not be fetched from Maven Central. Put it at {jar}.")
        os.replace(f"{work}/jar.fetched", jar)
    return jar


def _jar_path(coordinates: str) -> Path:
    return cache_path().absolute() / "jars" / f"{'-'.join(coordinates.split(':')[1:])}.jar"


def _lacks_gcs_connector(given: dict[str, str]) -> bool:
    """A Spark without Hadoop's client jars takes Hadoop, and its connectors, from the host."""
    jars = " ".join(jar.name for jar in (spark_home() / "jars").glob("*.jar"))
    return "hadoop-client-api" in jars and not any(
        "gcs-connector" in text for text in (jars, *given.values())
    )
