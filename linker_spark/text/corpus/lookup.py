"""A model's search of a corpus for new pairs, as `predict` and `explain` make it."""

from collections.abc import Callable, Sequence
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import pyarrow as pa

from linker_spark.io.provenance import Resource
from linker_spark.io.storage import Location, Place, locate
from linker_spark.runtime.engine import Engine, Rows
from linker_spark.runtime.in_place import InPlace
from linker_spark.search.settings import NOTHING_FOUND, Found
from linker_spark.search.stored import read_part
from linker_spark.text.corpus.path_search import write_text_paths
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.store import Corpus


def open_corpus(places: Sequence[Place], name: str) -> Resource:
    """The files at these places, as a model's resource of that name."""
    return Corpus.open(places, name).resource


def search_corpus(
    resource: Resource, pairs: Rows, settings: dict[str, Any], folder: Location, engine: Engine | None = None
) -> list[Callable[[], Found]]:
    """Searches for up to `MAX_PAIRS` pairs, and returns a reader of each part written under `folder`.

    `pairs` has normalised `x` and `y`. A pair's rows lie in one part, and executors can call the readers.
    """
    work = folder / f"search-{uuid4().hex}"
    scratch, found = work / "scratch", work / "found"
    try:
        parts, _ = write_text_paths(
            Corpus.of(resource), pairs, TextSettings(**settings), scratch, found, engine
        )
    finally:
        scratch.delete()
    return [partial(read_part, found, part.name) for part in parts]


def find_text_paths(
    resource: Resource, pairs: pa.Table, settings: dict[str, Any], scratch: Location | None
) -> Found:
    """As `search_corpus`, for few enough pairs that they and their paths are held in memory.

    A caller that must start no JVM, as a `Predictor` must not, gives no `scratch` to share with executors.
    """
    with TemporaryDirectory() as temporary:
        folder, engine = (scratch, None) if scratch else (locate(temporary), InPlace())
        readers = search_corpus(resource, InPlace().rows(pairs), settings, folder, engine)
        return Found.concat([NOTHING_FOUND, *(read() for read in readers)])
