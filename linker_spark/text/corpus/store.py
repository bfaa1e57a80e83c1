"""A corpus: files of text under one name."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

from linker_spark.errors import LinkerError
from linker_spark.io.archives import packing_at
from linker_spark.io.provenance import CORPUS, Resource
from linker_spark.io.storage import Location, Place, locate
from linker_spark.readers.files import InputFile

_SAMPLE = 1 << 16


@dataclass(frozen=True)
class Corpus:
    """The files at some places, which together are one resource."""

    name: str
    places: list[Location]
    files: list[Location]

    @staticmethod
    def open(places: Sequence[Place], name: str | None = None) -> "Corpus":
        """Lists the files. Without a name, the corpus takes its folder's, or its only file's."""
        located = sorted(set(map(locate, places)), key=str)
        for place in located:
            if not place.exists():
                raise LinkerError(f"The corpus {place} does not exist.")
        files = sorted({file for place in located for file in place.files()}, key=str)
        if not files:
            raise LinkerError(f"The corpus {located[0]} holds no files.")
        common = os.path.basename(os.path.commonpath([f"/{place.path}" for place in located]))
        return Corpus(
            name or (common.split(".")[0] if files == located[:1] else common) or CORPUS, located, files
        )

    @staticmethod
    def of(resource: Resource) -> "Corpus":
        """The corpus that a model or a paths folder recorded, if it has not changed since."""
        corpus = Corpus.open(resource.place.splitlines(), resource.name)
        if corpus.resource.fingerprint != resource.fingerprint:
            raise LinkerError(
                f"The corpus '{resource.name}' has changed since it was recorded. "
                "Extract paths and train again, or pass it with --corpus to use it as it is now."
            )
        return corpus

    @cached_property
    def inputs(self) -> list[InputFile]:
        """The files, each with its compression and its size."""
        with ThreadPoolExecutor(16) as pool:
            return list(pool.map(lambda file: InputFile(file, packing_at(file), file.size()), self.files))

    @cached_property
    def resource(self) -> Resource:
        """What a model records. Its fingerprint, of each file's size and two ends, survives a move."""
        with ThreadPoolExecutor(16) as pool:
            digests = sorted(pool.map(_digest, self.files))
        fingerprint = hashlib.sha256(b"".join(digests)).hexdigest()[:32]
        return Resource(self.name, CORPUS, "\n".join(map(str, self.places)), fingerprint)


def _digest(file: Location) -> bytes:
    with file.open() as stream:
        size = stream.size()
        head, tail = (stream.read_at(min(size, _SAMPLE), at) for at in (0, max(0, size - _SAMPLE)))
    return hashlib.sha256(b"%d %b%b" % (size, head, tail)).digest()
