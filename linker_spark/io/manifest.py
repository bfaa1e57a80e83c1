"""`manifest.json`: what an output folder is, and which of its files were written with it."""

import re
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import pyarrow.fs as pafs

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location

FORMAT_VERSION = 1
PROGRAM = "linker-spark"
MANIFEST = "manifest.json"
UNFINISHED = "_unfinished.json"  # the manifest of the stages that a refused job had finished
MARKER = ".linker-spark"  # written first, so that an unfinished folder is known to be ours
TABLE_PART = re.compile(r".+/\.?(part-\d[^/]*|_SUCCESS(\.crc)?)")

_TEXT_SUFFIXES = (".tsv", ".csv", ".txt", ".json", ".jsonl", ".md", ".html", ".toml")
_MAX_CHECKSUMMED_BYTES = 64 << 20
# A manifest without `files` names only the top level. These are the names that were written below it.
_DAY_OR_INDEX = re.compile(
    r"[^/]+/\d{4}-\d\d-\d\d\.parquet"
    r"|index/(index\.json|rows|dictionary|offsets|neighbours|steps|(key|name|term)\.(bytes|offsets))"
)


def load_manifest(file: Location) -> dict[str, Any]:
    """A manifest's contents, once it is known to be ours and to name nothing outside its folder."""
    manifest = file.read_json()
    if not isinstance(manifest, dict) or manifest.get("program") != PROGRAM:
        raise LinkerError(f"{file.parent} was not written by {PROGRAM}.")
    version, files = manifest.get("format_version"), manifest.get("files", {})
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise LinkerError(f"{file.parent} has format version {version}. Upgrade {PROGRAM}.")
    if not (
        isinstance(version, int)
        and isinstance(manifest.get("kind"), str)
        and isinstance(manifest.get("entries"), list)
        and isinstance(files, dict)
        and all(isinstance(record, dict) and "bytes" in record for record in files.values())
    ):
        raise LinkerError(f"{file} is damaged. Write the folder again, under another name.")
    # A graph's fingerprint names its index in the cache, and a mined day names its files.
    for name in [*manifest["entries"], *manifest.get("days", ()), manifest.get("fingerprint", MANIFEST)]:
        file.parent.inside(name)
    return manifest


def find_manifest(folder: Location) -> Location | None:
    """The file that lists what we have put in the folder, whether or not its job ended well."""
    return next((folder / name for name in (MANIFEST, UNFINISHED) if (folder / name).exists()), None)


def describe_files(folder: Location, listing: dict[str, pafs.FileInfo]) -> dict[str, dict[str, int]]:
    """Each file's size, and a checksum of those that a person might edit. Tables are not read."""

    def describe(name: str) -> dict[str, int]:
        size = listing[name].size
        is_text = name.endswith(_TEXT_SUFFIXES) and not TABLE_PART.fullmatch(name)
        if is_text and listing[name].is_file and size <= _MAX_CHECKSUMMED_BYTES:
            return {"bytes": size, "crc32": zlib.crc32((folder / name).read_bytes())}
        return {"bytes": size}

    with ThreadPoolExecutor(1 if folder.is_local else 16) as pool:
        return dict(zip(listing, pool.map(describe, listing), strict=True))


def written_files(folder: Location, record: Location, listing: dict[str, pafs.FileInfo]) -> dict[str, bool]:
    """Those of the listed files that the manifest `record` covers, and whether each is still as written."""
    manifest = load_manifest(record)
    if "files" in manifest:
        found = describe_files(folder, {name: listing[name] for name in manifest["files"] if name in listing})
        written = {name: found[name] == manifest["files"][name] for name in found}
    else:
        written = _written_by_entries(manifest["entries"], record.info().mtime_ns, listing)
    # An output inside this one, such as a run's model, may have been overwritten by itself since.
    for prefix in [name.removesuffix(MANIFEST) for name in written if name.endswith(f"/{MANIFEST}")]:
        below = {name.removeprefix(prefix): info for name, info in listing.items() if name.startswith(prefix)}
        with suppress(LinkerError):
            nested = written_files(folder / prefix[:-1], folder / (prefix + MANIFEST), below)
            for name, unchanged in (nested | dict.fromkeys(below.keys() & {MANIFEST, MARKER}, True)).items():
                written[prefix + name] = unchanged or written.get(prefix + name, False)
    return written


def _written_by_entries(
    entries: list[str], finished_ns: int, listing: dict[str, pafs.FileInfo]
) -> dict[str, bool]:
    written = {}
    for name, info in listing.items():
        entry, _, rest = name.partition("/")
        if entry not in entries:
            continue
        if not rest:
            written[name] = info.mtime_ns <= finished_ns
        elif rest == MANIFEST:
            written[name] = False  # until it proves to be ours
        elif TABLE_PART.fullmatch(name) or _DAY_OR_INDEX.fullmatch(name):
            written[name] = True
    return written
