import random
from itertools import pairwise

import networkx as nx
import pytest

from linker_spark.errors import LinkerError
from linker_spark.evaluation.curves import baseline_curves
from linker_spark.evidence.sources import Source, default_sources
from linker_spark.inference.predictor import Predictor
from linker_spark.models.base import BINARY
from linker_spark.models.trained import TrainedModel
from linker_spark.models.training import labelled_examples
from linker_spark.models.whitelist.model import Whitelist
from linker_spark.search.kernel import required
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from tests.models.zoo import GROUPS, labelled, linker, write_rows
from tests.search.small_graphs import Facts, pair_table, random_facts, random_pairs


@pytest.mark.parametrize("seed", range(6))
def test_paths_are_the_shortest_walks_that_use_a_required_type(tmp_path, seed):
    rng = random.Random(seed)
    facts = random_facts(rng)
    pairs = random_pairs(rng, facts, 40)
    moves = {(a, f"-{key}->", b) for a, key, b in facts.edges if a != b}
    moves |= {(b, f"<-{key}-", a) for a, key, b in facts.edges if a != b}
    states = nx.DiGraph(
        ((a, used), (b, used or "-b-" in step)) for a, step, b in moves for used in (False, True)
    )
    expected = {}
    for x, y in pairs:
        if x != y and (x, False) in states:
            expected[x, y] = nx.single_source_shortest_path_length(states, (x, False), 6).get((y, True))

    found = Searcher(facts.store(tmp_path / "graph")).search(
        pair_table(pairs), SearchSettings(6, require=["b"])
    )
    paths = found.paths.to_pylist()
    assert {(p["x"], p["y"], len(p["steps"])) for p in paths} == {
        (*pair, n) for pair, n in expected.items() if n
    }
    for path in paths:
        nodes = [path["x"], *(key if key in facts.nodes else f"id:{key}" for key in path["via"]), path["y"]]
        assert all((a, step, b) in moves for (a, b), step in zip(pairwise(nodes), path["steps"], strict=True))
        assert any("-b-" in step for step in path["steps"])


def test_part_of_passes_through_kinds_without_accepting_is_a(zoo, tmp_path, capsys):
    labels = {
        "paw cat": True,
        "paw feline": True,
        "cat feline": False,
        "lion feline": False,
        "cat paw": False,
    }
    rows = [(*(f"{t}{n}" for t in pair.split()), label) for n in GROUPS[:8] for pair, label in labels.items()]
    train = ["train", "--graph", zoo.graph, "--dataset", write_rows(tmp_path / "data/train.tsv", rows).parent]
    answers = {}
    for name, flags in {"plain": [], "required": ["--require", "part"]}.items():
        assert linker(*train, "--regularization", 0.01, *flags, "--output", tmp_path / name) == 0
        predictor = Predictor(tmp_path / name)
        answers[name] = [predictor.explain(x, "mammal9").prediction for x in ("paw9", "lion9")]
        assert answers[name] == [predictor.holds(x, "mammal9") for x in ("paw9", "lion9")]
    assert answers == {"plain": [False, False], "required": [True, False]}
    assert linker(*train, "--require", "prat", "--output", tmp_path / "wrong") == 1
    assert "Did you mean part?" in capsys.readouterr().err


def test_a_rejected_pair_is_explained_by_its_plain_shortest_path(tmp_path):
    edges = [("paw", "part", "cat"), ("cat", "is", "mammal"), ("lion", "is", "mammal")]
    graph = Facts(edges).store(tmp_path / "graph")
    whitelist = Whitelist(frozenset(("small", t) for t in ("^-part->", "^-is->$", "-is->$")))
    predictor = Predictor(TrainedModel(whitelist, BINARY, [Source(graph.resource, {"require": ["part"]})]))
    assert predictor.holds("paw", "mammal")
    answer = predictor.explain("cat", "mammal").answer
    assert (answer.reason, answer.nearest_path) == ("no required step: part", "cat -is-> mammal")


def test_a_layered_pair_needs_the_required_type_too(tmp_path):
    chain = ["x", *(f"id:C{i}" for i in range(7)), "y"]
    graph = Facts([(u, f"p{k:02}", v) for u, v in pairwise(chain) for k in range(30)]).store(tmp_path / "g")

    def explained(*types):
        whitelist = Whitelist(frozenset(("small", t) for t in ("^-p03->", "-p07->$", *types)), "shortest")
        model = TrainedModel(whitelist, BINARY, [Source(graph.resource, {"require": ["p11"]})])
        return Predictor(model).explain("x", "y").answer

    assert explained("-p02->").prediction is False
    assert "-p11->" in explained("-p02->", "-p11->").steps


def test_the_paper_s_whitelists_are_not_held_to_a_model_s_required_types():
    file = labelled([("cat", "feline", True), ("paw", "cat", False)])
    examples = labelled_examples([file], default_sources().searched_by({"require": ["part of"]}), BINARY)
    assert baseline_curves(examples, "listed")["basic"][0]["recall"] == 1


def test_a_graph_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(required, "MOST_EDGES", 1000)
    with pytest.raises(LinkerError, match="up to 1,000 edges, and wordnet has more"):
        default_sources().searched_by({"require": ["part of"]})
