import json
import os
import shlex
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from linker_spark.errors import LinkerError
from linker_spark.io import lease
from linker_spark.io.outputs import read_manifest, write_output
from linker_spark.io.storage import locate
from tests.io.dying_storage import NEW, OLD, check_every_stop, contents, write

HOLDER = """
import sys, time
from linker_spark.io.outputs import write_output
with write_output(sys.argv[1], "test", inputs={}, settings={"depth": 4}, resumable=True) as output:
    (output.scratch / "round").write_text("3")
    with (output.folder / "half").create():
        print("writing", flush=True)
        time.sleep(60)
"""


@pytest.fixture
def target(tmp_path):
    return locate(tmp_path / "my output [1]*")


def search(target, depth=4, **options):
    return write_output(target, "test", inputs={}, settings={"depth": depth}, resumable=True, **options)


@pytest.mark.parametrize("resumable", [False, True])
@pytest.mark.parametrize("full_disk", [False, True])
def test_an_overwrite_stopped_at_any_step_leaves_the_old_output_or_the_new(target, full_disk, resumable):
    found = check_every_stop(target, full_disk=full_disk, resumable=resumable)
    assert found == sorted(found, reverse=True)
    assert found.count("old") > 5
    assert found.count("new") > 1


def test_a_finished_output_needs_overwrite_and_the_same_kind(target):
    write(target, OLD)
    with pytest.raises(LinkerError, match="already finished"):
        write(target, NEW)
    other_kind = write_output(target, "model", inputs={}, settings={}, overwrite=True)
    with pytest.raises(LinkerError, match="is a test folder"), other_kind:
        pass
    assert contents(target) == OLD


@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json"])
def test_a_foreign_folder_is_never_touched(target, name):
    (target / name).write_text('{"entries": ["thesis.txt"]}')
    with pytest.raises(LinkerError, match=r"not (written by|write)"):
        write(target, NEW, overwrite=True)
    assert os.listdir(target.path) == [name]
    with pytest.raises(LinkerError, match="is a file"):
        write(target / name, NEW, overwrite=True)


def test_an_output_without_its_manifest_is_refused_as_input_and_free_to_be_rerun(target):
    write(target, NEW)
    (target / "manifest.json").delete()
    with pytest.raises(LinkerError, match="unfinished"):
        read_manifest(target)
    write(target, NEW)
    assert contents(target) == NEW


def test_a_later_format_is_refused(target):
    write(target, NEW)
    (target / "manifest.json").write_json(read_manifest(target) | {"format_version": 99})
    with pytest.raises(LinkerError, match="Upgrade"):
        read_manifest(target)


def test_a_fault_in_the_input_leaves_no_folder_but_keeps_resumed_work(target):
    def fail(error):
        with pytest.raises(type(error)), search(target) as output:
            (output.scratch / "round").write_text("3")
            raise error
        return output.scratch / "round"

    fail(LinkerError("bad input"))
    assert not target.exists()
    fail(KeyboardInterrupt())
    assert fail(LinkerError("no Java")).exists()


def test_a_live_run_keeps_others_out_and_a_killed_one_is_resumed(target):
    with subprocess.Popen([sys.executable, "-c", HOLDER, target.path], stdout=subprocess.PIPE) as holder:
        try:
            holder.stdout.readline()
            with pytest.raises(LinkerError, match=f"process {holder.pid}"), search(target):
                pass
        finally:
            holder.kill()
    with pytest.raises(LinkerError, match="started with depth=4 and this run asks for 6"), search(target, 6):
        pass
    with search(target) as output:
        assert (output.scratch / "round").read_bytes() == b"3"
    assert sorted(os.listdir(target.path)) == [".linker-spark", "manifest.json"]


def test_a_straggler_of_an_earlier_run_cannot_write_into_the_next(target):
    with pytest.raises(KeyboardInterrupt), search(target) as earlier:
        raise KeyboardInterrupt
    with search(target, 6, overwrite=True) as output:
        (output.folder / "mine").write_text("6")
        with pytest.raises(LinkerError, match="cannot see"):  # nor can a host that lacks the folder
            (earlier.folder / "late").write_text("4")
    assert contents(target) == {"mine": "6"}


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


@pytest.mark.parametrize("step", ["get_file_info", "open_output_stream", "move"])
def test_a_run_survives_one_that_removes_the_folder_as_it_gives_up(target, step):
    class Removing:
        removed = False

        def __getattr__(self, name):
            def call(subject, *rest, **options):
                is_listing = not isinstance(subject, str)
                if not self.removed and (is_listing or step != "get_file_info"):
                    self.removed = True
                    target.delete()
                    if is_listing:  # as Arrow does, if the folder goes once it has been seen
                        raise FileNotFoundError
                return getattr(target.filesystem, name)(subject, *rest, **options)

            return call if name == step else getattr(target.filesystem, name)

    storage = Removing()
    write(replace(target, filesystem=storage), NEW)
    assert storage.removed and contents(target) == NEW


def test_a_run_on_another_host_is_believed_while_its_heart_beats(target, monkeypatch):
    monkeypatch.setattr(lease, "_SILENCE_SECONDS", 1)
    other, holder = target / ".lease-other", {"host": "elsewhere", "pid": 7}
    other.write_json(holder)
    with monkeypatch.context() as patch:
        patch.setattr(time, "sleep", lambda _: other.write_json(holder | {"time": time.time_ns()}))
        with pytest.raises(LinkerError, match="process 7 on elsewhere"):
            write(target, NEW)
    write(target, NEW)
    assert contents(target) == NEW


def test_a_run_that_was_taken_over_publishes_nothing(target):
    with pytest.raises(LinkerError, match="took over"), search(target):
        next(Path(target.path).glob(".lease-*")).unlink()
    assert not (target / "manifest.json").exists()


@pytest.mark.slow
def test_a_really_full_disk_costs_no_earlier_output(tmp_path):
    if subprocess.run("unshare -rm true", shell=True, capture_output=True).returncode:
        pytest.skip("cannot mount a small disk")
    examples = Path(lease.__file__).parents[1] / "data" / "examples"
    extract = shlex.join(
        [str(Path(sys.executable).with_name("linker")), "extract-paths", "--output=disk/paths"]
    )
    script = f"""
        mkdir disk && mount -t tmpfs -o size=1m none disk
        {extract} --pairs '{examples}/is-a' && cp -r disk/paths before
        cat /dev/zero > disk/filler; truncate -s -24K disk/filler
        {extract} --pairs '{examples}/part-of' --overwrite; echo $? > status
        cp -r disk/paths after"""
    ran = subprocess.run(["unshare", "-rm", "sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert "No space left on device: '" in ran.stderr.splitlines()[-1]
    assert "Traceback" not in ran.stderr
    assert json.loads((tmp_path / "status").read_text()) == 1
    before, after = (
        [file.read_bytes() for file in locate(tmp_path / n).files()] for n in ("before", "after")
    )
    assert before == after != []
