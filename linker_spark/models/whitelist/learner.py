"""Optimises, looks for accepted paths that the training data lacked, and repeats until there are none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from linker_spark.models.path_types import EdgeType
from linker_spark.models.whitelist import genetic, memetic
from linker_spark.models.whitelist.data import TrainingData
from linker_spark.models.whitelist.encoding import LENGTH_LIMITS, longer_than
from linker_spark.models.whitelist.matching import GENEROUS_LENGTH, LISTED, accepted_in_layers, search_listed
from linker_spark.models.whitelist.objective import Objective
from linker_spark.models.wording import step_key
from linker_spark.progress import Progress

_MOST_ROUNDS = 12
_OPTIMISERS = {"memetic": memetic.optimise, "genetic": genetic.optimise}


class Learned(NamedTuple):
    """The fields of a `Whitelist`."""

    types: frozenset[EdgeType]
    match: str
    max_lengths: dict[str, int]
    names: dict[str, dict[str, str]]


class Learner:
    def __init__(self, data: TrainingData, optimiser: str) -> None:
        self.data = data
        self._optimise = _OPTIMISERS[optimiser]
        self._sources = data.evidence.sources
        self._listed = data.encoder.match == LISTED
        self._graphs = self._sources.graph_names if self._listed else []
        self._tried: dict[tuple[str, frozenset[str]], np.ndarray] = {}  # pairs, a bit each
        self._progress = Progress()

    def solve(self, objectives: Sequence[Objective]) -> np.ndarray:
        """A whitelist for each objective. `data.count` is exact for them, as if each were searched anew."""
        data = self.data
        latest = self._optimise(data, objectives, None)
        checked, makers = [latest], list(objectives)
        active = list(objectives)
        for round_number in range(1, _MOST_ROUNDS + 1):
            before = data.count(latest)
            if not (added := self._discover(latest)):
                break
            self._progress.report(f"round {round_number}: {added:,} new paths under {len(latest)} whitelists")
            changed = (data.count(latest) != before).any(axis=1)
            active = [objective for objective, moved in zip(active, changed, strict=True) if moved]
            if not active or round_number == _MOST_ROUNDS:
                break
            latest = self._optimise(data, active, data.best(active, np.concatenate(checked), makers))
            checked.append(latest)
            makers += active
        return self._lengthen(objectives, data.best(objectives, np.concatenate(checked), makers))

    def learned(self, whitelist: np.ndarray) -> Learned:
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
            for name in self._graphs
        }
        return Learned(types, self.data.encoder.match, lengths, names)

    def _discover(self, population: np.ndarray) -> int:
        """Adds a path for each pair that a whitelist accepts unbeknown to the data. Returns how many."""
        data = self.data
        layers = data.partitions.layers
        names = self._graphs or sorted(layers["resource"].unique().to_pylist())
        if not names:
            return 0
        population = np.unique(population, axis=0)
        known = data.partitions.ask(lambda paths, _: [paths.accepted_pairs(member) for member in population])
        found = []
        for whitelist, accepted in zip(population, zip(*known, strict=True), strict=True):
            rejected = np.ones(len(data.evidence), bool)
            rejected[np.concatenate(accepted)] = False
            listed = self.learned(whitelist).types
            for name in names:
                types = frozenset(edge_type for resource, edge_type in listed if resource == name)
                tried = self._tried.setdefault((name, types), np.packbits(np.zeros_like(rejected)))
                untried = rejected & ~np.unpackbits(tried, count=len(rejected)).view(bool)
                if not types or not untried.any():
                    continue
                tried |= np.packbits(untried | (not self._listed))
                if self._listed:
                    pairs = data.evidence.pairs.filter(untried)
                    found.append(search_listed(self._sources, name, pairs, types, GENEROUS_LENGTH).paths)
                else:
                    found.append(accepted_in_layers(layers, name, types))
        if not any(map(len, found)):
            return 0
        paths = data.encoder.encode(pa.concat_tables(found)).numbered_by(data.numbers)
        data.add(paths)
        return len(paths.pair)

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
