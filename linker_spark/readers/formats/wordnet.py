"""Princeton WordNet's database files, as a folder or NLTK's zip."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.readers.files import InputFile
from linker_spark.readers.glosses import GLOSS, add_glosses
from linker_spark.readers.lines import read_lines
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink
from linker_spark.readers.word_endings import lemmas_by_form
from linker_spark.terms import normalise

EXPECTS = "WordNet's database files (data.noun, index.noun and so on), as a folder or a zip"
BUNDLED_FOLDER = Path(__file__).parents[2] / "data" / "wordnet"
TO_SENSE = "WN_to_sense"
_PARTS_OF_SPEECH = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}
_LICENCE_INDENT = "  "
_EXAMPLES = re.compile(r'[;:] *(?:e\.g\.,? *)?"|(?<!e\.g\.), "')
_ADJECTIVE_MARKER = re.compile(r"\((a|p|ip)\)$")


@dataclass(frozen=True)
class _Synset:
    key: str  # 02121620-n, since an offset is unique only within its file
    category: str  # like the key's last letter, but `s` for an adjective that is a satellite
    words: list[str]
    pointers: list[tuple[str, str, int, int]]  # symbol, target, and word numbers from 1, or both 0
    definition: str
    sense_keys: list[str]  # of the words, such as cat%1:05:00; a satellite's go on with its head


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each part of speech."""
    files: dict[str, InputFile] = {}
    for file in inputs.files:
        if files.setdefault(file.name, file) != file and file.name.startswith("data."):
            raise LinkerError(f"The input holds two wordnets: {files[file.name]} and {file}. Choose one.")
    present = [part for part in _PARTS_OF_SPEECH if f"data.{part}" in files]
    if not present:
        raise LinkerError(f"The input has no data.noun or its like. --format wordnet expects {EXPECTS}.")
    return [Job(files[f"data.{part}"], partial(_read, files, part), splittable=False) for part in present]


def read_exceptions(inputs: Inputs) -> pa.Table:
    """Irregular forms (`geese`) with their lemmas (`goose`), normalised, and `n`, `v`, `a` or `r`."""
    rows = set()
    for file in inputs.files:
        if letter := _PARTS_OF_SPEECH.get(file.name.removesuffix(".exc")):
            with file.open() as stream:
                entries = [line.decode(errors="replace").split() for line in stream]
            rows |= {(entry[0], lemma, letter) for entry in entries for lemma in entry[1:]}
    form, lemma, pos = (pa.array([row[i] for row in sorted(rows)], pa.string()) for i in range(3))
    return pa.table({"form": normalise(form), "lemma": normalise(lemma), "pos": pos})


def name_types(sink: Sink) -> None:
    """Gives a wordnet's edge types their readable names."""
    pointers = defaults("wordnet")["pointers"].values()
    sink.names([TO_SENSE, *(own["key"] for own in pointers)], ["sense", *(own["name"] for own in pointers)])


def _read(files: dict[str, InputFile], part: str, piece: Piece, sink: Sink) -> None:
    synsets = list(_read_synsets(piece, sink))
    _add_senses(synsets, _read_ranks(files.get(f"index.{part}"), sink.aside()), sink)

    sink.definitions([synset.key for synset in synsets], [own.definition.rstrip(" ;:") for own in synsets])
    _add_counts(synsets, _read_counts(files, sink.aside()), sink)

    name_types(sink)
    types = defaults("wordnet")["pointers"]
    semantic, lexical = [], []
    for synset in synsets:
        for symbol, target, own_word, other_word in synset.pointers:
            # These two are stored at both ends: keep noun to adjective, and satellite to head.
            if symbol not in types or (symbol in "=&" and synset.category == "a" and part == "adj"):
                continue
            if own_word:
                lexical.append((synset.words[own_word - 1], types[symbol]["key"], target, other_word))
            else:
                semantic.append((synset.key, types[symbol]["key"], target))
    if semantic:
        sink.edges(*zip(*semantic, strict=True))
    _add_lexical(lexical, files, sink)
    if sink.settings.keeps(GLOSS):
        indexes = (_read_ranks(files.get(f"index.{other}"), sink.aside()) for other in _PARTS_OF_SPEECH)
        lemmas = [lemma for ranks in indexes for lemma, _ in ranks]
        irregular = lemmas_by_form(read_exceptions(Inputs(list(files.values()), [], [])))
        add_glosses(
            ((synset.key, synset.definition.partition('"')[0]) for synset in synsets), lemmas, irregular, sink
        )


def _add_senses(synsets: list[_Synset], ranks: dict[tuple[str, str], int], sink: Sink) -> None:
    senses = [(synset.key, word) for synset in synsets for word in synset.words]
    rank = [ranks.get((word.lower(), key)) for key, word in senses]
    sink.labels(
        [key for key, _ in senses], [word for _, word in senses], TO_SENSE, preference=None, rank=rank
    )
    names = []
    for synset in synsets:
        lemma = synset.words[0].lower()
        number = ranks.get((lemma, synset.key))
        names.append(f"{lemma}.{synset.category}.{f'{number:02}' if number else synset.key[:-2]}")
    sink.names([synset.key for synset in synsets], names)


