import json
import pickle
import random

import numpy as np
import pyarrow as pa
import pytest

from linker_spark.cli.main import main
from linker_spark.errors import LinkerError
from linker_spark.evaluation.scoring import evaluate
from linker_spark.evidence.paths import Evidence
from linker_spark.evidence.sources import default_sources, open_sources
from linker_spark.inference.predictor import Predictor
from linker_spark.io.storage import locate
from linker_spark.models.text.model import LexNet
from linker_spark.models.text.negation import NEGATED, OPPOSED, PLAIN, negations
from linker_spark.models.text.snow import features_of
from linker_spark.models.training import train_model
from linker_spark.pairs.datasets import open_dataset
from linker_spark.pairs.files import distinct_pairs, from_table, read_pairs
from linker_spark.pipelines.extract_text_paths import extract_text_paths
from linker_spark.text.corpus.store import Corpus
from tests.text.corpus.parsed_text import SUCH_AS, conllu, pair_table

VERBS = {"is": "be", "has": "have"}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Only a sentence tells `is` from `has`, and only y's vector tells `near` from `far`."""
    folder, draw = tmp_path_factory.mktemp("world"), random.Random(0)
    rows = [(f"x{i}", f"y{i}", draw.choice(["is", "has", "near", "far"])) for i in range(400)]
    sentences = [f"{x}/NOUN/nsubj/2 {VERBS[r]}/VERB/ROOT/0 {y}/NOUN/dobj/2" for x, y, r in rows if r in VERBS]
    (folder / "text.conllu").write_text(conllu(*sentences, SUCH_AS))
    (folder / "pairs.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    sides = {y: {"near": 1, "far": -1}.get(r) or draw.choice([1, -1]) for _, y, r in rows}
    words = [*VERBS.values(), *(term for row in rows for term in row[:2])]
    (folder / "vectors.txt").write_text(
        "".join(f"{w} {sides.get(w, 0)} {draw.gauss(0, 0.3)}\n" for w in words)
    )
    pairs = distinct_pairs([read_pairs(folder / "pairs.tsv")])
    extract_text_paths(Corpus.open([folder / "text.conllu"]), pairs, folder / "paths")
    return folder


def trained_on(world, method, pairs=None, **options):
    dataset = open_dataset(pairs or world / "pairs.tsv")
    if method != "snow":
        options["vectors"] = str(world / "vectors.txt")
    trained = train_model(
        method, dataset.train, dataset.val, open_sources(paths=[world / "paths"]), **options
    )
    return trained, evaluate(Predictor(trained, paths=[world / "paths"]), dataset.test)


def as_binary(world):
    rows = read_pairs(world / "pairs.tsv").rows
    return from_table(
        rows.set_column(2, "label", pa.array([r == "is" for r in rows[2].to_pylist()])), labelled=True
    )


@pytest.fixture(scope="module")
def integrated(world):
    pytest.importorskip("torch")
    return trained_on(world, "lexnet")


def test_hearst_accepts_only_the_pattern_s_direction(world):
    file = as_binary(world)
    predictor = Predictor(train_model("hearst", file, None, open_sources(paths=[world / "paths"])))
    assert predictor.explain("Mouse", "animal").prediction is True
    assert "such as cats" in str(predictor.explain("mouse", "animal"))
    assert predictor.explain("animal", "mouse").answer.reason == "no sentence matches a pattern"
    assert predictor.explain("elf", "animal").answer.reason == "unknown term: elf"


def test_text_methods_refuse_paths_from_graphs(world):
    with pytest.raises(LinkerError, match="extract-text-paths"):
        train_model("snow", as_binary(world), None, default_sources())


def test_generalisation_keeps_the_terms_and_varies_each_other_node():
    path = ("X/NOUN/nsubj/>", "be/AUX/ROOT/^", "a/DET/det/V", "Y/NOUN/attr/<")
    features = set(features_of(path, generalise=True))
    assert len(features) == 9
    assert {"\t".join(path), "X/NOUN/nsubj/>\tAUX\t*\tY/NOUN/attr/<"} <= features


def test_a_prefix_negates_only_a_real_word():
    found = negations(["unable", "antimatter", "uncle", "not good"], ["able", "cat", "non-zorb", "unhappy"])
    assert found.tolist() == [[OPPOSED, PLAIN], [NEGATED, PLAIN], [PLAIN, PLAIN], [NEGATED, NEGATED]]


@pytest.mark.text
@pytest.mark.parametrize("generalise", [False, True])
def test_snow_learns_the_telling_path_and_survives_saving(world, tmp_path, generalise):
    pytest.importorskip("sklearn")
    trained, evaluation = trained_on(world, "snow", as_binary(world), generalise=generalise)
    assert evaluation.metrics["f1"] == 1
    assert trained.describe()[0] == "true: X be Y"
    assert "unseen_terms" not in trained.training
    trained.save(tmp_path / "model")
    assert evaluate(Predictor(tmp_path / "model"), evaluation.file).answers == evaluation.answers


@pytest.mark.text
def test_the_integrated_network_beats_both_of_its_halves(world, integrated):
    halves = [trained_on(world, "lexnet", paths_only=True), trained_on(world, "terms-only")]
    assert integrated[1].metrics["f1"] > 0.97
    assert [0.3 < evaluation.metrics["f1"] < 0.8 for _, evaluation in halves] == [True, True]


@pytest.mark.text
def test_a_saved_network_holds_no_pickle_and_reports_its_top_paths(world, integrated, tmp_path):
    trained, evaluation = integrated
    trained.save(tmp_path / "model")
    assert {file.suffix for file in (tmp_path / "model").glob("[!.]*")} == {
        ".json",
        ".parquet",
        ".safetensors",
    }
    assert evaluate(Predictor(tmp_path / "model"), evaluation.file).answers == evaluation.answers

    command = ["evaluate", "--model", f"{tmp_path}/model", "--paths", f"{world}/paths"]
    assert main([*command, "--pairs", f"{world}/pairs.tsv", "--output", f"{tmp_path}/scores"]) == 0
    report = (tmp_path / "scores" / "report.html").read_text()
    assert all(text in report for text in ("X have Y", "Confusion matrix", "a rare term"))
    groups = json.loads((tmp_path / "scores" / "metrics.json").read_text())["groups"]
    assert groups["with a path"]["rows"] + groups["without a path"]["rows"] == 400


@pytest.mark.text
def test_a_pair_s_score_does_not_depend_on_its_neighbours(integrated):
    trained, evaluation = integrated
    model, evidence = pickle.loads(pickle.dumps(trained.model)), evaluation.examples.evidence
    alone = [model.predict(evidence.take(np.array([i]))).probabilities[0] for i in range(12)]
    assert alone == pytest.approx(trained.model.predict(evidence).probabilities[:12], abs=1e-5)
    assert not len(model.predict(Evidence(pair_table([("a", "b")])[:0], evidence.sources)).labels)


@pytest.mark.text
def test_the_same_seed_gives_the_same_network(world, integrated):
    first, second = integrated[0].model.scorer.weights, trained_on(world, "lexnet")[0].model.scorer.weights
    assert all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.text
def test_the_cut_off_is_saved_and_applied(world):
    pytest.importorskip("torch")
    trained, _ = trained_on(
        world, "hypenet", as_binary(world), min_path_count=5, negation=True, compounds=True
    )
    assert len(trained.model.scorer.spec.frequent_paths) == 2
    assert Predictor(trained).explain("mouse", "animal").answer.nearest_path is None
    with pytest.raises(LinkerError, match="No training pair has a path"):
        trained_on(world, "lexnet", min_path_count=1000)


@pytest.mark.text
@pytest.mark.slow
def test_spark_tasks_predict_what_the_driver_does(world, integrated, spark, tmp_path, monkeypatch):
    trained, evaluation = integrated
    monkeypatch.setattr(LexNet, "pairs_per_task", 60)
    spread = evaluate(Predictor(trained, paths=[world / "paths"], scratch=locate(tmp_path)), evaluation.file)
    assert [(a.prediction, a.path) for a in spread.answers] == [
        (a.prediction, a.path) for a in evaluation.answers
    ]


@pytest.mark.text
@pytest.mark.slow
def test_reproduce_scores_every_method_on_all_pairs_and_on_those_with_a_path(world, tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "tratz-coarse-random").write_text((world / "pairs.tsv").read_text())
    command = ["reproduce", "text", "--data", str(tmp_path), "--corpus", f"{world}/text.conllu"]
    assert main([*command, "--vectors", f"{world}/vectors.txt", "--output", f"{tmp_path}/out"]) == 0
    every, joined = json.loads((tmp_path / "out" / "results.json").read_text())["scores"]["rows"]
    assert 0.4 < joined["share"] < 0.6
    assert joined["paths"] == joined["snow"] == 1
    assert every["integrated"] > 0.9 > max(every["y only"], every["composed"], every["paths"])
