"""Moves a whole attempt from `_work` into its output folder. Every step can be repeated after a kill."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePosixPath
from typing import Any

import pyarrow.fs as pafs

from linker_spark.errors import LinkerError
from linker_spark.io.manifest import (
    MANIFEST,
    TABLE_PART,
    UNFINISHED,
    find_manifest,
    load_manifest,
    written_files,
)
from linker_spark.io.storage import Location
from linker_spark.log import log

WORK = "_work"
REQUEST = f"{WORK}/request.json"  # what the unfinished attempt was asked for
READY = f"{WORK}/ready.json"  # names the attempt that is whole and only waits to be swapped in
_KEPT = "_kept"


def attempt_folder(target: Location, name: Any) -> Location:
    """The attempt that a record in `_work` names."""
    attempt = target.inside(WORK).inside(name)
    target.inside(f"{WORK}/{name}/new/{MANIFEST}")  # through no link, either
    return attempt


def discard_work(target: Location) -> None:
    """Removes every attempt."""
    # The records go first, so that half-deleted work is never resumed or swapped in.
    target.inside(REQUEST).delete()
    target.inside(READY).delete()
    (target / WORK).delete()


def finish_swap(target: Location) -> None:
    """Puts the attempt that is ready, if there is one, in the place of the earlier output."""
    if not (target / READY).exists():
        return
    attempt = attempt_folder(target, (target / READY).read_json())
    new, cleared = attempt / "new", attempt / "cleared"
    if (new / MANIFEST).exists():
        manifest = load_manifest(new / MANIFEST)
        staged = {name: info for name, info in new.listing().items() if name != MANIFEST}
        if not cleared.exists():
            present = target.listing()
            # An entry that is not staged is a stage that the new output takes over from the earlier one.
            reused = set(manifest["entries"]) - set(map(entry_of, staged))
            staying = {name: present.pop(name) for name in list(present) if entry_of(name) in reused}
            _check_whole(target, manifest, staged | staying)
            _clear(target, attempt, present, set(staged))
            cleared.write_text("")
        _manifests_last(target, lambda name: (new / name).move_to(target.inside(name)), staged)
        _check_whole(target, manifest, target.listing())
        (new / MANIFEST).move_to(target / (UNFINISHED if manifest.get("unfinished") else MANIFEST))
    discard_work(target)
    target.delete_drafts()


def entry_of(name: str) -> str:
    """The file or folder at the top of the output that holds this file."""
    return name.partition("/")[0]


def _check_whole(target: Location, manifest: dict[str, Any], listing: dict[str, pafs.FileInfo]) -> None:
    for name, record in manifest.get("files", {}).items():
        if name not in listing or listing[name].size != record["bytes"]:
            discard_work(target)
            raise LinkerError(f"{target / name} was written, and is missing or cut short. Run the job again.")


def _clear(target: Location, attempt: Location, present: dict[str, pafs.FileInfo], staged: set[str]) -> None:
    """Deletes the files that we wrote, and moves any other that is in the way to `_kept`."""
    replaced, earlier = attempt / "replaced.json", find_manifest(target)
    written = written_files(target, earlier or replaced, present) if earlier or replaced.exists() else {}
    if earlier:
        earlier.move_to(replaced)
    ours = {name for name, unchanged in written.items() if unchanged}
    _manifests_last(target, lambda name: (target / name).delete(), ours)

    folders = {folder for name in staged for folder in _folders_of(name)}
    in_the_way = [
        name
        for name in sorted(present.keys() - ours)
        if name in folders
        or not staged.isdisjoint([name, *_folders_of(name)])
        or (entry_of(name) in folders and TABLE_PART.fullmatch(name))  # it would be read as the table's
    ]
    for name in in_the_way:
        kept = target.inside(f"{_KEPT}/{attempt.name}/{name}")
        (target / name).move_to(kept)
        log.warning("%s is not as this program wrote it, so it is kept as %s", target / name, kept)

    vacated = {folder for name in [*ours, *in_the_way] for folder in _folders_of(name)}
    # On a disk, even an empty folder is in the way of a file.
    for folder in sorted(vacated | (staged if target.is_local else set()), reverse=True):
        if (target / folder).is_folder() and not (target / folder).listing():
            (target / folder).delete()


def _folders_of(name: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(name).parents[:-1]]


def _manifests_last(target: Location, change: Callable[[str], None], names: Collection[str]) -> None:
    """A nested output counts as whole by its manifest, and its files are known to be ours by it."""
    manifests = {name for name in names if name.endswith(f"/{MANIFEST}")}
    with ThreadPoolExecutor(1 if target.is_local else 16) as pool:
        for group in (set(names) - manifests, manifests):
            list(pool.map(change, sorted(group)))
