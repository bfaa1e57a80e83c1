"""Labels a training file a batch at a time, by `suggest-pairs` and at random, and scores each whitelist."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from linker_spark.evaluation.curves import scored_split
from linker_spark.evidence.paths import Examples
from linker_spark.evidence.sources import Sources
from linker_spark.experiments.kinds import Result
from linker_spark.experiments.workbench import UnavailableError, Workbench
from linker_spark.inference.suggestion import NothingToLabelError, suggest
from linker_spark.log import log
from linker_spark.models.options import BETA2
from linker_spark.models.scores import f_beta
from linker_spark.models.training import searched_sources, train_model
from linker_spark.pairs.files import PairFile

Picker = Callable[[PairFile, Sources, Sequence[int], int], Iterator[np.ndarray]]


def suggested(pool: PairFile, sources: Sources, budgets: Sequence[int], seed: int) -> Iterator[np.ndarray]:
    rows = np.zeros(0, int)
    for budget in budgets:
        labelled = [pool.take(rows)] if len(rows) else []
        with suppress(NothingToLabelError):  # the budget is larger than the pool
            rows = np.append(rows, suggest(pool, labelled, sources, budget - len(rows), seed)[0])
        yield rows


def at_random(pool: PairFile, _: Sources, budgets: Sequence[int], seed: int) -> Iterator[np.ndarray]:
    order = np.random.default_rng(seed).permutation(len(pool))
    return (order[:budget] for budget in budgets)


PICKERS: dict[str, Picker] = {"suggested": suggested, "random": at_random}


def run(experiment: dict[str, Any], workbench: Workbench) -> Result:
    result = Result()
    options = workbench.method_options("whitelist", experiment.get("options", {}))
    for case in experiment["cases"]:
        name = case["dataset"]
        try:
            dataset, sources = workbench.dataset(name), workbench.sources(name, case["graphs"])
        except UnavailableError as error:
            result.skipped.append(f"{name}: {error}")
            continue
        pool, test = dataset.train, scored_split(dataset, searched_sources(sources, options))
        seeds = range(workbench.seed, workbench.seed + experiment["runs"])
        full = float(np.mean([score(pool, test, sources, seed, options) for seed in seeds]))
        for picker, pick in PICKERS.items():
            log.info("%s: %s labels", name, picker)
            budgets = case[picker]
            runs = [
                [
                    score(pool.take(rows), test, sources, seed, options)
                    for rows in pick(pool, sources, budgets, seed)
                ]
                for seed in seeds
            ]
            means = dict(zip(budgets, np.mean(runs, axis=0).tolist(), strict=True)) | {len(pool): full}
            needed = next(budget for budget, mean in means.items() if mean >= full - experiment["tolerance"])
            result.rows += [
                {"dataset": name, "picked": picker, "labels": budget, "test F": mean}
                | {"first to reach all labels' F": "yes" * (budget == needed)}
                for budget, mean in means.items()
            ]
    return result


def score(train: PairFile, test: Examples, sources: Sources, seed: int, options: dict[str, Any]) -> float:
    """The F_β that training maximises. Labels of one kind train no model, and score nothing."""
    if train.labels is None or len(train.labels.unique()) < 2:
        return 0.0
    model = train_model("whitelist", train, None, sources, seed=seed, **options).model
    accepted = model.classify(test.evidence)[test.pair]
    true, false = accepted @ test.labels, accepted @ (1 - test.labels)
    return float(f_beta(true, false, test.labels.sum(), options.get("beta2", BETA2.default)))
