"""The binary edge model: a pair is true if a path of listed edge types joins it."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.evidence.path_types import EdgeType
from linker_spark.evidence.paths import Evidence
from linker_spark.evidence.sources import Sources
from linker_spark.evidence.wording import readable_type
from linker_spark.io.provenance import Resource
from linker_spark.io.storage import Location
from linker_spark.models.base import Model, Predictions, TrainingRows
from linker_spark.models.options import BETA2, MIN_PRECISION, PREVALENCE, REGULARIZATION, Option
from linker_spark.models.whitelist import files
from linker_spark.models.whitelist.concept_ends import lacking_ends, with_naming_steps
from linker_spark.models.whitelist.matching import LISTED, SHORTEST, Matcher
from linker_spark.search.settings import BASE, HEAD

MATCH = Option(
    "match",
    "listed: any path of listed types joins the pair; shortest: one of its shortest paths has only those",
    default=LISTED,
    choices=(LISTED, SHORTEST),
)
_TYPES = "an edge type, a property's key or name, or a whitelist file"
_LENGTHS_BY_NAME = "lengths_by_name"  # a model without this may have been learned from keys alone


@dataclass(frozen=True)
class Whitelist(Model):
    """a list of the edge types that a path may use"""

    method = "whitelist"
    options: ClassVar[tuple[Option, ...]] = (
        MATCH,
        BETA2,
        MIN_PRECISION,
        PREVALENCE,
        REGULARIZATION,
        Option("include", f"always list these: each {_TYPES}", list, metavar="TYPE"),
        Option("exclude", f"never list these, and search around them: each {_TYPES}", list, metavar="TYPE"),
        Option(
            "require",
            "a path in a graph must use one of these: each a property's key or name",
            list,
            metavar="TYPE",
        ),
        Option(
            "word_forms",
            "read an unknown term as its base form (cats: cat), or also as its head (pop star: star)",
            choices=(BASE, HEAD),
        ),
        Option(
            "optimiser",
            "memetic adds local search and path-sized moves to the paper's genetic search",
            default="memetic",
            choices=("memetic", "genetic"),
        ),
        Option(
            "fitness",
            "where whitelists are scored; the result is the same (auto: on Spark if the data is large)",
            default="auto",
            choices=("auto", "spark", "local"),
        ),
    )

    types: frozenset[EdgeType]
    match: str = LISTED
    max_lengths: dict[str, int] = field(default_factory=dict)  # of a listed path, by resource
    names: dict[str, dict[str, str]] = field(default_factory=dict)  # of the listed keys, by resource

    @classmethod
    def fit_rows(cls, training: TrainingRows) -> Self:
        from linker_spark.models.whitelist.selection import fit_whitelist

        return cls(*fit_whitelist(training))

    @classmethod
    def sweep_rows(cls, training: TrainingRows, beta2s: Sequence[float]) -> list[Self]:
        from linker_spark.models.whitelist.selection import sweep_whitelists

        return [cls(*learned) for learned in sweep_whitelists(training, beta2s)]

    @classmethod
    def count_accepted(cls, models: Sequence[Self], rows: TrainingRows) -> np.ndarray:
        from linker_spark.models.whitelist.learner import count_accepted

        return count_accepted([model.matcher for model in models], rows)

    @property
    def matcher(self) -> Matcher:
        return Matcher(self.types, self.match, self.max_lengths)

    def predict(self, evidence: Evidence) -> Predictions:
        return self.matcher.predict(evidence)

    def classify(self, evidence: Evidence) -> np.ndarray:
        return self.matcher.accepts(evidence).astype(int)

    def check(self, sources: Sources) -> None:
        files.report_unmatched(self.types, sources)

    def with_match(self, match: str) -> Self:
        return replace(self, match=MATCH.resolve(match))

    def describe(self, resources: Sequence[Resource]) -> list[str]:
        lines = [f"A whitelist of {len(self.types)} edge types, matched on {self.match} paths"]
        for resource, types in _by_resource(self.types).items():
            limit = f", up to {self.max_lengths[resource]} steps" if resource in self.max_lengths else ""
            lines.append(f"  {resource or 'every resource'}{limit}")
            for edge_type in types:
                readable = readable_type(edge_type, self.names.get(resource, {}))
                lines.append(f"    {edge_type:30}  {readable if readable != edge_type else ''}".rstrip())
        return lines

    def save(self, folder: Location) -> dict[str, Any]:
        (folder / files.WHITELIST_FILE).write_text(files.format_whitelist(self.types))
        return {
            "match": self.match,
            "whitelist": _by_resource(self.types),
            "max_length": self.max_lengths,
            "names": self.names,
            "saved_as": _digest(self.types),
            _LENGTHS_BY_NAME: True,
        }

    @classmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self:
        """The list is in two files, and whichever was edited by hand holds."""
        types = frozenset((name, entry) for name, own in parameters["whitelist"].items() for entry in own)
        file = folder / files.WHITELIST_FILE
        if file.exists() and _digest(written := files.read_whitelist(file)) != parameters["saved_as"]:
            if types != written and _digest(types) != parameters["saved_as"]:
                raise LinkerError(f"{file} and the model.json beside it were both edited. Make them agree.")
            types = written
        lengths, record = parameters["max_length"], folder / "model.json"
        if _LENGTHS_BY_NAME not in parameters and lacking_ends(types) and record.exists():
            types, lengths = with_naming_steps(types, lengths, record.read_json()["resources"] or [])
        return cls(types, MATCH.resolve(parameters["match"]), lengths, parameters["names"])


def _by_resource(types: Iterable[EdgeType]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for resource, edge_type in files.in_reading_order(types):
        grouped.setdefault(resource, []).append(edge_type)
    return grouped


def _digest(types: Iterable[EdgeType]) -> str:
    return hashlib.sha256(files.format_whitelist(types).encode()).hexdigest()[:16]
