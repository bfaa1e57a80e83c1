import os
import random
import sys
from itertools import pairwise

import pytest

from linker_spark.io.storage import locate
from linker_spark.runtime.spark import local_cores
from linker_spark.search.choice import Host, choose_by_size, needs_joins
from linker_spark.search.dispatch import search_graph
from linker_spark.search.job import SearchJob
from linker_spark.search.joins.layout import Limits
from linker_spark.search.joins.rounds import _search
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from linker_spark.search.stored import read_parts
from tests.search.small_graphs import (
    Facts,
    check_against_reference,
    pair_table,
    random_facts,
    random_pairs,
    random_whitelist,
    sorted_rows,
)

EXPANDING = Limits()
TESTING_FIRST = Limits(cheap_frontier=12, sampled=1500)
WAITING = Limits(per_group=2500)
slow = pytest.mark.slow


def many_graphs_in_one(seed, count=25):
    """Spark's cost is by the round, so one search covers many random graphs."""
    rng = random.Random(seed)
    graphs = [random_facts(rng, f"{i}-") for i in range(count)]
    return rng, graphs, [random_pairs(rng, facts, 12) for facts in graphs]


@pytest.mark.parametrize(
    ("seed", "groups", "limits", "filtered", "max_length"),
    [
        (1, 2, EXPANDING, False, 8),
        (2, 1, TESTING_FIRST, True, 5),
        pytest.param(3, 3, TESTING_FIRST, False, 8, marks=slow),
        pytest.param(4, 5, EXPANDING, True, 12, marks=slow),
        pytest.param(5, 1, WAITING, False, 6, marks=slow),
        pytest.param(6, 66, Limits(cheap_frontier=0), False, 2, marks=slow),
    ],
)
def test_both_strategies_equal_networkx(spark, tmp_path, seed, groups, limits, filtered, max_length):
    rng, graphs, pairs_of_each = many_graphs_in_one(seed)
    whitelist = random_whitelist(rng) - {"same concept"} if filtered else None
    facts = Facts([edge for graph in graphs for edge in graph.edges])
    pairs = sorted({pair for pairs in pairs_of_each for pair in pairs})
    graph, settings = facts.store(tmp_path / "graph"), SearchSettings(max_length, edge_types=whitelist)

    job = SearchJob(graph, [settings], locate(tmp_path / "found"), "part", locate(tmp_path / "scratch"))
    (job.scratch / "started").write_text("")
    _search(job, pair_table(pairs), limits, groups)
    by_joins = read_parts(job.folder)
    by_broadcast = search_graph(graph, pair_table(pairs), settings, locate(tmp_path), "broadcast")

    assert sorted_rows(by_joins) == sorted_rows(by_broadcast)
    for part, own_pairs in zip(graphs, pairs_of_each, strict=True):
        check_against_reference(only(by_joins, own_pairs), part, own_pairs, max_length, whitelist)


def only(found, pairs):
    def keep(table):
        return table.filter(
            [pair in pairs for pair in zip(*table.select(["x", "y"]).to_pydict().values(), strict=True)]
        )

    return type(found)(keep(found.paths), keep(found.pairs), found.layers)


@slow
def test_joins_store_the_same_layers_and_fallbacks(spark, tmp_path):
    chain = ["café", *(f"id:C{i}" for i in range(7)), "y"]
    facts = Facts([(u, f"p{k}", v) for u, v in pairwise(chain) for k in range(30)])
    graph = facts.store(tmp_path / "graph", folded={"café": "cafe"})
    pairs = pair_table([("cafe", "y"), ("café", "id:C0"), ("cafe", "café")])
    by_joins = search_graph(graph, pairs, SearchSettings(), locate(tmp_path), "joins")
    assert len(by_joins.layers) == 8 * 30
    assert sorted_rows(by_joins) == sorted_rows(Searcher(graph).search(pairs, SearchSettings()))


@pytest.mark.parametrize(
    ("host", "needs_copy", "strategy", "reason"),
    [
        (Host(32 * 10**9, 10**12), True, "broadcast", "32.00 GB of memory"),
        (Host(16 * 10**9, 10**12), True, "joins", "16.00 GB of memory"),
        (Host(32 * 10**9, 10**9), True, "joins", "1.00 GB of free disk"),
        (Host(32 * 10**9, 10**9), False, "broadcast", "the index takes 10.00 GB"),
    ],
)
def test_auto_weighs_memory_and_disk(host, needs_copy, strategy, reason):
    choice = choose_by_size(10**10, host, needs_copy=needs_copy)
    assert choice.strategy == strategy
    assert reason in choice.reason


@pytest.mark.parametrize(
    ("master", "cores"), [("local", 1), ("local[3]", 3), ("local[3,2]", 3), ("yarn", None)]
)
def test_spark_s_cores_are_known_before_it_starts(master, cores, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    monkeypatch.setenv("SPARK_CONF_DIR", os.devnull)
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", f"--master {master} pyspark-shell")
    assert local_cores() == cores


def test_only_a_large_index_or_the_user_calls_for_joins(tmp_path):
    graph = Facts([("a", "p", "b")]).store(tmp_path / "graph")
    assert [needs_joins(graph, strategy) for strategy in ("auto", "broadcast", "joins")] == [
        False,
        False,
        True,
    ]
