import os
import subprocess
import sys
from ipaddress import ip_address
from pathlib import Path

import psutil
import pyarrow as pa
import pytest

from linker_spark.errors import LinkerError
from linker_spark.io.storage import locate
from linker_spark.runtime import jvm
from linker_spark.runtime.failures import describe_failure, is_spark_failure, plain_errors
from linker_spark.runtime.java import check_java
from linker_spark.runtime.on_spark import SparkRows
from linker_spark.runtime.spark import get_spark, run_tasks

CHECKOUT = Path(__file__).parents[2]
EXAMPLE = CHECKOUT / "linker_spark" / "data" / "examples" / "is-a"
LINKER = Path(sys.executable).with_name("linker")
JOINS = ["extract-paths", "--pairs", EXAMPLE, "--strategy", "joins", "--output"]


def addresses_listened_on(process):
    family = [process, *process.children(recursive=True)]
    sockets = [socket for member in family for socket in member.net_connections()]
    addresses = {ip_address(socket.laddr.ip) for socket in sockets if socket.status == "LISTEN"}
    return {str(getattr(address, "ipv4_mapped", None) or address) for address in addresses}


def test_the_callers_session_is_used(spark):
    assert get_spark() is spark


def test_a_tasks_own_error_reaches_the_driver_as_it_is(spark):
    def work(number):
        if number == 3:
            raise LinkerError("line 3 is bad.")
        return number * 2

    assert run_tasks(work, [2, 1]) == [4, 2]
    with pytest.raises(LinkerError, match=r"^line 3 is bad\.$"):
        run_tasks(work, [2, 3])


def test_a_stages_own_error_is_raised_as_itself_and_any_other_as_sparks(spark, tmp_path):
    def failing(error):
        def stage(batches):
            raise error

        return spark.range(1, numPartitions=1).mapInArrow(stage, "id long")

    ours, only_its_line = failing(LinkerError("é.tsv, line 3: bad.")), r"^é\.tsv, line 3: bad\.$"
    with pytest.raises(LinkerError, match=only_its_line), plain_errors():
        SparkRows.of(ours).collect()
    with pytest.raises(LinkerError, match=only_its_line), plain_errors():
        SparkRows.of(ours).kept(locate(tmp_path / "kept"))
    with pytest.raises(Exception, match="KeyError") as failure, plain_errors():
        failing(KeyError("lost")).collect()
    assert is_spark_failure(failure.value)


def test_spark_and_arrow_agree_on_an_awkward_path(spark, tmp_path):
    folder, table = locate(tmp_path / "é [1] {a,b} *? 50%20 #x=y\\z"), pa.table({"id": [0, 1]})
    spark.range(2, numPartitions=1).write.parquet(folder.spark_uri)
    assert folder.read_table(table.schema) == table
    assert spark.read.parquet(folder.spark_pattern).count() == 2


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (LinkerError("dump.nt, line 4: bad."), "dump.nt, line 4: bad."),
        (OSError(28, "No space left on device"), "A disk is full."),
        (KeyError("lost"), "Spark failed: KeyError: 'lost'"),
    ],
)
def test_a_failure_inside_spark_is_one_short_message(spark, tmp_path, monkeypatch, error, message):
    def fail(batches):
        raise error

    monkeypatch.setenv("LINKER_CACHE", str(tmp_path))
    with pytest.raises(Exception, match=type(error).__name__) as failure:
        spark.range(1, numPartitions=1).mapInArrow(fail, "id long").collect()
    assert is_spark_failure(failure.value)
    assert not is_spark_failure(error)
    lines = describe_failure(failure.value).splitlines()
    assert lines[0].startswith(message)
    assert len(lines) <= 2


@pytest.mark.parametrize(("banner", "found"), [('java version "1.8.0_402"', "Java 8"), ("", "none")])
def test_an_old_or_missing_java_gets_one_sentence(tmp_path, monkeypatch, banner, found):
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text(f"#!/bin/sh\necho '{banner}' >&2\n")
    java.chmod(0o755 if banner else 0o644)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(LinkerError, match=f"needs Java 17 or later and found {found}") as refusal:
        check_java()
    make = subprocess.run(
        ["make", "demo", f"VENV={tmp_path}/venv"], cwd=CHECKOUT, capture_output=True, text=True
    )
    assert make.stderr.splitlines()[0] == str(refusal.value)
    assert not (tmp_path / "venv").exists()


def test_the_class_archive_is_written_by_a_later_run_and_then_used(tmp_path, monkeypatch):
    monkeypatch.setenv("LINKER_CACHE", str(tmp_path))

    def options(may_write=True):
        return " ".join(jvm._class_archive_options("17, sharing", may_write))

    assert options() == options() == ""
    os.utime(next(tmp_path.rglob("*.stamp")), (0, 0))
    assert options(may_write=False) == ""
    archive = options().removeprefix("-XX:ArchiveClassesAtExit=")
    assert options() == ""
    Path(archive).touch()
    assert options().startswith(f"-XX:SharedArchiveFile={archive}")


@pytest.mark.slow
@pytest.mark.spark
@pytest.mark.parametrize("launcher", ["linker", "spark-submit.sh", "spark-submit"])
def test_a_local_run_is_quiet_listens_on_loopback_and_says_when_spark_dies(launcher, tmp_path):
    command = {
        "linker": [LINKER, *JOINS],
        "spark-submit.sh": [CHECKOUT / "spark-submit.sh", *JOINS],
        "spark-submit": ["spark-submit", CHECKOUT / "jobs" / "extract_paths.py", *JOINS[1:]],
    }[launcher]
    variables = os.environ | {"PYTHON": sys.executable, "PATH": f"{LINKER.parent}:{os.environ['PATH']}"}
    del variables["SPARK_LOCAL_IP"]
    variables["LINKER_CACHE"] = str(tmp_path / "cache")
    # spark-submit relays both of Python's streams to its own standard output.
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    run = psutil.Popen([*command, tmp_path / "paths"], env=variables, text=True, **streams)
    with run:
        lines = []
        while not lines or "round 1" not in lines[-1]:
            lines.append(next(run.stdout))
        assert addresses_listened_on(run) == {"127.0.0.1"}
        next(p for p in [run, *run.children(recursive=True)] if p.name() == "java").kill()
        lines += run.stdout
    assert run.returncode != 0
    if launcher == "linker":  # under spark-submit, the dead JVM was that relay
        assert "JVM stopped in mid-run" in lines[-2]
        del lines[-2:]
    # The launcher prints a few lines before any of our code runs.
    noise = [line for line in lines if not line.startswith("wordnet")]
    assert len(noise) <= {"linker": 0, "spark-submit.sh": 1, "spark-submit": 4}[launcher], noise
