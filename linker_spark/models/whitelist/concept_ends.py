"""One whitelist answers a pair alike, whether its ends are terms or concepts given as `id:KEY`.

A path from a concept lacks the step by which a term names it, so it is shorter and has no marked step.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from linker_spark.evidence.path_types import EdgeType
from linker_spark.evidence.sources import Source, Sources
from linker_spark.evidence.wording import step_key
from linker_spark.io.provenance import Resource
from linker_spark.models.whitelist.matching import GENEROUS_LENGTH
from linker_spark.steps import FIRST_MARK, LAST_MARK, backward, forward, marked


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
