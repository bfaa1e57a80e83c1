import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linker_spark.terms import fold, normalise, normalise_queries


@given(st.lists(st.text(st.characters(exclude_categories=["Cs", "Cn"])), max_size=5))
def test_normalise_follows_its_definition(texts):
    expected = [
        " ".join(unicodedata.normalize("NFKC", text).lower().replace("_", " ").split()) for text in texts
    ]
    assert normalise(pa.array(texts, pa.string())).to_pylist() == expected


def test_a_concepts_key_keeps_its_spelling():
    assert normalise_queries(pa.array([" id:Red_Meat ", "Red_Meat", None])).to_pylist() == [
        "id:Red_Meat",
        "red meat",
        None,
    ]


@pytest.mark.parametrize(
    ("term", "folded"),
    [
        ("beyoncé", "beyonce"),
        ("st. ann's", "st anns"),
        ("x–ray", "x ray"),
        ("c#", "c#"),
        ("c++", "c++"),
        ("ガス", "ガス"),
        (None, None),
    ],
)
def test_fold(term, folded):
    assert fold(pa.array([term], pa.string())).to_pylist() == [folded]
