"""A model's search of a corpus for new pairs, as `predict` and `explain` make it."""

from collections.abc import Sequence
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import pyarrow as pa

from linker_spark.io.provenance import Resource
from linker_spark.io.storage import Location, Place, locate
from linker_spark.search.settings import Found
from linker_spark.search.stored import read_parts
from linker_spark.text.corpus.extract import search_corpus
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.store import Corpus


def open_corpus(places: Sequence[Place], name: str) -> Resource:
    return Corpus.open(places, name).resource


def find_text_paths(
    resource: Resource, pairs: pa.Table, settings: dict[str, Any], scratch: Location | None
) -> Found:
    """Without a scratch folder that executors can reach, the search runs here."""
    with TemporaryDirectory() as temporary:
        work = (scratch or locate(temporary)) / uuid4().hex
        found = work / "found"
        search_corpus(Corpus.of(resource), pairs, TextSettings(**settings), work, found, in_place=not scratch)
        return read_parts(found)
