"""An override holds under every spelling that the model reads as its terms."""

from itertools import product

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linker_spark.evidence.sources import Source
from linker_spark.inference.predictor import Predictor
from linker_spark.models.base import BINARY
from linker_spark.models.trained import TrainedModel
from linker_spark.models.whitelist.model import Whitelist
from linker_spark.pipelines.expand import expand
from tests.search.small_graphs import Facts

KINDS = [
    ("dog", "person"),
    ("dog", "animal"),
    ("hot dog", "person"),
    ("gun", "weapon"),
    ("café", "place"),
    ("glass", "thing"),
    ("glasses", "thing"),
    ("cat", "person"),
]
FIXED = {
    ("dog", "person"): "false",
    ("toy gun", "weapon"): "false",
    ("cafe", "place"): "false",
    ("glass", "thing"): "false",
    ("cats", "person"): "false",
    ("ghost", "thing"): "true",
}
TERMS = sorted({term for pair in KINDS for term in pair})
SPELLINGS = [
    "dogs",
    "big dog",
    "dóg",
    "hot dogs",
    "toy gun",
    "cafe",
    "cats",
    "ghost",
    "ghosts",
    "persons",
    "things",
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    edges = [(f"id:{x}", "is", f"id:{y}") for x, y in KINDS] + [
        (term, "label", f"id:{term}") for term in TERMS
    ]
    graph = Facts(edges).store(tmp_path_factory.mktemp("kinds") / "graph", folded={"café": "cafe"})
    whitelist = Whitelist(frozenset(("", step) for step in ("$", "^-label->", "-is->", "<-label-$")))
    return TrainedModel(whitelist, BINARY, [Source(graph.resource, {"word_forms": "head"})], overrides=FIXED)


@pytest.mark.parametrize(
    ("x", "y", "holds"),
    [
        ("dogs", "person", False),
        ("Dogs", "persons", False),
        ("big dog", "person", False),
        ("dóg", "person", False),
        ("dogs", "animal", True),
        ("hot dogs", "person", True),
        ("toy gun", "weapon", False),
        ("gun", "weapon", True),
        ("café", "place", False),
        ("glasses", "thing", True),
        ("cat", "person", False),
        ("ghosts", "things", True),
    ],
)
def test_an_override_follows_the_reading_of_its_terms(model, x, y, holds):
    predictor = Predictor(model)
    assert (predictor.holds(x, y), predictor.explain(x, y).prediction) == (holds, holds)


@pytest.mark.parametrize("side", "xy")
def test_expand_agrees_with_predict_on_terms_that_need_a_fallback(model, side, tmp_path):
    given = [*TERMS, *SPELLINGS]
    expand(model, tmp_path / "out", terms=given, side=side)
    listed = {(row["x"], row["y"]) for row in pq.read_table(tmp_path / "out" / "pairs").to_pylist()}
    asked = sorted(listed | set(product(given, TERMS) if side == "x" else product(TERMS, given)))
    answers = Predictor(model).predict_terms(*map(pa.array, zip(*asked, strict=True)))["prediction"]
    assert listed == {pair for pair, holds in zip(asked, answers.to_pylist(), strict=True) if holds}
    assert ("dogs", "animal") in listed if side == "x" else ("cat", "persons") not in listed
