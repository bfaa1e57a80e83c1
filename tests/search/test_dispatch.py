import pickle
import random
from dataclasses import replace

import pyarrow as pa
import pytest

from linker_spark.io.storage import locate
from linker_spark.runtime.in_place import InPlace
from linker_spark.search.dispatch import search_rows
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import NOTHING_FOUND, Found, SearchSettings
from tests.search.small_graphs import (
    Facts,
    pair_table,
    random_facts,
    random_pairs,
    random_whitelist,
    sorted_rows,
)


def every_way(key):
    steps = f"-{key}->", f"<-{key}-"
    return [first + step + last for step in steps for first in ("", "^") for last in ("", "$")]


@pytest.mark.parametrize("is_assigned", [False, True])
def test_each_search_has_its_own_parts(tmp_path, is_assigned):
    rng = random.Random(1)
    facts = random_facts(rng)
    graph, pairs = facts.store(tmp_path / "graph"), pair_table(random_pairs(rng, facts, 60))
    searches = [SearchSettings(3), SearchSettings(edge_types=random_whitelist(rng)), SearchSettings()]
    asked, rows = [pairs] * 3, pairs
    if is_assigned:
        asked = [pairs[:30], pairs[10:], pairs[:0]]
        rows = pa.concat_tables(
            own.append_column("search", pa.array([n] * len(own), pa.int32())) for n, own in enumerate(asked)
        )
    readers = pickle.loads(
        pickle.dumps(search_rows(graph, InPlace(2).rows(rows), searches, locate(tmp_path)))
    )
    for own, search, parts in zip(asked, searches, readers, strict=True):
        found = Found.concat([NOTHING_FOUND, *(read() for read in parts)])
        assert sorted_rows(found) == sorted_rows(Searcher(graph).search(own, search))


@pytest.mark.parametrize("seed", range(12))
def test_excluded_edges_are_as_if_the_graph_lacked_them(tmp_path, seed):
    rng = random.Random(seed)
    facts, key = random_facts(rng), ("a", "b", "alias")[seed % 3]
    loops = [(node, "z", node) for node in facts.nodes]  # so that no node is lost with its edges
    without = Facts([edge for edge in facts.edges if edge[1] != key] + loops).store(tmp_path / "without")
    pairs = pair_table(random_pairs(rng, facts, 60))
    settings = SearchSettings(edge_types=random_whitelist(rng) if seed % 2 else None)
    found = Searcher(facts.store(tmp_path / "with")).search(pairs, replace(settings, excluded=every_way(key)))
    assert sorted_rows(found) == sorted_rows(Searcher(without).search(pairs, settings))
