"""Whatever a user keeps in an output folder or beside it outlives every run."""

import os
import shutil
from pathlib import Path

import pytest

from linker_spark.errors import LinkerError
from linker_spark.io.outputs import read_manifest, write_output
from linker_spark.io.storage import locate
from tests.io.dying_storage import NEW, OLD, contents, write

STORED = Path(__file__).parents[1] / "stored" / "version-1"


@pytest.fixture
def target(tmp_path):
    return locate(tmp_path / "out")


def kept(target):
    folder = target / "_kept"
    return {name.partition("/")[2]: (folder / name).read_bytes().decode() for name in folder.listing()}


def write_nested(target, files, **options):
    with write_output(target, "test", inputs={}, settings={}, **options) as output:
        write(output.folder / "model", files)


def without_file_lists(target):
    """As manifests were before they listed every file."""
    for file in sorted(Path(target.path).rglob("manifest.json"), key=lambda file: -len(file.parts)):
        manifest = locate(file).read_json()
        del manifest["files"]
        locate(file).write_json(manifest)


@pytest.mark.parametrize("name", ["", "old.txt", "shared", "shared/a", "manifest.json"])
def test_an_input_is_never_replaced(target, tmp_path, name):
    write(target, OLD)
    (target / "old.txt").write_text("filled in")
    (tmp_path / "link").symlink_to("out")
    with pytest.raises(LinkerError, match="hoose another --output"):
        write(target, NEW, overwrite=True, reads=[tmp_path / "link" / name])
    assert contents(target) == OLD | {"old.txt": "filled in"}


def test_an_output_may_not_lie_inside_an_input_of_ours(target, tmp_path):
    write(target, OLD)
    with pytest.raises(LinkerError, match="which this run reads"):
        write(target / "shared" / "inner", NEW, reads=[target])
    assert contents(target) == OLD
    write(locate(tmp_path / "out2"), NEW, reads=[target, tmp_path, None, "wordnet", "https://host/file"])


@pytest.mark.parametrize("lists_files", [True, False])
def test_added_files_stay_in_a_nested_output_and_may_be_inputs(target, lists_files):
    write_nested(target, {"old.txt": "old", "table/part-1": "old"})
    if not lists_files:
        without_file_lists(target)
    mine = {"model/fixes.tsv": "mine", "model/table/part-of.txt": "mine", "model/deep/er": "mine"}
    for name, text in mine.items():
        (target / name).write_text(text)
    write_nested(target, {"table/part-2": "new"}, overwrite=True, reads=[target / "model/fixes.tsv"])
    found = contents(target)
    del found["model/manifest.json"]
    assert (found, kept(target)) == (mine | {"model/table/part-2": "new"}, {})


def test_a_nested_output_that_was_overwritten_by_itself_is_still_ours(target):
    write_nested(target, OLD)
    write(target / "model", {"other.txt": "other", "old.txt": "longer"}, overwrite=True)
    write_nested(target, NEW, overwrite=True)
    assert (contents(target / "model"), kept(target)) == (NEW, {})


@pytest.mark.parametrize("lists_files", [True, False])
def test_an_edited_file_is_kept(target, lists_files):
    write(target, {"sample.tsv": "a\t?", "other.tsv": "b\t?", "same.tsv": "c"})
    if not lists_files:
        without_file_lists(target)
    finished = (target / "manifest.json").info().mtime_ns
    for name in ("sample.tsv", "other.tsv"):
        (target / name).write_text("a\t1")
        os.utime((target / name).path, ns=(finished + 1, finished + 10**9))
    write(target, {"sample.tsv": "new"}, overwrite=True)
    assert contents(target) == {"sample.tsv": "new", "other.tsv": "a\t1"}
    assert kept(target) == {"sample.tsv": "a\t1"}


def test_a_users_file_makes_way_for_ours_and_is_kept(target, caplog):
    write(target, {"old.txt": "old"})
    mine = {"new.txt/inner": "1", "shared/a": "2", "shared/deep": "3", "shared/part-7.parquet": "4"}
    for name, text in mine.items():
        (target / name).write_text(text)
    write(target, NEW, overwrite=True)
    assert (contents(target), kept(target)) == (NEW, mine)
    assert "shared/a is not as this program wrote it, so it is kept as" in caplog.text


@pytest.mark.parametrize("name", ["kitchen", "paths", "model", "hybrid"])
def test_a_folder_of_the_first_format_loses_our_files_and_no_other(target, name):
    shutil.copytree(STORED / name, target.path)
    os.utime((target / "manifest.json").path)
    manifest = read_manifest(target)
    mine = {f"{entry}/mine.parquet": "mine" for entry in manifest["entries"] if (target / entry).is_folder()}
    for file, text in mine.items():
        (target / file).write_text(text)
    with write_output(target, manifest["kind"], inputs={}, settings={}, overwrite=True):
        pass
    assert (contents(target), kept(target)) == (mine, {})


def test_a_linked_folder_is_not_entered(target, tmp_path):
    write(target, OLD)
    os.rename((target / "shared").path, tmp_path / "elsewhere")
    os.symlink(tmp_path / "elsewhere", (target / "shared").path)
    write(target, NEW, overwrite=True)
    assert contents(target) == NEW
    assert contents(locate(tmp_path / "elsewhere")) == {"a": "old a", "only old": "old"}


@pytest.mark.parametrize(
    "name", ["../notes.txt", "a/../../notes.txt", "/notes.txt", "", ".", "link/x", 7, None]
)
def test_no_stored_name_leads_outside_its_folder(target, tmp_path, name):
    (target / "a").write_text("")
    os.symlink(tmp_path, (target / "link").path)
    with pytest.raises(LinkerError, match="leads outside"):
        target.inside(name)
    assert target.inside("b/c..d") == target / "b" / "c..d"


@pytest.mark.parametrize("change", [{"fingerprint": "../../mine"}, {"days": {"../../mine": {}}}])
def test_a_manifest_whose_values_would_name_files_elsewhere_is_refused(target, change):
    write(target, OLD)
    (target / "manifest.json").write_json(read_manifest(target) | change)
    with pytest.raises(LinkerError, match="leads outside"):
        read_manifest(target)


@pytest.mark.parametrize("way_out", ["entries", "ready", "request", "linked work", "linked attempt"])
def test_a_pending_swap_reaches_nothing_outside(target, tmp_path, way_out):
    outside = locate(tmp_path / "outside")
    write(target, OLD)
    write(outside / "new", NEW)
    (outside / "ready.json").write_json("attempt")
    (outside / "notes.txt").write_text("mine")
    before = contents(outside)
    if way_out == "linked work":
        os.symlink(outside.path, (target / "_work").path)
    elif way_out == "request":
        request = {"kind": "test", "inputs": {}, "settings": {"files": list(NEW)}}
        (target / "_work/request.json").write_json({"request": request, "attempt": "../../outside"})
    else:
        (target / "_work/ready.json").write_json("../../outside" if way_out == "ready" else "attempt")
    if way_out == "entries":
        manifest = read_manifest(outside / "new") | {"entries": ["../outside/notes.txt"], "files": {}}
        (target / "_work/attempt/new/manifest.json").write_json(manifest)
        (target / "_work/attempt/outside/notes.txt").write_text("theirs")
    elif way_out == "linked attempt":
        os.symlink(outside.path, (target / "_work/attempt").path)
    with pytest.raises(LinkerError, match="leads outside"):
        write(target, NEW, overwrite=True, resumable=True)
    assert contents(outside) == before
