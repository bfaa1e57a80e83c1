import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linker_spark.cli.main import main
from linker_spark.errors import LinkerError
from linker_spark.io.storage import locate
from linker_spark.pairs.files import distinct_pairs, read_pairs
from linker_spark.search.stored import StoredPaths
from linker_spark.text.corpus import extract
from linker_spark.text.corpus import scan as sweep
from linker_spark.text.corpus.documents import format_of, read_text
from linker_spark.text.corpus.extract import extract_text_paths
from linker_spark.text.corpus.harvest import score_matches
from linker_spark.text.corpus.lookup import find_text_paths
from linker_spark.text.corpus.parser import parse
from linker_spark.text.corpus.path_miner import PathCounter
from linker_spark.text.corpus.sentences import split_sentences
from linker_spark.text.corpus.settings import TextSettings
from linker_spark.text.corpus.store import Corpus
from tests.text.corpus.parsed_text import CAT_IS_ANIMAL, SUCH_AS, conllu, pair_table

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


def test_spark_tasks_give_what_one_process_does(corpus, tmp_path, spark, monkeypatch):
    here = extract_text_paths(corpus, pair_table(PAIRS), tmp_path / "here")
    monkeypatch.setattr(sweep, "_BYTES_A_SCAN", 1)
    monkeypatch.setattr(extract, "_BYTES_A_PART", 2000)
    spread = extract_text_paths(corpus, pair_table(PAIRS), tmp_path / "spread")
    assert len(spread.parts) > 1
    assert spread.read_all() == here.read_all()


def test_an_interrupted_run_does_not_read_the_corpus_again(corpus, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(extract, "_merge", lambda *_: 1 / 0)
        extract_text_paths(corpus, pair_table(PAIRS), tmp_path / "out")
    monkeypatch.delattr(sweep, "read_trees")
    resumed = extract_text_paths(corpus, pair_table(PAIRS), tmp_path / "out")
    assert resumed.manifest["counts"]["sentences"] == 3
    assert max(resumed.read_all().paths["count"].to_pylist()) == 2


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

    scores, _ = score_matches(
        pa.table({"x": x.astype(str), "y": y.astype(str), "sentence": ["s"] * 300}), rank
    )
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
@pytest.mark.slow
def test_choosing_sentences_loses_under_one_path_in_a_hundred(real_data):
    pytest.importorskip("spacy")
    file = locate(real_data / "text" / "wikipedia-2015" / "part-10.txt.gz")
    sentences = split_sentences(next(read_text(file, format_of(file), "text")))[::8]
    trees = list(parse(sentences, "en_core_web_sm"))
    for name in ("BLESS", "hypenet-random", "tratz-coarse-random"):
        counter = PathCounter(distinct_pairs([read_pairs(real_data / "pairs" / name)]), TextSettings())
        chosen = set(counter.select(sentences)[0])
        kept = [tree for tree, sentence in zip(trees, sentences, strict=True) if sentence in chosen]
        some, every = (sum(counter.mine(part)["paths"]["count"].to_pylist()) for part in (kept, trees))
        assert some >= 0.99 * every > 100
