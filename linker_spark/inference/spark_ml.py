"""A Spark ML `Estimator` and its `Model`, which fit in a `Pipeline` and save and load with it."""

import base64
import tempfile
from typing import Any

from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasLabelCol, HasPredictionCol, HasSeed
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from linker_spark.errors import LinkerError
from linker_spark.evidence.sources import open_sources
from linker_spark.graph.store import BUNDLED_WORDNET
from linker_spark.inference.frames import with_answers
from linker_spark.inference.predictor import Predictor
from linker_spark.io.storage import Place, locate
from linker_spark.models.registry import DEFAULT_METHOD, find_method
from linker_spark.models.trained import TrainedModel, load_model
from linker_spark.models.training import train_model
from linker_spark.pairs.frames import frame_pair_rows, scratch_folder
from linker_spark.runtime.on_spark import quoted


def _param(name: str, meaning: str, converter: Any = None) -> Param:
    return Param(Params._dummy(), name, meaning, converter)


class _Columns(HasPredictionCol, DefaultParamsReadable, DefaultParamsWritable):
    xCol = _param("xCol", "the column of x", TypeConverters.toString)
    yCol = _param("yCol", "the column of y", TypeConverters.toString)
    scoreCol = _param("scoreCol", "for the probability, where the method gives one", TypeConverters.toString)
    pathCol = _param("pathCol", "for the witness path", TypeConverters.toString)
    reasonCol = _param("reasonCol", "for the reason, where there is no witness", TypeConverters.toString)

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(xCol="x", yCol="y", scoreCol="score", pathCol="path", reasonCol="reason")

    def setParams(self, **params: Any) -> Any:
        return self._set(**params)


class LinkerClassifier(Estimator, _Columns, HasLabelCol, HasSeed):
    """Learns a relation from a DataFrame of terms and labels. Every parameter is a keyword."""

    method = _param("method", "as --method", TypeConverters.toString)
    graphs = _param(
        "graphs", "graphs to search; with no `paths` either, WordNet", TypeConverters.toListString
    )
    paths = _param("paths", "paths folders that hold the training pairs", TypeConverters.toListString)
    beta2 = _param("beta2", "as --beta2", TypeConverters.toFloat)
    minPrecision = _param("minPrecision", "as --min-precision", TypeConverters.toFloat)
    regularization = _param("regularization", "as --regularization", TypeConverters.toFloat)
    options = _param("options", "the method's other settings, as in {'match': 'shortest'}")
    scratch = _param("scratch", "a folder that executors share, for large searches", TypeConverters.toString)

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(method=DEFAULT_METHOD, graphs=[], paths=[], options={}, seed=0)
        self.setParams(**params)

    def _fit(self, dataset: DataFrame) -> "LinkerModel":
        given = {param.name: value for param, value in self.extractParamMap().items()}
        pairs = frame_pair_rows(dataset, given["xCol"], given["yCol"], given["labelCol"])
        flags = {"beta2": "beta2", "minPrecision": "min_precision", "regularization": "regularization"}
        options = given["options"] | {option: given[name] for name, option in flags.items() if name in given}
        wants_wordnet = not given["paths"] and find_method(given["method"]).needs_paths
        graphs = given["graphs"] or [BUNDLED_WORDNET] * wants_wordnet
        scratch = scratch_folder(dataset.sparkSession, given.get("scratch"))
        sources = open_sources(paths=given["paths"], graphs=graphs, scratch=scratch)
        trained = train_model(given["method"], pairs, None, sources, seed=given["seed"], **options)
        return self._copyValues(LinkerModel.of(trained)).setParams(graphs=[])  # it has recorded them


class LinkerModel(Model, _Columns):
    """Adds the prediction, score, path and reason to each row. A row that lacks a term gets nulls.

    The prediction is 1.0 or 0.0, or among many classes the label, as a number if all labels are.
    """

    files = _param("files", "the model folder's files by name, in base64")
    graphs = _param(
        "graphs", "graphs that replace the model's own of the same names", TypeConverters.toListString
    )

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(graphs=[])

    @classmethod
    def of(cls, model: Place | TrainedModel, **params: Any) -> "LinkerModel":
        """From a model that was trained elsewhere, such as by `linker train`."""
        with tempfile.TemporaryDirectory() as folder:
            load_model(model).save(folder)
            files = {
                file.path.removeprefix(f"{folder}/"): base64.b64encode(file.read_bytes()).decode()
                for file in locate(folder).files()
            }
        return cls().setParams(files=files, **params)

    @property
    def trained(self) -> TrainedModel:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in self.getOrDefault(self.files).items():
                with locate(folder).inside(name).create() as stream:
                    stream.write(base64.b64decode(content))
            return load_model(folder)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        names = {role: self.getOrDefault(f"{role}Col") for role in ("prediction", "score", "path", "reason")}
        if taken := [name for name in names.values() if name in dataset.columns]:
            raise LinkerError(
                f"The DataFrame already has a column '{taken[0]}'. Choose another with its Col parameter."
            )
        scratch = scratch_folder(dataset.sparkSession, None)
        predictor = Predictor(self.trained, graphs=self.getOrDefault(self.graphs), scratch=scratch)
        answers = with_answers(predictor, dataset, self.getOrDefault(self.xCol), self.getOrDefault(self.yCol))
        ours = answers.columns[len(dataset.columns) :]
        added = {role: answers[name] for role, name in zip(predictor.schema.names, ours, strict=True)}
        if predictor.trained.is_binary or all(map(_is_number, predictor.trained.classes)):
            added["prediction"] = added["prediction"].cast("double")
        return answers.select(
            *map(quoted, dataset.columns), *(added[role].alias(name) for role, name in names.items())
        )


def _is_number(label: str) -> bool:
    return label.replace(".", "", 1).isdigit()
