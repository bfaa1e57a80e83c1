"""The commands as functions: DataFrames in and out, on the SparkSession that those belong to."""

import atexit
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession

from linker_spark.errors import LinkerError
from linker_spark.evaluation import scoring
from linker_spark.evidence.sources import open_sources
from linker_spark.graph.store import BUNDLED_WORDNET, Graph
from linker_spark.inference.predictor import Predictor, added_names
from linker_spark.io.storage import Place, listed, locate
from linker_spark.models.registry import DEFAULT_METHOD, find_method
from linker_spark.models.trained import TrainedModel
from linker_spark.models.training import train_model
from linker_spark.pairs.frames import collect_text, labelled_pairs, scratch_folder, text_columns
from linker_spark.pipelines.extract_paths import extract_paths
from linker_spark.runtime.dataframes import from_arrow
from linker_spark.runtime.spark import runs_locally, spark_schema
from linker_spark.search.choice import AUTO
from linker_spark.search.settings import FOUND_TABLES, SearchSettings
from linker_spark.search.stored import StoredPaths
from linker_spark.terms import normalise_queries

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
    spark = pairs.sparkSession
    if output is None:
        if not runs_locally(spark):
            raise LinkerError("On a cluster, find_paths needs `output`: a folder that executors can reach.")
        output = locate(tempfile.mkdtemp(prefix="linker-"))
        atexit.register(output.delete)
    _, terms = _distinct_terms(text_columns(pairs, x=x, y=y))
    stored = extract_paths(
        listed(graphs),
        terms.group_by(["x", "y"]).aggregate([]),
        output,
        settings=SearchSettings(max_length, exact_terms),
        strategy=strategy,
        overwrite=overwrite,
    )
    return read_paths(spark, stored.folder)


def read_paths(spark: SparkSession, folder: Place) -> Paths:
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
    seed: int = 0,
    scratch: Place | None = None,
    **options: Any,
) -> TrainedModel:
    """As `train`, whose flags are the `options`. With neither graphs nor paths, it searches WordNet."""
    if not graphs and not paths and find_method(method).needs_paths:
        graphs = BUNDLED_WORDNET
    files = labelled_pairs(labelled, x, y, label), None if val is None else labelled_pairs(val, x, y, label)
    with scratch_folder(labelled.sparkSession, scratch) as folder:
        sources = open_sources(paths=_stored(paths), graphs=listed(graphs), scratch=folder)
        return train_model(method, *files, sources, seed=seed, **options)


def evaluate(
    model: Place | TrainedModel,
    labelled: DataFrame,
    graphs: Graphs = (),
    *,
    paths: PathsFolders = (),
    x: str = "x",
    y: str = "y",
    label: str = "label",
    match: str | None = None,
    scratch: Place | None = None,
) -> dict[str, Any]:
    """`precision`, `recall`, `f1` and the counts behind them."""
    with scratch_folder(labelled.sparkSession, scratch) as folder:
        predictor = Predictor(model, graphs=listed(graphs), paths=_stored(paths), match=match, scratch=folder)
        return scoring.evaluate(predictor, labelled_pairs(labelled, x, y, label)).metrics


def predict(
    model: Place | TrainedModel,
    pairs: DataFrame,
    graphs: Graphs = (),
    *,
    paths: PathsFolders = (),
    x: str = "x",
    y: str = "y",
    match: str | None = None,
    scratch: Place | None = None,
) -> DataFrame:
    """Every row with the columns that `predict` adds, which are null where a term is missing."""
    written, terms = _distinct_terms(text_columns(pairs, x=x, y=y))
    with scratch_folder(pairs.sparkSession, scratch) as folder:
        predictor = Predictor(model, graphs=listed(graphs), paths=_stored(paths), match=match, scratch=folder)
        answers = predictor.predict_terms(terms["x"].combine_chunks(), terms["y"].combine_chunks())
    *added, x_key, y_key = added_names(pairs.columns, [*answers.column_names, "linker_x", "linker_y"])
    keyed = from_arrow(
        pairs.sparkSession, pa.table([*answers.columns, *written.columns], [*added, x_key, y_key])
    )
    same_x, same_y = (pairs[f"`{end}`"].cast("string") == keyed[key] for end, key in ((x, x_key), (y, y_key)))
    return pairs.join(keyed, same_x & same_y, how="left").drop(x_key, y_key)


def _distinct_terms(pairs: DataFrame) -> tuple[pa.Table, pa.Table]:
    """The pairs that have both terms, as written and normalised."""
    written = collect_text(pairs.dropna().distinct())
    terms = pa.table({end: normalise_queries(written[end]) for end in "xy"})
    complete = pc.and_(pc.not_equal(terms["x"], ""), pc.not_equal(terms["y"], ""))
    return written.filter(complete), terms.filter(complete)


def _stored(paths: PathsFolders) -> list[Place | StoredPaths]:
    return [place.stored if isinstance(place, Paths) else place for place in listed(paths)]
