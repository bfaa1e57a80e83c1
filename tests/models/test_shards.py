"""Training on rows that stay where they are: any partitioning, either engine and either strategy agree."""

import random
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from linker_spark.errors import LinkerError
from linker_spark.evidence.sources import open_sources
from linker_spark.inference.predictor import Predictor
from linker_spark.io.storage import locate
from linker_spark.models import examples
from linker_spark.models.base import Model
from linker_spark.models.training import train_model, training_rows
from linker_spark.models.whitelist import data, loading, partitions, searches
from linker_spark.models.whitelist.model import Whitelist
from linker_spark.pairs import datasets, frames
from linker_spark.pairs.rows import PairRows
from linker_spark.pairs.seen import NEW, TRAINED_ON, pair_hashes
from linker_spark.pipelines.train import learn
from tests.models.test_learning import f_score, fit, fit_zoo
from tests.models.zoo import GROUPS, group_rows, labelled, write_rows
from tests.search.small_graphs import Facts, random_facts, random_pairs

ZOO_ROWS = [row for n in GROUPS for row in group_rows(n)]


def never_held(rows):
    return replace(rows, in_memory=lambda: pytest.fail("the rows were gathered"))


def outcome(trained):
    return trained.model, trained.training | {"options": None}


@pytest.mark.parametrize("match", ["listed", "shortest"])
def test_folds_and_samples_of_many_pairs_do_not_depend_on_the_shards(tmp_path, monkeypatch, match):
    rng = random.Random(5)
    facts = random_facts(rng)
    rows = [(x, y, rng.random() < 0.6) for x, y in random_pairs(rng, facts, 120)]
    graph = facts.store(tmp_path / "g")
    monkeypatch.setattr(data, "MAX_STRATIFIED_PAIRS", 10)
    monkeypatch.setattr(data, "MAX_SAMPLED_PAIRS", 20)
    whole = fit(graph, rows, match=match)
    monkeypatch.setattr(loading, "PAIRS_PER_SHARD", 45)
    assert outcome(fit(graph, rows[::-1], match=match)) == outcome(whole)


def test_local_search_sees_a_bounded_share_of_a_dense_graphs_paths(tmp_path, monkeypatch):
    rng = random.Random(0)
    links = rng.sample([(a, b) for a in range(30) for b in range(30)], 120)
    edges = [(f"id:A{a}", f"p{k}", f"id:B{b}") for a, b in links for k in rng.sample(range(30), 8)]
    graph = Facts(edges).store(tmp_path / "g")
    rows = [(f"id:A{a}", f"id:B{b}", rng.random() < 0.5) for a in range(8) for b in range(8)]
    options = {"match": "shortest", "regularization": 0}

    training = training_rows(Whitelist, labelled(rows), None, open_sources(graphs=[graph]), 0, options)
    with data.TrainingData(training, data.WHOLE) as dense:
        assert (
            len(dense.problem.paths.pair) <= 10_000 < dense.partitions.total(lambda own: len(own.paths.pair))
        )
    trained = fit(graph, rows, **options)
    said = Predictor(trained).predict(labelled(rows))["prediction"].to_pylist()
    assert trained.training["fitted"]["f_beta"] == pytest.approx(
        f_score(said, [row[2] for row in rows], 0.25)
    )
    monkeypatch.setattr(loading, "PAIRS_PER_SHARD", 25)
    assert outcome(fit(graph, rows, **options)) == outcome(trained)


@pytest.mark.parametrize("match", ["listed", "shortest"])
def test_shards_count_the_rows_that_prediction_accepts(tmp_path, match):
    rng = random.Random(2)
    facts = random_facts(rng)
    rows = [(x, y, rng.random() < 0.6) for x, y in random_pairs(rng, facts, 120)]
    sources = open_sources(graphs=[facts.store(tmp_path / "g")])
    train, test = (
        training_rows(Whitelist, labelled(own), None, sources, 0, {"match": match})
        for own in (rows[::2], rows * 2)
    )
    models = Whitelist.sweep_rows(train, [0.01, 0.3, 1, 5])
    by_prediction = Model.count_accepted(models, test)
    assert by_prediction.any()
    assert np.array_equal(Whitelist.count_accepted(models, test), by_prediction)


