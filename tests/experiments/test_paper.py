"""The paper's figures, and optima proved by integer programming, on the original's WordNet graph."""

import pytest

from linker_spark.evaluation.scoring import evaluate
from linker_spark.experiments.reproduce import reproduce
from linker_spark.experiments.workbench import Workbench
from linker_spark.inference.predictor import Predictor
from linker_spark.io.storage import locate
from linker_spark.models.training import train_model
from linker_spark.search.settings import SearchSettings

pytestmark = pytest.mark.slow

GRAPH = "linker-wordnet"
TABLE_6 = {
    "kotlerman2010": ("basic", 0.833, 0.094),
    "turney2014": ("+mero", 0.929, 0.268),
    "levy2014": ("basic", 0.871, 0.379),
}
OPTIMA = {
    "kotlerman2010": (0.6691, 0.4767),
    "turney2014": (0.7887, 0.6787),
    "levy2014": (0.8571, 0.5918),
    "proper2015": (0.6806, 0.2964),
}


@pytest.fixture(scope="module")
def workbench(spark, real_data, tmp_path_factory):
    return Workbench(
        locate(real_data), locate(tmp_path_factory.mktemp("paper")), SearchSettings(exact_terms=True)
    )


def scores_on_test(workbench, model, dataset):
    paths = [workbench.sources(dataset, [GRAPH]).by_name[GRAPH].stored]
    metrics = evaluate(
        Predictor(model, paths=paths, match="shortest"), workbench.dataset(dataset).test
    ).metrics
    return metrics["precision"], metrics["recall"]


@pytest.mark.parametrize("dataset", TABLE_6)
def test_the_manual_whitelists_give_table_6(workbench, dataset):
    name, *published = TABLE_6[dataset]
    assert scores_on_test(workbench, name, dataset) == pytest.approx(published, abs=0.0005)


@pytest.mark.parametrize("dataset", ["kotlerman2010", "turney2014"])
def test_learning_comes_close_to_table_6(workbench, dataset):
    splits, sources = workbench.dataset(dataset), workbench.sources(dataset, [GRAPH])
    trained = train_model("whitelist", splits.train, splits.val, sources, match="shortest", beta2=0.05)
    assert scores_on_test(workbench, trained, dataset) == pytest.approx(TABLE_6[dataset][1:], abs=0.01)


@pytest.mark.parametrize("dataset", OPTIMA)
def test_every_seed_reaches_the_optimum(workbench, dataset):
    train, sources = workbench.dataset(dataset).train, workbench.sources(dataset, [GRAPH])
    for beta2, optimum in zip((0.05, 1), OPTIMA[dataset], strict=True):
        for seed in range(5):
            trained = train_model(
                "whitelist", train, None, sources, seed=seed, match="shortest", beta2=beta2, regularization=0
            )
            assert round(trained.training["fitted"]["f_beta"], 4) == optimum


def test_the_bundled_experiments_run_on_what_can_be_downloaded(workbench, real_data, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "pairs").symlink_to(real_data / "pairs")
    graphs = [workbench.graph(GRAPH).folder]
    only = ["table-6", "figure-4", "table-7"]
    results = reproduce("linker-2015", tmp_path / "out", data=tmp_path / "data", graphs=graphs, only=only)
    for row in results["table-6"].rows:
        assert row["recall"] == pytest.approx(row["published recall"], abs=0.02)
    assert "wikidata-sample is not in the data folder" in results["figure-4"].skipped[0]
    assert len(results["table-7"].rows) == 3
