"""One suite of storage behaviour, on a disk, S3, GCS and HDFS."""

import os
import pickle
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pytest

from linker_spark.errors import LinkerError
from linker_spark.io import lease
from linker_spark.io.outputs import read_manifest, write_output
from linker_spark.io.storage import locate
from tests.cluster.stores import check_kinds, write_kinds
from tests.io.dying_storage import NEW, OLD, check_every_stop, contents, write

ON_SERVER = [pytest.mark.slow, pytest.mark.cluster]
SERVERS = {"s3": "bucket", "gcs": "google_bucket", "hdfs": "hdfs_folder"}


@pytest.fixture(params=["disk", *(pytest.param(name, marks=ON_SERVER) for name in SERVERS)])
def target(request, tmp_path):
    root = locate(tmp_path) if request.param == "disk" else request.getfixturevalue(SERVERS[request.param])
    return root / f"my é {uuid.uuid4().hex[:8]}"


def search(target, depth=4):
    return write_output(target, "test", inputs={}, settings={"depth": depth}, resumable=True)


def test_files_are_written_listed_read_and_deleted(target):
    table = pa.table({"n": range(1000)})
    assert (target.exists(), target.children(), target.files(), target.listing()) == (False, [], [], {})
    (target / "table/deep/part-0").write_table(table)
    (target / "table/_SUCCESS").write_text("")
    (target / "tables.txt").write_text("first")
    (target / "tables.txt").write_text("é")
    assert [entry.name for entry in target.children()] == ["table", "tables.txt"]
    assert list(target.listing()) == ["table/_SUCCESS", "table/deep/part-0", "tables.txt"]
    assert (target / "table").is_folder() and not (target / "tab").exists()
    assert pickle.loads(pickle.dumps(target / "table")).read_table(table.schema) == table
    assert [file.read_bytes() for file in (target / "table/_SUCCESS", target / "tables.txt")] == [
        b"",
        b"\xc3\xa9",
    ]
    with pytest.raises(FileNotFoundError):
        (target / "absent").read_bytes()
    for name in ("table", "table", "absent"):
        (target / name).delete()
    assert list(target.listing()) == ["tables.txt"]


def test_a_failing_writer_shows_nothing_and_costs_no_earlier_file(target):
    (target / "earlier").write_text("whole")
    for name in ("earlier", "new"):
        with pytest.raises(ZeroDivisionError), (target / name).create() as stream:
            stream.write(bytes(11 << 20))  # over one part of an upload
            assert contents(target) == {"earlier": "whole"}
            raise ZeroDivisionError
    assert (list(target.listing()), contents(target)) == (["earlier"], {"earlier": "whole"})


def test_an_overwrite_replaces_our_files_and_no_others(target):
    write(target, OLD)
    assert (contents(target), read_manifest(target)["entries"]) == (OLD, ["old.txt", "shared"])
    with pytest.raises(LinkerError, match="already finished"):
        write(target, NEW)
    for name in ("shared/notes", "new.txt"):
        (target / name).write_text("mine")
    write(target, NEW, overwrite=True)
    assert contents(target) == NEW | {"shared/notes": "mine"}
    assert [file.read_bytes() for file in (target / "_kept").files()] == [b"mine"]


def test_a_folder_with_foreign_files_at_any_depth_is_refused(target):
    (target / "thesis/chapter/1.txt").write_text("mine")
    with pytest.raises(LinkerError, match="did not write"):
        write(target, NEW, overwrite=True)
    assert list(target.listing()) == ["thesis/chapter/1.txt"]


def test_an_overwrite_survives_a_kill_at_any_step(target, monkeypatch):
    monkeypatch.setattr(lease, "_HEARTBEAT_SECONDS", 600)  # a beat would count as a step
    found = check_every_stop(target, threads=8 if target.uri.startswith("hdfs") else 1)
    assert found == sorted(found, reverse=True)
    assert set(found) == {"old", "new"}


def test_an_interrupted_job_is_resumed(target):
    with pytest.raises(KeyboardInterrupt), search(target) as output:
        (output.folder / "table/first").write_text("1")
        raise KeyboardInterrupt
    with pytest.raises(LinkerError, match="started with depth=4"), search(target, 6):
        pass
    with search(target) as output:
        (output.folder / "table/second").write_text("2")
    assert contents(target) == {"table/first": "1", "table/second": "2"}


def test_of_runs_that_start_together_one_at_most_writes(target):
    start = threading.Barrier(3)

    def run(name):
        start.wait()
        try:
            write(target, {name: name})
        except LinkerError:
            return None
        return name

    with ThreadPoolExecutor(3) as pool:
        winners = list(filter(None, pool.map(run, "abc")))
    assert len(winners) <= 1
    assert contents(target) == {name: name for name in winners}


def test_a_lease_is_there_and_whole_while_it_is_renewed(target, monkeypatch):
    monkeypatch.setattr(lease, "_HEARTBEAT_SECONDS", 0.01)
    with lease.Lease(target) as held:
        times = set()
        while len(times) < 20:
            held.confirm()
            [file] = [entry for entry in target.children() if entry.name.startswith(".lease")]
            times.add(file.read_json()["time"])


def test_a_file_that_the_store_loses_is_no_success(target):
    class Forgetful:
        def __getattr__(self, name):
            def transfer(source, copy):
                if not copy.endswith("é/shared/a"):
                    getattr(target.filesystem, name)(source, copy)

            return transfer if name in ("move", "copy_file") else getattr(target.filesystem, name)

    folder = target / "é"
    with pytest.raises(LinkerError, match="shared/a was written, and is missing"):
        write(replace(folder, filesystem=Forgetful()), NEW)
    with pytest.raises(LinkerError, match="unfinished"):
        read_manifest(folder)
    write(folder, NEW)
    assert contents(folder) == NEW


def linker(variables, *words):
    program = Path(sys.executable).with_name("linker")
    subprocess.run([program, *map(str, words)], env=os.environ | variables, check=True)


@pytest.mark.slow
@pytest.mark.cluster
@pytest.mark.parametrize("store", [pytest.param("gcs", marks=pytest.mark.spark), "hdfs"])
def test_a_graph_is_built_and_learned_from_on_the_store(store, request):
    root = request.getfixturevalue(SERVERS[store]) / "commands"
    variables = request.getfixturevalue({"gcs": "google", "hdfs": "hadoop"}[store]).variables
    write_kinds(root)
    # Hadoop's default file system needs no host.
    uri = "hdfs:///linker/commands" if store == "hdfs" else root.uri
    linker(
        variables, "build-graph", "--format=triples", f"--input={uri}/triples.tsv", f"--output={uri}/graph"
    )
    flags = [f"--graph={uri}/graph", f"--dataset={uri}/pairs", "--strategy=joins", "--max-length=3"]
    linker(variables, "run", *flags, f"--output={uri}/run")
    check_kinds(root / "graph", root / "run")
