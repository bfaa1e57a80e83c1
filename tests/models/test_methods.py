"""The weighted model, the baselines, and what the interface promises a new method."""

import gzip
import math
import shutil
import subprocess
import sys

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import approx_fprime

from linker_spark import schemas
from linker_spark.errors import LinkerError
from linker_spark.evaluation.scoring import evaluate
from linker_spark.evidence.sources import open_sources
from linker_spark.graph.store import open_graph
from linker_spark.inference.predictor import Predictor
from linker_spark.io.storage import locate
from linker_spark.models import registry
from linker_spark.models.base import Model, Predictions
from linker_spark.models.baselines.taxonomy import wordnet_taxonomy
from linker_spark.models.baselines.weighted import PathDesign, Weighted
from linker_spark.models.smooth_f import LinearDesign, smoothed_f
from linker_spark.models.trained import load_model
from linker_spark.models.training import prepare_training, train_model
from linker_spark.pairs.datasets import open_dataset
from tests.models.zoo import GROUPS, group_rows, labelled, linker, write_rows


@pytest.mark.parametrize("kind", ["max", "sum", "linear"])
def test_gradients_of_smoothed_f_match_finite_differences(zoo, kind):
    sources, random = open_sources(paths=[zoo.paths]), np.random.default_rng(0)
    training = prepare_training(Weighted, open_dataset(zoo.dataset).train, None, sources, 0, {})
    evidence = training.examples.evidence
    design = PathDesign(Weighted.choose_settings(training) | {"pooling": kind}, evidence)
    design = LinearDesign(random.normal(size=(len(evidence), 4))) if kind == "linear" else design
    true, false = random.integers(3, size=(2, len(evidence)))
    weights = random.normal(size=design.width)
    probabilities, gradient = design.forward(weights)
    expected = approx_fprime(weights, lambda w: smoothed_f(design.forward(w)[0], true, false, 0.3)[0])
    assert gradient(smoothed_f(probabilities, true, false, 0.3)[1]) == pytest.approx(expected, abs=1e-6)


def test_smoothed_f_of_certain_answers_is_f():
    score, _ = smoothed_f(np.array([1, 1, 0, 0]), np.array([3, 0, 1, 0]), np.array([0, 2, 0, 5]), 0.5)
    precision, recall = 3 / 5, 3 / 4
    assert score == pytest.approx(1.5 * precision * recall / (0.5 * precision + recall))


@pytest.mark.parametrize("flags", [["--pooling", "max"], ["--pooling", "sum"], ["--min-precision", 0.9]])
def test_the_weighted_model_learns_and_shows_its_path(zoo, tmp_path, flags):
    assert zoo.train(tmp_path / "model", "--method", "weighted", *flags) == 0
    metrics = zoo.evaluate(tmp_path / "model", tmp_path / "out")
    assert metrics["precision"] == 1
    assert metrics["recall"] >= 0.8
    predictor = Predictor(tmp_path / "model")
    assert "-is->" in predictor.explain("lion9", "mammal9").answer.path
    assert predictor.explain("lion9", "unicorn").answer.reason == "unknown term: unicorn"


@pytest.mark.parametrize("method", ["concat", "diff", "dot"])
def test_vector_baselines_need_no_paths(tmp_path, method):
    random = np.random.default_rng(0)
    centres = {"a": [1, 0, 0], "b": [1, 0.5, 0], "c": [0, 0, 1]}
    vectors = [(f"{k}{n}", *random.normal(centre, 0.05)) for k, centre in centres.items() for n in range(20)]
    (tmp_path / "vectors.txt").write_text("".join(" ".join(map(str, row)) + "\n" for row in vectors))
    rows = [(f"a{n}", f"{kind}{n}", kind == "b") for n in range(15) for kind in "bc"]
    write_rows(tmp_path / "data" / "train.tsv", rows)
    flags = ["--method", method, "--vectors", tmp_path / "vectors.txt", "--output", tmp_path / "model"]
    assert linker("train", "--dataset", tmp_path / "data", *flags) == 0
    predictor = Predictor(tmp_path / "model")
    assert [predictor.explain("a19", y).prediction for y in ("b18", "c18")] == [True, False]


