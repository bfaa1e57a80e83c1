import os
import random
import sys
from itertools import pairwise

import pyarrow as pa
import pytest

from linker_spark.io.storage import locate
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.on_spark import OnSpark
from linker_spark.runtime.spark import local_cores
from linker_spark.search import broadcast
from linker_spark.search.choice import Host, choose_by_size, needs_joins
from linker_spark.search.dispatch import search_rows
from linker_spark.search.job import SearchJob
from linker_spark.search.joins import rounds, scan
from linker_spark.search.joins.workspace import Limits
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import NOTHING_FOUND, Found, SearchSettings
from linker_spark.search.stored import read_part
from tests.search.small_graphs import (
    Facts,
    check_against_reference,
    pair_table,
    random_facts,
    random_pairs,
    random_whitelist,
    sorted_rows,
)

LIMITS = {
    "expanding": Limits(),
    "bridging": Limits(small_frontier=0, dear_frontier=0),
    "mixed": Limits(small_frontier=6, dear_frontier=12),
    "waiting": Limits(small_frontier=6, dear_frontier=12, group_edges=600, band_requests=50),
}


def many_graphs_in_one(seed, count):
    """A search by joins costs by the round, so one covers many random graphs."""
    rng = random.Random(seed)
    graphs = [random_facts(rng, f"{i}-") for i in range(count)]
    pairs = [random_pairs(rng, facts, 12) for facts in graphs]
    whole = Facts([edge for graph in graphs for edge in graph.edges])
    return (
        rng,
        whole,
        pair_table(sorted({pair for own in pairs for pair in own})),
        list(zip(graphs, pairs, strict=True)),
    )


def by_joins(graph, pairs, searches, folder, limits=LIMITS["expanding"]):
    """Each search's results, with no JVM."""
    job = SearchJob(graph, searches, locate(folder / "found"), "part", locate(folder / "scratch"))
    parts = rounds.search_by_joins(job, InPlace().rows(pairs), len(pairs), limits, InPlace())
    return [
        Found.concat([NOTHING_FOUND, *(read_part(job.folder, p.name) for p in parts if p.search == search)])
        for search in range(len(searches))
    ]


@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize(("seed", "groups", "files"), [(1, 1, 1), (2, 3, 4)])
def test_joins_equal_broadcast_and_networkx(tmp_path, monkeypatch, seed, groups, files, limits):
    monkeypatch.setattr(rounds, "_count_groups", lambda *_: groups)
    monkeypatch.setattr(scan, "_EDGES_AT_ONCE", 16)
    rng, facts, pairs, each_graph = many_graphs_in_one(seed, 12)
    graph = facts.store(tmp_path / "graph", files=files)
    searches = [
        SearchSettings(),
        SearchSettings(5, edge_types=random_whitelist(rng) - {"same concept"}),
        SearchSettings(12, exact_terms=True, edge_types=random_whitelist(rng) - {"<-c-", "^<-c-", "<-c-$"}),
        SearchSettings(seed),
        SearchSettings(witness_only=True, excluded=frozenset({"-a->", "<-b-", "^-alias->"})),
    ]
    found = by_joins(graph, pairs, searches, tmp_path, LIMITS[limits])
    for own, search in zip(found, searches, strict=True):
        assert sorted_rows(own) == sorted_rows(Searcher(graph).search(pairs, search))
    for part, own_pairs in each_graph[:3]:
        check_against_reference(only(found[1], own_pairs), part, own_pairs, 5, searches[1].edge_types)


def test_both_strategies_give_the_same_rows_on_spark(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(SearchJob, "chunks_for", lambda *_: 5)  # and two groups
    monkeypatch.setattr(broadcast, "choose_engine", lambda _: OnSpark())
    rng, facts, pairs, _ = many_graphs_in_one(3, 10)
    graph = facts.store(tmp_path / "graph", files=2)
    searches = [SearchSettings(6), SearchSettings(5, edge_types=random_whitelist(rng))]
    asked = [pairs, pairs[::2]]
    rows = pa.concat_tables(
        own.append_column("search", pa.array([n] * len(own), pa.int32())) for n, own in enumerate(asked)
    )
    for strategy in ("broadcast", "joins"):
        readers = search_rows(graph, OnSpark().rows(rows), searches, locate(tmp_path), strategy)
        for own, search, parts in zip(asked, searches, readers, strict=True):
            found = Found.concat([read() for read in parts])
            assert sorted_rows(found) == sorted_rows(Searcher(graph).search(own, search))


def test_hubs_are_bridged_without_fetching_their_members(tmp_path, monkeypatch):
    members = [(f"id:{hub}{i}", "in", f"id:{hub}") for hub in "AB" for i in range(1000)]
    edges = [*members, ("id:A7", "near", "id:B"), ("x", "label", "id:A"), ("y", "label", "id:B")]
    fetched, edges_of = [], scan.edges_of
    monkeypatch.setattr(rounds.group, "edges_of", lambda rows: fetched.append(edges_of(rows)) or fetched[-1])
    graph = Facts(edges).store(tmp_path / "graph")
    (found,) = by_joins(graph, pair_table([("x", "y")]), [SearchSettings()], tmp_path, Limits(10, 100))
    assert found.paths["via"].to_pylist() == [["A", "A7", "B"]]
    assert sum(map(len, fetched)) == 4


def test_searches_share_their_scans_of_the_edges(tmp_path, monkeypatch):
    chain = [(f"id:C{i}", "a", f"id:C{i + 1}") for i in range(6)]
    graph, pairs = Facts(chain).store(tmp_path / "graph"), pair_table([("id:C0", "id:C6")])
    reads, read_edges = [], scan._read_edges
    monkeypatch.setattr(scan, "_read_edges", lambda file: reads.append(file) or read_edges(file))
    counts = []
    for searches in (1, 10):
        found = by_joins(graph, pairs, [SearchSettings()] * searches, tmp_path / str(searches))
        assert [len(own.paths) for own in found] == [1] * searches
        counts.append(len(reads))
        reads.clear()
    assert counts == [4, 4]  # a sample, and three rounds of a step from each end


def only(found, pairs):
    def keep(table):
        return table.filter(
            [pair in pairs for pair in zip(*table.select(["x", "y"]).to_pydict().values(), strict=True)]
        )

    return type(found)(keep(found.paths), keep(found.pairs), found.layers)


def test_joins_store_the_same_layers_and_fallbacks(tmp_path):
    chain = ["café", *(f"id:C{i}" for i in range(7)), "y"]
    facts = Facts([(u, f"p{k}", v) for u, v in pairwise(chain) for k in range(30)])
    graph = facts.store(tmp_path / "graph", folded={"café": "cafe"})
    pairs = pair_table([("cafe", "y"), ("café", "id:C0"), ("cafe", "café")])
    (found,) = by_joins(graph, pairs, [SearchSettings()], tmp_path)
    assert len(found.layers) == 8 * 30
    assert sorted_rows(found) == sorted_rows(Searcher(graph).search(pairs, SearchSettings()))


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
    monkeypatch.delitem(sys.modules, "pyspark", raising=False)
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
