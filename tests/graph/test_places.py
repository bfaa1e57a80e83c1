"""`located-in` on WordNet keeps to places."""

import pickle

import pandas as pd

from linker_spark.cli.main import main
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


def test_predict_explain_and_expand_keep_to_places(tmp_path):
    predictor = Predictor("located-in")
    assert [pair for pair in PLACES + OTHER_PARTS if predictor.explain(*pair).prediction] == PLACES
    pairs = write(tmp_path, "pairs.tsv", "".join(f"{x}\t{y}\n" for x, y in PLACES + OTHER_PARTS))
    assert (
        main(["predict", "--model", "located-in", "--pairs", str(pairs), "--output", str(tmp_path / "p")])
        == 0
    )
    answers = pd.read_csv(tmp_path / "p" / "predictions.tsv", sep="\t")["prediction"].tolist()
    assert answers == [True] * len(PLACES) + [False] * len(OTHER_PARTS)
    terms = ["--term", "France", "car", "--side", "y"]
    assert main(["expand", "--model", "located-in", *terms, "--output", str(tmp_path / "e")]) == 0
    [listed] = (pd.read_csv(file, sep="\t") for file in (tmp_path / "e").glob("*.tsv"))
    assert set(listed["y"].str.lower()) == {"france"} and "paris" in set(listed["x"])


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
