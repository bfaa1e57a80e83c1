#!/usr/bin/env bash
# Submits a job to this machine, any Spark master, EMR or Dataproc: ./spark-submit.sh --help
set -euo pipefail

checkout=$(cd "$(dirname "$0")" && pwd)
python=${PYTHON:-${VIRTUAL_ENV:-$checkout/.venv}/bin/python}
if ! command -v "$python" >/dev/null; then
    echo "spark-submit.sh: run 'make install' first, or set PYTHON to a Python that has this project." >&2
    exit 1
fi
PYTHONPATH=$checkout${PYTHONPATH:+:$PYTHONPATH} exec "$python" -m linker_spark.cli.submit "$@"
