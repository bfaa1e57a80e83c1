import random
from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from linker_spark.evaluation.scoring import evaluate
from linker_spark.evidence.sources import open_sources
from linker_spark.inference.predictor import Predictor
from linker_spark.models.hybrid.chains import Links
from linker_spark.models.training import train_model
from tests.models.zoo import labelled
from tests.search.small_graphs import Facts, pair_table


@pytest.mark.parametrize("seed", range(5))
def test_chains_are_the_two_step_walks_through_other_labelled_pairs(seed):
    draw, terms = random.Random(seed), [f"t{i}" for i in range(14)]
    labels = {(x, y): draw.randrange(3) for x in terms for y in terms if draw.random() < 0.4}
    known = pair_table(list(labels))
    rows = zip(known["x"].to_pylist(), known["y"].to_pylist(), strict=True)
    links = Links.of(known, np.eye(3)[[labels[pair] for pair in rows]])

    def steps(a, b):
        return [2 * labels[pair] + against for against, pair in enumerate([(a, b), (b, a)]) if pair in labels]

    asked = pair_table([(x, y) for x in [*terms, "new"] for y in [*terms, "new"]])
    expected = Counter(
        (row, middle, first * 6 + second)
        for row, (x, y) in enumerate(zip(asked["x"].to_pylist(), asked["y"].to_pylist(), strict=True))
        for middle in terms
        if len({x, middle, y}) == 3
        for first in steps(x, middle)
        for second in steps(middle, y)
    )
    found = np.column_stack(links.chains(asked)).tolist()
    assert Counter((row, links.terms[middle], kind) for row, middle, kind in found) == expected


def test_a_transitive_relation_is_learned_from_its_own_labels(tmp_path):
    draw = random.Random(0)
    rows = [(f"g{g} {a}", f"g{g} {b}", a < b) for g in range(12) for a, b in permutations(range(9), 2)]
    draw.shuffle(rows)
    sources = open_sources(graphs=[Facts([("a", "is", "b")]).store(tmp_path / "graph")])
    options = {"vectors": "none", "reader": "none"}
    train_model("hybrid", labelled(rows[:700]), None, sources, **options).save(tmp_path / "model")
    evaluation = evaluate(Predictor(tmp_path / "model"), labelled(rows[700:]))
    far = [row for row, (x, y, _) in enumerate(rows[700:]) if abs(int(x[-1]) - int(y[-1])) > 2]
    assert np.mean([evaluation.answer(row).prediction == rows[700 + row][2] for row in far]) > 0.95
    (x, y, _), reason = rows[700 + far[0]], evaluation.answer(far[0]).reason
    assert reason.startswith("decided by labelled pairs")
    assert f": {x} " in reason and reason.endswith(f" {y}")


def test_new_terms_are_not_taken_for_unrelated_because_they_have_no_chain(tmp_path):
    """Among the training pairs, just the true ones have chains. The graph also tells them, less surely."""
    draw = random.Random(0)
    kin = [(f"g{g} {a}", f"g{g} {b}") for g in range(22) for a, b in permutations(range(5), 2)]
    strangers = [(f"s{n}", f"t{n}") for n in range(400)]
    known = [pair for pair in kin if draw.random() < 0.9] + [
        pair for pair in strangers if draw.random() < 0.1
    ]
    sources = open_sources(graphs=[Facts([(x, "kin", y) for x, y in known]).store(tmp_path / "graph")])
    rows = [(*pair, True) for pair in kin[:400]] + [(*pair, False) for pair in strangers]
    predictor = Predictor(train_model("hybrid", labelled(rows), None, sources, vectors="none", reader="none"))
    assert "labelled pairs" in predictor.trained.describe()[0]
    assert all(predictor.holds(x, y) for x, y in kin[400:] if (x, y) in known)
