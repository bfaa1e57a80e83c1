"""The paths that the hybrid weighs: a pair's shortest ones, and longer ones that those would hide."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.arrays import scalar, strings
from linker_spark.evidence.paths import Evidence
from linker_spark.graph.sense_ranks import RankedSense, sense_ranks
from linker_spark.readers.formats.wordnet import TO_SENSE
from linker_spark.readers.glosses import GLOSS
from linker_spark.search.settings import HEAD, LONGEST_PATH, Found
from linker_spark.search.word_forms import base_forms
from linker_spark.steps import FIRST_MARK, LAST_MARK, SAME_CONCEPT, SAME_TERM, backward, forward, marked
from linker_spark.terms import CONCEPT_PREFIX

EITHER_WAY, ALONG, AGAINST = WAYS = range(3)
Row = dict[str, Any]
Pair = tuple[str, str]

_DIRECTIONS = {EITHER_WAY: (forward, backward), ALONG: (forward,), AGAINST: (backward,)}
_EXTRA_STEPS_ONE_WAY = 6  # in a wordnet, where chains of kinds are long and do not drift
_MOST_STEPS_BETWEEN_SENSES = 5
_RAREST_SENSE_PAIR = 12  # the product of the two ranks
_MOST_PATHS = 60  # of one search for one pair
_DOUBT = 0.5  # of a guess: a phrase's head, a second reading of a term, or a sense that is no noun


class Route(NamedTuple):
    way: int
    steps: tuple[str, ...]  # without those by which x and y name their concepts
    weight: float  # how likely its ends are what x and y mean
    row: Row  # of the paths table
    share: float | None = None  # of all readings of the pair, for a route between two ranked senses


class Meaning(NamedTuple):
    sense: RankedSense
    weight: float

    @property
    def query(self) -> str:
        return CONCEPT_PREFIX + self.sense.key

    @property
    def is_noun(self) -> bool:
        return self.sense.key.endswith("-n")


@dataclass
class Findings:
    """What one resource has on one pair."""

    status: Row
    routes: list[Route]
    meanings: tuple[Sequence[Meaning], Sequence[Meaning]] = ((), ())

    @property
    def trust(self) -> float:
        """Low if x is a phrase that was read as its head, for that may be only a surname."""
        matched = self.status["x_matched"]
        return _DOUBT if matched and matched.count(" ") < self.status["x"].count(" ") else 1.0


def gather(evidence: Evidence, name: str) -> list[Findings]:
    """The findings of the named resource for each pair."""
    pairs = list(zip(*evidence.pairs.to_pydict().values(), strict=True))
    stored = _ByPair(evidence.found, name)
    if name in evidence.sources.graph_names:
        return _GraphSearches(evidence, name).gather(pairs, stored)
    return [
        Findings(stored.statuses[pair], [_from_text(row) for row in stored.paths(pair)]) for pair in pairs
    ]


def _from_text(row: Row) -> Route:
    return Route(EITHER_WAY, tuple(row["steps"]), 1 - 0.5 ** min(row["count"], 64), row)


class _ByPair:
    def __init__(self, found: Found, name: str) -> None:
        paths, self._statuses = (
            table.filter(pc.equal(table["resource"], scalar(name))) for table in (found.paths, found.pairs)
        )
        self._paths = defaultdict(list)
        for row in paths.to_pylist():
            self._paths[row["x"], row["y"]].append(row)

    @cached_property
    def statuses(self) -> dict[Pair, Row]:
        return {(row["x"], row["y"]): row for row in self._statuses.to_pylist()}

    def paths(self, pair: Pair) -> list[Row]:
        return sorted(self._paths.get(pair, ()), key=lambda row: (-row["count"], row["steps"]))[:_MOST_PATHS]


class _GraphSearches:
    def __init__(self, evidence: Evidence, name: str) -> None:
        self._sources, self._name = evidence.sources, name
        self._settings = replace(self._sources.by_name[name].search_settings, word_forms=HEAD)
        graph = self._sources.graph(name)
        self._ranks = sense_ranks(graph)
        self._relations = graph.edge_types.to_pylist()
        self._naming = {relation["key"] for relation in self._relations if relation["naming"]}

    def gather(self, pairs: list[Pair], stored: _ByPair) -> list[Findings]:
        known = (schemas.FOUND, schemas.NO_PATH)
        retried = self._search([pair for pair in pairs if stored.statuses[pair]["status"] not in known])
        one_way = {way: self._search(pairs, **self._restriction(way)) for way in (ALONG, AGAINST)}
        findings = []
        for pair in pairs:
            shortest = retried if pair in retried.statuses else stored
            own = Findings(shortest.statuses[pair], [])
            for way, found in ({EITHER_WAY: shortest} | one_way).items():
                own.routes += [Route(way, self._inner(row), own.trust, row) for row in found.paths(pair)]
            findings.append(own)
        if self._ranks:
            self._add_routes_between_senses(findings)
        return findings

    def _add_routes_between_senses(self, findings: list[Findings]) -> None:
        """Each sense is searched from on its own, so a short path from a rare one hides nothing."""
        meanings: dict[tuple[str, str], list[Meaning]] = {}
        for own in findings:
            ends = [(end, own.status[end]) for end in "xy"]
            for end, term in ends:
                if (end, term) not in meanings:
                    meanings[end, term] = self._meanings(end, own.status)
            own.meanings = meanings[ends[0]], meanings[ends[1]]
        asked = sorted({(x.query, y.query) for own in findings for x, y in _likely_readings(own)})
        searches = {way: self._search(asked, **self._restriction(way)) for way in WAYS}
        for own in findings:
            x_total, y_total = (sum(meaning.weight for meaning in end) for end in own.meanings)
            for (x, y), way in product(_likely_readings(own), WAYS):
                weight = x.weight * y.weight
                paths = searches[way].paths((x.query, y.query))
                own.routes += [
                    Route(
                        way,
                        tuple(row["steps"]),
                        weight**0.5 * own.trust,
                        _between_terms(row, own.status, x.sense, y.sense),
                        weight / (x_total * y_total * len(paths)),
                    )
                    for row in paths
                    if row["steps"] or way == EITHER_WAY
                ]

    def _meanings(self, end: str, status: Row) -> list[Meaning]:
        """Those of the term, and less surely those of its base form: "teeth" is a term, and also a plural."""
        query = status[end]
        if query.startswith(CONCEPT_PREFIX):
            key = query.removeprefix(CONCEPT_PREFIX)
            return [Meaning(RankedSense(key, key, 1), 1.0)]
        terms = dict.fromkeys([] if self._settings.exact_terms else base_forms(query), _DOUBT)
        terms |= dict.fromkeys((status[f"{end}_matched"] or query).split(" | "), 1.0)
        chosen = self._sources.chosen_concepts(self._name, query) if end == "x" else ()
        senses = [(sense, trust) for term, trust in terms.items() for sense in self._ranks.of(term)]
        if chosen:
            return [Meaning(sense._replace(rank=1), trust) for sense, trust in senses if sense.key in chosen]
        meanings = (Meaning(sense, trust / sense.rank) for sense, trust in senses)
        return [own if own.is_noun else own._replace(weight=own.weight * _DOUBT) for own in meanings]

    def _restriction(self, way: int) -> dict[str, Any]:
        """Paths that keep to their way and pass through no term. A gloss can only lead to the far end."""
        types = {SAME_TERM, SAME_CONCEPT}
        for key in (relation["key"] for relation in self._relations):
            if key in self._naming:
                types |= {FIRST_MARK + forward(key), backward(key) + LAST_MARK}
            elif key == GLOSS:
                types.add(forward(key) + LAST_MARK if way == ALONG else FIRST_MARK + backward(key))
            else:
                places = product(_DIRECTIONS[way], (False, True), (False, True))
                types |= {marked(step(key), first=first, last=last) for step, first, last in places}
        one_way = min(self._settings.max_length + _EXTRA_STEPS_ONE_WAY * bool(self._ranks), LONGEST_PATH)
        length = _MOST_STEPS_BETWEEN_SENSES if way == EITHER_WAY else one_way
        return {"edge_types": frozenset(types), "max_length": length}

    def _search(self, pairs: list[Pair], **changes: Any) -> _ByPair:
        table = pa.Table.from_arrays([strings([pair[end] for pair in pairs]) for end in (0, 1)], ["x", "y"])
        return _ByPair(
            self._sources.search(self._name, table, replace(self._settings, **changes)), self._name
        )

    def _inner(self, row: Row) -> tuple[str, ...]:
        steps = row["steps"]
        first = self._names(steps[:1], forward)
        return tuple(steps[first : len(steps) - self._names(steps[first:][-1:], backward)])

    def _names(self, steps: list[str], direction: Callable[[str], str]) -> bool:
        return any([direction(key)] == steps for key in self._naming)


def _likely_readings(findings: Findings) -> Iterator[tuple[Meaning, Meaning]]:
    return (
        (x, y) for x, y in product(*findings.meanings) if x.sense.rank * y.sense.rank <= _RAREST_SENSE_PAIR
    )


def _between_terms(row: Row, status: Row, x: RankedSense, y: RankedSense) -> Row:
    """A path between two concepts, with the steps from x and to y added."""
    first, last = (not status[end].startswith(CONCEPT_PREFIX) for end in "xy")
    steps = [*[forward(TO_SENSE)] * first, *row["steps"], *[backward(TO_SENSE)] * last]

    def via(column: str, start: str, end: str) -> list[str]:
        nodes = [start, *row[column], end] if row["steps"] else [start]
        return nodes[not first : len(nodes) - (not last)]

    ends = {"x": status["x"], "y": status["y"], "steps": steps}
    return row | ends | {"via": via("via", x.key, y.key), "via_names": via("via_names", x.name, y.name)}
