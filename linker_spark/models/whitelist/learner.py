"""Optimises, looks for accepted paths that the training data lacked, and repeats until there are none."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linker_spark.evidence.path_types import EdgeType
from linker_spark.evidence.wording import step_key
from linker_spark.models.base import TrainingRows
from linker_spark.models.whitelist import genetic, memetic
from linker_spark.models.whitelist.data import WHOLE, TrainingData
from linker_spark.models.whitelist.encoding import ALWAYS, LENGTH_LIMITS, longer_than
from linker_spark.models.whitelist.matching import GENEROUS_LENGTH, LISTED, Matcher
from linker_spark.models.whitelist.objective import Objective
from linker_spark.models.whitelist.searches import Discovery
from linker_spark.runtime.progress import Progress
from linker_spark.search.choice import search_seconds

MAX_ROUNDS = 12
MAX_DETOURS = 200
MAX_DETOUR_SECONDS = 10  # of one search for all the pairs
_OPTIMISERS = {"memetic": memetic.optimise, "genetic": genetic.optimise}


class Learned(NamedTuple):
    """The fields of a `Whitelist`."""

    types: frozenset[EdgeType]
    match: str
    max_lengths: dict[str, int]
    names: dict[str, dict[str, str]]


class Learner:
    """Finds whitelists for objectives, and keeps the data's paths complete for those that it tries."""

    def __init__(self, data: TrainingData, optimiser: str = "memetic") -> None:
        self.data = data
        self._optimise = _OPTIMISERS[optimiser]
        self._sources = data.sources
        self._graphs = self._sources.graph_names if data.encoder.match == LISTED else []
        # The resources in which a whitelist may accept paths that are not stored.
        self._incomplete = self._graphs or data.layered
        self._progress = Progress()

    def solve(self, objectives: Sequence[Objective]) -> np.ndarray:
        """A whitelist for each objective. `data.count` is exact for them, as if each were searched anew."""
        data = self.data
        latest = self._optimise(data, objectives, None)
        if not self._incomplete:
            return latest
        checked, makers = [latest], list(objectives)
        active = list(objectives)
        for round_number in range(1, MAX_ROUNDS + 1):
            before = data.count(latest)
            added = self.discover(latest)
            changed = (data.count(latest) != before).any(axis=1) if added else np.zeros(len(latest), bool)
            if len(objectives) == 1 and not changed[0] and (detours := self._discover_detours(latest[0])):
                added, changed = added + detours, ~changed
            if added:
                self._progress.report(f"round {round_number}: {added:,} new paths found")
            active = [objective for objective, moved in zip(active, changed, strict=True) if moved]
            if not active or round_number == MAX_ROUNDS:
                break
            latest = self._optimise(data, active, data.best(active, np.concatenate(checked), makers))
            checked.append(latest)
            makers += active
        return self._lengthen(objectives, data.best(objectives, np.concatenate(checked), makers))

    def learned(self, whitelist: np.ndarray) -> Learned:
        """The whitelist as a model holds it."""
        types = frozenset(self.data.vocabulary[i] for i in np.flatnonzero(whitelist & self.data.priced))
        names: dict[str, dict[str, str]] = {}
        for resource, edge_type in sorted(types):
            key = step_key(edge_type) or ""
            if name := self._sources.type_names(resource).get(key):
                names.setdefault(resource, {})[key] = name
        lengths = {
            name: (*LENGTH_LIMITS, GENEROUS_LENGTH)[
                [*whitelist[self._length_types(name)], False].index(False)
            ]
            for name in sorted({resource for resource, _ in types}.intersection(self._graphs))
        }
        return Learned(types, self.data.encoder.match, lengths, names)

    def _discover_detours(self, whitelist: np.ndarray) -> int:
        """Looks for ways round each listed type, which may be listed only because it hid a better path."""
        data = self.data
        types = np.flatnonzero(whitelist & data.priced & ~data.forced)
        seconds = sum(search_seconds(self._sources.graph(name), data.tally.rows) for name in self._graphs)
        if not (self._graphs and seconds <= MAX_DETOUR_SECONDS and 0 < len(types) <= MAX_DETOURS):
            return 0
        return self.discover(whitelist & (np.arange(len(whitelist)) != types[:, None]), whitelist)

    def discover(self, population: np.ndarray, within: np.ndarray | None = None) -> int:
        """Adds the paths by which the whitelists accept more pairs, and returns how many. See `Discovery`."""
        data, filters = self.data, defaultdict(list)
        for member, whitelist in enumerate(population):
            listed = [data.vocabulary[i] for i in np.flatnonzero(whitelist & data.priced)]
            for name in self._incomplete:
                if types := frozenset(edge_type for resource, edge_type in listed if resource == name):
                    filters[name, types].append(member)
        if not filters:
            return 0
        discovery = Discovery(
            population, filters, within, data.graphs, data.encoder, data.numbers, data.threads
        )
        if added := discovery.run(data.partitions, data.engine):
            data.forget_problem()
        return added

    def _lengthen(self, objectives: Sequence[Objective], population: np.ndarray) -> np.ndarray:
        """Lets paths be as long as the data does not speak against, resource by resource."""
        population = population.copy()
        allowed = np.tri(len(LENGTH_LIMITS) + 1, len(LENGTH_LIMITS), -1, bool)[::-1]  # longest first
        for name in self._graphs:
            columns = self._length_types(name)
            current = np.logical_and.accumulate(population[:, columns], axis=1)
            variants = np.repeat(population[:, None], len(allowed), axis=1)
            variants[:, :, columns] = allowed | current[:, None]
            counts = self.data.count(variants.reshape(-1, population.shape[1])).reshape(
                *variants.shape[:2], -1
            )
            for i, objective in enumerate(objectives):
                fitness = self.data.fitness(objective, variants[i], counts[i])
                population[i] = variants[i, np.argmax(fitness >= fitness.max() - objective.type_cost)]
        return population

    def _length_types(self, name: str) -> list[int]:
        return [self.data.numbers[longer_than(name, limit)] for limit in LENGTH_LIMITS]


def count_accepted(whitelists: Sequence[Matcher], rows: TrainingRows) -> np.ndarray:
    """The true and the false rows that each whitelist accepts. All must match in the same way."""
    sources, options = rows.sources, {"match": whitelists[0].match, "fitness": rows.options.get("fitness")}
    limits = [(name, limit) for name in sources.graph_names for limit in LENGTH_LIMITS]
    each = [
        {ALWAYS, *((name, edge_type) for name in sources.by_name for edge_type in own.types_in(name))}
        | {longer_than(name, limit) for name, limit in limits if limit < own.max_length(name)}
        for own in whitelists
    ]
    with TrainingData(replace(rows, options=options), WHOLE, set().union(*each)) as data:
        population = np.array([[edge_type in types for edge_type in data.vocabulary] for types in each])
        Learner(data).discover(population)
        return data.count(population)
