"""Output folders: written aside, swapped in when whole, and finished by `manifest.json`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.lease import Lease
from linker_spark.progress import log
from linker_spark.storage import Location, Place, locate

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_PROGRAM = "linker-spark"
_MARKER = ".linker-spark"  # written first, so that an unfinished folder is known to be ours
_WORK = "_work"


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
) -> Iterator[Output]:
    """Yields an `Output`, and puts it at `place` if the block ends well.

    A resumable job that is interrupted finds `folder` and `scratch` as it left them, provided that
    its inputs and settings are the same.
    """
    target = locate(place)
    work = target / _WORK
    request = json.loads(json.dumps({"kind": kind, "inputs": inputs, "settings": settings}))
    _claim(target)
    with Lease(target) as lease:
        _finish_swap(target)
        _check_replaceable(target, kind, overwrite)
        _prepare(target, request, overwrite, resumable)
        output = Output(work / "new", work / "scratch")
        try:
            yield output
        except BaseException as error:
            lease.confirm()
            if isinstance(error, LinkerError) or not resumable:
                work.delete()
            raise
        lease.confirm()
        manifest = {
            "program": _PROGRAM,
            "format_version": FORMAT_VERSION,
            **request,
            "counts": output.counts,
            "rejected": output.rejected,
            **output.details,
            "entries": [entry.name for entry in output.folder.children()],
        }
        (output.folder / MANIFEST).write_json(manifest)
        _finish_swap(target)


def read_manifest(place: Place, kind: str | None = None) -> dict[str, Any]:
    """The manifest of a finished output, of the given kind if one is named."""
    folder = locate(place)
    wanted = f"a {kind} folder" if kind else "an output folder"
    if not folder.is_folder():
        raise LinkerError(
            f"{folder} {'is a file' if folder.exists() else 'does not exist'}; expected {wanted}."
        )
    if _staged_manifest(folder).exists():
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


def _claim(target: Location) -> None:
    if (target / _MARKER).exists():
        return
    if target.info().is_file:
        raise LinkerError(f"{target} is a file, and an output is a folder. Choose another --output.")
    if (target / MANIFEST).exists():
        read_manifest(target)
    elif any(not entry.name.startswith(".") for entry in target.children()):
        raise LinkerError(f"{target} holds files that {_PROGRAM} did not write. Choose another --output.")
    (target / _MARKER).write_text("")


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


def _prepare(target: Location, request: dict[str, Any], overwrite: bool, resumable: bool) -> None:
    work = target / _WORK
    record = work / "request.json"
    if resumable and record.exists():
        change = _first_change(record.read_json(), request)
        if not change:
            log.info("Resuming the unfinished run in %s", target)
            return
        if not overwrite:
            raise LinkerError(f"{target} {change}. Choose another --output or pass --overwrite.")
    record.delete()  # first, so that half-deleted work is never resumed
    work.delete()
    if resumable:
        record.write_json(request)


def _first_change(earlier: dict[str, Any], request: dict[str, Any]) -> str | None:
    for name, value in request["settings"].items():
        if earlier["settings"].get(name) != value:
            return f"was started with {name}={earlier['settings'].get(name)} and this run asks for {value}"
    for name, value in request["inputs"].items():
        if earlier["inputs"].get(name) != value:
            return f"was started with other {name} than this run's"
    return None if earlier == request else "was started by another command"


def _staged_manifest(target: Location) -> Location:
    return target / _WORK / "new" / MANIFEST


def _finish_swap(target: Location) -> None:
    """Moves a whole staged output into place. Every step can be repeated after a kill."""
    staged, work = _staged_manifest(target), target / _WORK
    if not staged.exists():
        return
    entries = staged.read_json()["entries"]
    replaced, cleared = work / "replaced.json", work / "cleared"
    if not cleared.exists():
        if (target / MANIFEST).exists():
            (target / MANIFEST).move_to(replaced)
        # Files that the user added to the folder are in neither list, and stay.
        for name in {*entries, *(replaced.read_json()["entries"] if replaced.exists() else [])}:
            if name in (entry.name for entry in target.children()):
                (target / name).delete()
        cleared.write_text("")
    for name in entries:
        with suppress(FileNotFoundError):
            (staged.parent / name).move_to(target / name)
    (work / "request.json").delete()
    staged.move_to(target / MANIFEST)
    work.delete()
