"""Names that say which version of some vectors or of a language model is meant: `NAME @ VERSION`.

A trained model stores such a name, so that it gets what it was trained on or else an error.
"""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location, locate
from linker_spark.runtime.extras import import_text_extra

Loaded = TypeVar("Loaded")

_VERSIONED = re.compile(r"(.+?) @ (sha256:[0-9a-f]+|[0-9a-f]{40}|\d+\.\d+\.\d[\w.-]*)(?:\+|$)")


def versioned(name: str, version: str) -> str:
    """The name to store."""
    return f"{name} @ {version}"


def versioned_parts(name: str) -> list[tuple[str, str]]:
    """Each name and version in a stored name, where `+` may join several. Empty if it has no version."""
    return _VERSIONED.findall(name)


def require_version(name: str, found: str, wanted: str | None) -> None:
    """Refuses anything but the version that a model recorded, if it recorded one."""
    if wanted not in (None, found):
        raise LinkerError(
            f"{name} has changed since the model was trained: it was {wanted}, and is now {found}. "
            "Put that version back, or train again."
        )


def content_version(place: Location) -> str:
    """A digest of a file, or of a folder's files. Each is read again only if its size or time changes."""
    files = [(file, file.info()) for file in place.files()]
    digests = b"".join(_digest(file, info.size, info.mtime_ns) for file, info in files)
    return f"sha256:{hashlib.sha256(digests).hexdigest()[:16]}"


@cache
def _digest(file: Location, _size: int, _modified: int) -> bytes:
    digest = hashlib.sha256()
    with file.open() as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.digest()


class Pretrained(Generic[Loaded]):
    """Loads each version of a model once, from a folder or from Hugging Face.

    `load` takes a folder or a repository, and a revision or None. `failure` words its error for the user.
    """

    def __init__(self, load: Callable[[str, str | None], Loaded], failure: str) -> None:
        self._load, self._failure = load, failure
        self._loaded: dict[tuple[str, str | None], tuple[str, Loaded]] = {}

    def get(self, name: str, version: str | None) -> tuple[str, Loaded]:
        """The name to store, and the model. Without a version it is the present one."""
        place, revision = locate(name), version
        if place.is_local and place.is_folder():
            name, found = place.path, content_version(place)
            require_version(name, found, version)
            version, revision = found, None
        elif version and version.startswith("sha256:"):
            raise LinkerError(f"{name}, which the model was trained with, does not exist.")
        if (name, version) not in self._loaded:
            try:
                model = self._load(name, revision)
            except (OSError, ValueError) as error:
                shown = versioned(name, revision) if revision else name
                raise LinkerError(f"{self._failure.format(shown)}: {str(error).splitlines()[0]}") from None
            loaded = version or _cached_revision(name)
            entry = versioned(name, loaded) if loaded else name, model
            self._loaded[name, version] = self._loaded[name, loaded] = entry
        return self._loaded[name, version]


def _cached_revision(repository: str) -> str | None:
    """The commit that was just loaded, which names its folder in Hugging Face's cache."""
    hub = import_text_extra("huggingface_hub")
    # Sentence Transformers supplies its own organisation for a name without one.
    for full_name in [repository, *[f"sentence-transformers/{repository}"] * ("/" not in repository)]:
        for folder in (None, os.environ.get("SENTENCE_TRANSFORMERS_HOME")):
            for file in ("config.json", "modules.json"):
                if isinstance(path := hub.try_to_load_from_cache(full_name, file, folder), str):
                    return Path(path).parent.name
    return None
