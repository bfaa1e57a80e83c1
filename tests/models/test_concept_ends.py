"""A pair gets one answer, whether its ends are given by name or by key."""

import json
from itertools import product

import pytest

from linker_spark.evidence.sources import open_sources
from linker_spark.inference.predictor import Predictor
from linker_spark.models.training import train_model
from linker_spark.pipelines.expand import expand
from tests.models.test_learning import chains
from tests.models.zoo import labelled

EXAMPLES = [(["a"], True), (["aaa"], True), (["b"], False), (["aaaa"], False), (["a" * 5], False)] * 6
FORMS = list(product([False, True], repeat=2))


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return chains(tmp_path_factory.mktemp("ends") / "g", EXAMPLES)


def written(rows, x_by_key, y_by_key):
    return [
        (f"id:{x.upper()}" if x_by_key else x, f"id:{y.upper()}" if y_by_key else y, label)
        for x, y, label in rows
    ]


def answers(model, rows):
    predictor = Predictor(model)
    said = [predictor.predict(labelled(written(rows, *form)))["prediction"].to_pylist() for form in FORMS]
    assert said == [[predictor.holds(x, y) for x, y, _ in written(rows, *form)] for form in FORMS]
    return said


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("match", ["listed", "shortest"])
def test_every_form_of_a_pair_gets_the_answer_that_was_learned(world, form, match):
    graph, rows = world
    trained = train_model(
        "whitelist",
        labelled(written(rows, *form)),
        None,
        open_sources(graphs=[graph]),
        match=match,
        beta2=2 if match == "shortest" else None,
    )
    # Only `listed` can limit a path's length.
    expected = [label if match == "listed" else paths != ["b"] for paths, label in EXAMPLES[:5]]
    assert answers(trained, rows[:5]) == [expected] * 4


def test_a_model_of_keys_expands_a_key_into_terms(world, tmp_path):
    graph, rows = world
    trained = train_model(
        "whitelist", labelled(written(rows, True, True)), None, open_sources(graphs=[graph])
    )
    expand(trained, tmp_path / "out", terms=["id:X1"])
    assert "id:X1\ty1\t" in (tmp_path / "out" / "pairs.tsv").read_text()


def test_a_stored_model_of_keys_that_lists_no_naming_step_answers_by_name(world, tmp_path):
    graph, rows = world
    by_key = labelled(written(rows, True, True))
    train_model("whitelist", by_key, None, open_sources(graphs=[graph])).save(tmp_path / "model")
    file = tmp_path / "model" / "model.json"
    stored = json.loads(file.read_text())
    del stored["parameters"]["lengths_by_name"]
    stored["parameters"] |= {"whitelist": {"small": ["-a->"]}, "max_length": {"small": 3}}
    file.write_text(json.dumps(stored))
    assert answers(tmp_path / "model", rows[:5]) == [[label for _, label in EXAMPLES[:5]]] * 4
