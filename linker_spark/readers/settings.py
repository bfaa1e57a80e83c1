"""What a user asks of a reader, and each resource's defaults."""

import fnmatch
import itertools
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from linker_spark.errors import LinkerError

FORMATS = (
    *("triples", "taxonomy", "rdf", "obo"),
    *("wikidata", "dbpedia", "yago", "freebase", "conceptnet"),
    *("wordnet", "wn-lmf", "omw", "linker", "linker-triplets"),
)
AUTO = "auto"  # the files say which
LOCAL_NAMES = "local-names"
MAPPINGS = "mappings"  # what `link-graphs` reads
ENDED = "_ended"  # ends the key of the edge type that holds a property's former values


@cache
def defaults(format: str) -> dict[str, Any]:
    """A section of `defaults.toml`. OBO is read as RDF."""
    sections = tomllib.loads(Path(__file__).with_name("defaults.toml").read_text("utf-8"))
    return sections.get("rdf" if format == "obo" else format, {})


@dataclass(frozen=True)
class ReadSettings:
    """How to read an input: the flags of `build-graph`."""

    format: str = AUTO
    language: str = "en"
    limit: int | None = None  # records from the head of each file
    keep_properties: tuple[str, ...] = ()
    drop_properties: tuple[str, ...] = ()
    include: tuple[str, ...] = ()  # names of the format's `optional` groups
    max_rejected: float = 0.1
    columns: tuple[str, ...] = ()  # of a table, each as ROLE=COLUMN

    def __post_init__(self) -> None:
        if self.format not in (*FORMATS, AUTO, MAPPINGS):
            raise LinkerError(f"--format must be one of {', '.join(FORMATS)}, not '{self.format}'.")
        if not re.fullmatch(r"[A-Za-z]{2,8}(-[A-Za-z0-9]+)*", self.language):
            raise LinkerError(f"--language must be a code such as en or pt-br, not '{self.language}'.")
        if self.limit is not None and self.limit < 1:
            raise LinkerError(f"--limit must be at least 1, not {self.limit}.")
        if not 0 <= self.max_rejected <= 1:
            raise LinkerError(f"--max-rejected must be a share from 0 to 1, not {self.max_rejected}.")
        if self.format == AUTO:
            return
        roles = [
            role for kind in defaults(self.format).get("tables", ()) for role in defaults("columns")[kind]
        ]
        for choice in self.columns:
            if "=" not in choice or choice.partition("=")[0] not in roles:
                offered = f"the roles {', '.join(dict.fromkeys(roles))}" if roles else "no columns"
                raise LinkerError(
                    f"--column {choice}: expected ROLE=COLUMN. --format {self.format} has {offered}."
                )
        groups = defaults(self.format).get("optional", {})
        for name in self.include:
            if name not in groups:
                offered = ", ".join(groups) or "nothing"
                raise LinkerError(f"--include {name}: --format {self.format} can include {offered}.")

    @property
    def chosen_columns(self) -> dict[str, str]:
        """The heading or number of the column that the user chose for each role."""
        return dict(choice.partition("=")[::2] for choice in self.columns)

    def leaves_out(self, what: str, key: str) -> bool:
        """Whether the format's defaults drop this one of its `properties` or `classes`."""
        rules = _default_rules(self.format, tuple(self.include), what)
        return next((dropped for applies, dropped in rules if applies(key)), False)

    def keeps(self, key: str, *, naming: bool = False) -> bool:
        """Whether edges of this type go into the graph. A list to keep does not cut off the terms."""
        if matches(key, self.drop_properties):
            return False
        if matches(key, self.keep_properties):
            return True
        return naming or not (self.keep_properties or self.leaves_out("properties", key))


def matches(key: str, patterns: Sequence[str], *, with_ended: bool = True) -> bool:
    """Whether a key fits one of the patterns, in which * is a wildcard."""
    applies = _matcher(*patterns)
    return bool(applies(key) or (with_ended and applies(key.removesuffix(ENDED))))


@cache
def _matcher(*patterns: str) -> Callable[[str], object]:
    """A key that holds brackets is matched by its own spelling too."""
    spellings = (spelling for own in patterns for spelling in (fnmatch.translate(own), re.escape(own)))
    return re.compile("|".join(spellings) or "(?!)").fullmatch


@cache
def _default_rules(
    format: str, include: Sequence[str], what: str
) -> list[tuple[Callable[[str], object], bool]]:
    """Tests of a key, and whether a key that passes is dropped. The first to pass decides."""
    own = defaults(format)
    optional = own.get("optional", {}).items()
    rules = [(_matcher(*group.get(what, [])), name not in include) for name, group in optional]
    for kept, run in itertools.groupby(own.get("dropped", {}).get(what, [])[::-1], lambda own: own[0] == "!"):
        rules.append((_matcher(*(pattern.removeprefix("!") for pattern in run)), not kept))
    return rules
