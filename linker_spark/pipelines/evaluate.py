"""`evaluate`: a model and labelled pairs in, scores and a report out."""

from typing import Any

from linker_spark.evaluation.analysis import analysed_metrics
from linker_spark.evaluation.curves import Curves
from linker_spark.evaluation.report import render_report
from linker_spark.evaluation.scoring import evaluate
from linker_spark.inference.predictor import Predictor
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Place
from linker_spark.models.trained import TrainedModel
from linker_spark.pairs.files import PairFile
from linker_spark.pipelines.predict import write_predictions

EVALUATION = "evaluation"
METRICS_FILE, REPORT_FILE = "metrics.json", "report.html"


def evaluate_to_folder(
    trained: TrainedModel,
    file: PairFile,
    output: Place,
    *,
    title: str,
    curves: Curves | None = None,
    overwrite: bool = False,
    **sources: Any,
) -> dict[str, Any]:
    """`sources` are `Predictor`'s keywords. Returns the metrics."""
    settings = {"method": trained.model.method}
    with write_output(
        output, EVALUATION, inputs={"pairs": title}, settings=settings, overwrite=overwrite
    ) as out:
        evaluation = evaluate(Predictor(trained, scratch=out.scratch, **sources), file)
        metrics = analysed_metrics(evaluation)
        (out.folder / METRICS_FILE).write_json(metrics)
        (out.folder / REPORT_FILE).write_text(render_report(evaluation, title, curves))
        write_predictions(evaluation.predictions, file.rows.num_columns, out.folder)
        out.counts["rows"] = len(file)
    return metrics
