"""The Open Multilingual Wordnet's tables: another language's words, on the bundled WordNet's synsets."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.errors import LinkerError
from linker_spark.io.storage import locate
from linker_spark.readers.files import InputFile
from linker_spark.readers.formats.wordnet import BUNDLED_FOLDER, TO_SENSE, name_types
from linker_spark.readers.lines import read_lines
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink

EXPECTS = "the Open Multilingual Wordnet's wn-data-*.tab: a synset of WordNet 3.0, 'lemma' and a word"
ENTRY = re.compile(r"^(\d{8})-([nvars])\t(?:([\w-]+):)??(lemma|def|exe)(:\w+)?\t(.*)", re.M)
# The bundle is Debian's, whose corrections moved most verbs and adjectives by a few bytes.
_SHIFTS = {"v": 18, "a": 1}
_NO_WORD = ("GAP!", "PSEUDOGAP!")


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """One job for the files of one language. `--language` chooses among several."""
    languages = {file: entry[3] or "" for file in inputs.files if (entry := ENTRY.search(file.head()))}
    files, present = list(languages) or list(inputs.files), sorted(set(languages.values()))
    if len(present) > 1:
        codes = (settings.language, defaults("omw")["languages"].get(settings.language))
        if not (files := [file for file in files if languages[file] in codes]):
            raise LinkerError(
                f"The input has the languages {', '.join(present)}. Choose one with --language."
            )
    return [Job(files[0], partial(_read, files), splittable=False)]


def _read(files: Sequence[InputFile], piece: Piece, sink: Sink) -> None:
    bundle = locate(BUNDLED_FOLDER)
    nodes = (bundle / "nodes").read_table(schemas.NODES)
    synsets = nodes.filter(pc.field("kind") == schemas.CONCEPT)
    known = set(synsets["key"].to_pylist())
    words, definitions = [], []
    for number, line in chain.from_iterable(
        chain(*(read_lines(Piece(f), sink, ignored=("#",)) for f in files))
    ):
        if not (entry := ENTRY.match(line)):
            sink.reject("not a synset, a kind of entry and a text", number, line)
        elif not (key := _bundled_key(int(entry[1]), entry[2].replace("s", "a"), known)):
            sink.reject("not a synset of WordNet 3.0", number, line)
        elif entry[4] == "def":
            definitions.append((key, entry[6].rpartition("\t")[2]))
        elif entry[4] == "exe" or entry[5] == ":root" or entry[6].strip() in _NO_WORD:
            sink.skip("example, root or lexical gap")
        else:  # Chinese sets a particle off with +, which nobody types
            words.append((key, re.sub(r"\+(?=[\u4e00-\u9fff])", "", entry[6].partition("\t")[0].strip())))
    if not words:
        return
    keys, texts = zip(*words, strict=True)
    sink.labels(keys, texts, TO_SENSE, preference=None)
    # A table lists a synset's words in no useful order, so its English name stays beside the first.
    first_words, names = dict(reversed(words)), synsets.select(["key", "name"]).to_pydict()
    shown = [
        f"{first_words[k]} ({name})" if k in first_words else name
        for k, name in zip(*names.values(), strict=True)
    ]
    sink.names(names["key"], shown)
    if definitions:
        sink.definitions(*zip(*definitions, strict=True))

    edges = (bundle / "edges").read_table(schemas.EDGES)
    src, dst = (
        synsets["key"].take(pc.index_in(edges[end], synsets["id"].combine_chunks())) for end in ("src", "dst")
    )
    types = (bundle / "edge_types").read_table(schemas.EDGE_TYPES).sort_by("type")["key"].take(edges["type"])
    sink.edges(*pa.table([src, types, dst], ["src", "type", "dst"]).drop_null().columns)
    name_types(sink)


def _bundled_key(offset: int, part_of_speech: str, known: set[str]) -> str | None:
    """No synset is as short as a shift, so only one of the two can be a key."""
    keys = (f"{offset + shift:08}-{part_of_speech}" for shift in (0, _SHIFTS.get(part_of_speech, 0)))
    return next((key for key in keys if key in known), None)
