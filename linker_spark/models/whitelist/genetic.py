"""The paper's genetic search: parents drawn by fitness, one-point crossover and single-bit mutation."""

from collections.abc import Sequence

import numpy as np

from linker_spark.models.whitelist.data import TrainingData
from linker_spark.models.whitelist.objective import Objective

_POPULATION = 64
_GENERATIONS = 200
_PATIENCE = 50  # generations without a gain for any objective


def optimise(data: TrainingData, objectives: Sequence[Objective], parents: np.ndarray | None) -> np.ndarray:
    """A whitelist for each objective. Their populations are scored together, in one pass a generation."""
    random = np.random.default_rng(data.seed)
    width = len(data.vocabulary)
    populations = random.integers(2, size=(len(objectives), _POPULATION, width), dtype=bool)
    populations[:, 0] = data.forced if parents is None else parents
    stalled = 0
    for _ in range(_GENERATIONS):
        populations = populations & ~data.banned | data.forced
        counts = data.count(populations.reshape(-1, width)).reshape(len(objectives), _POPULATION, -1)
        stalled += 1
        for objective, population, own_counts in zip(objectives, populations, counts, strict=True):
            fitness = data.fitness(objective, population, own_counts)
            stalled *= int(fitness.argmax() == 0)
            population[:] = _breed(population, fitness, random)
        if stalled == _PATIENCE:
            break
    return populations[:, 0]


def _breed(population: np.ndarray, fitness: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The next generation. The fittest member comes first, unchanged."""
    size, width = population.shape
    chance = fitness - fitness.min() + 1e-9
    mothers, fathers = (population[random.choice(size, size, p=chance / chance.sum())] for _ in range(2))
    children = np.where(np.arange(width) < random.integers(width, size=(size, 1)), mothers, fathers)
    children[np.arange(size), random.integers(width, size=size)] ^= True
    children[0] = population[fitness.argmax()]
    return children
