"""`--exclude` gives what a graph without that edge type gives."""

import pytest

from linker_spark.evidence.sources import open_sources
from linker_spark.inference.predictor import Predictor
from linker_spark.models.trained import load_model
from linker_spark.models.training import train_model
from linker_spark.pairs.datasets import open_dataset
from tests.models.zoo import GROUPS, group_edges, linker, read_json
from tests.search.small_graphs import Facts


@pytest.mark.parametrize("match", ["listed", "shortest"])
def test_training_and_prediction_go_around_an_excluded_type(zoo, tmp_path, match):
    edges = [edge for n in GROUPS for edge in group_edges(n) if edge[1] != "likes"]
    dataset, sources = (
        open_dataset(zoo.dataset),
        open_sources(graphs=[Facts(edges).store(tmp_path / "g", "zoo")]),
    )
    dropped = train_model("whitelist", dataset.train, dataset.val, sources, match=match)
    assert zoo.train(tmp_path / "model", "--match", match, "--exclude", "likes") == 0
    excluded = load_model(tmp_path / "model")

    assert excluded.model == dropped.model
    assert excluded.training | {"options": None} == dropped.training | {"options": None}
    said = Predictor(excluded, paths=[zoo.paths]).predict(dataset.test)
    assert said == Predictor(dropped).predict(dataset.test)
    assert Predictor(excluded).explain("cat9", "beast9").answer.steps[1:-1] == ["-is->"] * 3


def test_a_sweep_goes_around_it_in_the_test_split_too(zoo, tmp_path):
    flags = ["--paths", zoo.paths, "--dataset", zoo.dataset, "--match", "shortest", "--exclude", "likes"]
    assert linker("sweep", *flags, "--output", tmp_path / "out") == 0
    assert read_json(tmp_path / "out" / "curves.json")["whitelist"][-1]["recall"] == 1
