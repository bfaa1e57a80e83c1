"""Optimises, looks for accepted paths that the training data lacked, and repeats until there are none."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.evidence.path_types import EdgeType
from linker_spark.evidence.paths import pair_keys
from linker_spark.evidence.wording import step_key
from linker_spark.models.whitelist import genetic, memetic
from linker_spark.models.whitelist.data import TrainingData
from linker_spark.models.whitelist.encoding import LENGTH_LIMITS, longer_than
from linker_spark.models.whitelist.matching import GENEROUS_LENGTH, LISTED, accepted_in_layers, search_listed
from linker_spark.models.whitelist.objective import Objective
from linker_spark.models.whitelist.path_sets import PathSets, for_each_whitelist
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import in_threads

_Question = tuple[str, frozenset[str], np.ndarray]  # a resource, its listed types, and which pairs

_MOST_ROUNDS = 12
_MOST_DETOURS = 200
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
        # The resources in which a whitelist may accept paths that are not stored.
        self._incomplete = self._graphs or sorted(data.partitions.layers["resource"].unique().to_pylist())
        self._quick_searches = self._listed and self._sources.searches_quickly(len(data.evidence))
        self._tried: dict[tuple[str, frozenset[str]], np.ndarray] = {}  # pairs, a bit each
        self._progress = Progress()

    def solve(self, objectives: Sequence[Objective]) -> np.ndarray:
        """A whitelist for each objective. `data.count` is exact for them, as if each were searched anew."""
        data = self.data
        latest = self._optimise(data, objectives, None)
        if not self._incomplete:
            return latest
        checked, makers = [latest], list(objectives)
        active = list(objectives)
        for round_number in range(1, _MOST_ROUNDS + 1):
            before = data.count(latest)
            added = self._discover(latest, ~self._accepted(latest))
            changed = (data.count(latest) != before).any(axis=1) if added else np.zeros(len(latest), bool)
            if len(objectives) == 1 and not changed[0] and (detours := self._discover_detours(latest[0])):
                added, changed = added + detours, ~changed
            if added:
                self._progress.report(f"round {round_number}: {added:,} new paths found")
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
            for name in sorted({resource for resource, _ in types}.intersection(self._graphs))
        }
        return Learned(types, self.data.encoder.match, lengths, names)

    def _accepted(self, population: np.ndarray) -> np.ndarray:
        """A bit for each whitelist and pair, by the paths known so far."""
        pairs = len(self.data.evidence)

        def accepted(paths: PathSets, _: np.ndarray) -> np.ndarray:
            return for_each_whitelist(
                lambda member: np.packbits(np.bincount(paths.accepted_pairs(member), minlength=pairs)),
                population,
            )

        return np.bitwise_or.reduce(self.data.partitions.ask(accepted))

    def _discover_detours(self, whitelist: np.ndarray) -> int:
        """Looks for ways round each listed type, which may be listed only because it hid a better path."""
        types = np.flatnonzero(whitelist & self.data.priced & ~self.data.forced)
        if not (self._quick_searches and 0 < len(types) <= _MOST_DETOURS):
            return 0
        without_one = whitelist & (np.arange(len(whitelist)) != types[:, None])
        return self._discover(without_one, self._accepted(whitelist[None]) & ~self._accepted(without_one))

    def _discover(self, population: np.ndarray, doubtful: np.ndarray) -> int:
        """Adds a path for each doubtful pair that its whitelist does accept. Returns how many."""
        data = self.data
        questions = list(self._open_questions(population, doubtful))
        found = (
            in_threads(self._search, questions)
            if self._quick_searches
            else list(map(self._search, questions))
        )
        if not any(map(len, found)):
            return 0
        paths = data.encoder.encode(pa.concat_tables(found)).numbered_by(data.numbers)
        data.add(paths)
        return len(paths.pair)

    def _open_questions(self, population: np.ndarray, doubtful: np.ndarray) -> Iterator[_Question]:
        """For each whitelist and resource, the doubtful pairs not yet tried under the same types."""
        for whitelist, wanted in zip(population, doubtful, strict=True):
            listed = self.learned(whitelist).types
            for name in self._incomplete:
                types = frozenset(edge_type for resource, edge_type in listed if resource == name)
                tried = self._tried.setdefault((name, types), np.zeros_like(wanted))
                untried = np.unpackbits(wanted & ~tried, count=len(self.data.evidence)).view(bool)
                if types and untried.any():
                    tried |= wanted
                    yield name, types, untried

    def _search(self, question: _Question) -> pa.Table:
        name, types, chosen = question
        pairs = self.data.evidence.pairs.filter(chosen)
        if self._listed:
            return search_listed(self._sources, name, pairs, types, GENEROUS_LENGTH).paths
        layers = self.data.partitions.layers
        asked = layers.filter(pc.is_in(pair_keys(layers), pair_keys(pairs)))
        return accepted_in_layers(self._sources, name, asked, types)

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
