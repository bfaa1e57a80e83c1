"""Wikidata entities as JSON. The decoder knows the few fields that matter, and skips the rest unparsed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import pairwise
from typing import Any

import msgspec

from linker_spark.errors import LinkerError
from linker_spark.readers.facts import ALIAS, LABEL, LAST_RESORT, MAIN_LABEL, NEUTRAL_LABEL, OTHER_LABEL
from linker_spark.readers.files import InputFile
from linker_spark.readers.lines import read_blocks
from linker_spark.readers.pieces import LONGEST_LINE, Piece
from linker_spark.readers.reader import Job
from linker_spark.readers.settings import ENDED
from linker_spark.readers.sink import Sink

ANY_LANGUAGE = "mul"
INSTANCE_OF = "P31"
EXCLUDED = "item of an excluded class"
_SAMPLED_ENTITIES = 20
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
# The API's answer for some entities, or entities spread over lines, or an array on one line.
_DOCUMENT = re.compile(r'\s*(\{\s*"entities"|(\[\s*)?\{ *\r?\n|\[ *\{)')


class _Text(msgspec.Struct, gc=False):
    value: str


class _Value(msgspec.Struct, gc=False):
    entity_type: str = msgspec.field(default="", name="entity-type")
    number: int | None = msgspec.field(default=None, name="numeric-id")  # all that dumps before 2016 have
    id: str = ""
    time: str = ""


class _DataValue(msgspec.Struct, gc=False):
    value: _Value | str | None = None


class _Snak(msgspec.Struct, gc=False):
    snaktype: str = "value"
    datavalue: _DataValue | None = None


class _Qualifiers(msgspec.Struct, gc=False):
    end_times: list[_Snak] = msgspec.field(default=[], name="P582")


class _Statement(msgspec.Struct, gc=False):
    mainsnak: _Snak
    rank: str = "normal"
    qualifiers: _Qualifiers | tuple[()] | None = None


Take = Callable[[Iterable[Any], Sink], None]


def job(file: InputFile, take: Take) -> Job | None:
    """A job that calls `take` with each batch of entities; None if the file is not JSON."""
    head = file.head()
    if _DOCUMENT.match(head):
        return Job(file, partial(_read_document, take), splittable=False)
    return Job(file, partial(_read_lines, take)) if re.search(r'^\s*(\{\s*"|\[\s*$)', head, re.M) else None


@cache
def _decoder(language: str) -> Callable[[Any], Any]:
    """Dumps before 2019 write an empty map as []."""
    codes = {"own": language, "neutral": ANY_LANGUAGE if language != ANY_LANGUAGE else "-"}

    def by_language(value: Any) -> Any:
        fields = [(name, value | None, None) for name in codes]
        return msgspec.defstruct("ByLanguage", fields, rename=codes, gc=False) | tuple[()] | None

    fields: list[Any] = [
        ("id", str),
        ("modified", str, ""),
        ("labels", by_language(_Text), None),
        ("aliases", by_language(list[_Text]), None),
        ("claims", dict[str, list[_Statement]] | tuple[()] | None, None),
    ]
    return msgspec.json.Decoder(msgspec.defstruct("Entity", fields, gc=False)).decode


def _read_lines(take: Take, piece: Piece, sink: Sink) -> None:
    for block, offsets, first in read_blocks(piece, sink):
        lines = (block[start:end].strip(b" \t\r\n,") for start, end in pairwise(offsets.tolist()))
        take(_decode(enumerate(lines, first), sink), sink)


def _read_document(take: Take, piece: Piece, sink: Sink) -> None:
    with piece.file.open() as stream:
        text = stream.read(LONGEST_LINE).decode("utf-8-sig", "replace")
    try:
        entities = msgspec.json.decode(text)
    except _UNREADABLE as error:
        raise LinkerError(
            f"{piece.file} is neither one entity to a line nor one JSON document of up to "
            f"{LONGEST_LINE >> 20} MB: {error}."
        ) from None
    if isinstance(entities, dict):
        entities = entities.get("entities", [entities])
    listed = (
        entities.values() if isinstance(entities, dict) else entities if isinstance(entities, list) else []
    )
    lines = [(1, msgspec.json.encode(entity)) for entity in listed][: sink.settings.limit]
    take(_decode(lines, sink), sink)


def _decode(lines: Iterable[tuple[int, bytes]], sink: Sink) -> Iterator[Any]:
    decode = _decoder(sink.settings.language)
    for number, line in lines:
        if line in (b"[", b"]"):
            sink.tally.unclosed += 1 if line == b"[" else -1
        elif line:
            sink.tally.records += 1
            try:
                entity = decode(line)
                if sink.tally.records <= _SAMPLED_ENTITIES:
                    sink.languages(list(msgspec.json.decode(line).get("labels") or ()))
                yield entity
            except msgspec.ValidationError:
                sink.reject("not an entity", number, line)
            except _UNREADABLE:
                sink.reject("not JSON", number, line)


def take_entities(entities: Iterable[Any], sink: Sink) -> None:
    """Adds some entities' edges, labels and aliases."""
    excludes = cache(partial(sink.settings.leaves_out, "classes"))
    edges: list[tuple[str, str, str]] = []
    texts: dict[tuple[str | None, int], list[tuple[str, str]]] = defaultdict(list)  # by type and preference
    excluded = []
    for entity in entities:
        key = entity.id
        if key.startswith("P"):
            for _, preference, text in (row for row in _texts(entity) if row[0] == LABEL):
                texts[None, preference] += [(key, text), (key + ENDED, f"{text} (ended)")]
        elif key.startswith("Q"):
            own = list(_edges(entity, sink))
            if any(type == INSTANCE_OF and excludes(dst) for _, type, dst in own):
                excluded.append(key)
                continue
            edges += own
            for type, preference, text in _texts(entity) or [(None, LAST_RESORT, key)]:
                texts[type, preference].append((key, text))
        else:
            sink.skip("neither item nor property")
    if edges:
        sink.edges(*zip(*edges, strict=True))
    for (type, preference), rows in texts.items():
        keys, names = zip(*rows, strict=True)
        if type:
            sink.labels(keys, names, type, preference=preference)
        else:
            sink.names(keys, names, preference)
    sink.notes(excluded, EXCLUDED)
    sink.skip(EXCLUDED, len(excluded))


