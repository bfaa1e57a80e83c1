"""Storage that stops at a chosen step, and a check that an output survives every such stop."""

import errno
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import pyarrow.fs as pafs

from linker_spark.io.outputs import read_manifest, write_output

OLD = {"shared/a": "old a", "shared/only old": "old", "old.txt": "old"}
NEW = {"shared/a": "new a", "shared/deep/b": "new b", "new.txt": "new"}
_CHANGES = {"move", "copy_file", "delete_file", "delete_dir", "open_output_stream"}


class Killed(BaseException):
    pass


class Dying:
    """After `steps` changes, a killed process makes no more, and a full disk takes no new file."""

    def __init__(self, filesystem, steps, full_disk):
        self._filesystem, self._steps, self._full_disk = filesystem, steps, full_disk
        self.struck = False

    def __getattr__(self, name):
        if name in _CHANGES:
            self._step(name)
        return getattr(self._filesystem, name)

    def delete_dir(self, path):
        for info in self._filesystem.get_file_info(pafs.FileSelector(path, recursive=True)):
            if info.is_file:
                self.delete_file(info.path)
        self._step("delete_dir")
        self._filesystem.delete_dir(path)

    def _step(self, name):
        self._steps -= 1
        if self._steps < 0 and (not self._full_disk or name == "open_output_stream"):
            self.struck = True
            raise OSError(errno.ENOSPC, "No space left on device") if self._full_disk else Killed


def write(target, files, **options):
    with write_output(target, "test", inputs={}, settings={"files": list(files)}, **options) as output:
        (output.scratch / "temporary").write_text("")
        for name, text in files.items():
            (output.folder / name).write_text(text)


def contents(target):
    files = {file.path.removeprefix(f"{target.path}/"): file.read_bytes().decode() for file in target.files()}
    files.pop("manifest.json", None)
    return files


def drop_leases(target):
    """Their process, this one, is not really dead."""
    for name in target.listing():
        if ".lease-" in name:
            (target / name).delete()


def check_every_stop(root, *, full_disk=False, resumable=False, threads=1):
    """Returns what was found after each stop: the old output or the new, and never a mix."""

    def stop_after(steps):
        target = root / str(steps)
        write(target, OLD)
        (target / "notes.txt").write_text("mine")
        storage = Dying(target.filesystem, steps, full_disk)
        with suppress(Killed, OSError):
            write(replace(target, filesystem=storage), NEW, overwrite=True, resumable=resumable)
        drop_leases(target)
        expected = OLD if read_manifest(target)["settings"]["files"] == list(OLD) else NEW
        assert contents(target) == expected | {"notes.txt": "mine"}, f"stopped after {steps} steps"
        write(target, NEW, overwrite=True, resumable=resumable)
        assert contents(target) == NEW | {"notes.txt": "mine"}
        assert [entry.name for entry in target.children() if entry.name[0] in "._"] == [".linker-spark"]
        return "old" if expected is OLD else "new", storage.struck

    found = []
    with ThreadPoolExecutor(threads) as pool:
        while not found or found[-1][1]:
            found += pool.map(stop_after, range(len(found), len(found) + threads))
    return [output for output, _ in found]
