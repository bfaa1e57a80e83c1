"""Wordnets in the Global WordNet Association's XML, with the bundled WordNet's edge types."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple
from xml.etree import ElementTree

import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.log import log
from linker_spark.readers.files import InputFile
from linker_spark.readers.formats.wordnet import TO_SENSE, name_types
from linker_spark.readers.glosses import GLOSS, add_glosses
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings, defaults
from linker_spark.readers.sink import Sink
from linker_spark.terms import normalise

EXPECTS = "WN-LMF XML with a lexicon in the language that --language names"
_DOCUMENTS = ("license", "licence", "readme", "citation")  # packed beside a wordnet


class _Sense(NamedTuple):
    entry: str
    synset: str
    order: int
    uses: int  # in tagged text


class _Synset(NamedTuple):
    wanted: bool  # its lexicon is in the chosen language
    category: str
    ili: str  # the same in every language
    members: list[str]
    definition: str


@dataclass
class _Wordnet:
    lemmas: dict[str, tuple[str, str]] = field(default_factory=dict)  # by entry: form and part of speech
    forms: dict[str, list[str]] = field(default_factory=dict)  # by entry: its other spellings
    senses: dict[str, _Sense] = field(default_factory=dict)
    synsets: dict[str, _Synset] = field(default_factory=dict)
    sense_relations: list[tuple[str, str, str]] = field(default_factory=list)
    synset_relations: list[tuple[str, str, str]] = field(default_factory=list)


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """One job for all the files."""
    # One task, because a lexicon may extend another or borrow its relations.
    files = [file for file in inputs.files if not file.name.startswith(_DOCUMENTS)] or inputs.files
    return [Job(files[0], partial(_read, files), splittable=False)]


def _read(files: Sequence[InputFile], piece: Piece, sink: Sink) -> None:
    wordnet = _Wordnet()
    for file in files:
        try:
            _parse(file, wordnet, sink)
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            cause = f"an element has no {error}" if isinstance(error, KeyError) else error
            raise LinkerError(f"{file} is truncated or is not WN-LMF XML: {cause}.") from None
    senses = {id: sense for id, sense in wordnet.senses.items() if sense.entry in wordnet.lemmas}
    sink.skip("sense of no entry", len(wordnet.senses) - len(senses))
    sink.skip("entry with no sense", len(wordnet.lemmas.keys() - {sense.entry for sense in senses.values()}))
    if not senses:
        return
    if undefined := sum(sense.synset not in wordnet.synsets for sense in senses.values()):
        log.warning("%d senses are of synsets that the input lacks, and so have no relations.", undefined)
    own = {id: synset.definition for id, synset in wordnet.synsets.items()}
    sink.definitions(list(own), list(own.values()))
    known = senses.keys() | wordnet.synsets.keys()
    lost = sum(src not in known or dst not in known for src, _, dst in wordnet.sense_relations)
    sink.skip("sense relation to nothing in the input", lost)
    name_types(sink)
    _add_senses(wordnet, senses, sink)
    if edges := list(_synset_edges(wordnet, senses)):
        sink.edges(*zip(*edges, strict=True))
    words = {id: wordnet.lemmas[sense.entry][0] for id, sense in senses.items()}
    lexical = [
        _oriented(words[src], relation, words[dst])
        for src, relation, dst in wordnet.sense_relations
        if src in words and dst in words and words[src].lower() != words[dst].lower()
    ]
    if lexical:
        src, type, dst = map(pa.array, zip(*lexical, strict=True))
        sink.edges(normalise(src), type, normalise(dst), of_terms=True)
    if sink.settings.keeps(GLOSS):
        definitions = ((id, synset.definition) for id, synset in wordnet.synsets.items() if synset.wanted)
        add_glosses(definitions, list(words.values()), {}, sink)


def _parse(file: InputFile, wordnet: _Wordnet, sink: Sink) -> None:
    language, wanted, last = "", False, sink.tally.records + (sink.settings.limit or float("inf"))
    with file.open() as stream:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            kind = element.tag.removeprefix("External")
            if event == "start" and kind in ("Lexicon", "LexiconExtension"):
                language = element.get("language", "").lower()
                sink.languages([language])
                wanted = f"{language}-".startswith(f"{sink.settings.language}-")
            if event == "start" or kind not in ("LexicalEntry", "Synset"):
                continue
            if kind == "Synset":
                _add_synset(element, wanted, wordnet)
            elif wanted:
                _add_entry(element, wordnet)
            else:
                sink.skip(f"entry in the language '{language}'")
            element.clear()
            sink.tally.records += 1
            if sink.tally.records >= last:
                return


def _add_entry(entry: ElementTree.Element, wordnet: _Wordnet) -> None:
    if (lemma := entry.find("Lemma")) is not None:
        wordnet.lemmas[entry.attrib["id"]] = lemma.attrib["writtenForm"], lemma.get("partOfSpeech", "")
    if forms := [form.attrib["writtenForm"] for form in entry.findall("Form")]:
        wordnet.forms.setdefault(entry.attrib["id"], []).extend(forms)
    for place, sense in enumerate(entry.findall("Sense"), 1):
        order, uses = int(sense.get("n") or place), sum(int(own.text or 0) for own in sense.findall("Count"))
        wordnet.senses[sense.attrib["id"]] = _Sense(entry.attrib["id"], sense.attrib["synset"], order, uses)
    for sense in entry:
        wordnet.sense_relations += _relations(sense, "SenseRelation")


def _add_synset(synset: ElementTree.Element, wanted: bool, wordnet: _Wordnet) -> None:
    if synset.tag == "Synset":
        ili = synset.get("ili", "").removeprefix("in")  # "in" asks for a new one
        members = synset.get("members", "").split()
        category, definition = synset.get("partOfSpeech", ""), synset.findtext("Definition", "")
        wordnet.synsets[synset.attrib["id"]] = _Synset(wanted, category, ili, members, definition)
    wordnet.synset_relations += _relations(synset, "SynsetRelation")


def _relations(element: ElementTree.Element, tag: str) -> list[tuple[str, str, str]]:
    return [(element.attrib["id"], _relation_of(own), own.attrib["target"]) for own in element.findall(tag)]


def _relation_of(element: ElementTree.Element) -> str:
    """`dc:type` says what an "other" relation is. The versions of WN-LMF differ in its namespace."""
    stated = next(
        (value for name, value in element.items() if name.endswith("}type") and value.strip()), None
    )
    return (
        "_".join(stated.split())
        if stated and element.get("relType") == "other"
        else element.attrib["relType"]
    )


def _add_senses(wordnet: _Wordnet, senses: dict[str, _Sense], sink: Sink) -> None:
    ranks: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    names: dict[str, dict[str, str]] = defaultdict(dict)  # of each synset, by each of its senses and entries
    rows: list[tuple[str, str, int | None]] = []
    for id, sense in sorted(senses.items(), key=lambda item: item[1].order):
        word, category = wordnet.lemmas[sense.entry]
        own = ranks[word.lower(), category.replace("s", "a")]
        rank = own.setdefault(sense.synset, len(own) + 1)
        rows.append((sense.synset, word, rank))
        rows += [(sense.synset, form, None) for form in wordnet.forms.get(sense.entry, ())]
        name = f"{word.lower().replace(' ', '_')}.{category}.{rank:02}"
        names[sense.synset] |= {id: name, sense.entry: name}
    synsets, words, numbers = zip(*rows, strict=True)
    sink.labels(synsets, words, TO_SENSE, preference=None, rank=numbers)
    if tagged := [
        (wordnet.lemmas[own.entry][0], own.synset, own.uses) for own in senses.values() if own.uses
    ]:
        sink.sense_counts(*zip(*tagged, strict=True))
    heads = {id: synset.members[0] for id, synset in wordnet.synsets.items() if synset.members}
    sink.names(
        list(names), [own.get(heads.get(id, "")) or next(iter(own.values())) for id, own in names.items()]
    )


def _synset_edges(wordnet: _Wordnet, senses: dict[str, _Sense]) -> Iterator[tuple[str, str, str]]:
    foreign = {id for id, synset in wordnet.synsets.items() if not synset.wanted}
    relations = [relation for relation in wordnet.synset_relations if relation[0] not in foreign]
    if not relations:  # most translated wordnets rely on the English one's
        by_ili = {synset.ili: id for id, synset in wordnet.synsets.items() if synset.wanted and synset.ili}
        same = {id: by_ili.get(wordnet.synsets[id].ili, id) for id in foreign}
        relations = [(same.get(a, a), kind, same.get(b, b)) for a, kind, b in wordnet.synset_relations]
    relations += [
        (senses[sense].synset, kind, synset)
        for sense, kind, synset in wordnet.sense_relations
        if sense in senses and synset in wordnet.synsets
    ]
    for src, kind, dst in relations:
        ends = "".join(wordnet.synsets[end].category for end in (src, dst) if end in wordnet.synsets)
        if (kind, ends) in (("attribute", "an"), ("attribute", "sn"), ("similar", "as")):
            src, dst = dst, src
        yield _oriented(src, "verb_group" if (kind, ends) == ("similar", "vv") else kind, dst)


def _oriented(src: str, relation: str, dst: str) -> tuple[str, str, str]:
    key, turned = _edge_type(relation)
    return (dst, key, src) if turned else (src, key, dst)


@cache
def _edge_type(relation: str) -> tuple[str, bool]:
    for pointer in defaults("wordnet")["pointers"].values():
        if relation in pointer["lmf"]:
            return pointer["key"], relation != pointer["lmf"][0]
    forward = relation.removeprefix("has_").replace("mero", "holo")
    return f"WN_{forward.upper()}", forward != relation
