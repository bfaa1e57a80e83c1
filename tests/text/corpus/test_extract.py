import pickle
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from chispa import assert_df_equality

from linker_spark.cli.main import main
from linker_spark.errors import LinkerError
from linker_spark.io.storage import locate
from linker_spark.pairs.files import distinct_pairs, read_pairs
from linker_spark.pipelines.extract_text_paths import extract_text_paths, harvest_is_a
from linker_spark.runtime import engine
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.on_spark import OnSpark
from linker_spark.search.settings import Found
from linker_spark.search.stored import StoredPaths
from linker_spark.text.corpus import counting, path_search, splits
from linker_spark.text.corpus.counting import count_in_corpus
from linker_spark.text.corpus.harvest import IS_A, HearstMiner, score_pairs
from linker_spark.text.corpus.lookup import find_text_paths, search_corpus
from linker_spark.text.corpus.parser import parse
from linker_spark.text.corpus.path_miner import PATH, PathMiner
from linker_spark.text.corpus.sentences import split_sentences
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.store import Corpus
from tests.text.corpus.parsed_text import CAT_IS_ANIMAL, SUCH_AS, conllu, pair_table, read_whole, tree

PAIRS = [("cat", "animal"), ("cat", "unicorn"), ("elf", "cat"), ("elf", "unicorn"), ("small", "mouse")]
COPULA = ["X/NOUN/nsubj/>", "be/AUX/ROOT/^", "Y/NOUN/attr/<"]


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "pets").mkdir()
    (tmp_path / "pets" / "a.conllu").write_text(conllu(CAT_IS_ANIMAL, SUCH_AS))
    (tmp_path / "pets" / "b.conllu").write_text(conllu(CAT_IS_ANIMAL.replace("small", "shy")))
    return Corpus.open([tmp_path / "pets"])


def test_paths_are_counted_across_files_with_the_shortest_witness(corpus, tmp_path):
    found = extract_text_paths(corpus, pair_table(PAIRS), tmp_path / "out").read_all()
    (row,) = (row for row in found.paths.to_pylist() if row["steps"] == COPULA)
    assert (row["x"], row["resource"], row["count"]) == ("cat", "pets", 2)
    assert row["sentence"] == "A cat is an shy animal"
    assert found.pairs["status"].to_pylist() == ["found", "y unknown", "x unknown", "both unknown", "no path"]
    terms = pq.read_table(tmp_path / "out" / "terms").to_pydict()
    assert dict(zip(terms["term"], terms["count"], strict=True))["cat"] == 3


def test_spark_finds_in_splits_what_one_process_finds_in_whole_files(corpus, tmp_path, spark, monkeypatch):
    here = extract_text_paths(corpus, pair_table(PAIRS), tmp_path / "here")
    monkeypatch.setattr(engine, "MAX_SECONDS_IN_PLACE", -1)
    monkeypatch.setattr(splits, "SPLIT_BYTES", 250)
    monkeypatch.setattr(path_search, "_ROWS_PER_PART", 10)
    pairs = OnSpark(spark).rows(pair_table(PAIRS[::-1] * 2))
    readers = pickle.loads(
        pickle.dumps(search_corpus(corpus.resource, pairs, {}, locate(tmp_path / "there")))
    )
    assert len(readers) > 1
    assert Found.concat([read() for read in readers]) == here.read_all()


def test_counts_are_summed_over_tasks_with_the_shortest_sentence(tmp_path, spark, monkeypatch):
    (tmp_path / "a.conllu").write_text(conllu(SUCH_AS.replace("cats=cat", "aardvarks=aardvark"), SUCH_AS))
    monkeypatch.setattr(splits, "SPLIT_BYTES", 250)
    corpus = Corpus.open([tmp_path / "a.conllu"])
    counts = count_in_corpus(corpus, HearstMiner, TextSettings(), locate(tmp_path / "work"), OnSpark(spark))
    short, long = (f"Animals such as {first} , dogs and mice eat" for first in ("cats", "aardvarks"))
    rows = [
        ("aardvark\tanimal", 1, long),
        ("cat\tanimal", 1, short),
        ("dog\tanimal", 2, short),
        ("mouse\tanimal", 2, short),
    ]
    assert_df_equality(
        counts.of_kind(IS_A).select("label", "count", "sentence").frame,
        spark.createDataFrame(rows, "label string, count long, sentence string"),
        ignore_row_order=True,
    )
    assert counts.totals["sentences"] == 2