def _read_counts(files: dict[str, InputFile], sink: Sink) -> dict[str, int]:
    """How often each sense key was tagged. The lines of both files that say so start with it and end so."""
    file = files.get("index.sense") or files.get("cntlist.rev")
    entries = (line.split() for _, line in chain.from_iterable(read_lines(Piece(file), sink) if file else ()))
    return {
        re.sub(r"\((a|p|ip)\)", "", entry[0]): int(entry[-1])
        for entry in entries
        if entry and entry[-1].isdecimal()
    }


def _add_counts(synsets: list[_Synset], counts: dict[str, int], sink: Sink) -> None:
    heads = {synset.key: re.sub("%.*:", ":", synset.sense_keys[0]) for synset in synsets}
    rows = {}
    for synset in synsets:
        similar = (heads.get(target) for symbol, target, _, _ in synset.pointers if symbol == "&")
        head = next(similar, "") if synset.category == "s" else ":"
        for word, sense_key in zip(synset.words, synset.sense_keys, strict=True):
            if count := counts.get(f"{sense_key}:{head}"):
                rows[word.lower(), synset.key] = count
    if rows:
        words, keys = zip(*rows, strict=True)
        sink.sense_counts(words, keys, list(rows.values()))


def _add_lexical(pointers: list[tuple[str, str, str, int]], files: dict[str, InputFile], sink: Sink) -> None:
    """These join two words, and so two terms: `large` is the antonym of `small`, but not of `little`."""
    targets = {target for _, _, target, _ in pointers}
    words = {
        synset.key: synset.words
        for part in _PARTS_OF_SPEECH
        if targets and f"data.{part}" in files
        for synset in _read_synsets(Piece(files[f"data.{part}"]), sink.aside(), {t[:-2] for t in targets})
    }
    edges = [
        (word, type, words[target][number - 1])
        for word, type, target, number in pointers
        if 0 < number <= len(words.get(target, ()))
    ]
    sink.skip("pointer to a missing word", len(pointers) - len(edges))
    if edges := [(src, type, dst) for src, type, dst in edges if src.lower() != dst.lower()]:
        src, type, dst = map(pa.array, zip(*edges, strict=True))
        sink.edges(normalise(src), type, normalise(dst), of_terms=True)


def _read_synsets(piece: Piece, sink: Sink, offsets: set[str] | None = None) -> Iterator[_Synset]:
    for lines in read_lines(piece, sink, ignored=(_LICENCE_INDENT,)):
        for number, line in lines:
            if offsets is None or line[:8] in offsets:
                try:
                    yield _parse_synset(line)
                except (ValueError, IndexError):
                    sink.reject("not a synset", number, line)


def _parse_synset(line: str) -> _Synset:
    entry, _, gloss = line.partition("|")
    fields = entry.split()
    after_words = 4 + 2 * int(fields[3], 16)
    words = [_ADJECTIVE_MARKER.sub("", word) for word in fields[4:after_words:2]]
    pointers = []
    for at in range(after_words + 1, after_words + 1 + 4 * int(fields[after_words]), 4):
        symbol, offset, category, ends = fields[at : at + 4]
        pointers.append((symbol, _key(offset, category), int(ends[:2], 16), int(ends[2:], 16)))
    if not words or not all(0 <= own_word <= len(words) for _, _, own_word, _ in pointers):
        raise ValueError
    kind, numbers = "nvars".index(fields[2]) + 1, fields[5:after_words:2]
    sense_keys = [
        f"{w.lower()}%{kind}:{fields[1]}:{int(n, 16):02}" for w, n in zip(words, numbers, strict=True)
    ]
    return _Synset(
        _key(fields[0], fields[2]), fields[2], words, pointers, _EXAMPLES.split(gloss)[0], sense_keys
    )


def _key(offset: str, category: str) -> str:
    if not offset.isdigit() or category not in ("n", "v", "a", "s", "r"):
        raise ValueError
    return f"{offset}-{category.replace('s', 'a')}"


def _read_ranks(index: InputFile | None, sink: Sink) -> dict[tuple[str, str], int]:
    """An index line ends with its lemma's synsets, the commonest sense first."""
    ranks = {}
    for lines in read_lines(Piece(index), sink, ignored=(_LICENCE_INDENT,)) if index else ():
        for number, line in lines:
            try:
                lemma, category, count, *rest = line.split()
                for rank, offset in enumerate(rest[-int(count) :], 1):
                    ranks[lemma, _key(offset, category)] = rank
            except ValueError:
                raise LinkerError(f"{index}, line {number}: not an index entry: {line[:80]!r}.") from None
    return ranks