def _texts(entity: Any) -> list[tuple[str | None, int, str]]:
    texts: list[tuple[str | None, int, str]] = []
    if entity.labels:
        labels = ((MAIN_LABEL, entity.labels.own), (NEUTRAL_LABEL, entity.labels.neutral))
        texts += [(LABEL, preference, text.value) for preference, text in labels if text]
    if entity.aliases:
        aliases = (entity.aliases.own or []) + (entity.aliases.neutral or [])
        texts += [(ALIAS, OTHER_LABEL, text.value) for text in aliases]
    return texts


def _edges(entity: Any, sink: Sink) -> Iterator[tuple[str, str, str]]:
    for property, statements in entity.claims.items() if entity.claims else ():
        for statement in statements:
            data = statement.mainsnak.datavalue
            value = data and data.value
            if not isinstance(value, _Value) or value.entity_type != "item":
                continue
            target = value.id if value.number is None else f"Q{value.number}"
            if statement.rank == "deprecated":
                sink.skip("deprecated statement")
            elif target:
                ended = statement.qualifiers and _has_ended(statement.qualifiers, entity.modified)
                yield entity.id, property + ENDED if ended else property, target


def _has_ended(qualifiers: _Qualifiers, last_edit: str) -> bool:
    """An end that lay in the future at the item's last edit, such as a term of office's, has not come."""
    for end in qualifiers.end_times:
        value = end.datavalue and end.datavalue.value
        date = value.time.lstrip("+0") if isinstance(value, _Value) else ""
        to_come = last_edit and re.match(r"\d{4}-", date) and date > last_edit
        if end.snaktype != "novalue" and not to_come:
            return True
    return False
