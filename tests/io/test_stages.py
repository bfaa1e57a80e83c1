"""A job of several stages, as `run` is, whose later stage may refuse."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from linker_spark.errors import LinkerError
from linker_spark.io.outputs import read_manifest, write_output
from linker_spark.io.storage import locate
from tests.io.dying_storage import Dying, Killed, contents, drop_leases, write

REFUSE = None


class Run:
    def __init__(self, target):
        self.target, self.searches = target, 0

    def __call__(self, model, pairs="a", depth=4, target=None, **options):
        request = {"inputs": {"pairs": pairs}, "settings": {"depth": depth}}
        with write_output(
            target or self.target, "run", **request, resumable=True, reuse=["paths"], **options
        ) as output:
            if not (output.stage("paths") / "manifest.json").exists():
                self.searches += 1
                write(output.stage("paths"), {"table/part-0": f"{pairs}{depth}"})
            if model is REFUSE:
                (output.folder / "half.txt").write_text("")
                raise LinkerError("too few labels")
            write(output.folder / "model", {"model.txt": model}, overwrite=True)

    def refused(self, **options):
        with pytest.raises(LinkerError, match="too few labels"):
            self(REFUSE, **options)

    @property
    def result(self):
        return [text for name, text in contents(self.target).items() if not name.endswith("manifest.json")]


@pytest.fixture
def run(tmp_path):
    return Run(locate(tmp_path / "run"))


def test_the_search_of_a_refused_run_can_be_opened_and_is_reused(run):
    run.refused()
    run.refused()
    assert read_manifest(run.target / "paths") and run.result == ["a4"]
    with pytest.raises(LinkerError, match="unfinished"):
        read_manifest(run.target)
    run("first")
    assert (run.searches, run.result) == (1, ["first", "a4"])
    assert read_manifest(run.target)["entries"] == ["model", "paths"]
    assert [entry.name for entry in run.target.children() if entry.name[0] in "._"] == [".linker-spark"]


def test_a_refused_run_takes_corrected_input_but_no_other_settings(run):
    run.refused()
    with pytest.raises(LinkerError, match="started with depth=4 and this run asks for 6"):
        run("first", depth=6)
    run("first", pairs="b")
    assert run.result == ["first", "b4"]


def test_a_finished_run_lends_its_search_and_outlives_a_refusal(run):
    run("first")
    run("second", overwrite=True)
    run.refused(overwrite=True)
    assert (run.searches, run.result) == (1, ["second", "a4"])
    run.refused(pairs="b", overwrite=True)
    assert read_manifest(run.target) and run.result == ["second", "a4"]
    run("third", pairs="b", overwrite=True)
    assert (run.searches, run.result) == (2, ["third", "b4"])


@pytest.mark.parametrize("change", ["overwritten", "part deleted"])
def test_a_search_that_was_changed_since_is_made_again(run, change):
    run("first")
    if change == "overwritten":
        write(run.target / "paths", {"table/part-0": "zz", "more.txt": ""}, overwrite=True)
    else:
        (run.target / "paths/table/part-0").delete()
    run("second", overwrite=True)
    assert (run.searches, run.result) == (2, ["second", "a4"])


@pytest.mark.parametrize("earlier", ["first", REFUSE])
def test_the_search_outlives_a_kill_at_any_step(tmp_path, earlier):
    for steps in count():
        run = Run(locate(tmp_path / str(steps)))
        with suppress(LinkerError):
            run(earlier)
        storage = Dying(run.target.filesystem, steps, full_disk=False)
        with suppress(Killed):
            run("second", target=replace(run.target, filesystem=storage), overwrite=True)
        drop_leases(run.target)
        run("third", overwrite=True)
        assert (run.searches, run.result) == (1, ["third", "a4"]), f"stopped after {steps} steps"
        assert not (run.target / "_kept").exists()
        if not storage.struck:
            break
    assert steps > 10
