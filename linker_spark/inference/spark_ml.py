"""A Spark ML `Estimator` and its `Model`, which fit in a `Pipeline` and save and load with it."""

import base64
import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasLabelCol, HasPredictionCol, HasSeed
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame
from pyspark.sql.types import DoubleType, StringType, StructField, StructType

from linker_spark.errors import LinkerError
from linker_spark.evidence.sources import open_sources
from linker_spark.graph.store import BUNDLED_WORDNET
from linker_spark.inference.predictor import Predictor
from linker_spark.io.storage import Place, locate
from linker_spark.io.tables import as_text
from linker_spark.models.registry import DEFAULT_METHOD, find_method
from linker_spark.models.trained import TrainedModel, load_model
from linker_spark.models.training import train_model
from linker_spark.pairs.frames import labelled_pairs, scratch_folder, text_columns
from linker_spark.terms import normalise_queries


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
        file = labelled_pairs(dataset, given["xCol"], given["yCol"], given["labelCol"])
        flags = {"beta2": "beta2", "minPrecision": "min_precision", "regularization": "regularization"}
        options = given["options"] | {option: given[name] for name, option in flags.items() if name in given}
        wants_wordnet = not given["paths"] and find_method(given["method"]).needs_paths
        graphs = given["graphs"] or [BUNDLED_WORDNET] * wants_wordnet
        with scratch_folder(dataset.sparkSession, given.get("scratch")) as scratch:
            sources = open_sources(paths=given["paths"], graphs=graphs, scratch=scratch)
            trained = train_model(given["method"], file, None, sources, seed=given["seed"], **options)
        return self._copyValues(LinkerModel.of(trained))


class LinkerModel(Model, _Columns):
    """Adds the prediction, score, path and reason to each row. A row that lacks a term gets nulls.

    The prediction is 1.0 or 0.0, or among many classes the label, as a number if all labels are.
    """

    files = _param("files", "the model folder's files by name, in base64")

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
                if ".." in name.split("/"):
                    raise LinkerError(f"The saved model names a file outside its folder: {name}.")
                with (locate(folder) / name).create() as stream:
                    stream.write(base64.b64decode(content))
            return load_model(folder)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        predictor = Predictor(self.trained)
        numeric = predictor.trained.is_binary or all(map(_is_number, predictor.trained.classes))
        kinds = {"prediction": DoubleType() if numeric else StringType(), "score": DoubleType()}
        kinds |= {"path": StringType(), "reason": StringType()}
        added = [StructField(self.getOrDefault(f"{role}Col"), kind) for role, kind in kinds.items()]
        if taken := [field.name for field in added if field.name in dataset.columns]:
            raise LinkerError(
                f"The DataFrame already has a column '{taken[0]}'. Choose another with its Col parameter."
            )
        ends = [self.getOrDefault(end) for end in (self.xCol, self.yCol)]
        text_columns(dataset, x=ends[0], y=ends[1])  # fails here, and not on an executor, if one is absent
        schema = StructType([*dataset.schema, *added])
        return dataset.mapInArrow(partial(_predict, predictor, ends, numeric, schema.names), schema)


def _predict(
    predictor: Predictor, ends: list[str], numeric: bool, names: list[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        x, y = (pc.fill_null(normalise_queries(as_text(batch[end])), "") for end in ends)
        complete = pc.and_(pc.not_equal(x, ""), pc.not_equal(y, ""))
        answers = predictor.predict_terms(x.filter(complete), y.filter(complete))
        answers = answers.take(
            pc.if_else(complete, pc.subtract(pc.cumulative_sum(complete.cast("int64")), 1), None)
        )
        prediction = answers["prediction"].cast(pa.float64() if numeric else pa.string())
        columns = [*batch.columns, prediction, answers["score"], answers["path"], answers["reason"]]
        yield from pa.table(columns, names).to_batches()


def _is_number(label: str) -> bool:
    return label.replace(".", "", 1).isdigit()
