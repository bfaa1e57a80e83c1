"""The paths that the hybrid weighs: a pair's shortest ones, and longer ones that those would hide."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from linker_spark import schemas
from linker_spark.arrays import strings
from linker_spark.evidence.paths import Evidence
from linker_spark.evidence.sources import Sources
from linker_spark.graph.sense_ranks import RankedSense, sense_ranks
from linker_spark.io.provenance import GRAPH
from linker_spark.models.hybrid.path_table import Pair, PathTable, Row, commonest_paths
from linker_spark.readers.formats.wordnet import TO_SENSE
from linker_spark.readers.glosses import GLOSS
from linker_spark.runtime.spark import local_cores
from linker_spark.search.settings import HEAD, LONGEST_PATH
from linker_spark.search.word_forms import base_forms
from linker_spark.steps import FIRST_MARK, LAST_MARK, SAME_CONCEPT, SAME_TERM, backward, forward, marked
from linker_spark.terms import CONCEPT_PREFIX

EITHER_WAY, ALONG, AGAINST = WAYS = range(3)
PAIRS_AT_ONCE = 2000
_PAIRS_OF_A_COSTLY_SEARCH = 100_000

_DIRECTIONS = {EITHER_WAY: (forward, backward), ALONG: (forward,), AGAINST: (backward,)}
_EXTRA_STEPS_ONE_WAY = 6  # in a wordnet, where chains of kinds are long and do not drift
MAX_STEPS_BETWEEN_SENSES = 5
_RAREST_SENSE_PAIR = 12  # the product of the two ranks
_DOUBT = 0.5  # of a guess: a phrase's head, a second reading of a term, or a sense that is no noun


class Route(NamedTuple):
    """One path of a pair, with how it was found and how much it counts."""

    way: int
    steps: tuple[str, ...]  # without those by which x and y name their concepts
    weight: float  # how likely its ends are what x and y mean
    paths: int  # how many paths have these steps
    read_row: Callable[[], Row]  # its row of the paths table, for the few that are shown
    share: float | None = None  # of all readings of the pair, for a route between two ranked senses
    is_text: bool = False


class Meaning(NamedTuple):
    """A sense that a term may have, and how likely it is."""

    sense: RankedSense
    weight: float

    @property
    def query(self) -> str:
        """What a search for this sense is asked."""
        return CONCEPT_PREFIX + self.sense.key

    @property
    def is_noun(self) -> bool:
        """Whether its key is that of a noun."""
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


def batches(evidence: Evidence) -> Iterator[tuple[np.ndarray, Evidence]]:
    """Runs of the pairs, with their row numbers, so that the paths of all are never held at once."""
    sources = evidence.sources
    # Where each search scans a corpus or starts Spark jobs, few large ones are far cheaper.
    scans_text = any(own.resource.kind != GRAPH and not own.stored for own in sources.by_name.values())
    on_cluster = sources.scratch is not None and not local_cores()
    is_costly = scans_text or on_cluster or not sources.searches_quickly(PAIRS_AT_ONCE)
    size = _PAIRS_OF_A_COSTLY_SEARCH if is_costly else PAIRS_AT_ONCE
    for start in range(0, len(evidence), size):
        rows = np.arange(start, min(start + size, len(evidence)))
        yield rows, evidence.take(rows)


def find_routes(batch: Evidence, names: Sequence[str]) -> list["Routes"]:
    """The routes of one of the `batches` in each of the named resources."""
    thinned = batch.thinned(commonest_paths)
    return [Routes(thinned, name) for name in names]


class Routes:
    """One resource's `Findings` on each pair of a batch, each made only when it is asked for."""

    def __init__(self, batch: Evidence, name: str) -> None:
        self._pairs = list(zip(batch.pairs["x"].to_pylist(), batch.pairs["y"].to_pylist(), strict=True))
        stored = PathTable(batch.found, name)
        self._findings: Callable[[Pair], Findings] = (
            _GraphSearches(batch.sources, name, self._pairs, stored).findings
            if name in batch.sources.graph_names
            else partial(_text_findings, stored)
        )

    def __getitem__(self, row: int) -> Findings:
        return self._findings(self._pairs[row])

    def __iter__(self) -> Iterator[Findings]:
        return map(self._findings, self._pairs)


def _text_findings(stored: PathTable, pair: Pair) -> Findings:
    routes = [
        Route(
            EITHER_WAY, tuple(steps), 1 - 0.5 ** min(count, 64), count, partial(stored.row, row), is_text=True
        )
        for row, steps, count in stored.paths(pair)
    ]
    return Findings(stored.statuses[pair], routes)


