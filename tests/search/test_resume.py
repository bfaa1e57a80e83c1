import random
from collections import Counter

import pyarrow as pa
import pytest

from linker_spark.cli.main import main
from linker_spark.errors import LinkerError
from linker_spark.pipelines.extract_paths import extract_paths
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.on_spark import OnSpark
from linker_spark.search import broadcast
from linker_spark.search.job import SearchJob
from linker_spark.search.joins import rounds
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from linker_spark.search.stored import StoredPaths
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
    monkeypatch.setattr(SearchJob, "chunks_for", lambda *_: 4)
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


def test_finished_rounds_are_kept(search, tmp_path, monkeypatch):
    graph, pairs = search
    monkeypatch.setattr(rounds, "choose_engine", lambda _: InPlace())
    calls = interrupt_once(monkeypatch, rounds.group, "advance", call=1)
    with pytest.raises(KeyboardInterrupt):
        extract_paths([graph], pairs, tmp_path / "out", strategy="joins")
    stored = extract_paths([graph], pairs, tmp_path / "out", strategy="joins")
    assert [number for _, number, *_ in calls] == list(range(1, len(calls) + 1)) != [1]
    assert sorted_rows(stored.read_all()) == sorted_rows(Searcher(graph).search(pairs, SearchSettings()))


def test_rows_on_spark_give_the_same_folder_as_a_table(spark, search, tmp_path, monkeypatch):
    graph, pairs = search
    monkeypatch.setattr(SearchJob, "chunks_for", lambda *_: 3)
    repeated = pa.concat_tables([pairs, pairs[:9]])
    in_place = extract_paths([graph], repeated, tmp_path / "table")
    on_spark = extract_paths([graph], OnSpark().rows(repeated[::-1]), tmp_path / "rows")
    expected = Searcher(graph).search(pairs, SearchSettings())
    assert on_spark.manifest == in_place.manifest
    assert on_spark.parts == in_place.parts
    assert sorted_rows(on_spark.read_all()) == sorted_rows(expected)
    counts = on_spark.manifest["counts"]
    assert counts == {
        "pairs": {"small": Counter(expected.pairs["status"].to_pylist())},
        "paths": len(expected.paths),
    }


def test_the_command_reads_several_files_and_writes_inside_no_input(search, tmp_path, capsys):
    graph, _ = search
    for name, text in {"a.tsv": "T0\tt1\nt1\tt0\n", "b.csv": "t0,t1\nt0,t0\n"}.items():
        (tmp_path / name).write_text(text)
    command = ["extract-paths", "--graph", str(graph.folder), "--pairs", str(tmp_path / "a.tsv")]
    assert main([*command, str(tmp_path / "b.csv"), "--output", str(tmp_path / "out")]) == 0
    assert len(StoredPaths(tmp_path / "out").read_all().pairs) == 3
    assert main([*command, "--output", str(graph.folder / "paths")]) == 1
    assert str(graph.folder) in capsys.readouterr().err


def test_no_pairs_give_a_folder_with_empty_tables(search, tmp_path):
    graph, pairs = search
    stored = extract_paths([graph], pairs[:0], tmp_path / "out", strategy="joins")
    assert sorted_rows(stored.read(*stored.parts)) == [[], [], []]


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
