"""`--min-precision`: its statistics against exact sums and simulations, and each method's promise."""

import re

import numpy as np
import pytest
from scipy.stats import binomtest

from linker_spark.evidence.sources import open_sources
from linker_spark.models.guarantee import (
    Candidates,
    PrecisionNotPromisedError,
    allowing_for_refit,
    choose_with_guarantee,
)
from linker_spark.models.training import train_model
from tests.models.test_learning import chains, listed
from tests.models.zoo import labelled


def candidates(*counts, weight=1.0):
    true, false = np.array(counts).T
    return Candidates(true, false, 2 * int(true.max()), weight)


@pytest.mark.parametrize(("true", "false"), [(21, 0), (22, 0), (36, 1), (37, 1), (188, 12), (183, 17)])
def test_a_lone_candidate_gets_the_exact_binomial_test(true, false):
    expected = binomtest(true, true + false, 0.9, alternative="greater").pvalue < 0.1
    assert candidates((true, false)).passing(0.9).tolist() == [expected]


def test_the_luckiest_of_many_worthless_candidates_passes_once_in_ten_runs():
    """Every cut has a precision just under 0.8. Tested each on its own, one would pass in a third of runs."""
    sizes, runs = np.arange(12, 200, 12), 500
    errors = (np.random.default_rng(1).random((runs, 200)) < 0.201).cumsum(axis=1)[:, sizes - 1]
    passed = sum(Candidates(sizes - false, false, 200).passing(0.8).any() for false in errors)
    assert 0.05 < passed / runs < 0.125


def test_a_prevalence_asks_for_the_plain_precision_that_gives_p_in_use():
    # With each false pair standing for 9, a precision of 0.5 in use is 0.9 as labelled.
    for counts in [(21, 0), (22, 0), (188, 12), (183, 17)]:
        assert candidates(counts, weight=9).passing(0.5) == candidates(counts).passing(0.9)


def test_a_refitted_model_that_accepts_more_false_pairs_is_charged_for_them():
    tested = allowing_for_refit(np.array([50, 60]), np.array([0, 1]), np.array([[52, 0], [90, 30]]))
    assert Candidates(*tested, 100).best(0.85) == 0


def test_a_refusal_s_advice_is_true():
    counts = np.array([(19, 1), (57, 3), (70, 30)])
    with pytest.raises(PrecisionNotPromisedError) as refusal:
        choose_with_guarantee(candidates(*counts), 0.92, 200)
    promise, more = re.search(r"--min-precision (0\.\d+),.* about ([\d,]+) more", str(refusal.value)).groups()
    assert candidates(*counts).best(float(promise)) == 1
    assert candidates(*counts).best(float(promise) + 0.01) is None
    multiple = 1 + int(more.replace(",", "")) // 200
    assert candidates(*counts * (multiple + 1)).best(0.92) is not None
    assert candidates(*counts * (multiple // 4)).best(0.92) is None
    with pytest.raises(PrecisionNotPromisedError, match="More labels alone are unlikely"):
        choose_with_guarantee(candidates(*counts), 0.97, 200)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Type a is right 95 times in 100, b 70 times and c 20 times."""
    shares = {"a": 19, "b": 14, "c": 4}
    examples = [([[key]], n % 20 < right) for key, right in shares.items() for n in range(200)]
    return chains(tmp_path_factory.mktemp("graded") / "g", examples)


def fit(method, graph, rows, **options):
    own = {"whitelist": {"match": "shortest"}, "hybrid": {"vectors": "none", "reader": "none"}}
    return train_model(
        method, labelled(rows), None, open_sources(graphs=[graph]), **own.get(method, {}) | options
    )


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ({"min_precision": 0.9}, "a"),
        ({"min_precision": 0.82}, "a"),  # a and b have 0.825, which so few pairs cannot show
        ({"min_precision": 0.78}, "ab"),
        ({"min_precision": 0.7, "prevalence": 0.3}, "a"),
    ],
)
def test_a_whitelist_takes_the_most_recall_that_it_can_promise(graded, options, keys):
    trained = fit("whitelist", *graded, **options)
    assert listed(trained) == {"^-label->", "<-label-$", *(f"-{key}->" for key in keys)}
    scores = trained.training["cross_validated"]
    assert scores["precision_interval"][0] < scores["precision"] < scores["precision_interval"][1]
    assert scores["precision"] >= options["min_precision"]


@pytest.mark.parametrize("method", ["whitelist", "weighted", "hybrid"])
def test_what_a_refusal_offers_is_granted_and_repeats_prove_nothing(graded, method):
    graph, rows = graded
    few = [row for start in (0, 200, 400) for row in rows[start : start + 20]]
    refusals = []
    for given in (few, few * 25):
        with pytest.raises(PrecisionNotPromisedError, match="These 60 labelled pairs cannot") as refusal:
            fit(method, graph, given, min_precision=0.9)
        refusals.append(str(refusal.value))
    assert refusals[0] == refusals[1]
    offered = float(re.search(r"--min-precision (0\.\d+)", refusals[0])[1])
    assert fit(method, graph, few, min_precision=offered).training["guarantee"]["precision"] == offered


def test_repeats_do_not_narrow_the_cross_validated_interval(graded):
    graph, rows = graded
    once, often = (fit("whitelist", graph, rows[::7] * times).training for times in (1, 25))
    expected = once["cross_validated"]["precision_interval"]
    assert often["cross_validated"]["precision_interval"] == pytest.approx(expected)


def test_types_that_occur_once_promise_nothing(tmp_path):
    examples = [([[f"k{n}"]], n % 2 == 0) for n in range(40)]
    with pytest.raises(PrecisionNotPromisedError, match="cannot promise any precision"):
        fit("whitelist", *chains(tmp_path / "g", examples), min_precision=0.5)
