"""Output folders: written aside, swapped in when whole, and finished by `manifest.json`."""

import json
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.io.lease import Lease
from linker_spark.io.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    MARKER,
    PROGRAM,
    describe_files,
    find_manifest,
    load_manifest,
    written_files,
)
from linker_spark.io.storage import Location, Place, is_hidden, locate
from linker_spark.io.swap import READY, REQUEST, WORK, attempt_folder, discard_work, entry_of, finish_swap
from linker_spark.log import log


@dataclass
class Output:
    """An output being written. Files go in `folder`, and anything temporary in `scratch`."""

    folder: Location
    scratch: Location
    counts: dict[str, Any] = field(default_factory=dict)
    rejected: dict[str, int] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)  # further top-level keys of the manifest
    reused: dict[str, Location] = field(default_factory=dict)

    def stage(self, name: str) -> Location:
        """Where a stage named in `reuse` lies. If it has no manifest there, the job has yet to write it."""
        return self.reused.get(name, self.folder / name)


@contextmanager
def write_output(
    place: Place,
    kind: str,
    *,
    inputs: dict[str, Any],
    settings: dict[str, Any],
    overwrite: bool = False,
    resumable: bool = False,
    reads: Iterable[Place | None] = (),
    reuse: Sequence[str] = (),
) -> Iterator[Output]:
    """Yields an `Output`, and puts it at `place` if the block ends well.

    A resumable job that is interrupted finds `folder` and `scratch` as it left them, provided that
    its inputs and settings are the same.

    `reads` are the files and folders that the job reads. It is refused if it would replace one, or write
    inside one of ours. Names that are no path, such as `wordnet`, and None are ignored.

    A resumable job whose stages are outputs of their own names in `reuse` those that depend on `inputs`
    and `settings` alone, and finds each at `output.stage(name)`:

        with write_output(place, RUN, ..., resumable=True, reuse=[PATHS]) as output:
            if not (output.stage(PATHS) / MANIFEST).exists():
                extract_paths(..., output.stage(PATHS))
            train([output.stage(PATHS)], ..., output.folder / MODEL, overwrite=True)

    Such a stage is taken over from the earlier output, if that had the same inputs and settings. If the
    job raises a `LinkerError`, its finished stages are put at `place`, which stays unfinished. Should
    `place` hold a finished output, that stays whole, and the stages wait in `_work` for the next run.
    """
    target, sources = locate(place), _existing(reads)
    request = json.loads(json.dumps({"kind": kind, "inputs": inputs, "settings": settings}))
    _refuse_writing_inside(sources, target)
    with _claimed(target) as lease:
        finish_swap(target)
        _refuse_replacing(sources, target)
        _check_replaceable(target, request, overwrite)
        resumed = _resumed_attempt(target, request, overwrite) if resumable else None
        attempt = (resumed or _new_attempt(target, request if resumable else None)).anchored()
        reused_files = _reusable_files(target, request, reuse)
        reused = {entry_of(name): target / entry_of(name) for name in reused_files}
        output = Output(attempt / "new", attempt / "scratch", reused=reused)
        for name in reused:
            (output.folder / name).delete()
        try:
            yield output
        except BaseException as error:
            lease.confirm()
            refused = isinstance(error, LinkerError)
            stages = _finished_stages(output.folder) if reuse and refused else []
            for entry in output.folder.children() if stages else []:
                if entry not in stages:
                    entry.delete()
            if stages and not (target / MANIFEST).exists():
                _publish(target, output, request | {"unfinished": True}, reused_files)
            # After a fault in the input, the next run will have other input and must be free to start.
            elif not resumable or (refused and not resumed and not stages):
                discard_work(target)
            raise
        lease.confirm()
        _publish(target, output, request, reused_files)


def read_manifest(place: Place, kind: str | None = None) -> dict[str, Any]:
    """The manifest of a finished output, of the given kind if one is named."""
    folder = locate(place)
    wanted = f"a {kind} folder" if kind else "an output folder"
    if not folder.is_folder():
        raise LinkerError(
            f"{folder} {'is a file' if folder.exists() else 'does not exist'}; expected {wanted}."
        )
    if (folder / READY).exists():
        with Lease(folder):
            finish_swap(folder)
    if not (folder / MANIFEST).exists():
        raise LinkerError(
            f"{folder} has no {MANIFEST}, so it is unfinished or is not {wanted}. "
            "Run the command that writes it again."
        )
    manifest = load_manifest(folder / MANIFEST)
    if kind and manifest["kind"] != kind:
        raise LinkerError(f"{folder} is a {manifest['kind']} folder; expected {wanted}.")
    return manifest


def _existing(places: Iterable[Place | None]) -> list[Location]:
    found = []
    for place in filter(None, places):
        with suppress(LinkerError):  # a name that is no path
            found.append(locate(place))
    return [location for location in found if location.exists()]


def _refuse_writing_inside(sources: list[Location], target: Location) -> None:
    for source in sources:
        if target.name_below(source) is not None and _is_output(source):
            raise LinkerError(
                f"Writing {target} would change {source}, which this run reads. Choose another --output."
            )


def _is_output(folder: Location) -> bool:
    with suppress(LinkerError):
        return (folder / MANIFEST).exists() and bool(load_manifest(folder / MANIFEST))
    return False


