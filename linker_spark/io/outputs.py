"""Output folders: written aside, swapped in when whole, and finished by `manifest.json`."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.io.lease import Lease
from linker_spark.io.storage import Location, Place, locate
from linker_spark.log import log

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_PROGRAM = "linker-spark"
_MARKER = ".linker-spark"  # written first, so that an unfinished folder is known to be ours
_WORK = "_work"
_READY = "ready.json"  # names the attempt that is whole and only waits to be swapped in


@dataclass
class Output:
    """An output being written. Files go in `folder`, and anything temporary in `scratch`."""

    folder: Location
    scratch: Location
    counts: dict[str, Any] = field(default_factory=dict)
    rejected: dict[str, int] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)  # further top-level keys of the manifest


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
) -> Iterator[Output]:
    """Yields an `Output`, and puts it at `place` if the block ends well.

    A resumable job that is interrupted finds `folder` and `scratch` as it left them, provided that
    its inputs and settings are the same.

    `reads` are the files and folders that the job reads. It is refused if it would replace one, or write
    inside one of ours. Names that are no path, such as `wordnet`, and None are ignored.
    """
    target = locate(place)
    _check_inputs_survive(target, reads)
    request = json.loads(json.dumps({"kind": kind, "inputs": inputs, "settings": settings}))
    with _claimed(target) as lease:
        _finish_swap(target)
        _check_replaceable(target, kind, overwrite)
        resumed = _resumed_attempt(target, request, overwrite) if resumable else None
        attempt = (resumed or _new_attempt(target, request if resumable else None)).anchored()
        output = Output(attempt / "new", attempt / "scratch")
        try:
            yield output
        except BaseException as error:
            lease.confirm()
            # After a fault in the input, the next run will have other input and must be free to start.
            if not resumable or (isinstance(error, LinkerError) and not resumed):
                _discard_work(target)
            raise
        lease.confirm()
        output.folder.delete_drafts()
        manifest = {
            "program": _PROGRAM,
            "format_version": FORMAT_VERSION,
            **request,
            "counts": output.counts,
            "rejected": output.rejected,
            **output.details,
            "entries": [entry.name for entry in output.folder.children() if entry.name != MANIFEST],
        }
        (output.folder / MANIFEST).write_json(manifest)
        (target / _WORK / _READY).write_json(attempt.name)
        _finish_swap(target)


def read_manifest(place: Place, kind: str | None = None) -> dict[str, Any]:
    """The manifest of a finished output, of the given kind if one is named."""
    folder = locate(place)
    wanted = f"a {kind} folder" if kind else "an output folder"
    if not folder.is_folder():
        raise LinkerError(
            f"{folder} {'is a file' if folder.exists() else 'does not exist'}; expected {wanted}."
        )
    if (folder / _WORK / _READY).exists():
        with Lease(folder):
            _finish_swap(folder)
    if not (folder / MANIFEST).exists():
        raise LinkerError(
            f"{folder} has no {MANIFEST}, so it is unfinished or is not {wanted}. "
            "Run the command that writes it again."
        )
    manifest = (folder / MANIFEST).read_json()
    if not isinstance(manifest, dict) or manifest.get("program") != _PROGRAM:
        raise LinkerError(f"{folder} was not written by {_PROGRAM}.")
    if manifest["format_version"] > FORMAT_VERSION:
        raise LinkerError(f"{folder} has format version {manifest['format_version']}. Upgrade {_PROGRAM}.")
    if kind and manifest["kind"] != kind:
        raise LinkerError(f"{folder} is a {manifest['kind']} folder; expected {wanted}.")
    return manifest


@contextmanager
def _claimed(target: Location) -> Iterator[Lease]:
    """Holds the folder for this run. A run that fails with nothing to keep leaves no trace."""
    if target.info().is_file:
        raise LinkerError(f"{target} is a file, and an output is a folder. Choose another --output.")
    existed, names = target.exists(), [entry.name for entry in target.children()]
    if _MARKER not in names and MANIFEST in names:
        read_manifest(target)
    elif _MARKER not in names and any(not name.startswith(".") for name in names):
        raise LinkerError(f"{target} holds files that {_PROGRAM} did not write. Choose another --output.")
    try:
        with Lease(target) as lease:
            (target / _MARKER).write_text("")
            try:
                yield lease
            finally:
                if all(entry.name.startswith(".") for entry in target.children()):
                    (target / _MARKER).delete()
    finally:
        if target.is_local and not existed:
            with suppress(OSError):
                os.rmdir(target.path)  # only if it is empty


def _check_inputs_survive(target: Location, reads: Iterable[Place | None]) -> None:
    for place in filter(None, reads):
        try:
            source = locate(place)
        except LinkerError:
            continue
        if not source.exists():
            continue
        if target.name_below(source) is not None and (source / _MARKER).exists():
            raise LinkerError(
                f"{target} would change {source}, which this run reads. Choose another --output."
            )
        name = source.name_below(target)
        if name and (target / MANIFEST).exists() and name.split("/")[0] in read_manifest(target)["entries"]:
            raise LinkerError(
                f"{source} is an input, and this run would replace it. Copy it out of {target}, "
                "or choose another --output."
            )


def _check_replaceable(target: Location, kind: str, overwrite: bool) -> None:
    if not (target / MANIFEST).exists():
        return
    held = read_manifest(target)["kind"]
    if held != kind:
        raise LinkerError(
            f"{target} is a {held} folder, and this run writes {kind}. Choose another --output."
        )
    if not overwrite:
        raise LinkerError(f"{target} is already finished. Choose another --output or pass --overwrite.")


def _resumed_attempt(target: Location, request: dict[str, Any], overwrite: bool) -> Location | None:
    record = target / _WORK / "request.json"
    if not record.exists():
        return None
    earlier = record.read_json()
    change = _first_change(earlier["request"], request)
    if not change:
        log.info("Resuming the unfinished run in %s", target)
        return target / _WORK / earlier["attempt"]
    if not overwrite:
        raise LinkerError(f"{target} {change}. Choose another --output or pass --overwrite.")
    return None


def _new_attempt(target: Location, resumable_request: dict[str, Any] | None) -> Location:
    """A folder of its own, which the straggling tasks of an earlier run cannot write to."""
    _discard_work(target)
    attempt = target / _WORK / uuid.uuid4().hex[:12]
    if resumable_request:
        (target / _WORK / "request.json").write_json({"request": resumable_request, "attempt": attempt.name})
    return attempt


def _discard_work(target: Location) -> None:
    # The records go first, so that half-deleted work is never resumed or swapped in.
    (target / _WORK / "request.json").delete()
    (target / _WORK / _READY).delete()
    (target / _WORK).delete()


def _first_change(earlier: dict[str, Any], request: dict[str, Any]) -> str | None:
    for name, value in request["settings"].items():
        if earlier["settings"].get(name) != value:
            return f"was started with {name}={earlier['settings'].get(name)} and this run asks for {value}"
    for name, value in request["inputs"].items():
        if earlier["inputs"].get(name) != value:
            return f"was started with other {name} than this run's"
    return None if earlier == request else "was started by another command"


def _finish_swap(target: Location) -> None:
    """Moves a whole attempt into place. Every step can be repeated after a kill."""
    ready = target / _WORK / _READY
    if not ready.exists():
        return
    attempt = target / _WORK / ready.read_json()
    staged, replaced, cleared = attempt / "new" / MANIFEST, attempt / "replaced.json", attempt / "cleared"
    if staged.exists():
        entries = staged.read_json()["entries"]
        if not cleared.exists():
            if (target / MANIFEST).exists():
                (target / MANIFEST).move_to(replaced)
            # Files that the user added to the folder are in neither list, and stay.
            outdated = {*entries, *(replaced.read_json()["entries"] if replaced.exists() else [])}
            for entry in target.children():
                if entry.name in outdated:
                    entry.delete()
            cleared.write_text("")
        for name in entries:
            with suppress(FileNotFoundError):
                (staged.parent / name).move_to(target / name)
        staged.move_to(target / MANIFEST)
    _discard_work(target)
    target.delete_drafts()
