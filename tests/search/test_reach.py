import pyarrow as pa
import pytest

from linker_spark.search.kernel.frontiers import X, Y
from linker_spark.search.reach import reachable_terms
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from tests.search.small_graphs import Facts, pair_table

NAMING = {"^-label->", "<-label-$"}


@pytest.mark.parametrize(
    ("given", "side", "naming", "max_length", "expected"),
    [
        ("id:Animal", Y, set(), 8, {"id:Cat", "id:Feline", "id:Nameless"}),
        ("id:Animal", Y, set(), 1, {"id:Feline", "id:Nameless"}),
        ("id:Animal", Y, NAMING, 8, {"animal", "cat", "feline", "id:Nameless"}),
        ("id:Cat", X, set(), 8, {"id:Feline", "id:Animal"}),
        ("animal", Y, NAMING, 8, {"animal", "cat", "feline"}),
    ],
)
def test_what_lies_under_a_concept_is_listed_by_name_or_else_by_key(
    tmp_path, given, side, naming, max_length, expected
):
    edges = [
        ("id:Cat", "is", "id:Feline"),
        ("id:Feline", "is", "id:Animal"),
        ("id:Nameless", "is", "id:Animal"),
    ]
    edges += [(name.lower(), "label", f"id:{name}") for name in ("Cat", "Feline", "Animal")]
    searcher = Searcher(Facts(edges).store(tmp_path / "graph"))
    settings = SearchSettings(max_length, edge_types=frozenset({"-is->", "$", "same concept", *naming}))
    pieces = reachable_terms(searcher, pa.array([given]), side, settings)
    assert {term for _, terms in pieces for term in terms.to_pylist()} == expected
    pairs = pair_table([(given, other) if side == X else (other, given) for other in expected])
    assert searcher.connects(pairs, settings).all()
