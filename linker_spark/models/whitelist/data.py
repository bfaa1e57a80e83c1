"""What an optimiser works on: numbered edge types, and counts of the rows that whitelists accept."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, to_numpy, whole
from linker_spark.evidence.path_types import EdgeType
from linker_spark.evidence.paths import pair_keys, positions
from linker_spark.models.base import Tally, TrainingRows
from linker_spark.models.tuning import FOLDS, fold_of_pairs
from linker_spark.models.whitelist.concept_ends import naming_steps
from linker_spark.models.whitelist.encoding import ALWAYS, LENGTH_LIMITS, Encoder, is_made_up, longer_than
from linker_spark.models.whitelist.forcing import resolve_forcing
from linker_spark.models.whitelist.loading import load_shards
from linker_spark.models.whitelist.objective import Objective
from linker_spark.models.whitelist.path_sets import PathSets
from linker_spark.models.whitelist.reduction import Problem, reduce
from linker_spark.models.whitelist.shard import Shard
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import reporting

# How the labelled rows are grouped: all as one, by the split that they came in, or into folds.
WHOLE, BY_SPLIT, BY_FOLD = "whole", "by split", "by fold"

MAX_SAMPLED_PAIRS = 20_000  # of each label, for local search
MAX_MEAN_PATHS = 32  # of a pair of that sample
MAX_STRATIFIED_PAIRS = 40_000  # of more, a hash spreads each label over the folds evenly enough
_MANY_PATHS = 10_000
_LOADING = "finding the paths of the labelled pairs"


@dataclass(frozen=True)
class _Statistics:
    """What is known of some shards before their types are numbered."""

    types: set[EdgeType]
    layered: set[str]  # resources
    ends_by_key: set[tuple[str, str]]
    pairs_by_paths: np.ndarray  # how many true pairs, and how many others, have each number of paths

    @classmethod
    def of(cls, shard: Shard) -> "_Statistics":
        paths = np.bincount(shard.paths.pair, minlength=len(shard.rows)).clip(max=_MANY_PATHS)
        by_paths = [
            np.bincount(paths[own], minlength=_MANY_PATHS + 1) for own in (shard.is_true, ~shard.is_true)
        ]
        layered = set(shard.layers["resource"].unique().to_pylist())
        return cls(set(shard.vocabulary), layered, shard.ends_by_key(), np.array(by_paths))

    def __add__(self, other: "_Statistics") -> "_Statistics":
        return _Statistics(
            self.types | other.types,
            self.layered | other.layered,
            self.ends_by_key | other.ends_by_key,
            self.pairs_by_paths + other.pairs_by_paths,
        )


class TrainingData:
    """A whitelist is a row of booleans over `vocabulary`, and a population is a matrix of them.

    `known` are types to number even if no path has them.
    """

    def __init__(self, training: TrainingRows, grouping: str, known: Collection[EdgeType] = ()) -> None:
        self.sources, self.seed = training.sources, training.seed
        self.options, self.notes = training.options, training.notes
        self.encoder = Encoder(training.options["match"], self.sources.graph_names)
        with reporting(Progress(), _LOADING):
            loaded = load_shards(training, self.encoder)
        self.partitions, self.engine = loaded.partitions, loaded.engine
        self.graphs, self.threads = loaded.graphs, loaded.threads
        try:
            with reporting(Progress(), _LOADING):  # on Spark, the first question makes the shards
                statistics = self.partitions.total(_Statistics.of)
            self.layered = sorted(statistics.layered)
            self._plan_sample(statistics.pairs_by_paths)
            self._number_types(training, statistics, known)
            self._group_rows(training, grouping, int(statistics.pairs_by_paths.sum()))
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self) -> "TrainingData":
        return self

    def __exit__(self, *_: object) -> None:
        self.partitions.close()
        self.graphs.close()

    @cached_property
    def problem(self) -> Problem:
        """The reduced data, or if that is large a sample of it that no partitioning changes."""
        samples = self.partitions.total(partial(_sample, self.seed, self._strides, self._max_paths))
        firsts = np.cumsum([0, *(len(rows) for _, rows in samples)])
        paths = [
            replace(own, pair=own.pair + first) for (own, _), first in zip(samples, firsts, strict=False)
        ]
        return reduce(
            PathSets.merge(paths), np.concatenate([rows for _, rows in samples]), self.forced, self.banned
        )

    def forget_problem(self) -> None:
        """For when the shards have new paths."""
        vars(self).pop("problem", None)

    def count(self, population: np.ndarray) -> np.ndarray:
        """For each whitelist, the true and the false rows of each group that it accepts."""
        return self.partitions.total(lambda shard: shard.paths.count(population, shard.rows))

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

    def _plan_sample(self, pairs_by_paths: np.ndarray) -> None:
        self._strides = [max(1, math.ceil(own.sum() / MAX_SAMPLED_PAIRS)) for own in pairs_by_paths]
        self.sampling = max(self._strides)  # a pair of the sample stands for at most this many
        self._max_paths = _max_paths((pairs_by_paths.T / self._strides).sum(axis=1))
        self.is_sampled = self.sampling > 1 or self._max_paths is not None

    def _number_types(
        self, training: TrainingRows, statistics: _Statistics, known: Collection[EdgeType]
    ) -> None:
        seen = {edge_type for edge_type in statistics.types if not is_made_up(edge_type)}
        options, sources = training.options, self.sources
        included, excluded = resolve_forcing(
            options.get("include") or [], options.get("exclude") or [], seen, sources
        )
        # No path of a pair that is given by its keys shows the steps that the same pair takes by name.
        for name, end in statistics.ends_by_key:
            included |= naming_steps(sources, name, end) - excluded
        lengths = {longer_than(name, limit) for name in sources.graph_names for limit in LENGTH_LIMITS}
        self.type_count = max(1, len(seen))
        self.vocabulary = sorted({ALWAYS, *seen, *included, *lengths, *known})
        self.numbers = {edge_type: number for number, edge_type in enumerate(self.vocabulary)}
        self.forced = np.array([entry == ALWAYS or entry in included for entry in self.vocabulary])
        self.banned = np.array([entry in excluded for entry in self.vocabulary])
        self.priced = ~np.array([is_made_up(entry) for entry in self.vocabulary])

    def _group_rows(self, training: TrainingRows, grouping: str, pairs: int) -> None:
        groups = {WHOLE: 1, BY_SPLIT: len(training.splits), BY_FOLD: min(FOLDS, pairs)}[grouping]
        numbers, seed, keys, folds = self.numbers, self.seed, None, None
        is_thinned = self._max_paths is not None
        # A repeat proves nothing, so a promise of precision counts each pair and label once.
        max_repeats = None if training.options.get("min_precision") is None else 1
        if grouping == BY_FOLD and pairs <= MAX_STRATIFIED_PAIRS:
            few = pa.concat_tables(self.partitions.total(_keys_and_labels)).sort_by("key")
            keys, folds = whole(few["key"]), fold_of_pairs(to_numpy(few["label"]), seed)

        def grouped(shard: Shard) -> Shard:
            shard, rows = shard.numbered_by(numbers), shard.rows[:, : 2 * groups]
            if is_thinned:  # which paths come first must not depend on the shard's own numbering
                shard = replace(shard, paths=PathSets.merge([shard.paths]))
            if grouping != BY_SPLIT:
                fold = (
                    shard.draws(seed, 1) % groups
                    if folds is None
                    else folds[positions(pair_keys(shard.pairs), keys)]
                )
                by_fold = np.zeros((len(rows), groups, 2), np.int32)
                by_fold[np.arange(len(rows)), fold] = (shard.rows[:, :2] + shard.rows[:, 2:]).clip(
                    0, max_repeats
                )
                rows = by_fold.reshape(len(rows), 2 * groups)
            return replace(shard, rows=rows.astype(np.min_scalar_type(-rows.max(initial=0) - 1)))

        self.partitions.update(grouped)
        totals = self.partitions.total(
            lambda s: np.append(s.rows.sum(axis=0), np.square(s.rows.sum(axis=1)).sum())
        )
        self.groups, self.totals = tuple(range(groups)), totals[:-1]
        self.tally = Tally(int(self.totals.sum()), int(self.totals[::2].sum()), int(totals[-1]))


def _keys_and_labels(shard: Shard) -> list[pa.Table]:
    return [pa.Table.from_arrays([pair_keys(shard.pairs), from_numpy(shard.is_true)], ["key", "label"])]


def _max_paths(pairs_by_paths: np.ndarray) -> int | None:
    """How many paths each pair may keep, if with all of them the mean would pass `MAX_MEAN_PATHS`."""
    kept = np.cumsum(pairs_by_paths.sum() - np.cumsum(pairs_by_paths))  # under a limit of 1, 2...
    room = MAX_MEAN_PATHS * max(pairs_by_paths.sum(), _MANY_PATHS / MAX_MEAN_PATHS)
    return None if kept[-1] <= room else int(np.searchsorted(kept, room, "right"))


def _sample(
    seed: int, strides: Sequence[int], max_paths: int | None, shard: Shard
) -> list[tuple[PathSets, np.ndarray]]:
    """Some of the shard's pairs, numbered anew, with rows that stand for those left out."""
    stride = np.where(shard.is_true, *strides)
    chosen = shard.draws(seed, 0) % stride == 0
    paths = shard.paths.first_of_each_pair(max_paths or len(shard.paths.pair), chosen)
    paths = replace(paths, pair=(np.cumsum(chosen) - 1)[paths.pair].astype(np.int32))
    return [(paths, shard.rows[chosen] * stride[chosen, None])]
