"""One model for each case, and the causes of its false negatives."""

from typing import Any

from linker_spark.evaluation import analysis
from linker_spark.experiments.kinds import Result
from linker_spark.experiments.kinds.scores import evaluated_cases
from linker_spark.experiments.workbench import Workbench
from linker_spark.models.causes import Cause

_COLUMNS = {
    "not covered": Cause.UNKNOWN_TERM,
    "no path": Cause.NO_PATH,
    "one unlisted type": Cause.ONE_TYPE_SHORT,
    "several unlisted types": Cause.SEVERAL_TYPES_SHORT,
}


def run(experiment: dict[str, Any], workbench: Workbench) -> Result:
    result = Result()
    for case, evaluation in evaluated_cases(experiment, workbench, result):
        causes, missed = analysis.false_negatives(evaluation), evaluation.metrics["false_negatives"]
        shares = {column: len(causes[cause]) / max(1, missed) for column, cause in _COLUMNS.items()}
        published = {f"published {cause}": share for cause, share in case["published"].items()}
        result.rows.append({"dataset": case["dataset"], "missed": missed} | shares | published)
    return result
