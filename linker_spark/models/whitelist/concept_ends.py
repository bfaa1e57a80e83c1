"""One whitelist answers a pair alike, whether its ends are terms or concepts given as `id:KEY`.

A path from a concept lacks the step by which a term names it, so it is shorter and has no marked step.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import from_numpy, scalar, to_numpy
from linker_spark.evidence.path_types import EdgeType
from linker_spark.evidence.paths import Evidence
from linker_spark.evidence.sources import Source, Sources
from linker_spark.evidence.wording import step_key
from linker_spark.io.provenance import Resource
from linker_spark.models.whitelist.matching import GENEROUS_LENGTH, LISTED, Matcher
from linker_spark.steps import FIRST_MARK, LAST_MARK, backward, forward, marked
from linker_spark.terms import names_concept


def length_by_name(paths: pa.Table) -> np.ndarray:
    """How many steps each path would have if both its ends were terms."""
    lengths = to_numpy(pc.list_value_length(paths["steps"]))
    return lengths + to_numpy(names_concept(paths["x"])) + to_numpy(names_concept(paths["y"]))


def naming_steps(sources: Sources, name: str, end: str) -> set[EdgeType]:
    """The first steps from a term to a concept that it names if the end is `x`, or else the last ones."""
    relations = sources.relations(name)
    keys = [] if relations is None else relations["key"].filter(relations["naming"]).to_pylist()
    step = forward if end == "x" else backward
    return {(name, marked(step(key), first=end == "x", last=end == "y")) for key in keys}


def lacking_ends(types: frozenset[EdgeType]) -> list[str]:
    """`x` if the list has steps but no first one, and `y` if no last one, so that no term can be that end."""
    steps = [edge_type for _, edge_type in types if step_key(edge_type)]
    has = {
        "x": any(step.startswith(FIRST_MARK) for step in steps),
        "y": any(step.endswith(LAST_MARK) for step in steps),
    }
    return [end for end in "xy" if steps and not has[end]]


def with_naming_steps(
    types: frozenset[EdgeType], max_lengths: Mapping[str, int], resources: Sequence[Mapping[str, Any]]
) -> tuple[frozenset[EdgeType], dict[str, int]]:
    """A list that was learned from keys alone, with the steps and the length that terms need."""
    recorded = (Resource(own["name"], own["kind"], own["place"], own["fingerprint"]) for own in resources)
    sources, ends = Sources([Source(resource, {}) for resource in recorded]), lacking_ends(types)
    names = {name for name, _ in types}.intersection(sources.graph_names)
    added = {step for name in names for end in ends for step in naming_steps(sources, name, end)}
    return types | added, {name: min(own + len(ends), GENEROUS_LENGTH) for name, own in max_lengths.items()}


class ConceptMatcher(Matcher):
    """Holds a path from or to a concept to the length limit that it would meet by name."""

    def accepts(self, evidence: Evidence) -> np.ndarray:
        if self._limits and any(to_numpy(names_concept(evidence.pairs[end])).any() for end in "xy"):
            return np.bincount(to_numpy(self.witnesses(evidence)["pair"]), minlength=len(evidence)) > 0
        return super().accepts(evidence)

    def _accepted(self, evidence: Evidence) -> tuple[pa.Table, pa.Table]:
        paths, statuses = super()._accepted(evidence)
        for name, limit in self._limits.items():
            too_long = to_numpy(pc.equal(paths["resource"], scalar(name))) & (length_by_name(paths) > limit)
            paths = paths.filter(from_numpy(~too_long)) if too_long.any() else paths
        return paths, statuses

    @property
    def _limits(self) -> dict[str, int]:
        learned = self.max_lengths if self.match == LISTED else {}
        return {name: limit for name, limit in learned.items() if limit < GENEROUS_LENGTH}
