import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linker_spark.graph.adjacency import build_adjacency
from linker_spark.search.kernel import edge_filter
from linker_spark.search.kernel.step_codes import ANYWHERE
from linker_spark.search.layers import accepted_paths
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from tests.search.small_graphs import (
    Facts,
    check_against_reference,
    pair_table,
    random_facts,
    random_pairs,
    random_whitelist,
    sorted_rows,
    with_crowds,
)


@settings(max_examples=60)
@given(seed=st.integers(0, 10**6), max_length=st.integers(1, 12), filtered=st.booleans())
def test_paths_equal_networkx(tmp_path_factory, seed, max_length, filtered):
    rng = random.Random(seed)
    facts = random_facts(rng)
    pairs, whitelist = random_pairs(rng, facts, 25), random_whitelist(rng) if filtered else None
    searcher = Searcher(facts.store(tmp_path_factory.mktemp("graph")))
    found = searcher.search(pair_table(pairs), SearchSettings(max_length, edge_types=whitelist))
    check_against_reference(found, facts, pairs, max_length, whitelist)

    witnesses = searcher.search(pair_table(pairs), SearchSettings(max_length, False, whitelist, True)).paths
    assert len(witnesses) == found.pairs["status"].to_pylist().count("found")
    assert all(row in found.paths.to_pylist() for row in witnesses.to_pylist())


@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), room=st.sampled_from([1, 5, 1 << 20]))
def test_whitelists_that_skip_most_of_a_hub_find_the_same_paths(tmp_path_factory, seed, room):
    rng = random.Random(seed)
    facts = with_crowds(rng, random_facts(rng))
    pairs, searcher = random_pairs(rng, facts, 20), Searcher(facts.store(tmp_path_factory.mktemp("graph")))
    whitelists = [random_whitelist(rng) | members for members in (set(), {"-in->"}, {"<-in-", "-in->$"})]
    with patch.object(edge_filter, "MAX_NOTED", room):
        found = [searcher.search(pair_table(pairs), SearchSettings(edge_types=own)) for own in whitelists * 2]
    assert found[:3] == found[3:]
    for whitelist, own in zip(whitelists, found, strict=False):
        check_against_reference(own, facts, pairs, 8, whitelist)


def test_a_hub_is_narrowed_only_for_the_side_that_cannot_enter_it():
    members = np.arange(2, 1002)
    src, dst = np.append(members, 0), np.append(np.zeros_like(members), 1)
    graph = build_adjacency(1002, 1, src, dst, np.zeros_like(src))
    upwards = edge_filter.make_edge_filter(graph, np.array([ANYWHERE, 0], np.uint8))
    from_x, from_y = (range(*edge_filter.narrow(graph.steps, upwards, 0, 1001, side)) for side in (0, 1))
    assert [graph.neighbours[edge_filter.place(upwards.shortlists, entry)] for entry in from_x] == [1]
    assert from_y == range(1001)


@pytest.fixture
def cars(tmp_path):
    facts = Facts(
        [
            *((term, "label", "id:Car") for term in ("car", "automobile")),
            *((term, "label", "id:Doorway") for term in ("door", "doorway")),
            ("door", "label", "id:Leaf"),
            ("id:Leaf", "part of", "id:Doorway"),
            ("citroën", "label", "id:Make"),
            ("id:Make", "makes", "id:Car"),
        ]
    )
    return Searcher(facts.store(tmp_path / "cars", folded={"citroën": "citroen"}))


def test_a_shared_concept_does_not_hide_a_listed_path(cars):
    pairs = pair_table([("car", "automobile"), ("door", "doorway"), ("doorway", "door")])
    assert cars.search(pairs, SearchSettings()).paths["same_concept"].to_pylist() == [True] * 3
    part_of = SearchSettings(edge_types=frozenset({"^-label->", "-part of->", "<-label-$"}))
    (path,) = cars.search(pairs, part_of).paths.to_pylist()
    assert (path["x"], path["via_names"], path["same_concept"]) == ("door", ["LEAF", "DOORWAY"], False)


def test_an_unknown_term_falls_back_and_says_so(cars):
    pairs = pair_table([("citroen", "c.a.r."), ("citroën", "id:car"), ("...", "id:Car")])
    rows = cars.search(pairs, SearchSettings()).pairs.to_pylist()
    assert [(row["status"], row["x_matched"], row["y_matched"]) for row in rows] == [
        ("found", "citroën", "car"),
        ("y unknown", None, None),
        ("x unknown", None, None),
    ]
    assert cars.search(pairs, SearchSettings(exact_terms=True)).pairs["status"][0].as_py() == "both unknown"


def test_near_spellings(cars):
    assert cars.near_spellings("automoblie") == ["automobile"]
    assert cars.near_spellings("zebra") == []


def test_no_pairs_give_empty_tables(cars):
    assert sorted_rows(cars.search(pair_table([("a", "b")]).slice(0, 0), SearchSettings())) == [[], [], []]


def test_astronomical_pairs_are_stored_as_layers_and_judged_exactly(tmp_path):
    chain = ["x", *(f"id:C{i}" for i in range(7)), "y"]
    facts = Facts([(u, f"p{k:02}", v) for u, v in pairwise(chain) for k in range(30)])
    found = Searcher(facts.store(tmp_path / "g")).search(
        pair_table([("x", "y"), ("x", "id:C1")]), SearchSettings()
    )
    assert found.pairs["layered"].to_pylist() == [True, False]
    assert (len(found.paths), len(found.layers)) == (1 + 30**2, 8 * 30)
    (path,) = accepted_paths(found.layers, {"^-p03->", "-p29->", "-p07->$"}).to_pylist()
    assert path["steps"] == ["-p03->", *["-p29->"] * 6, "-p07->"]
    assert path["via"] == [f"C{i}" for i in range(7)]
    assert not len(accepted_paths(found.layers, {"^-p03->", "-p29->", "<-p07-$"}))


def test_counts_saturate(tmp_path):
    layers = [["x"], *([f"id:C{depth}-{i}" for i in range(6)] for depth in range(26)), ["y"]]
    facts = Facts([(u, "a", v) for us, vs in pairwise(layers) for u in us for v in vs])
    found = Searcher(facts.store(tmp_path / "g")).search(pair_table([("x", "y")]), SearchSettings(30))
    assert found.paths["count"].to_pylist() == [2**63 - 1]


def test_a_wide_meeting_outgrows_the_first_buffers(tmp_path):
    members = [f"id:M{i}" for i in range(40_000)]
    facts = Facts([(member, "a", hub) for member in members for hub in ("id:A", "id:B")])
    found = Searcher(facts.store(tmp_path / "g")).search(pair_table([("id:A", "id:B")]), SearchSettings())
    assert found.paths["count"].to_pylist() == [len(members)]


def test_threads_share_a_searcher(tmp_path):
    rng = random.Random(5)
    facts = random_facts(rng)
    searcher, pairs = Searcher(facts.store(tmp_path / "g")), pair_table(random_pairs(rng, facts, 300))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: searcher.search(pairs, SearchSettings()), range(40)))
    assert all(result == results[0] for result in results)
