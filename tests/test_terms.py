import unicodedata

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linker_spark.search.ends import find_ends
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
        ("كَتَبَ", "كتب"),
        ("أحمد", "احمد"),
        ("שָׁלוֹם", "שלום"),
        ("łódź", "lodz"),
        ("straße", "strasse"),
        ("hawai\u02bbi", "hawaii"),
        ("co\u00adop", "coop"),
        ("कुल", "कुल"),
        (None, None),
    ],
)
def test_fold(term, folded):
    assert fold(pa.array([term], pa.string())).to_pylist() == [folded]


@pytest.mark.parametrize(
    ("term", "stored_fold", "query"),
    [("łódź", "łodz", "łódz"), ("große straße", None, "große-straße"), ("أبو ظبي", None, "أبو-ظبي")],
)
def test_a_graph_that_folded_accents_alone_matches_as_it_did(term, stored_fold, query):
    def candidates(texts):
        node = pa.table({"id": [7], "key": [term], "term": [term]})
        return node[: int(not {term, stored_fold}.isdisjoint(texts.to_pylist()))]

    assert find_ends(pa.table({"x": [query], "y": [query]}), candidates, False).nodes.tolist() == [7]


@given(st.text(st.characters(codec="ascii"), max_size=8))
def test_ascii_folds_by_the_rules_of_any_other_text(text):
    plain, accented = fold(normalise(pa.array([f"e{text}", f"é{text}"]))).to_pylist()
    assert plain == accented
