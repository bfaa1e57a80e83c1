"""Term vectors from a word2vec or GloVe file, a spaCy model or a sentence encoder."""

import io
import itertools
import math
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location, locate
from linker_spark.runtime.extras import import_text_extra, load_spacy_model
from linker_spark.text.versions import (
    Pretrained,
    content_version,
    require_version,
    versioned,
    versioned_parts,
)

MAX_REMEMBERED_TERMS = 200_000
_SIZE_LINE = re.compile(rb"(?:\xef\xbb\xbf)?(\d+) (\d+)\s*")
_FILE_NAME = re.compile(r"://|^[./~]|\.(txt|vec|bin|gz|bz2|zst)$")
_SPACY_NAME = re.compile(r"[a-z]{2,3}_[a-z]+_[a-z]+_[a-z]+")


class Vectors(ABC):
    """A source of term vectors. Its `name` loads the same version of them from any working directory."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def embed(self, terms: Sequence[str]) -> np.ndarray:
        """A float32 row of unit length for each normalised term; zeros if none of its words is known."""


def load_vectors(name: str) -> Vectors:
    """Opens a file of vectors, a spaCy model, or a sentence encoder in a folder or on Hugging Face.

    `A+B` sets several side by side. Given a `Vectors.name`, it refuses any other version.
    """
    parts: Sequence[tuple[str, str | None]] = versioned_parts(name)
    if not parts:
        is_joined = "+" in name.strip("+") and not locate(name).exists()
        parts = [(part, None) for part in (name.split("+") if is_joined else [name])]
    opened = [_open(*part) for part in parts]
    return _Joined(opened) if len(opened) > 1 else opened[0]


def _open(name: str, version: str | None) -> Vectors:
    place = locate(name)
    is_folder = place.is_local and place.is_folder()
    if place.info().is_file:
        require_version(place.uri, found := content_version(place), version)
        return _FileVectors(place, found)
    if is_folder and (Path(place.path) / "config.cfg").exists():
        require_version(place.path, found := content_version(place), version)
        return _spacy_vectors(place.path, found)
    if not is_folder and _FILE_NAME.search(name):
        raise LinkerError(f"--vectors: {place} does not exist.")
    if not is_folder and (_SPACY_NAME.fullmatch(name) or (name.isidentifier() and find_spec(name))):
        vectors = _spacy_vectors(name, None)
        require_version(f"The spaCy model {name}", vectors.version, version)
        return vectors
    return _encoder(*_SENTENCE_MODELS.get(name, version))


class _Joined(Vectors):
    def __init__(self, parts: Sequence[Vectors]) -> None:
        super().__init__("+".join(part.name for part in parts))
        self._parts = parts

    def embed(self, terms: Sequence[str]) -> np.ndarray:
        return np.hstack([part.embed(terms) for part in self._parts]) / math.sqrt(len(self._parts))


class _WordVectors(Vectors):
    """A phrase without a vector of its own is the sum of its words."""

    @abstractmethod
    def _look_up(self, spellings: set[str]) -> tuple[Mapping[str, np.ndarray], int]:
        """The vectors of those spellings that have one, and their width."""

    def embed(self, terms: Sequence[str]) -> np.ndarray:
        words = [re.split(r"[ -]", term) for term in terms]
        wanted = {*terms, *itertools.chain.from_iterable(words)}
        known, width = self._look_up({spelling for text in wanted for spelling in _spellings(text)})
        found = {
            text: vector
            for text in wanted
            for vector in [known[spelling] for spelling in _spellings(text) if spelling in known][:1]
        }
        rows = np.zeros((len(terms), width), np.float32)
        for row, term, parts in zip(rows, terms, words, strict=True):
            for text in [term] if term in found else parts:
                row += found.get(text, 0)
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def _spellings(text: str) -> tuple[str, ...]:
    """Terms are in lower case, and many vocabularies are not."""
    joined = text.replace(" ", "_")
    return joined, joined.title(), joined.upper(), text


class _SpacyVectors(_WordVectors):
    def __init__(self, name: str, version: str | None) -> None:
        language = load_spacy_model(name, only=())
        self.version: str = version or language.meta["version"].replace("+", "-")
        super().__init__(versioned(name, self.version))
        self._vocab = language.vocab
        if not self._vocab.vectors_length:
            raise LinkerError(f"The spaCy model {name} has no word vectors. Try en_core_web_lg.")

    def _look_up(self, spellings: set[str]) -> tuple[Mapping[str, np.ndarray], int]:
        vocab = self._vocab
        known = {text: vocab.get_vector(text) for text in spellings if text and vocab.has_vector(text)}
        return known, vocab.vectors_length


class _FileVectors(_WordVectors):
    """Each `embed` is one pass over the file that keeps only the wanted words, so ask for all at once."""

    def __init__(self, file: Location, version: str) -> None:
        super().__init__(versioned(file.uri, version))
        self._file = file

    def _look_up(self, spellings: set[str]) -> tuple[Mapping[str, np.ndarray], int]:
        wanted = {text.encode(): text for text in spellings}
        file = self._file
        with io.BufferedReader(file.filesystem.open_input_stream(file.path), 1 << 20) as stream:
            first = stream.readline()
            size = _SIZE_LINE.fullmatch(first)
            width = int(size[2]) if size else len(first.split()) - 1
            if width < 1:
                raise LinkerError(
                    f"{file}, line 1: expected a word and its numbers, or word2vec's two sizes."
                )
            if size and ".bin" in Path(file.name).suffixes:
                rows = self._binary_rows(stream, int(size[1]), width, wanted)
            else:
                lines = itertools.chain([b"" if size else first.removeprefix(b"\xef\xbb\xbf")], stream)
                rows = self._text_rows(lines, width, wanted)
            return dict(reversed(list(rows))), width  # the first of a repeated word is the commoner

    def _text_rows(
        self, lines: Iterator[bytes], width: int, wanted: Mapping[bytes, str]
    ) -> Iterator[tuple[str, np.ndarray]]:
        for number, line in enumerate(lines, 1):
            start = line.split(None, 1)
            if not start or start[0] not in wanted:
                continue
            word, *numbers = line.rsplit(None, width)  # some of GloVe's words hold spaces
            try:
                vector = np.array(numbers, "S").astype(np.float32).reshape(width)
            except ValueError:
                raise LinkerError(
                    f"{self._file}, line {number}: expected a word and {width} numbers."
                ) from None
            if word in wanted:
                yield wanted[word], vector

    def _binary_rows(
        self, stream: io.BufferedReader, count: int, width: int, wanted: Mapping[bytes, str]
    ) -> Iterator[tuple[str, np.ndarray]]:
        for number in range(1, count + 1):
            word = b"".join(itertools.takewhile(bool, iter(lambda: stream.read(1), b" "))).lstrip(b"\n")
            numbers = stream.read(4 * width)
            if len(numbers) < 4 * width:
                raise LinkerError(f"{self._file} ends at word {number:,} of {count:,}: it was cut short.")
            if word in wanted:
                yield wanted[word], np.frombuffer(numbers, "<f4")


class _Encoder(Vectors):
    def __init__(self, name: str, model: Any) -> None:
        super().__init__(name)
        self._model = model
        self._known: dict[str, np.ndarray] = {}
        self._lock = threading.Lock()

    def embed(self, terms: Sequence[str]) -> np.ndarray:
        # Training asks for the same terms several times. The empty one gives an empty list its width.
        known = self._known if len(self._known) < MAX_REMEMBERED_TERMS else {}
        if new := [term for term in dict.fromkeys(["", *terms]) if term not in known]:
            with self._lock:  # a tokenizer serves one thread at a time
                rows = self._model.encode(
                    new, batch_size=256, normalize_embeddings=True, show_progress_bar=False
                )
            known.update(zip(new, rows.astype(np.float32), strict=True))
        self._known = known
        return np.stack([known[term] for term in ["", *terms]])[1:]


def _load_sentence_model(name: str, revision: str | None) -> Any:
    library = import_text_extra("sentence_transformers")
    import_text_extra("transformers").utils.logging.disable_progress_bar()
    return library.SentenceTransformer(name, revision=revision)


_SENTENCE_MODELS = Pretrained(
    _load_sentence_model, "--vectors: '{}' is no file or spaCy model, and did not load as an encoder"
)
_encoder, _spacy_vectors = cache(_Encoder), cache(_SpacyVectors)
