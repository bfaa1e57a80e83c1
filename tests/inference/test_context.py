import csv
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

from linker_spark.cli.main import main
from linker_spark.graph.adjacency import build_adjacency
from linker_spark.inference.predictor import Predictor
from linker_spark.search.pagerank import personalised_rank
from tests.search.small_graphs import Facts

FACTS = [
    ("jaguar", "label", "id:Cat"),
    ("jaguar", "alias", "id:Maker"),
    ("id:Cat", "P31", "id:Animal"),
    ("id:Maker", "P31", "id:Company"),
    ("id:Cat", "habitat", "id:Rainforest"),
    ("id:Maker", "product", "id:Sports car"),
    *((name.lower(), "label", f"id:{name}") for name in ("Animal", "Company", "Rainforest", "Sports car")),
]
WILD, ROAD = "A jaguar prowls the rainforest.", "Jaguar builds sports cars."


@pytest.fixture
def graph(tmp_path):
    return Facts(FACTS).store(tmp_path / "graph")


def test_pushes_approach_the_pagerank_of_networkx():
    reference = nx.gnm_random_graph(60, 150, seed=1)
    src, dst = np.array(reference.edges, np.int32).T
    adjacency = build_adjacency(60, 1, src, dst, np.zeros_like(src))
    seeds, everyone = np.array([3, 7], np.int32), np.arange(60, dtype=np.int32)
    arrived = personalised_rank(adjacency, seeds, everyone[:0], everyone, 0.85, 1e-7)
    expected = nx.pagerank(reference, 0.85, {3: 1, 7: 1}, tol=1e-10, max_iter=500)
    assert 0.15 * arrived == pytest.approx([expected[node] for node in range(60)], abs=1e-4)


@pytest.mark.parametrize("match", ["listed", "shortest"])
@pytest.mark.parametrize(
    ("sentence", "predictions"),
    [(WILD, [True, False]), (ROAD, [False, True]), ("Nothing to go by.", [True, True]), (None, [True, True])],
)
def test_the_sentence_decides(graph, match, sentence, predictions):
    predictor = Predictor("is-a", graphs=[graph], match=match)
    assert [predictor.explain("Jaguar", y, sentence).prediction for y in ("animal", "company")] == predictions


def test_the_explanation_shows_the_sense_and_the_whole_path(graph, capsys):
    assert (
        main(["explain", "--model=is-a", f"--graph={graph.folder}", "--context", ROAD, "jaguar", "company"])
        == 0
    )
    printed = capsys.readouterr().out
    assert "'jaguar' is MAKER" in printed
    assert "jaguar -alias-> MAKER -P31-> COMPANY <-label- company" in printed


def test_one_pair_gets_an_answer_for_each_sentence(graph, tmp_path, capsys):
    rows = [("x", "y", "Text"), *(("jaguar", "animal", sentence) for sentence in (WILD, ROAD, "", WILD))]
    (tmp_path / "pairs.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    command = ["predict", "--model=is-a", f"--graph={graph.folder}", f"--pairs={tmp_path}/pairs.tsv"]
    assert main([*command, "--context-column=text", f"--output={tmp_path}/out"]) == 0
    written = csv.DictReader((tmp_path / "out" / "predictions.tsv").open(), delimiter="\t")
    expected = [("true", "CAT"), ("false", "MAKER"), ("true", ""), ("true", "CAT")]
    assert [(row["prediction"].lower(), row["senses"]) for row in written] == expected
    assert main([*command, "--context-column=other", f"--output={tmp_path}/bad"]) == 1
    assert "no column 'other'; they have x, y, Text" in capsys.readouterr().err


def test_a_layered_pair_is_still_judged_exactly(tmp_path):
    chain = ["id:Cat", *(f"id:C{i}" for i in range(3)), "id:Far"]
    parallel = [(u, key, v) for u, v in pairwise(chain) for key in (*(f"A{k}" for k in range(15)), "P31")]
    graph = Facts([*FACTS, *parallel, ("far", "label", "id:Far")]).store(tmp_path / "graph")
    predictor = Predictor("is-a", graphs=[graph], match="shortest")
    assert predictor.explain("jaguar", "far", WILD).answer.steps == ["-label->", *["-P31->"] * 4, "<-label-"]
    assert not predictor.explain("jaguar", "far", ROAD).prediction
