"""What an optimiser works on: numbered edge types, and counts of the rows that whitelists accept."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from linker_spark.models.base import Training
from linker_spark.models.whitelist.encoding import ALWAYS, LENGTH_LIMITS, Encoder, is_made_up, longer_than
from linker_spark.models.whitelist.forcing import resolve_forcing
from linker_spark.models.whitelist.objective import Objective
from linker_spark.models.whitelist.partitions import open_partitions
from linker_spark.models.whitelist.path_sets import PathSets
from linker_spark.models.whitelist.reduction import Problem, reduce

_SAMPLED_PAIRS = 20_000  # of each label, for local search


class TrainingData:
    """A whitelist is a row of booleans over `vocabulary`, and a population is a matrix of them."""

    def __init__(self, training: Training, group_of_row: np.ndarray) -> None:
        examples, options = training.examples, training.options
        self.evidence, self.seed = examples.evidence, training.seed
        sources = self.evidence.sources
        self.rows = np.zeros((len(self.evidence), 2 * (group_of_row.max() + 1)), np.int32)
        np.add.at(self.rows, (examples.pair, 2 * group_of_row + 1 - examples.labels), 1)
        self.totals = self.rows.sum(axis=0)

        self.encoder = Encoder(self.evidence.keys, options["match"], sources.graph_names)
        self.partitions = open_partitions(self.evidence.parts(), self.encoder, self.rows, options["fitness"])
        seen = {edge_type for edge_type in self.partitions.types if not is_made_up(edge_type)}
        included, excluded = resolve_forcing(
            options["include"] or [], options["exclude"] or [], seen, sources
        )
        lengths = {longer_than(name, limit) for name in sources.graph_names for limit in LENGTH_LIMITS}
        self.type_count = max(1, len(seen))
        self.vocabulary = sorted({ALWAYS, *seen, *included, *lengths})
        self.numbers = {edge_type: number for number, edge_type in enumerate(self.vocabulary)}
        self.forced = np.array([entry == ALWAYS or entry in included for entry in self.vocabulary])
        self.banned = np.array([entry in excluded for entry in self.vocabulary])
        self.priced = ~np.array([is_made_up(entry) for entry in self.vocabulary])
        self.partitions.number(self.numbers)

        true = self.rows[:, ::2].any(axis=1)
        strides = [max(1, math.ceil(kind.sum() / _SAMPLED_PAIRS)) for kind in (true, ~true)]
        self._stride = np.where(true, *strides).astype(np.int32)
        self.sampling = max(strides)  # a pair of the sample stands for at most this many

    def __enter__(self) -> "TrainingData":
        return self

    def __exit__(self, *_: object) -> None:
        self.partitions.close()

    @cached_property
    def problem(self) -> Problem:
        """The reduced data, or if that is large a sample of it that no partitioning changes."""
        chosen = np.random.default_rng(self.seed).integers(self._stride) == 0
        shares = self.partitions.ask(lambda paths, _: paths.take(np.flatnonzero(chosen[paths.pair])))
        rows = self.rows * (chosen * self._stride)[:, None]
        return reduce(PathSets.merge(shares), rows, self.forced, self.banned)

    def add(self, paths: PathSets) -> None:
        self.partitions.add(paths)
        vars(self).pop("problem", None)

    def count(self, population: np.ndarray) -> np.ndarray:
        return np.sum(self.partitions.ask(lambda paths, rows: paths.count(population, rows)), axis=0)

    def fitness(self, objective: Objective, population: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return objective.fitness(counts, self.totals, (population & self.priced).sum(axis=-1))

    def best(
        self, objectives: Sequence[Objective], population: np.ndarray, makers: Sequence[Objective]
    ) -> np.ndarray:
        """Each objective's fittest whitelist, of those whose makers saw none of its held-out rows."""
        counts = self.count(population)
        sizes = (population & self.priced).sum(axis=1)
        allowed = {o.groups: o for o in objectives}
        usable = {groups: np.array([o.may_borrow_from(m) for m in makers]) for groups, o in allowed.items()}
        fitness = (
            np.where(usable[o.groups], o.fitness(counts, self.totals, sizes), -np.inf) for o in objectives
        )
        return population[[scores.argmax() for scores in fitness]]
