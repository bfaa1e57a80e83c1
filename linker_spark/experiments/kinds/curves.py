"""A sweep of β² for each line on each dataset, as in the paper's figures."""

from typing import Any

from linker_spark.evaluation.curves import Point, baseline_curves, scored_split
from linker_spark.experiments.kinds import Result
from linker_spark.experiments.workbench import UnavailableError, Workbench
from linker_spark.runtime.extras import MissingExtraError


def run(experiment: dict[str, Any], workbench: Workbench) -> Result:
    result = Result()
    for dataset, published in experiment["datasets"].items():
        chart = {}
        for line in experiment["lines"]:
            try:
                options = line.get("options", {}) | _data_files(line, workbench)
                chart[line["label"]] = workbench.curve(
                    dataset, line.get("graphs", []), line["method"], options
                )
            except (UnavailableError, MissingExtraError) as error:
                result.skipped.append(f"{dataset}, {line['label']}: {error}")
        if chart and (manual := experiment.get("manual")):
            sources = workbench.sources(dataset, manual["graphs"])
            chart |= baseline_curves(scored_split(workbench.dataset(dataset), sources), manual["match"])
        for label, points in chart.items():
            shown = published if label == experiment["published_for"] else {}
            result.rows.append({"dataset": dataset, "line": label} | _summary(points, published, shown))
        if chart:
            result.charts[dataset] = chart | {
                "published": [published | {"label": experiment["published_for"]}]
            }
    return result


def _data_files(line: dict[str, Any], workbench: Workbench) -> dict[str, str]:
    return {option: str(workbench.find(name, "")) for option, name in line.get("files", {}).items()}


def _summary(points: list[Point], published: dict[str, float], shown: dict[str, float]) -> dict[str, Any]:
    balanced = min(points, key=lambda point: abs(point.get("beta2", 1) - 1))
    as_precise = [
        point["recall"] for point in points if round(point["precision"], 2) >= published["precision"]
    ]
    return {
        "F1 at β² = 1": balanced["f1"],
        "published precision": published["precision"],
        "recall at it": max(as_precise, default=None),
        "published recall": shown.get("recall"),
    }
