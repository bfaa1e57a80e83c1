"""Writes made-up Wikidata JSON and Freebase dumps with the real ones' mix of lines, and no id twice.

Each dump is made of 20 parts of 105 MB, packed apart and joined, as Wikidata's own archives are.
Parts that are already there are kept, so an interrupted run can be repeated.
"""

import argparse
import bz2
import gzip
import itertools
import random
import shutil
import string
import subprocess
from collections.abc import Iterator
from pathlib import Path

PARTS, PART_BYTES = 20, 105_000_000
LANGUAGES = [a + b for a in "bcdfghkl" for b in "aeiours"]
_SPELLER = random.Random(0)
WORDS = ["".join(_SPELLER.choices(string.ascii_lowercase, k=_SPELLER.randint(3, 9))) for _ in range(50_000)]


def pack_bzip2(data: bytes) -> bytes:
    if shutil.which("lbzip2"):  # the same format, several times faster
        return subprocess.run(["lbzip2", "-n1"], input=data, capture_output=True, check=True).stdout
    return bz2.compress(data)


PACKERS = {"gz": lambda data: gzip.compress(data, 4), "bz2": pack_bzip2}


class Dice(random.Random):
    def skewed(self, count: int) -> int:
        """From 1 to `count`, by Zipf's law."""
        return int(count ** self.random())

    def words(self, count: int) -> str:
        return " ".join(WORDS[self.skewed(len(WORDS)) - 1] for _ in range(count))


def wikidata_lines(part: int) -> Iterator[str]:
    """About 14 KB an entity, four in ten of them scholarly articles, as in the dumps of the 2020s."""
    dice = Dice(part)

    def snak(property: int, kind: str, value: str) -> str:
        return (
            f'{{"snaktype":"value","property":"P{property}",'
            f'"datavalue":{{"value":{value},"type":"{kind}"}},"datatype":"{kind}"}}'
        )

    def item(property: int, number: int) -> str:
        value = f'{{"entity-type":"item","numeric-id":{number},"id":"Q{number}"}}'
        return snak(property, "wikibase-entityid", value)

    def date(property: int) -> str:
        value = (
            f'{{"time":"+{1900 + dice.skewed(120)}-01-01T00:00:00Z","timezone":0,"before":0,"after":0,'
            '"precision":11,"calendarmodel":"http:\\/\\/www.wikidata.org\\/entity\\/Q1985727"}'
        )
        return snak(property, "time", value)

    def texts(languages: list[str], text: str) -> list[str]:
        return [f'{{"language":"{language}","value":"{text}"}}' for language in languages]

    def keyed(languages: list[str], values: list[str]) -> str:
        return "{" + ",".join(f'"{a}":{b}' for a, b in zip(languages, values, strict=True)) + "}"

    for number in itertools.count(part * 5_000_000 + 1, 100):
        reference = (
            f'"references":[{{"hash":"{dice.getrandbits(160):040x}","snaks":{{"P248":[{item(248, 5412157)}],'
            f'"P813":[{date(813)}]}},"snaks-order":["P248","P813"]}}]'
        )
        snaks = [(31, item(31, 13442814 if dice.random() < 0.4 else dice.skewed(50_000)))]
        for _ in range(dice.skewed(56)):
            property = 100 + dice.skewed(1500)
            if dice.random() < 0.45:
                snaks.append((property, item(property, dice.skewed(110_000_000))))
            else:
                snaks.append((property + 2000, snak(property, "string", f'"{dice.getrandbits(30)}"')))
        claims: dict[int, list[str]] = {}
        for property, main in snaks:
            ended = f'"qualifiers":{{"P582":[{date(582)}]}},' if dice.random() < 0.02 else ""
            claims.setdefault(property, []).append(
                f'{{"mainsnak":{main},"type":"statement",{ended}"id":"Q{number}${dice.getrandbits(128):032X}",'
                f'"rank":"normal"{"," + reference if dice.random() < 0.75 else ""}}}'
            )
        labelled, described = (["en", *LANGUAGES[: dice.skewed(most)]] for most in (20, 56))
        name, aliased = dice.words(3), ["en"] if dice.random() < 0.3 else []
        description = dice.words(4) + " \\u00e9\\u0436"
        aliases = [f"[{text}]" for text in texts(aliased, dice.words(2))]
        statements = ["[" + ",".join(own) + "]" for own in claims.values()]
        yield (
            f'{{"type":"item","id":"Q{number}","labels":{keyed(labelled, texts(labelled, name))},'
            f'"descriptions":{keyed(described, texts(described, description))},'
            f'"aliases":{keyed(aliased, aliases)},'
            f'"claims":{keyed([f"P{p}" for p in claims], statements)},'
            f'"sitelinks":{{"enwiki":{{"site":"enwiki","title":"{name}","badges":[]}}}},'
            f'"lastrevid":{dice.getrandbits(31)},"modified":"2024-05-01T10:00:00Z"}},\n'
        )


