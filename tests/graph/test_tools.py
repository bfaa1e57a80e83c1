"""subgraph, make-dataset and show."""

import subprocess
import sys
from collections import Counter

import networkx as nx
import pytest

from linker_spark.cli.main import main
from linker_spark.graph.store import open_graph
from linker_spark.pairs.files import read_pairs
from tests.graph.test_build import as_text, random_triples, with_labels
from tests.readers.reading import build_text, stored_edges, write

TRIPLES = random_triples(2, nodes=120, edges=150)


@pytest.fixture(scope="module")
def graph(spark, tmp_path_factory):
    return build_text(tmp_path_factory.mktemp("tools"), "triples", as_text(TRIPLES))


def linker(command, graph, output, *flags):
    return main([command, "--graph", str(graph.folder), "--output", str(output), *map(str, flags)])


def test_subgraph_by_edge_types_keeps_the_terms_of_what_stays(graph, tmp_path):
    assert linker("subgraph", graph, tmp_path / "g", "--keep-properties", "p", "q", "--no-index") == 0
    assert stored_edges(open_graph(tmp_path / "g")) == with_labels([t for t in TRIPLES if t[1] != "r"])


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--outgoing"]])
def test_subgraph_around_terms_is_the_ball_that_networkx_finds(graph, tmp_path, flags):
    kept = [triple for triple in TRIPLES if triple[1] != "r"]
    seeds = kept[0][0], kept[1][0]
    terms = write(tmp_path, "terms.txt", f"{seeds[0]}\r\n\r\nnowhere\r\n")
    flags = [*flags, "--terms", terms, "--term", f"id:{seeds[1]}", "--drop-properties", "r", "--no-index"]
    assert linker("subgraph", graph, tmp_path / "g", *flags) == 0
    reference = (nx.DiGraph if "--outgoing" in flags else nx.Graph)((src, dst) for src, _, dst in kept)
    ball = {node for seed in seeds for node in nx.ego_graph(reference, seed, 2)}
    assert len(seeds) < len(ball) < len(reference)
    assert stored_edges(open_graph(tmp_path / "g")) == with_labels([t for t in kept if {t[0], t[2]} <= ball])


@pytest.mark.slow
def test_made_negatives_are_unrelated_and_as_frequent_as_the_positives(graph, tmp_path):
    flags = ["--edge-types", "p", "--reversed-edge-types", "q", "--positives", 60, "--negatives", 2]
    assert linker("make-dataset", graph, tmp_path / "d", *flags) == 0
    file = read_pairs(tmp_path / "d", labelled=True)
    rows = list(zip(file.x.to_pylist(), file.y.to_pylist(), file.labels.to_pylist(), strict=True))
    positives, negatives = ({(x, y) for x, y, label in rows if label == own} for own in ("true", "false"))
    relation = nx.DiGraph((s.lower(), d.lower())[:: 1 if t == "p" else -1] for s, t, d in TRIPLES if t != "r")
    assert (len(rows), len(positives)) == (180, 60)
    assert all(relation.has_edge(x, y) for x, y in positives)
    assert not any(nx.has_path(relation, x, y) for x, y in negatives)
    assert Counter(y for _, y in negatives) == Counter(y for _, y in [*positives, *positives])

    assert linker("make-dataset", graph, tmp_path / "again", *flags) == 0
    assert read_pairs(tmp_path / "again").rows == read_pairs(tmp_path / "d").rows


def test_a_mistyped_edge_type_gets_a_suggestion(tmp_path, capsys):
    assert linker("subgraph", open_graph("wordnet"), tmp_path / "g", "--keep-properties", "hypernim") == 1
    assert "Did you mean hypernym" in capsys.readouterr().err


def test_show_needs_neither_spark_nor_pandas():
    script = (
        "import sys; from linker_spark.cli.main import main; main(['show', 'wordnet']);"
        "print(sorted({'pyspark', 'pandas'} & set(sys.modules)))"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "89,089  WN_HYPERNYM" in shown and shown.endswith("[]\n")
