"""What a user asks of a reader, and each resource's defaults."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

from linker_spark.errors import LinkerError

FORMATS = (
    *("triples", "taxonomy", "rdf"),
    *("wikidata", "dbpedia", "yago", "freebase", "conceptnet"),
    *("wordnet", "wn-lmf", "linker", "linker-triplets"),
)
ENDED = "_ended"  # ends the key of the edge type that holds a property's former values


@cache
def defaults(format: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("defaults.toml").read_text("utf-8")).get(format, {})


@dataclass(frozen=True)
class ReadSettings:
    format: str
    language: str = "en"
    limit: int | None = None  # records from the head of each file
    keep_properties: tuple[str, ...] = ()
    drop_properties: tuple[str, ...] = ()
    include: tuple[str, ...] = ()  # names of the format's `optional` groups
    max_rejected: float = 0.1

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise LinkerError(f"--format must be one of {', '.join(FORMATS)}, not '{self.format}'.")
        if not re.fullmatch(r"[A-Za-z]{2,8}(-[A-Za-z0-9]+)*", self.language):
            raise LinkerError(f"--language must be a code such as en or pt-br, not '{self.language}'.")
        if self.limit is not None and self.limit < 1:
            raise LinkerError(f"--limit must be at least 1, not {self.limit}.")
        if not 0 <= self.max_rejected <= 1:
            raise LinkerError(f"--max-rejected must be a share from 0 to 1, not {self.max_rejected}.")
        groups = defaults(self.format).get("optional", {})
        for name in self.include:
            if name not in groups:
                offered = ", ".join(groups) or "nothing"
                raise LinkerError(f"--include {name}: --format {self.format} can include {offered}.")

    def leaves_out(self, what: str, key: str) -> bool:
        """Whether the format's defaults drop this one of its `properties` or `classes`."""
        own = defaults(self.format)
        for name, group in own.get("optional", {}).items():
            if matches(key, group.get(what, [])):
                return name not in self.include
        for pattern in reversed(own.get("dropped", {}).get(what, [])):
            if fnmatchcase(key, pattern.removeprefix("!")):
                return not pattern.startswith("!")
        return False

    def keeps(self, key: str, *, naming: bool = False) -> bool:
        """Whether edges of this type go into the graph. A list to keep does not cut off the terms."""
        if matches(key, self.drop_properties):
            return False
        if matches(key, self.keep_properties):
            return True
        return naming or not (self.keep_properties or self.leaves_out("properties", key))


def matches(key: str, patterns: Sequence[str], *, with_ended: bool = True) -> bool:
    spellings = {key, key.removesuffix(ENDED) if with_ended else key}
    return any(own == pattern or fnmatchcase(own, pattern) for pattern in patterns for own in spellings)
