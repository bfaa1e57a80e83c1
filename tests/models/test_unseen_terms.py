"""Methods that read the terms themselves: their score on new terms, and their hold on their vectors."""

import numpy as np
import pytest

from linker_spark.errors import LinkerError
from linker_spark.evaluation.scoring import evaluate
from linker_spark.evidence.sources import open_sources
from linker_spark.inference.predictor import Predictor
from linker_spark.models.training import train_model
from linker_spark.models.unseen_terms import lexical_folds, term_groups
from tests.models.zoo import labelled, linker, write_rows
from tests.search.small_graphs import pair_table

METHODS = ["hybrid", "concat", pytest.param("terms-only", marks=pytest.mark.text)]
# Every pair of one y has one label.
ROWS = [(f"x{n}", f"y{n % 48}", n % 2 == 0) for n in range(720)]


def write_vectors(file, signal, seed=0):
    """Random vectors. With a `signal`, one direction of y's also tells its label."""
    terms = sorted({term for row in ROWS for term in row[:2]})
    vectors = np.random.default_rng(seed).normal(size=(len(terms), 64))
    vectors[:, 0] += [signal * (-1) ** int(term[1:]) * (term[0] == "y") for term in terms]
    file.write_text("".join(f"{t} {' '.join(map(str, v))}\n" for t, v in zip(terms, vectors, strict=True)))
    return file


def train(method, vectors, **options):
    if method == "terms-only":
        pytest.importorskip("torch")
    options |= {"vectors": str(vectors)} | ({"reader": "none"} if method == "hybrid" else {})
    return train_model(method, labelled(ROWS), None, open_sources(), **options)


def test_no_fitted_pair_shares_a_term_with_a_scored_one():
    pairs = [(f"t{x}", f"t{y}") for x, y in np.random.default_rng(0).integers(40, size=(400, 2))]
    folds = list(lexical_folds(term_groups(pair_table(pairs), seed=0)))
    assert len(folds) == 4
    for fitted, held in folds:
        terms = {term for row in held for term in pairs[row]}
        assert terms.isdisjoint(term for row in fitted for term in pairs[row])


@pytest.mark.parametrize("method", METHODS)
def test_the_score_on_unseen_terms_tells_memorising_from_learning(tmp_path, method):
    memorised = train(method, write_vectors(tmp_path / "noise.txt", signal=0))
    usual = memorised.training.get("cross_validated") or memorised.training["validation"]
    assert min(usual["precision"], usual["recall"]) > 0.9
    assert memorised.training["unseen_terms"]["f1"] < 0.75
    assert memorised.training["unseen_terms"]["rows"] >= 50
    # The network leans on a correction to each known term, even where the vectors would do.
    learned = train(method, write_vectors(tmp_path / "signal.txt", signal=16))
    assert learned.training["unseen_terms"]["f1"] > (0.8 if method == "terms-only" else 0.9)


@pytest.mark.parametrize("method", METHODS)
def test_a_model_keeps_its_promise_and_refuses_changed_vectors(tmp_path, method):
    vectors = write_vectors(tmp_path / "vectors.txt", signal=16)
    trained = train(method, vectors, min_precision=0.9)
    assert "promises a precision of 0.9 on new pairs" in trained.describe()[-1]
    trained.save(tmp_path / "model")
    assert evaluate(Predictor(tmp_path / "model"), labelled(ROWS)).metrics["precision"] >= 0.9
    write_vectors(vectors, signal=16, seed=1)
    with pytest.raises(LinkerError, match=r"vectors\.txt has changed since the model was trained"):
        Predictor(tmp_path / "model").explain("x0", "y0")


def test_train_prints_both_scores_and_says_which_precision_is_reweighted(tmp_path, capsys):
    write_rows(tmp_path / "data" / "train.tsv", ROWS)
    vectors = write_vectors(tmp_path / "vectors.txt", signal=16)
    flags = ["--method", "concat", "--vectors", vectors, "--prevalence", 0.2, "--min-precision", 0.8]
    assert linker("train", "--dataset", tmp_path / "data", "--output", tmp_path / "model", *flags) == 0
    lines = [line for line in capsys.readouterr().out.splitlines() if "precision" in line]
    assert [line.split()[0] for line in lines] == ["Cross-validated", "On", "As"]
    assert all("reweighted to a prevalence of 0.2" in line or "plain precision" in line for line in lines)