@pytest.mark.slow
def test_resnik_by_structure_agrees_with_networkx():
    graph = open_graph("wordnet")
    keys = dict(enumerate(graph.edge_types["key"].to_pylist()))
    nodes = (graph.folder / "nodes").read_table(schemas.NODES).to_pylist()
    edges = [
        (e["src"], e["dst"], keys[e["type"]])
        for e in (graph.folder / "edges").read_table(schemas.EDGES).to_pylist()
    ]
    upwards = nx.DiGraph((src, dst) for src, dst, key in edges if key.endswith("HYPERNYM"))
    upwards.add_nodes_from(node["id"] for node in nodes)
    nouns = sum(node["kind"] == "concept" and node["key"].endswith("-n") for node in nodes)
    terms = {node["term"]: node["id"] for node in nodes}

    def above(term):
        senses = [dst for src, dst, key in edges if src == terms[term] and key == "WN_to_sense"]
        return set(senses).union(*(nx.descendants(upwards, sense) for sense in senses))

    pairs = [("oak", "birch"), ("violin", "cello"), ("oak", "cello")]
    expected = [
        max(math.log(nouns / (1 + len(nx.ancestors(upwards, c)))) for c in above(x) & above(y))
        for x, y in pairs
    ]
    table = pa.table({"x": [x for x, _ in pairs] + ["qqq"], "y": [y for _, y in pairs] + ["oak"]})
    taxonomy = wordnet_taxonomy()
    values, names = taxonomy.most_informative(table, taxonomy.information(None))
    assert values == pytest.approx([*expected, 0])
    assert names[1::2] == ["bowed_stringed_instrument.n.01", None]


def test_resnik_keeps_its_counts_with_the_model(tmp_path):
    counts = tmp_path / "ic.dat.gz"
    counts.write_bytes(
        gzip.compress(b"wnver::x\n1740n 1000 ROOT\n1930n 900\n2684n 900\n3553n 900\n2137n 900\n")
    )
    rows = [
        ("oak", "birch", True),
        ("violin", "cello", True),
        ("oak", "cello", False),
        ("violin", "idea", False),
    ]
    trained = train_model(
        "resnik", labelled(rows), None, open_sources(), information_content=str(counts), regularization=0
    )
    trained.save(tmp_path / "model")
    counts.write_text("wnver::x\n1740n many\n")
    assert Predictor(tmp_path / "model").predict(labelled(rows))["prediction"].to_pylist() == [
        True,
        True,
        False,
        False,
    ]
    assert np.array_equal(load_model(tmp_path / "model").model.weights, trained.model.weights)
    with pytest.raises(LinkerError, match="line 2"):
        wordnet_taxonomy().information(locate(shutil.move(counts, tmp_path / "ic.dat")))


class FirstLetter(Model):
    """says that a pair's class is the first letter of x"""

    method = "first-letter"
    many_classes = True
    needs_paths = False
    pairs_per_task = 40

    def __init__(self, classes):
        self.classes = classes

    @classmethod
    def fit(cls, training):
        return cls(training.classes)

    def predict(self, evidence):
        labels = np.array([self.classes.index(x[0]) for x in evidence.pairs["x"].to_pylist()])
        return Predictions(labels, np.eye(len(self.classes))[labels])

    def save(self, folder):
        return {"classes": self.classes}

    @classmethod
    def load(cls, parameters, folder):
        return cls(parameters["classes"])


def test_a_new_method_is_one_class_and_may_have_many_classes(tmp_path, monkeypatch):
    monkeypatch.setitem(registry.all_methods(), FirstLetter.method, FirstLetter)
    file = labelled(
        [(x, y, "c" if x[0] == "p" else x[0]) for n in GROUPS for x, y, _ in group_rows(n)]
        + [("p", "q", "p")]
    )
    train_model(FirstLetter.method, file, None, open_sources()).save(tmp_path / "model")
    evaluation = evaluate(Predictor(tmp_path / "model"), file)
    assert evaluation.metrics["recall"] == pytest.approx(1 - 12 / 133)
    assert evaluation.metrics["classes"]["p"]["precision"] == pytest.approx(1 / 13)
    pairs = write_rows(tmp_path / "pairs.tsv", [("cat", "x", "c"), ("lion", "x", "l"), ("paw", "x", "c")])
    assert (
        linker("evaluate", "--model", tmp_path / "model", "--pairs", pairs, "--output", tmp_path / "out") == 0
    )
    assert "Confusion matrix" in (tmp_path / "out" / "report.html").read_text()


def test_finding_the_methods_imports_nothing_heavy():
    script = (
        "import sys; from linker_spark.models.registry import all_methods; all_methods()\n"
        "print(*{'pyspark', 'pandas', 'torch', 'scipy', 'numba', 'spacy'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""
    )
