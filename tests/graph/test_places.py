"""`located-in` on WordNet keeps to places."""

import pickle

import pytest

from linker_spark.evidence.sources import Sources, default_sources
from linker_spark.graph.store import open_graph
from linker_spark.inference.predictor import Predictor
from linker_spark.models.whitelist.files import read_whitelist, ready_made, sources_for
from tests.readers.reading import write

PLACES = [("Paris", "France"), ("Paris", "Europe"), ("Nile", "Egypt"), ("Eiffel Tower", "France")]
OTHER_PARTS = [
    ("engine", "car"),
    ("wheel", "car"),
    ("finger", "hand"),
    ("barb", "arrowhead"),
    ("Genesis", "Torah"),
]


@pytest.mark.parametrize(("x", "y"), PLACES + OTHER_PARTS)
def test_only_a_part_of_a_place_is_located_in_it(tmp_path, x, y):
    model = write(tmp_path, "list", "^-WN_to_sense->\n-WN_LOCATED_IN->\n<-WN_to_sense-$\n")
    assert Predictor(model, graphs=["wordnet#places"]).holds(x, y) == ((x, y) in PLACES)


def test_only_a_whitelist_that_lists_the_type_gets_it_and_an_executor_does_too():
    stored = open_graph("wordnet")
    for name, has_places in (("located-in", True), ("part-of", False)):
        sources = Sources(sources_for(read_whitelist(ready_made()[name]), default_sources()))
        graph = pickle.loads(pickle.dumps(sources)).graph("wordnet")
        assert (graph.fingerprint != stored.fingerprint) == has_places
        assert ("WN_LOCATED_IN" in graph.edge_types["key"].to_pylist()) == has_places


def test_spark_reads_the_added_edges_too(spark):
    graph = open_graph("wordnet#places")
    added = graph.read(spark, "edges").where(f"type = {len(graph.edge_types) - 1}")
    assert (
        3000 < added.count() == len(graph.added_edges()) < graph.manifest["edges_by_type"]["WN_PART_HOLONYM"]
    )
