#!/usr/bin/env bash
# Makes an environment with this checkout and its text extra: .ci/text-environment.sh FOLDER
# PyTorch comes from conda-forge, whose CPU build is a tenth the size of PyPI's CUDA one.
set -euo pipefail

folder=${1:?give the folder in which to make the environment}
checkout=$(cd "$(dirname "$0")/.." && pwd)

micromamba create --yes --quiet --prefix "$folder" --channel conda-forge \
    python=3.11 uv "pytorch=*=cpu_mkl*"
# The models are plain data packages; spaCy itself comes with the extra.
micromamba install --yes --quiet --prefix "$folder" --channel conda-forge --no-deps \
    spacy-model-en_core_web_sm=3.8.0 spacy-model-en_core_web_lg=3.8.0
"$folder/bin/uv" pip install --quiet --compile-bytecode --python "$folder/bin/python" --editable "$checkout[text,dev]"
# A wheel that is imported before PyTorch would load the system's C++ library, which is too old for it.
echo 'import ctypes, sys; ctypes.CDLL(f"{sys.prefix}/lib/libstdc++.so.6")' \
    >"$folder/lib/python3.11/site-packages/libstdcxx.pth"
