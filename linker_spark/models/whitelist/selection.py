"""Which objectives to solve for what the user asked, and which of the answers to keep."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from linker_spark.log import log
from linker_spark.models.base import TrainingRows
from linker_spark.models.scores import f_beta, ratio
from linker_spark.models.tuning import choose, false_weight
from linker_spark.models.whitelist.data import BY_FOLD, BY_SPLIT, WHOLE, TrainingData
from linker_spark.models.whitelist.learner import Learned, Learner
from linker_spark.models.whitelist.objective import Objective

# What a listed type must earn, in true examples. λ itself depends on how many types there are.
_TYPE_PRICES = (0.1, 0.55, 1.5)
_BETA2S_FOR_PRECISION = (0.003, 0.01, 0.02, 0.035, 0.05, 0.08, 0.12, 0.17, 0.25, 0.35, 0.5, 0.7, 1, 2, 5)


def fit_whitelist(training: TrainingRows) -> Learned:
    """The whitelist that best meets the options. How it scored goes into the training notes."""
    options = training.options
    validated = options["regularization"] is None or options["min_precision"] is not None
    with TrainingData(training, BY_FOLD if validated else WHOLE) as data:
        learner = Learner(data, options["optimiser"])
        if options["min_precision"] is not None:
            objective, whitelist = _guaranteed(learner)
        else:
            candidates = _objectives(data, [options["beta2"]], data.groups)
            objective = _best(learner, candidates) if validated else candidates[0]
            whitelist = learner.solve([objective])
        counts = data.count(whitelist)[0]
        true, false = map(int, objective.select(counts))
        positives = data.tally.positives
        training.notes.update(
            beta2=objective.beta2,
            regularization=objective.type_cost * data.type_count,
            edge_types=data.type_count,
            fitted={
                "f_beta": float(f_beta(true, false * objective.false_weight, positives, objective.beta2)),
                "precision": float(ratio(true, true + false * objective.false_weight)),
                "recall": true / positives,
            },
        )
        if not true:
            log.warning("No list of edge types accepts a true pair. Do the resources know these terms?")
        return learner.learned(whitelist[0])


def sweep_whitelists(training: TrainingRows, beta2s: Sequence[float]) -> list[Learned]:
    """Fits the train file for each β² and penalty, and keeps the penalty that is best on validation."""
    with TrainingData(training, BY_SPLIT) as data:
        learner = Learner(data, training.options["optimiser"])
        objectives = _objectives(data, beta2s, data.groups[:1])
        population = learner.solve(objectives)
        counts = data.count(population)
        learned = []
        for own in np.arange(len(objectives)).reshape(len(beta2s), -1):
            judge = replace(objectives[own[0]], groups=data.groups[-1:], type_cost=0)
            learned.append(
                learner.learned(population[own[data.fitness(judge, population[own], counts[own]).argmax()]])
            )
        return learned


def _objectives(
    data: TrainingData,
    beta2s: Sequence[float],
    groups: tuple[int, ...],
    prices: Sequence[float] = _TYPE_PRICES,
) -> list[Objective]:
    penalty = data.options["regularization"]
    positives = data.totals[2 * np.array(groups)].sum()
    costs = [price / positives for price in prices] if penalty is None else [penalty / data.type_count]
    return [Objective(beta2, float(cost), groups, false_weight(data)) for beta2 in beta2s for cost in costs]


def _best(learner: Learner, candidates: list[Objective]) -> Objective:
    """Chosen by the true and the false rows that each candidate accepts when they are held out."""
    population = learner.solve(_without_each_fold(candidates))
    return candidates[choose(learner.data, *_held_out(learner.data, population))]


def _guaranteed(learner: Learner) -> tuple[Objective, np.ndarray]:
    """The objective of highest recall that may promise `min_precision`, and the whitelist that was tested."""
    # Only β² varies: a penalty tuned on the same rows would flatter their precision.
    candidates = _objectives(learner.data, _BETA2S_FOR_PRECISION, learner.data.groups, _TYPE_PRICES[-1:])
    population = learner.solve([*candidates, *_without_each_fold(candidates)])
    refitted, by_fold = np.split(population, [len(candidates)])
    counts = np.column_stack(candidates[0].select(learner.data.count(refitted)))
    best = choose(learner.data, *_held_out(learner.data, by_fold), counts)
    return candidates[best], refitted[best : best + 1]


def _without_each_fold(candidates: list[Objective]) -> list[Objective]:
    groups = candidates[0].groups
    rests = [tuple(group for group in groups if group != held) for held in groups]
    return [replace(candidate, groups=rest) for candidate in candidates for rest in rests]


def _held_out(data: TrainingData, population: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate, the true and the false rows that its whitelists accept in the folds they lacked."""
    counts = data.count(population)
    folds = counts.shape[1] // 2
    true, false = np.trace(counts.reshape(-1, folds, folds, 2), axis1=1, axis2=2).T
    return true, false