def test_a_fault_that_an_executor_meets_is_an_error_of_ours(tmp_path, spark, monkeypatch):
    (tmp_path / "a.conllu").write_text(conllu(SUCH_AS) + "1 cat\n")
    monkeypatch.setattr(engine, "MAX_SECONDS_IN_PLACE", -1)
    with pytest.raises(LinkerError, match=r"^\S+a.conllu, line 11: expected 10"):
        harvest_is_a(tmp_path / "a.conllu", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_interrupted_run_scans_and_parses_nothing_twice(tmp_path, monkeypatch):
    parsed, calls = [], count()

    def parse_until_stopped(sentences, model):
        if next(calls) == 2:
            raise KeyboardInterrupt
        parsed.extend(sentences)
        return [tree(SUCH_AS)] * len(sentences)

    lines = [f"In {year}, animals such as cats ate." for year in range(2000, 2010)]
    (tmp_path / "notes.txt").write_text("\n".join([*lines, "It rained."]))
    monkeypatch.setattr(counting, "parse", parse_until_stopped)
    monkeypatch.setattr(counting, "_BATCH_CHARACTERS", 70)
    with pytest.raises(KeyboardInterrupt):
        harvest_is_a(tmp_path / "notes.txt", tmp_path / "out")
    monkeypatch.delattr(counting, "read_split")
    counts = harvest_is_a(tmp_path / "notes.txt", tmp_path / "out")["counts"]
    assert (counts["sentences"], counts["parsed"], sorted(parsed)) == (11, 10, lines)
    assert pq.read_table(tmp_path / "out" / "scores")["count"].to_pylist() == [10] * 3


def test_a_search_takes_from_no_pairs_up_to_a_limit(corpus, tmp_path, monkeypatch):
    def search(pairs):
        return search_corpus(corpus.resource, InPlace().rows(pairs), {}, locate(tmp_path / "work"))

    monkeypatch.setattr(path_search, "MAX_PAIRS", 4)
    assert sum(len(read().pairs) for read in search(pair_table(PAIRS)[:0])) == 0
    assert sum(len(read().pairs) for read in search(pair_table(PAIRS[:4] * 2))) == 4
    with pytest.raises(LinkerError, match="4 distinct pairs at once, and these are 5"):
        search(pair_table(PAIRS))


def test_a_corpus_that_has_changed_is_not_searched_for_a_model(corpus, tmp_path):
    recorded = corpus.resource
    assert find_text_paths(recorded, pair_table(PAIRS), {}, None).paths.num_rows
    (tmp_path / "pets" / "b.conllu").write_text(conllu(SUCH_AS))
    with pytest.raises(LinkerError, match="has changed"):
        find_text_paths(recorded, pair_table(PAIRS), {}, None)


def test_a_harvest_loads_as_a_graph(corpus, tmp_path, spark):
    assert (
        main(["extract-text-paths", "--corpus", str(tmp_path / "pets"), "--output", f"{tmp_path}/is-a"]) == 0
    )
    build = ["build-graph", "--format", "triples", "--input", f"{tmp_path}/is-a/triples"]
    assert main([*build, "--output", f"{tmp_path}/graph"]) == 0
    nodes = pq.read_table(tmp_path / "graph" / "nodes")
    assert set(nodes["name"].to_pylist()) == {"cat", "dog", "mouse", "animal"}
    assert pq.read_table(tmp_path / "is-a" / "triples")["object"].to_pylist() == ["animal"] * 3


@pytest.mark.parametrize("rank", [3, 50])
def test_harvest_scores_agree_with_dense_algebra(rank):
    x, y = np.random.default_rng(0).integers(0, 20, (2, 300))
    counts = np.histogram2d(x, y, np.arange(21))[0]
    ppmi = np.log(np.maximum(1, counts * 300 / np.outer(counts.sum(1), counts.sum(0))))
    left, values, right = np.linalg.svd(ppmi)
    spmi = left[:, :rank] * values[:rank] @ right[:rank]

    x, y = counts.nonzero()
    pairs = {"x": x.astype(str), "y": y.astype(str), "count": counts[x, y], "sentence": ["s"] * len(x)}
    scores, _ = score_pairs(pa.table(pairs), rank)
    cells = tuple(np.array(scores[end].to_pylist(), int) for end in "xy")
    for column, expected in (("count", counts), ("ppmi", ppmi), ("spmi", spmi)):
        assert scores[column].to_numpy() == pytest.approx(expected[cells], abs=1e-4)


@pytest.mark.text
def test_plain_text_is_parsed_only_where_it_holds_a_pair(tmp_path, capsys):
    pytest.importorskip("spacy")
    (tmp_path / "notes.txt").write_text(
        "It rained. We saw rodents such as rats and mice. Mice are small.\n"
        f"Sports cars have wheels.\n{'mouse rodent ' * 200}"
    )
    (tmp_path / "pairs.tsv").write_text("Mouse\trodent\nwheel\tsports_car\n")
    command = ["extract-text-paths", "--corpus", f"{tmp_path}/notes.txt", "--pairs", f"{tmp_path}/pairs.tsv"]
    assert main([*command, "--output", f"{tmp_path}/out"]) == 0
    stored = StoredPaths(tmp_path / "out")
    assert stored.manifest["counts"]["parsed"] == 2
    assert stored.manifest["counts"]["pairs"] == {"notes": {"found": 2}}
    assert list(stored.manifest["rejected"].values()) == [1]

    assert main([*command, "--output", f"{tmp_path}/other", "--spacy-model", "xx_no_such_sm"]) == 1
    assert "python -m spacy download xx_no_such_sm" in capsys.readouterr().err


@pytest.mark.text
def test_both_engines_parse_and_harvest_alike(tmp_path, spark, monkeypatch):
    pytest.importorskip("spacy")
    kinds = ["rats", "mice", "squirrels"]
    (tmp_path / "notes.txt").write_text(
        "".join(f"We saw {n} rodents such as {kinds[n % 3]}.\n" for n in range(12))
    )
    here = harvest_is_a(tmp_path / "notes.txt", tmp_path / "here")
    monkeypatch.setattr(engine, "MAX_SECONDS_IN_PLACE", -1)
    monkeypatch.setattr(splits, "SPLIT_BYTES", 200)
    assert harvest_is_a(tmp_path / "notes.txt", tmp_path / "there")["counts"] == here["counts"]
    assert pq.read_table(tmp_path / "there" / "scores") == pq.read_table(tmp_path / "here" / "scores")
    assert pq.read_table(tmp_path / "there" / "scores")["count"].to_pylist() == [4, 4, 4]


@pytest.mark.text
@pytest.mark.slow
def test_choosing_sentences_loses_under_one_path_in_a_hundred(real_data):
    pytest.importorskip("spacy")
    sentences = split_sentences(read_whole(real_data / "text" / "wikipedia-2015" / "part-10.txt.gz")[0])[::8]
    trees = list(parse(sentences, "en_core_web_sm"))
    for name in ("BLESS", "hypenet-random", "tratz-coarse-random"):
        counter = PathMiner(distinct_pairs([read_pairs(real_data / "pairs" / name)]), TextSettings())
        chosen = set(counter.select(sentences)[0])
        kept = [tree for tree, sentence in zip(trees, sentences, strict=True) if sentence in chosen]
        mined = (counter.mine(part).to_pylist() for part in (kept, trees))
        some, every = (sum(row["count"] for row in rows if row["kind"] == PATH) for rows in mined)
        assert some >= 0.99 * every > 100
