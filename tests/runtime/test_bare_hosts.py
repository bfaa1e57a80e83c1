"""Containers often have a read-only install, no home and the C locale."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from linker_spark import caches
from linker_spark.io.outputs import read_manifest

PACKAGE = Path(caches.__file__).parent
LINKER = Path(sys.executable).with_name("linker")
# numba chooses the folder as it meets a kernel, so nothing need be compiled.
COMPILES = """
import os, numba
from linker_spark.graph.dictionary import _fnv1a
print(_fnv1a.stats.cache_path, os.environ["HF_HOME"])
"""


def without(*names):
    return {name: value for name, value in os.environ.items() if not name.startswith(names)}


def test_a_read_only_install_and_home_leave_a_private_temporary_cache(tmp_path):
    if subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode:
        pytest.skip("cannot mount a folder read-only")
    (tmp_path / "home").mkdir()
    script = """
        for path in "$1" "$HOME"; do mount --bind "$path" "$path"; mount -o remount,bind,ro "$path"; done
        "$2" -c "$3" && "$4" show wordnet > summary
    """
    variables = without("LINKER_CACHE", "XDG_", "NUMBA_", "HF_")
    variables |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    command = ["unshare", "-rm", "sh", "-ec", script, "-", PACKAGE, sys.executable, COMPILES, LINKER]
    ran = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    cache = tmp_path / "linker-spark-0"
    assert [Path(folder).is_relative_to(cache) for folder in ran.stdout.split()] == [True, True]
    assert cache.stat().st_mode & 0o777 == 0o700


def test_a_temporary_cache_that_others_can_write_to_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(caches.tempfile, "tempdir", str(tmp_path))
    shared = tmp_path / f"linker-spark-{os.getuid()}"
    shared.mkdir()
    shared.chmod(0o777)
    assert caches._temporary_cache.__wrapped__() != shared


def in_c_locale(*words, **options):
    variables = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    return subprocess.run([LINKER, *words], env=variables, capture_output=True, **options)


def test_an_accent_is_read_in_the_c_locale():
    assert (
        "café -sense-> cafe.n.01"
        in in_c_locale("explain", "--model=is-a", "café", "building").stdout.decode()
    )


def test_an_argument_in_another_encoding_gets_one_sentence():
    ran = in_c_locale("explain", "--model=is-a", "café".encode("latin-1"), "building")
    assert ran.returncode == 2
    assert b"'caf?' is not UTF-8" in ran.stderr.splitlines()[-1]


@pytest.mark.slow
def test_spark_writes_to_a_path_with_an_accent_in_the_c_locale(tmp_path):
    (tmp_path / "é.tsv").write_text("café\tis\tboisson\n", "utf-8")
    flags = ["--format=triples", "--input=é.tsv", "--output=graphé", "--no-index"]
    in_c_locale("build-graph", *flags, cwd=tmp_path, check=True)
    assert sorted(os.listdir(tmp_path)) == ["graphé", "é.tsv"]
    assert any(name.startswith("edges/") for name in read_manifest(tmp_path / "graphé")["files"])
