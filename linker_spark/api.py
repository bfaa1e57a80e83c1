"""The commands as functions: DataFrames in and out, on the SparkSession that those belong to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from linker_spark.errors import LinkerError
from linker_spark.graph.store import BUNDLED_WORDNET, Graph
from linker_spark.inference.frames import with_answers
from linker_spark.inference.predictor import Predictor
from linker_spark.io.storage import Place, listed
from linker_spark.models.registry import DEFAULT_METHOD, find_method
from linker_spark.models.trained import TrainedModel
from linker_spark.pairs.frames import frame_pair_rows, scratch_folder
from linker_spark.pipelines import evaluate as evaluation
from linker_spark.pipelines.extract_paths import extract_paths
from linker_spark.pipelines.sweep import read_curves
from linker_spark.pipelines.train import learn
from linker_spark.runtime.spark import spark_schema
from linker_spark.search.choice import AUTO
from linker_spark.search.settings import FOUND_TABLES, SearchSettings
from linker_spark.search.stored import StoredPaths

Graphs = Place | Graph | Sequence[Place | Graph]


@dataclass(frozen=True)
class Paths:
    """A paths folder and its tables."""

    stored: StoredPaths
    paths: DataFrame
    pairs: DataFrame
    layers: DataFrame


PathsFolders = Place | Paths | Sequence[Place | Paths]


def find_paths(
    pairs: DataFrame,
    graphs: Graphs = BUNDLED_WORDNET,
    *,
    x: str = "x",
    y: str = "y",
    output: Place | None = None,
    max_length: int = SearchSettings.max_length,
    exact_terms: bool = False,
    strategy: str = AUTO,
    overwrite: bool = False,
) -> Paths:
    """As `extract-paths`. Without `output`, the results last until Python exits."""
    spark, terms = pairs.sparkSession, frame_pair_rows(pairs, x, y).terms
    if not (folder := output or scratch_folder(spark, None)):
        raise LinkerError("On a cluster, find_paths needs `output`: a folder that executors can reach.")
    settings = SearchSettings(max_length, exact_terms)
    stored = extract_paths(
        listed(graphs), terms, folder, settings=settings, strategy=strategy, overwrite=overwrite
    )
    return read_paths(spark, stored.folder)


def read_paths(spark: SparkSession, folder: Place) -> Paths:
    """The tables of a folder that `extract-paths` or `extract-text-paths` wrote."""
    stored = StoredPaths(folder)
    tables = (
        spark.read.schema(spark_schema(schema)).parquet((stored.folder / table).spark_pattern)
        for table, schema in FOUND_TABLES.items()
    )
    return Paths(stored, *tables)


def train(
    labelled: DataFrame,
    graphs: Graphs = (),
    *,
    paths: PathsFolders = (),
    val: DataFrame | None = None,
    x: str = "x",
    y: str = "y",
    label: str = "label",
    method: str = DEFAULT_METHOD,
    scratch: Place | None = None,
    **options: Any,
) -> TrainedModel:
    """As `train`, whose other flags are the `options`. With neither graphs nor paths, it searches WordNet."""
    if not graphs and not paths and find_method(method).needs_paths:
        graphs = BUNDLED_WORDNET
    rows = [frame_pair_rows(frame, x, y, label) for frame in (labelled, val) if frame is not None]
    folder = scratch_folder(labelled.sparkSession, scratch)
    return learn(*rows, method=method, scratch=folder, **_resources(graphs, paths, options))


def evaluate(
    model: Place | TrainedModel,
    labelled: DataFrame,
    graphs: Graphs = (),
    *,
    paths: PathsFolders = (),
    x: str = "x",
    y: str = "y",
    label: str = "label",
    output: Place | None = None,
    sweep: Place | None = None,
    overwrite: bool = False,
    scratch: Place | None = None,
    **options: Any,
) -> dict[str, Any]:
    """The metrics. With `output` it writes the report too. `options` are as for `predict`."""
    pairs, options = frame_pair_rows(labelled, x, y, label), _resources(graphs, paths, options)
    if output is None:
        return evaluation.score(
            model, pairs, scratch=scratch_folder(labelled.sparkSession, scratch), **options
        )
    curves = read_curves(sweep) if sweep else None
    return evaluation.evaluate(model, pairs, output, curves=curves, overwrite=overwrite, **options)


def predict(
    model: Place | TrainedModel,
    pairs: DataFrame,
    graphs: Graphs = (),
    *,
    paths: PathsFolders = (),
    x: str = "x",
    y: str = "y",
    context_column: str | None = None,
    scratch: Place | None = None,
    **options: Any,
) -> DataFrame:
    """Every row with the columns that `predict` adds, computed lazily. They are null where a term is missing.

    `options` are `corpus`, `match`, `overrides` and `strategy`.
    """
    folder = scratch_folder(pairs.sparkSession, scratch)
    predictor = Predictor(model, scratch=folder, **_resources(graphs, paths, options))
    return with_answers(predictor, pairs, x, y, context_column)


def _resources(graphs: Graphs, paths: PathsFolders, options: dict[str, Any]) -> dict[str, Any]:
    """The options, with a list for each kind of resource, of which a caller may give just one."""
    stored = [place.stored if isinstance(place, Paths) else place for place in listed(paths)]
    corpus = {"corpus": listed(options["corpus"])} if "corpus" in options else {}
    return options | corpus | {"graphs": listed(graphs), "paths": stored}
