"""Finds a Java that Spark can use. `make` runs this before anything is installed."""

import os
import re
import shutil
import subprocess
import sys

from linker_spark.errors import LinkerError

_OLDEST = 17


def find_java() -> str | None:
    """The program that Spark would start."""
    home = os.environ.get("JAVA_HOME")
    return shutil.which(os.path.join(home, "bin", "java") if home else "java")


def check_java() -> str:
    """Returns what Java says of its own version."""
    home, java = os.environ.get("JAVA_HOME"), find_java()
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    version = re.search(r'version "(?:1\.)?(\d+).*', banner, re.DOTALL)
    if not version or int(version[1]) < _OLDEST:
        found = f"Java {version[1]}" if version else "none"
        place = f"in JAVA_HOME ({home})" if home else "on the PATH"
        raise LinkerError(
            f"Spark needs Java {_OLDEST} or later and found {found} {place}: "
            f"install one, such as OpenJDK {_OLDEST}, and point JAVA_HOME at it."
        )
    return version[0]


if __name__ == "__main__":
    try:
        check_java()
    except LinkerError as error:
        sys.exit(str(error))
