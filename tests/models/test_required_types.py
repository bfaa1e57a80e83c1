import random
from itertools import pairwise

import pytest

from linker_spark.errors import LinkerError
from linker_spark.evaluation.curves import baseline_curves
from linker_spark.evidence.sources import Source, default_sources
from linker_spark.inference.predictor import Predictor
from linker_spark.models.base import BINARY
from linker_spark.models.trained import TrainedModel
from linker_spark.models.training import labelled_examples
from linker_spark.models.whitelist.model import Whitelist
from linker_spark.search.kernel import required, simple_paths
from linker_spark.search.layers import accepted_paths
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from tests.models.zoo import GROUPS, labelled, linker, write_rows
from tests.search.small_graphs import Facts, pair_table, random_facts, random_pairs, random_whitelist


def moves_of(facts):
    forwards = {(a, f"-{key}->", b) for a, key, b in facts.edges}
    return forwards | {(b, f"<-{key}-", a) for a, key, b in facts.edges}


def shortest_simple_paths(moves, x, y, max_length, whitelist):
    """By brute force: the step sequences of the shortest paths that use `b` and repeat no node."""
    paths = [([x], ())]
    for _ in range(max_length):
        paths = [
            ([*nodes, b], (*steps, step))
            for nodes, steps in paths
            if nodes[-1] != y
            for step, b in moves.get(nodes[-1], ())
            if b not in nodes
            and (
                whitelist is None
                or "^" * (not steps and x[:3] != "id:") + step + "$" * (b == y and y[:3] != "id:")
                in whitelist
            )
        ]
        if found := {steps for nodes, steps in paths if nodes[-1] == y and any("-b-" in s for s in steps)}:
            return found
    return set()


def simple_paths_found(found, facts):
    """Each pair's step sequences, once their witnesses are seen to be real paths with no detour."""
    by_pair, moves, known = {}, moves_of(facts), set(facts.nodes)
    for path in found.paths.to_pylist():
        nodes = [path["x"], *(key if key in known else f"id:{key}" for key in path["via"]), path["y"]]
        assert len(set(nodes)) == len(nodes)
        assert all((a, step, b) in moves for (a, b), step in zip(pairwise(nodes), path["steps"], strict=True))
        assert any("-b-" in step for step in path["steps"])
        by_pair.setdefault((path["x"], path["y"]), []).append(tuple(path["steps"]))
    statuses = found.pairs.to_pylist()
    assert {(row["x"], row["y"]) for row in statuses if row["status"] == "found"} == set(by_pair)
    return by_pair


@pytest.mark.parametrize("seed", range(16))
def test_paths_are_the_shortest_that_use_a_required_type_and_repeat_no_node(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    facts, moves = random_facts(rng), {}
    pairs, whitelist = random_pairs(rng, facts, 30), random_whitelist(rng) if seed % 2 else None
    for a, step, b in moves_of(facts):
        moves.setdefault(a, []).append((step, b))
    expected = {pair: shortest_simple_paths(moves, *pair, 6, whitelist) for pair in pairs}
    expected = {pair: sorted(types) for pair, types in expected.items() if types}

    searcher = Searcher(facts.store(tmp_path / "graph"))

    def search(**more):
        settings = SearchSettings(6, edge_types=whitelist, require=["b"], **more)
        return simple_paths_found(searcher.search(pair_table(pairs), settings), facts)

    assert {pair: sorted(types) for pair, types in search().items()} == expected
    witnesses = search(witness_only=True)
    assert witnesses.keys() == expected.keys()
    assert all(len(types) == 1 and types[0] in expected[pair] for pair, types in witnesses.items())
    monkeypatch.setattr(simple_paths, "MAX_EFFORT", 10)
    assert search().keys() <= expected.keys()


def test_a_step_to_a_part_and_back_does_not_meet_the_requirement(tmp_path):
    graph = Facts([("sedan", "is", "vehicle"), ("door", "part", "sedan")]).store(tmp_path / "graph")
    listed = "^-part->", "^<-part-", "-part->", "^-is->$", "-is->$"
    for match in ("listed", "shortest"):
        whitelist = Whitelist(frozenset(("small", t) for t in listed), match)
        predictor = Predictor(
            TrainedModel(whitelist, BINARY, [Source(graph.resource, {"require": ["part"]})])
        )
        assert [predictor.holds(x, "vehicle") for x in ("door", "sedan")] == [True, False]


def test_a_round_trip_between_two_spellings_of_a_term_is_no_path(tmp_path):
    edges = [("café", "b", "id:A"), ("id:A", "a", "id:B"), ("id:B", "a", "café"), ("id:B", "a", "bar")]
    searcher = Searcher(Facts(edges).store(tmp_path / "graph", folded={"café": "cafe"}))
    pairs = pair_table([("cafe", "café"), ("cafe", "bar"), ("unknown", "bar")])
    assert searcher.connects(pairs, SearchSettings(require=["b"])).tolist() == [False, True, False]


def test_layers_are_not_accepted_by_a_detour(tmp_path):
    chain = ["x", *(f"id:C{i}" for i in range(4)), "y"]
    edges = [(u, f"p{k:02}", v) for u, v in pairwise(chain) for k in range(30)]
    aside = [("id:Door", "b", "id:C1"), ("id:C1", "q", "id:D"), ("id:D", "b", "id:E"), ("id:E", "q", "id:C2")]
    listed = {"^-p03->", "-p04->", "-p07->$", "<-b-", "-b->"}
    settings, pairs = SearchSettings(require=["b"]), pair_table([("x", "y")])

    only_detours = Searcher(Facts(edges + aside[:1]).store(tmp_path / "g")).search(pairs, settings)
    assert (len(only_detours.paths), len(only_detours.layers)) == (0, 0)
    facts = Facts(edges + aside)
    found = Searcher(facts.store(tmp_path / "h")).search(pairs, settings)
    assert len(simple_paths_found(found, facts)["x", "y"]) == 1
    assert not len(accepted_paths(found.layers, listed, ["b"]))
    (path,) = accepted_paths(found.layers, listed | {"-q->"}, ["b"]).to_pylist()
    assert path["via"] == ["C0", "C1", "D", "E", "C2", "C3"]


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
    monkeypatch.setattr(required, "MAX_EDGES", 1000)
    with pytest.raises(LinkerError, match="up to 1,000 edges, and wordnet has more"):
        default_sources().searched_by({"require": ["part of"]})