class _GraphSearches:
    def __init__(self, sources: Sources, name: str, pairs: list[Pair], stored: PathTable) -> None:
        self._sources, self._name = sources, name
        self._settings = replace(sources.by_name[name].search_settings, word_forms=HEAD)
        graph = sources.graph(name)
        self._ranks = sense_ranks(graph)
        self._relations = graph.edge_types.to_pylist()
        self._naming = {relation["key"] for relation in self._relations if relation["naming"]}
        self._known_meanings: dict[tuple[str, str], list[Meaning]] = {}

        known = (schemas.FOUND, schemas.NO_PATH)
        self._stored = stored
        self._retried = self._search([pair for pair in pairs if stored.statuses[pair]["status"] not in known])
        self._one_way = {way: self._search(pairs, **self._restriction(way)) for way in (ALONG, AGAINST)}
        # Each sense is searched from on its own, so a short path from a rare one hides nothing.
        readings = (reading for pair in pairs for reading in _likely_readings(self._without_routes(pair)))
        asked = sorted({(x.query, y.query) for x, y in readings})
        self._between_senses = {way: self._search(asked, **self._restriction(way)) for way in WAYS}

    def findings(self, pair: Pair) -> Findings:
        own = self._without_routes(pair)
        trust = own.trust
        for way, found in ({EITHER_WAY: self._shortest(pair)} | self._one_way).items():
            own.routes += [
                Route(way, self._inner(steps), trust, count, partial(found.row, row))
                for row, steps, count in found.paths(pair)
            ]
        x_total, y_total = (sum(meaning.weight for meaning in end) for end in own.meanings)
        for (x, y), (way, found) in product(_likely_readings(own), self._between_senses.items()):
            weight, paths = x.weight * y.weight, list(found.paths((x.query, y.query)))
            own.routes += [
                Route(
                    way,
                    tuple(steps),
                    weight**0.5 * trust,
                    count,
                    partial(_between_terms, found, row, own.status, x.sense, y.sense),
                    weight / (x_total * y_total * len(paths)),
                )
                for row, steps, count in paths
                if steps or way == EITHER_WAY
            ]
        return own

    def _shortest(self, pair: Pair) -> PathTable:
        return self._retried if pair in self._retried.statuses else self._stored

    def _without_routes(self, pair: Pair) -> Findings:
        status = self._shortest(pair).statuses[pair]
        if not self._ranks:
            return Findings(status, [])
        known, x, y = self._known_meanings, ("x", pair[0]), ("y", pair[1])
        for end in (x, y):
            if end not in known:
                known[end] = self._meanings(end[0], status)
        return Findings(status, [], (known[x], known[y]))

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
        length = MAX_STEPS_BETWEEN_SENSES if way == EITHER_WAY else one_way
        return {"edge_types": frozenset(types), "max_length": length}

    def _search(self, pairs: list[Pair], **changes: Any) -> PathTable:
        table = pa.Table.from_arrays([strings([pair[end] for pair in pairs]) for end in (0, 1)], ["x", "y"])
        settings = replace(self._settings, **changes)
        return PathTable(self._sources.search(self._name, table, settings, commonest_paths), self._name)

    def _inner(self, steps: list[str]) -> tuple[str, ...]:
        first = self._names(steps[:1], forward)
        return tuple(steps[first : len(steps) - self._names(steps[first:][-1:], backward)])

    def _names(self, steps: list[str], direction: Callable[[str], str]) -> bool:
        return any([direction(key)] == steps for key in self._naming)


def _likely_readings(findings: Findings) -> Iterator[tuple[Meaning, Meaning]]:
    return (
        (x, y) for x, y in product(*findings.meanings) if x.sense.rank * y.sense.rank <= _RAREST_SENSE_PAIR
    )


def _between_terms(found: PathTable, number: int, status: Row, x: RankedSense, y: RankedSense) -> Row:
    """A path between two concepts, with the steps from x and to y added."""
    row = found.row(number)
    first, last = (not status[end].startswith(CONCEPT_PREFIX) for end in "xy")
    steps = [*[forward(TO_SENSE)] * first, *row["steps"], *[backward(TO_SENSE)] * last]

    def via(column: str, start: str, end: str) -> list[str]:
        nodes = [start, *row[column], end] if row["steps"] else [start]
        return nodes[not first : len(nodes) - (not last)]

    ends = {"x": status["x"], "y": status["y"], "steps": steps}
    return row | ends | {"via": via("via", x.key, y.key), "via_names": via("via_names", x.name, y.name)}
