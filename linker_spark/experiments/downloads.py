"""The papers' datasets, fetched from their authors' repositories and checked against pinned checksums."""

import hashlib
import tomllib
import urllib.request
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import quote

from linker_spark.errors import LinkerError
from linker_spark.experiments import GITHUB
from linker_spark.io.storage import Location, cache_folder
from linker_spark.log import log

_CATALOGUE = Path(__file__).parents[1] / "data" / "downloads.toml"
_TIMEOUT_SECONDS = 60


def catalogue() -> dict[str, dict[str, Any]]:
    return tomllib.loads(_CATALOGUE.read_text(encoding="utf-8"))


def default_data_folder() -> Location:
    return cache_folder() / "data"


def download(names: Sequence[str], data: Location, mirror: str = GITHUB) -> list[Location]:
    """Returns each one's folder. A file that is already there is checked, and never replaced."""
    known = catalogue()
    if strangers := [name for name in names if name not in known]:
        raise LinkerError(f"'{strangers[0]}' cannot be downloaded. Choose from {', '.join(known)}.")
    if not mirror.startswith(("https://", "http://")):
        raise LinkerError(f"--mirror must start with https:// or http://, and is {mirror}.")
    for name in names:
        entry = known[name]
        for file in entry["files"]:
            target = data / entry["folder"] / file["name"]
            if not target.exists():
                url = "/".join(
                    [mirror.rstrip("/"), entry["repository"], entry["commit"], quote(file["path"])]
                )
                content = _fetch(url, file)
                with target.create() as stream:
                    stream.write(content)
            elif not _is_pinned(target.read_bytes(), file):
                raise LinkerError(f"{target} is not the published file. Move it away to download that.")
        log.info("%s: by %s; licence: %s", name, entry["credit"], entry["licence"])
    return [data / known[name]["folder"] for name in names]


def _fetch(url: str, file: dict[str, Any]) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            content = response.read(file["bytes"] + 1)
    except (OSError, HTTPException) as error:
        raise LinkerError(
            f"Could not download {url}: {error}. `reproduce --data` takes a local copy."
        ) from None
    if not _is_pinned(content, file):
        raise LinkerError(f"{url} does not have the pinned checksum, so it was not saved.")
    return content


def _is_pinned(content: bytes, file: dict[str, Any]) -> bool:
    return hashlib.sha256(content).hexdigest() == file["sha256"]