def test_a_model_remembers_the_pairs_that_it_was_trained_on(zoo):
    dataset, seen = datasets.open_dataset(zoo.dataset), fit_zoo(zoo).seen
    for split, kind in ((dataset.train, TRAINED_ON), (dataset.val, TRAINED_ON), (dataset.test, NEW)):
        assert set(seen.kinds(pair_hashes(split.x, split.y))) == {kind}


def test_a_large_file_is_split_as_a_small_one_is_and_never_held(zoo, tmp_path, monkeypatch):
    file = write_rows(tmp_path / "pairs.tsv", ZOO_ROWS)
    small = datasets.open_dataset(file)
    expected = learn(small.train, small.val, paths=[zoo.paths])
    monkeypatch.setattr("linker_spark.pairs.rows.MAX_BYTES_READ_WHOLE", 0)
    monkeypatch.setattr(datasets, "MAX_ROWS_SPLIT_AT_ONCE", 0)
    large = datasets.open_dataset(file)
    trained = learn(never_held(large.train_rows), never_held(large.val_rows), paths=[zoo.paths])
    assert outcome(trained) == outcome(expected)
    assert large.test.rows == small.test.rows


def test_the_first_row_that_a_paths_folder_lacks_is_named_from_any_shard(zoo, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "PAIRS_PER_SHARD", 20)
    write_rows(tmp_path / "train.tsv", [*ZOO_ROWS, *((f"yeti{n}", "beast0", True) for n in range(9))])
    with pytest.raises(LinkerError, match=r"line 133: .* never asked about \(yeti0, beast0\), one of 9 such"):
        learn(datasets.open_dataset(tmp_path).train_rows, paths=[zoo.paths])


def test_a_method_that_holds_its_rows_states_its_limit(zoo, monkeypatch):
    monkeypatch.setattr(examples, "MAX_ROWS_HELD", 100)
    with pytest.raises(LinkerError, match="132 rows, and this method holds at most 100"):
        train_model("weighted", PairRows.of(labelled(ZOO_ROWS)), None, open_sources(paths=[zoo.paths]))


def test_partitions_bring_each_pair_to_one_value_and_sum_their_answers(engine, monkeypatch):
    monkeypatch.setattr(partitions, "local_cores", lambda: 6)  # more tasks than are summed at a time
    table = pa.table({"x": [f"x{n % 4}" for n in range(40)], "y": ["y"] * 40})
    held = partitions.open_partitions(engine, 7)
    held.receive(engine.rows(table), lambda _, rows: rows)
    assert held.total(lambda rows: np.array([len(rows), len(rows["x"].unique()), 1])).tolist() == [40, 4, 7]
    assert held.rows(lambda rows: rows, table.schema).collect().sort_by("x") == table.sort_by("x")
    held.close()


@pytest.mark.slow
def test_a_dataframe_is_trained_on_by_joins_with_one_search_a_round(spark, zoo, tmp_path, monkeypatch):
    options = {"graphs": [zoo.graph], "regularization": 0.01}
    expected = learn(labelled(ZOO_ROWS), **options)
    asked, search_rows = [], searches.search_rows
    monkeypatch.setattr(searches, "search_rows", lambda *given: asked.append(given[2]) or search_rows(*given))
    monkeypatch.setattr(frames, "_MAX_ROWS_FETCHED", 10)
    rows = frames.frame_pair_rows(spark.createDataFrame(ZOO_ROWS, ["x", "y", "label"]), label="label")
    trained = learn(never_held(rows), strategy="joins", fitness="spark", scratch=locate(tmp_path), **options)
    assert outcome(trained) == outcome(expected)
    assert max(map(len, asked)) > 1
    assert not locate(tmp_path).files()
