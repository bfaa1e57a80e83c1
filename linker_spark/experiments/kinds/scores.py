"""One model for each case, and its test precision and recall."""

from collections.abc import Iterator
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.evaluation.scoring import Evaluation, evaluate
from linker_spark.experiments.kinds import Result
from linker_spark.experiments.workbench import UnavailableError, Workbench
from linker_spark.inference.predictor import Predictor
from linker_spark.models.training import train_model


def run(experiment: dict[str, Any], workbench: Workbench) -> Result:
    result = Result()
    for case, evaluation in evaluated_cases(experiment, workbench, result):
        row = {"dataset": case["dataset"], "model": case["label"]}
        for score in ("precision", "recall"):
            row |= {score: evaluation.metrics[score], f"published {score}": case.get(score)}
        result.rows.append(row)
    return result


def evaluated_cases(
    experiment: dict[str, Any], workbench: Workbench, result: Result
) -> Iterator[tuple[dict[str, Any], Evaluation]]:
    for case in experiment["cases"]:
        try:
            sources = workbench.sources(case["dataset"], case["graphs"])
        except UnavailableError as error:
            result.skipped.append(f"{case['dataset']}, {case['label']}: {error}")
            continue
        dataset, options = (
            workbench.dataset(case["dataset"]),
            workbench.method_options(case["method"], case["options"]),
        )
        if dataset.test is None:
            raise LinkerError(f"The dataset {case['dataset']} has no test file.")
        trained = train_model(
            case["method"], dataset.train, dataset.val, sources, seed=workbench.seed, **options
        )
        paths = [source.stored for source in sources.by_name.values() if source.stored]
        yield case, evaluate(Predictor(trained, paths=paths), dataset.test)