def _refuse_replacing(sources: list[Location], target: Location) -> None:
    held = {name: source for source in sources if (name := source.name_below(target))}
    record = find_manifest(target) if held else None
    written = [record.name, *written_files(target, record, target.listing())] if record else []
    for name, source in held.items():
        if entry_of(name) == WORK or any(f"{file}/".startswith(f"{name}/") for file in written):
            raise LinkerError(
                f"{source} is an input, and this run would replace it. Copy it out of {target}, "
                "or choose another --output."
            )


@contextmanager
def _claimed(target: Location) -> Iterator[Lease]:
    """Holds the folder for this run. A run that fails with nothing to keep leaves no trace."""
    if target.info().is_file:
        raise LinkerError(f"{target} is a file, and an output is a folder. Choose another --output.")
    existed, names = target.exists(), [entry.name for entry in target.children()]
    if MARKER not in names and MANIFEST in names:
        read_manifest(target)
    elif MARKER not in names and any(not name.startswith(".") for name in names):
        raise LinkerError(f"{target} holds files that {PROGRAM} did not write. Choose another --output.")
    try:
        with Lease(target) as lease:
            (target / MARKER).write_text("")
            try:
                yield lease
            finally:
                if all(entry.name.startswith(".") for entry in target.children()):
                    (target / MARKER).delete()
    finally:
        if target.is_local and not existed:
            with suppress(OSError):
                os.rmdir(target.path)  # only if it is empty


def _check_replaceable(target: Location, request: dict[str, Any], overwrite: bool) -> None:
    if not (record := find_manifest(target)):
        return
    earlier = load_manifest(record)
    if earlier["kind"] != request["kind"]:
        raise LinkerError(
            f"{target} is a {earlier['kind']} folder, and this run writes {request['kind']}. "
            "Choose another --output."
        )
    # A refused job may be run again as it was, or with its input corrected.
    objection = "is already finished" if record.name == MANIFEST else _changed_setting(earlier, request)
    if objection and not overwrite:
        raise LinkerError(f"{target} {objection}. Choose another --output or pass --overwrite.")


def _resumed_attempt(target: Location, request: dict[str, Any], overwrite: bool) -> Location | None:
    if not (target / REQUEST).exists():
        return None
    earlier = (target / REQUEST).read_json()
    try:
        change, attempt = _first_change(earlier["request"], request), earlier["attempt"]
    except (KeyError, TypeError, AttributeError):
        return None
    if not change:
        log.info("Resuming the unfinished run in %s", target)
        return attempt_folder(target, attempt)
    if not overwrite:
        raise LinkerError(f"{target} {change}. Choose another --output or pass --overwrite.")
    return None


def _new_attempt(target: Location, resumable_request: dict[str, Any] | None) -> Location:
    """A folder of its own, which the straggling tasks of an earlier run cannot write to."""
    discard_work(target)
    attempt = target / WORK / f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:8]}"
    if resumable_request:
        (target / REQUEST).write_json({"request": resumable_request, "attempt": attempt.name})
    return attempt


def _changed_setting(earlier: dict[str, Any], request: dict[str, Any]) -> str | None:
    for name, value in request["settings"].items():
        if earlier["settings"].get(name) != value:
            return f"was started with {name}={earlier['settings'].get(name)} and this run asks for {value}"
    return None


def _first_change(earlier: dict[str, Any], request: dict[str, Any]) -> str | None:
    if change := _changed_setting(earlier, request):
        return change
    for name, value in request["inputs"].items():
        if earlier["inputs"].get(name) != value:
            return f"was started with other {name} than this run's"
    return None if earlier == request else "was started by another command"


def _reusable_files(target: Location, request: dict[str, Any], stages: Sequence[str]) -> dict[str, Any]:
    """The earlier manifest's records of the stages that were made for this request and are untouched."""
    record = find_manifest(target) if stages else None
    earlier = load_manifest(record) if record else {}
    if not request.items() <= earlier.items():
        return {}
    reusable: dict[str, Any] = {}
    for stage in stages:
        own = {name: file for name, file in earlier.get("files", {}).items() if entry_of(name) == stage}
        listing = {name: info for name, info in target.listing().items() if name in own}
        found = describe_files(target, listing)
        if own and all(found.get(name) == own[name] for name in own if not is_hidden(name)):
            log.info("Reusing %s", target / stage)
            reusable |= found
    return reusable


def _finished_stages(folder: Location) -> list[Location]:
    return [entry for entry in folder.children() if entry.is_folder() and (entry / MANIFEST).exists()]


def _publish(target: Location, output: Output, request: dict[str, Any], reused_files: dict[str, Any]) -> None:
    output.folder.delete_drafts()
    listing = {name: info for name, info in output.folder.listing().items() if name != MANIFEST}
    files = describe_files(output.folder, listing) | reused_files
    manifest = {
        "program": PROGRAM,
        "format_version": FORMAT_VERSION,
        **request,
        "counts": output.counts,
        "rejected": output.rejected,
        **output.details,
        "entries": sorted(set(map(entry_of, files))),
        "files": dict(sorted(files.items())),
    }
    (output.folder / MANIFEST).write_json(manifest)
    (target / READY).write_json(output.folder.parent.name)
    finish_swap(target)
