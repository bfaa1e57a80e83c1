"""Which objectives to solve for what the user asked, and which of the answers to keep."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from linker_spark.log import log
from linker_spark.models.base import Training
from linker_spark.models.scores import f_beta, ratio
from linker_spark.models.tuning import choose, false_weight, fold_of_rows
from linker_spark.models.whitelist.data import TrainingData
from linker_spark.models.whitelist.learner import Learned, Learner
from linker_spark.models.whitelist.objective import Objective

# What a listed type must earn, in true examples. λ itself depends on how many types there are.
_TYPE_PRICES = (0.1, 0.55, 1.5)
_BETA2S_FOR_PRECISION = (0.003, 0.01, 0.02, 0.035, 0.05, 0.08, 0.12, 0.17, 0.25, 0.35, 0.5, 0.7, 1, 2, 5)
_BETA2_FOR_PENALTY = 0.1
_TRAIN, _VAL = 0, 1


def fit_whitelist(training: Training) -> Learned:
    options = training.options
    validated = options["regularization"] is None or options["min_precision"] is not None
    folds = fold_of_rows(training.examples, training.seed) * validated
    with TrainingData(training, folds) as data:
        learner = Learner(data, options["optimiser"])
        groups = tuple(range(folds.max() + 1))
        by_precision = options["min_precision"] is not None
        candidates = _objectives(
            training, data, [_BETA2_FOR_PENALTY if by_precision else options["beta2"]], groups
        )
        if by_precision:
            # The penalty is settled first: the more models compete, the luckier the winner's precision.
            by_score = training.with_options(beta2=_BETA2_FOR_PENALTY, min_precision=None)
            tuned = _best(by_score, learner, candidates) if len(candidates) > 1 else candidates[0]
            candidates = [replace(tuned, beta2=beta2) for beta2 in _BETA2S_FOR_PRECISION]
        objective = _best(training, learner, candidates) if validated else candidates[0]
        whitelist = learner.solve([objective])
        counts = data.count(whitelist)[0]
        true, false = map(int, objective.select(counts))
        positives = int(training.examples.labels.sum())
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


def sweep_whitelists(training: Training, beta2s: Sequence[float]) -> list[Learned]:
    """Fits the train file for each β² and penalty, and keeps the penalty that is best on validation."""
    groups = np.where(np.arange(len(training.examples)) < training.train_rows, _TRAIN, _VAL)
    with TrainingData(training, groups) as data:
        learner = Learner(data, training.options["optimiser"])
        objectives = _objectives(training, data, beta2s, (_TRAIN,))
        population = learner.solve(objectives)
        counts = data.count(population)
        learned = []
        for own in np.arange(len(objectives)).reshape(len(beta2s), -1):
            judge = replace(objectives[own[0]], groups=(int(groups.max()),), type_cost=0)
            learned.append(
                learner.learned(population[own[data.fitness(judge, population[own], counts[own]).argmax()]])
            )
        return learned


def _objectives(
    training: Training, data: TrainingData, beta2s: Sequence[float], groups: tuple[int, ...]
) -> list[Objective]:
    penalty = training.options["regularization"]
    positives = data.totals[2 * np.array(groups)].sum()
    costs = [price / positives for price in _TYPE_PRICES] if penalty is None else [penalty / data.type_count]
    return [
        Objective(beta2, float(cost), groups, false_weight(training)) for beta2 in beta2s for cost in costs
    ]


def _best(training: Training, learner: Learner, candidates: list[Objective]) -> Objective:
    """Chosen by the true and the false rows that each candidate accepts when they are held out."""
    groups = candidates[0].groups
    rests = [tuple(group for group in groups if group != held) for held in groups]
    population = learner.solve(
        [replace(candidate, groups=rest) for candidate in candidates for rest in rests]
    )
    counts = learner.data.count(population).reshape(len(candidates), len(groups), len(groups), 2)
    return candidates[choose(training, *np.trace(counts, axis1=1, axis2=2).T)]
