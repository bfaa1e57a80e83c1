"""What the user has told Spark, read without starting a JVM."""

import importlib.util
import os
import re
import shlex
import sys
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark import SparkContext

_OPTIONS = {
    "--master": "spark.master",
    "--driver-memory": "spark.driver.memory",
    "--packages": "spark.jars.packages",
    "--jars": "spark.jars",
}


def spark_home() -> Path:
    """`SPARK_HOME`, or else the folder of the installed pyspark."""
    if os.environ.get("SPARK_HOME"):
        return Path(os.environ["SPARK_HOME"])
    package = importlib.util.find_spec("pyspark")
    return Path(package.origin).parent if package and package.origin else Path()


def read_properties(file: Path) -> dict[str, str]:
    """The properties in a file such as `spark-defaults.conf`."""
    lines = re.findall(r"^[ \t]*([^#!\s=:]+)[ \t=:]*(.*)", file.read_text("utf-8-sig"), re.MULTILINE)
    return {key: value.strip() for key, value in lines}


def launcher_properties() -> dict[str, str]:
    """`spark-defaults.conf`, overridden by PYSPARK_SUBMIT_ARGS."""
    options = shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", ""))
    words = [word for option in options for word in option.split("=", option.startswith("--"))]
    file = Path(os.environ.get("SPARK_CONF_DIR") or spark_home() / "conf") / "spark-defaults.conf"
    given = {}
    for option, value in pairwise(words):
        if option == "--properties-file":
            file = Path(value)
        elif option in ("--conf", "-c"):
            key, _, setting = value.partition("=")
            given[key] = setting
        elif option in _OPTIONS:
            given[_OPTIONS[option]] = value
    return (read_properties(file) if file.is_file() else {}) | given


def is_local_master(master: str | None) -> bool:
    """Whether Spark runs on this machine alone under that master."""
    return not master or master == "local" or master.startswith("local[")


def running_context() -> "SparkContext | None":
    """This process's Spark, if it has one. Every public way to ask would start one, or miss other threads."""
    return sys.modules["pyspark"].SparkContext._active_spark_context if "pyspark" in sys.modules else None
