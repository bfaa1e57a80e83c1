"""A genetic search whose children are improved by local search before the population is scored."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from linker_spark.models.whitelist.annealing import anneal
from linker_spark.models.whitelist.data import TrainingData
from linker_spark.models.whitelist.objective import Objective
from linker_spark.models.whitelist.shard import Shard

# Objectives that are solved together share their children, so many of them need fewer generations.
_POPULATION = 24
_CHILDREN = 96
_SMALL_POPULATION = 6
_HEATS = (1.0, 0.4, 3.0, 0.2)
MAX_CLIMBS = 30


def optimise(data: TrainingData, objectives: Sequence[Objective], parents: np.ndarray | None) -> np.ndarray:
    """A whitelist for each objective. Given `parents`, it only adapts them to the data as it is now."""
    problem, priced = data.problem, data.priced
    thorough = parents is None and not data.is_sampled  # a sample's fine detail is only noise
    population, children = (_POPULATION, _CHILDREN) if thorough else (_SMALL_POPULATION, 0)
    makers = list(objectives) * math.ceil(population / len(objectives))
    best = np.tile(data.forced, (len(objectives), 1)) if parents is None else parents
    mates = np.resize(best, (len(makers), best.shape[1]))
    for generation in range(max(2, children // len(makers)) if parents is None else 1):
        starts = np.resize(best, mates.shape) | mates  # local search soon drops what the union has too much
        heats = [_HEATS[(generation + i // len(objectives)) % len(_HEATS)] for i in range(len(makers))]
        tasks = [
            (maker, priced, start, heat * data.sampling, [data.seed, generation, i])
            for i, (maker, start, heat) in enumerate(zip(makers, starts, heats, strict=True))
        ]
        mates = np.array(data.engine.run(lambda task: anneal(problem, *task), tasks))
        best = data.best(objectives, np.concatenate([best, mates]), [*objectives, *makers])
    return _climb(data, objectives, best) if data.is_sampled else best


def _climb(data: TrainingData, objectives: Sequence[Objective], best: np.ndarray) -> np.ndarray:
    """Corrects on all the data what was learned from a sample, many single flips at a time."""
    best = best.copy()
    active = list(range(len(objectives)))
    for _ in range(MAX_CLIMBS):
        current, climbers = best[active], [objectives[i] for i in active]
        flipped = data.partitions.total(partial(_flipped_counts, climbers, current))
        steps = [_steps(data, *each) for each in zip(climbers, current, flipped, strict=True)]
        makers = [climber for climber, own in zip(climbers, steps, strict=True) for _ in own]
        if not makers:
            break
        best[active] = data.best(climbers, np.concatenate([current, *steps]), [*climbers, *makers])
        active = [i for i, before in zip(active, current, strict=True) if (best[i] != before).any()]
        if not active:
            break
    return best


def _flipped_counts(objectives: Sequence[Objective], population: np.ndarray, shard: Shard) -> np.ndarray:
    """For each whitelist, its objective's true and false rows, and their change with each flip."""
    seen = {o.groups: o for o in objectives}
    rows = {groups: np.column_stack(o.select(shard.rows)).astype(np.int64) for groups, o in seen.items()}
    counts = shard.paths.count(population, shard.rows)
    return np.array(
        [
            np.vstack([o.select(own), shard.paths.flips(whitelist, rows[o.groups])])
            for o, whitelist, own in zip(objectives, population, counts, strict=True)
        ]
    )


def _steps(
    data: TrainingData, objective: Objective, whitelist: np.ndarray, flipped: np.ndarray
) -> np.ndarray:
    """Whitelists with the best flip made, then more of them, up to all that help when made alone."""
    size = (whitelist & data.priced).sum()
    sizes = size + data.priced * np.where(whitelist, -1, 1)
    (true, false), (won_true, won_false) = flipped[0], flipped[1:].T
    gains = objective.fitness_of(true + won_true, false + won_false, data.totals, sizes)
    gains -= objective.fitness_of(true, false, data.totals, size)
    gains[data.forced | data.banned] = 0
    rank = np.argsort(np.argsort(-gains, kind="stable"))
    helpful = int((gains > 0).sum())
    amounts = sorted({min(helpful, 1 << power) for power in range(helpful.bit_length() + 1)} - {0})
    return whitelist ^ (rank < np.array(amounts, int)[:, None])
