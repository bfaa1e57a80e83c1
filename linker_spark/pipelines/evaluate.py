"""`evaluate`: a model and labelled pairs in, scores and a report out."""

from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.evaluation.analysis import coverage
from linker_spark.evaluation.curves import Curves
from linker_spark.evaluation.metrics import measure
from linker_spark.evaluation.report import MAX_SAMPLE_ROWS, render_report, sample_rows
from linker_spark.evaluation.scoring import Evaluation
from linker_spark.evaluation.term_groups import scores_by_group
from linker_spark.inference.predictor import Predictor
from linker_spark.inference.transform import answered
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Location, Place, existing
from linker_spark.models.trained import TrainedModel, load_model
from linker_spark.pairs.files import split_files
from linker_spark.pairs.rows import PairRows, read_pair_rows
from linker_spark.pipelines.files import places_read
from linker_spark.pipelines.predict import write_predictions

EVALUATION = "evaluation"
METRICS_FILE, REPORT_FILE = "metrics.json", "report.html"


def score(model: Place | TrainedModel, pairs: PairRows, **sources: Any) -> dict[str, Any]:
    """The metrics alone, with no file written. `sources` are `Predictor`'s keywords."""
    predictor = Predictor(model, **sources)
    return measure(answered(predictor, pairs, labelled=True), predictor.trained)


def evaluate(
    model: Place | TrainedModel,
    pairs: Place | PairRows,
    output: Place,
    *,
    title: str | None = None,
    curves: Curves | None = None,
    overwrite: bool = False,
    **sources: Any,
) -> dict[str, Any]:
    """As `score`, and writes the report and the predictions too. Of a dataset it scores the test file."""
    trained, place = load_model(model), None
    if not isinstance(pairs, PairRows):
        place = existing(pairs)
        title, pairs = title or place.name, read_pair_rows(_test_file(place), labelled=True)
    title = title or pairs.source
    with write_output(
        output,
        EVALUATION,
        inputs={"pairs": title},
        settings={"method": trained.model.method},
        overwrite=overwrite,
        reads=[place, *places_read(model, trained, sources)],
    ) as out:
        predictor = Predictor(trained, scratch=out.scratch, **sources)
        answers = answered(predictor, pairs, labelled=True, in_order=True).written(out.scratch / "answers")
        metrics = measure(answers, predictor.trained)
        write_predictions(answers, pairs, out.folder)

        sample = listed = Evaluation.of(predictor, pairs, sample_rows(answers))
        if metrics["rows"] > MAX_SAMPLE_ROWS:
            listed = Evaluation.of(predictor, pairs, sample_rows(answers, errors_first=True))
        if len(sample.file) < metrics["pairs"]:
            metrics["sampled_pairs"] = len(sample.file)
        metrics["coverage"] = coverage(sample)
        if groups := scores_by_group(sample):
            metrics["groups"] = groups
        (out.folder / METRICS_FILE).write_json(metrics)
        (out.folder / REPORT_FILE).write_text(render_report(title, metrics, sample, listed, curves or {}))
        out.counts["rows"] = metrics["rows"]
    return metrics


def _test_file(place: Location) -> Location:
    splits = split_files(place)
    if splits and "test" not in splits:
        raise LinkerError(
            f"{place} has no test file. To score another, name it: {next(iter(splits.values()))}."
        )
    return splits.get("test", place)
