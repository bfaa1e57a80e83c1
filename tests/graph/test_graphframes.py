import networkx as nx
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from linker_spark.graph.frames import from_graphframe, load_graphframes, to_graphframe
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from tests.graph.test_build import as_text, random_triples, with_labels
from tests.readers.reading import build_text, stored_edges

pytest.importorskip("graphframes")
pytestmark = [pytest.mark.graphframes, pytest.mark.slow]

TRIPLES = random_triples(3, nodes=40, edges=36)
REFERENCE = nx.MultiGraph((src, dst) for src, _, dst in with_labels(TRIPLES))


@pytest.fixture(scope="module")
def graph(spark, tmp_path_factory):
    return build_text(tmp_path_factory.mktemp("frames"), "triples", as_text(TRIPLES))


def test_a_graph_comes_back_from_graphframes_unchanged(graph, tmp_path):
    assert from_graphframe(to_graphframe(graph), tmp_path / "g", index=False).fingerprint == graph.fingerprint


def test_our_paths_are_those_of_its_bfs(spark, graph):
    frame = to_graphframe(graph)
    along = frame.edges.select("src", "dst", F.concat(F.lit("-"), "key", F.lit("->")).alias("step"))
    against = frame.edges.select("dst", "src", F.concat(F.lit("<-"), "key", F.lit("-")))
    both_ways = load_graphframes(spark)(frame.vertices.cache(), along.union(against).cache())
    terms = sorted(node for node in REFERENCE if node.islower())
    distances = dict(nx.all_pairs_shortest_path_length(REFERENCE))
    for length in (3, 4, 5):
        pairs = [(x, y) for x in terms for y in terms if distances[x].get(y) == length]
        ours = Searcher(graph).search(pa.table(list(zip(*pairs, strict=True)), ["x", "y"]), SearchSettings())
        rows = ours.paths.to_pylist()
        x, y = max(pairs, key=lambda pair: sum((row["x"], row["y"]) == pair for row in rows))
        theirs = both_ways.bfs(f"term = '{x}'", f"term = '{y}'").collect()
        assert {tuple(row[f"e{i}"].step for i in range(length)) for row in theirs} == {
            tuple(row["steps"]) for row in rows if (row["x"], row["y"]) == (x, y)
        }


def test_anyones_graphframe_can_be_stored_and_searched(spark, tmp_path):
    vertices = spark.createDataFrame([(1, "Alice_B"), (2, "Bob"), (3, None)], "id int, name string")
    edges = spark.createDataFrame([(1, 3, "follows"), (2, 3, None)], "src int, dst int, relationship string")
    graph = from_graphframe(load_graphframes(spark)(vertices, edges), tmp_path / "g")
    assert stored_edges(graph) == [
        ("1", "follows", "3"),
        ("2", "edge", "3"),
        ("alice b", "label", "1"),
        ("bob", "label", "2"),
    ]
    found = Searcher(graph).search(pa.table({"x": ["alice b"], "y": ["bob"]}), SearchSettings())
    assert found.paths["steps"].to_pylist() == [["-label->", "-follows->", "<-edge-", "<-label-"]]
