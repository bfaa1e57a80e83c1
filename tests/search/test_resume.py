import random

import pytest

from linker_spark.errors import LinkerError
from linker_spark.pipelines.extract_paths import extract_paths
from linker_spark.search import broadcast
from linker_spark.search.joins import rounds
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from tests.search.small_graphs import pair_table, random_facts, random_pairs, sorted_rows


@pytest.fixture
def search(tmp_path):
    rng = random.Random(3)
    facts = random_facts(rng)
    return facts.store(tmp_path / "graph"), pair_table(random_pairs(rng, facts, 60))


def interrupt_once(monkeypatch, module, name, call):
    """Returns the list of the arguments of every call that ran."""
    original, calls, pending = getattr(module, name), [], [True]

    def counted(*args):
        if len(calls) >= call and pending:
            pending.clear()
            raise KeyboardInterrupt
        calls.append(args)
        return original(*args)

    monkeypatch.setattr(module, name, counted)
    return calls


def test_finished_chunks_are_kept_and_other_requests_refused(search, tmp_path, monkeypatch):
    graph, pairs = search
    monkeypatch.setattr(broadcast, "search_seconds", lambda *_: 4)
    calls = interrupt_once(monkeypatch, broadcast, "_search_chunk", call=2)
    with pytest.raises(KeyboardInterrupt):
        extract_paths([graph], pairs, tmp_path / "out")
    with pytest.raises(LinkerError, match="started with max_length=8 and this run asks for 6"):
        extract_paths([graph], pairs, tmp_path / "out", settings=SearchSettings(6))
    with pytest.raises(LinkerError, match="other pairs"):
        extract_paths([graph], pairs[1:], tmp_path / "out")

    stored = extract_paths([graph], pairs, tmp_path / "out")
    assert sorted(chunk for _, chunk in calls) == [0, 1, 2, 3]
    assert sorted_rows(stored.read_all()) == sorted_rows(Searcher(graph).search(pairs, SearchSettings()))
    assert not (tmp_path / "out" / "_work").exists()


@pytest.mark.slow
def test_finished_rounds_are_kept(spark, search, tmp_path, monkeypatch):
    graph, pairs = search
    calls = interrupt_once(monkeypatch, rounds, "_fetch", call=1)
    with pytest.raises(KeyboardInterrupt):
        extract_paths([graph], pairs, tmp_path / "out", strategy="joins")
    stored = extract_paths([graph], pairs, tmp_path / "out", strategy="joins")
    assert [state.round for *_, state in calls] == list(range(1, len(calls) + 1))
    assert sorted_rows(stored.read_all()) == sorted_rows(Searcher(graph).search(pairs, SearchSettings()))


def test_graphs_are_searched_apart_and_need_distinct_names(search, tmp_path):
    graph, pairs = search
    other = random_facts(random.Random(4)).store(tmp_path / "other", name="other")
    paths = extract_paths([graph, other], pairs, tmp_path / "both").read_all().paths.to_pylist()
    alone = [
        row
        for one in (graph, other)
        for row in Searcher(one).search(pairs, SearchSettings()).paths.to_pylist()
    ]
    assert sorted(paths, key=repr) == sorted(alone, key=repr)
    with pytest.raises(LinkerError, match="Two resources are named 'small'"):
        extract_paths([graph, graph], pairs, tmp_path / "twice")


@pytest.mark.parametrize("damage", ["index.json", "neighbours"])
def test_a_damaged_index_is_rebuilt(search, tmp_path, monkeypatch, damage):
    graph, pairs = search
    monkeypatch.setenv("LINKER_CACHE", str(tmp_path / "cache"))
    expected = sorted_rows(Searcher(graph).search(pairs, SearchSettings()))
    (graph.folder / "index" / damage).write_text("cut")
    assert sorted_rows(Searcher(graph).search(pairs, SearchSettings())) == expected
