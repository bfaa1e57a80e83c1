#!/bin/sh
# The host's Python, with the packed environment in place of its own packages.
# LINKER_PYTHON names the interpreter where it is neither on the PATH nor where Dataproc keeps it.
work=$(cd "$(dirname "$0")/../.." && pwd)
PYTHONPATH="$work/environment:$work/packages${PYTHONPATH:+:$PYTHONPATH}"
PATH="$PATH:/opt/conda/default/bin"
export PYTHONPATH PATH
exec "${LINKER_PYTHON:-python@VERSION@}" -S "$@"
