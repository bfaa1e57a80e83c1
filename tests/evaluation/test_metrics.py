import numpy as np
import pytest
from scipy.stats import binomtest

from linker_spark.models.scores import classification_scores, precision_interval, threshold_counts


@pytest.mark.parametrize(("true", "false"), [(0, 4), (9, 0), (85, 15)])
def test_the_interval_is_wilsons(true, false):
    expected = binomtest(true, true + false).proportion_ci(method="wilson")
    assert precision_interval(true, false) == pytest.approx(list(expected), abs=1e-6)


def test_many_classes_are_weighted_by_support():
    scores = classification_scores(np.array([0, 0, 0, 1, 2]), np.array([0, 0, 1, 1, 1]), ["a", "b", "c"])
    assert scores["precision"] == pytest.approx((3 * 1 + 1 / 3) / 5)
    assert scores["f1"] == pytest.approx((3 * 0.8 + 0.5) / 5)
    assert scores["confusion"] == [[2, 1, 0], [0, 1, 0], [0, 1, 0]]


def test_accepting_nothing_scores_zero():
    scores = classification_scores(np.array([0, 1]), np.array([0, 0]), ["false", "true"])
    assert (scores["precision"], scores["recall"], scores["f1"]) == (0, 0, 0)


def test_equal_scores_share_a_threshold():
    counts = threshold_counts(np.array([0.2, 0.9, 0.2, 0.5]), np.array([1, 1, 0, 0]))
    assert [column.tolist() for column in counts] == [[0.9, 0.5, 0.2], [1, 1, 2], [0, 1, 2]]
