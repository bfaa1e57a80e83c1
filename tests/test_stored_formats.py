"""What an earlier release stored must open, whole. The folders under `stored/` are never written again."""

from pathlib import Path

import pytest
from pyspark.ml import PipelineModel

from linker_spark import Predictor
from linker_spark.cli.main import main
from linker_spark.graph.store import open_graph
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from linker_spark.search.stored import StoredPaths
from tests.search.small_graphs import sorted_rows

VERSIONS = sorted(Path(__file__).with_name("stored").glob("version-*"))


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_graph_its_paths_and_their_model_still_work(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LINKER_CACHE", str(tmp_path / "cache"))
    graph, stored = open_graph(folder / "kitchen"), StoredPaths(folder / "paths").read_all()
    assert len(stored.paths) == 12
    assert sorted_rows(Searcher(graph).search(stored.pairs, SearchSettings())) == sorted_rows(stored)

    predictor = Predictor(folder / "model", graphs=[graph])
    assert predictor.explain("cleaver", "utensil").answer.via == ["cleaver", "knife", "utensil"]
    assert not predictor.holds("blade", "knife")
    inputs = ["--paths", folder / "paths", "--graph", graph.folder, "--dataset", folder / "pairs"]
    assert main(["train", *map(str, inputs), "--output", str(tmp_path / "again")]) == 0
    assert Predictor(tmp_path / "again").holds("cleaver", "utensil")


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_hybrid_model_still_gives_its_answers(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LINKER_CACHE", str(tmp_path / "cache"))
    predictor = Predictor(folder / "hybrid", graphs=[folder / "kitchen"])
    assert predictor.explain("cleaver", "utensil").answer.via == ["cleaver", "knife", "utensil"]
    assert not predictor.holds("blade", "knife")


@pytest.mark.slow
@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_spark_ml_pipeline_still_loads_and_can_be_given_its_graph(spark, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("LINKER_CACHE", str(tmp_path / "cache"))
    pipeline = PipelineModel.load(str(folder / "pipeline"))
    pipeline.stages[0].setParams(graphs=[str(folder / "kitchen")])
    pairs = spark.createDataFrame([("cleaver", "utensil"), ("blade", "knife")], ["x", "y"])
    assert [row.prediction for row in pipeline.transform(pairs).collect()] == [1, 0]