def freebase_lines(part: int) -> Iterator[str]:
    """Of the real dump's lines, 37% are `notable_for.display_name`, 25% say types, and 8% join topics."""
    dice = Dice(part)
    ns, w3 = "http://rdf.freebase.com/ns/", "http://www.w3.org/"

    def line(subject: str, predicate: str, value: str) -> str:
        predicate = predicate if predicate.startswith("http") else ns + predicate
        value = value if value.startswith('"') else f"<{ns}{value}>"
        return f"<{ns}{subject}>\t<{predicate}>\t{value}\t.\n"

    def typed(node: str, type: str) -> Iterator[str]:
        yield line(node, "type.object.type", type)
        yield line(node, f"{w3}1999/02/22-rdf-syntax-ns#type", type)
        yield line(type, "type.type.instance", node)

    def fact(src: str, property: str, dst: str) -> Iterator[str]:
        yield line(src, property, dst)
        if dice.random() < 0.8:
            yield line(dst, f"{property}_of", src)

    def topic() -> str:
        return f"m.0{dice.skewed(50_000_000):x}"

    properties = [f"{WORDS[n % 70]}.{WORDS[n % 900]}.{WORDS[n]}" for n in range(3000)]
    if not part:
        yield from (line(p, "type.property.reverse_property", f"{p}_of") for p in properties)
        yield from (line(f"events.{WORDS[n]}", "freebase.type_hints.mediator", '"true"') for n in range(300))
    for number in itertools.count(part * 2_500_000, 4):
        for node in (f"m.0{number:x}", f"m.0{number + 1:x}"):
            name = dice.words(2)
            for language in ("en", "de")[: 1 + (dice.random() < 0.2)]:
                yield line(node, "type.object.name", f'"{name}"@{language}')
                yield line(node, f"{w3}2000/01/rdf-schema#label", f'"{name}"@{language}')
            real_type = properties[dice.skewed(900)].rpartition(".")[0]
            for type in ("common.topic", "base.type_ontology.agent", real_type):
                yield from typed(node, type)
            for space in ("wikipedia.en" if dice.random() < 0.3 else "source.x", "authority.musicbrainz"):
                key = f"{name.replace(' ', '_')}$002C{dice.getrandbits(20)}"
                yield line(node, "type.object.key", f'"/{space.replace(".", "/")}/{key}"')
                yield line(node, f"http://rdf.freebase.com/key/{space}", f'"{key}"')
            for _ in range(5):
                yield line(node, properties[dice.skewed(3000) - 1], f'"{dice.getrandbits(16)}"')
            yield from fact(node, properties[dice.skewed(3000) - 1], topic())
            yield line(node, "common.topic.notable_for", f"g.1{number:x}")
        if dice.random() < 0.8:
            kind = dice.skewed(300) - 1
            yield from typed(f"m.0{number + 2:x}", f"events.{WORDS[kind]}")
            for role in range(2 + (dice.random() < 0.5)):
                yield from fact(f"m.0{number + 2:x}", properties[kind * 3 + role], topic())
        yield from typed(f"g.1{number:x}", "common.notable_for")
        shown = dice.skewed(900)
        for place, language in enumerate(LANGUAGES[:35]):
            text = f'"{WORDS[shown + 1000 * place]}"@{language}'
            yield line(f"g.1{number:x}", "common.notable_for.display_name", text)


SOURCES = {"wikidata": wikidata_lines, "freebase": freebase_lines}


def write_part(folder: Path, format: str, part: int) -> None:
    files = {suffix: folder / "parts" / f"{format}-{part}.{suffix}" for suffix in PACKERS}
    if all(file.exists() for file in files.values()):
        return
    lines, size = [], 0
    for line in SOURCES[format](part):
        lines.append(line)
        if (size := size + len(line)) > PART_BYTES:
            break
    data = "".join(lines).encode()
    for suffix, file in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(".draft")
        draft.write_bytes(PACKERS[suffix](data))
        draft.rename(file)


def dump(folder: Path, format: str, suffix: str, parts: int = PARTS) -> Path:
    """The dump of so many parts, written if it is not there."""
    file = folder / f"{format}-{parts}.{suffix}"
    if not file.exists():
        for part in range(parts):
            write_part(folder, format, part)
        packed = [(folder / "parts" / f"{format}-{part}.{suffix}").read_bytes() for part in range(parts)]
        if format == "wikidata":
            packed = [PACKERS[suffix](b"[\n"), *packed, PACKERS[suffix](b'{"type":"item","id":"Q0"}\n]\n')]
        file.write_bytes(b"".join(packed))
    return file


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    for format, suffix in itertools.product(SOURCES, PACKERS):
        print(dump(parser.parse_args().folder, format, suffix))
