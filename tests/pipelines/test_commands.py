"""train, evaluate, predict, explain and run, as a user calls them."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

from linker_spark.inference.predictor import Predictor
from linker_spark.models.trained import load_model
from tests.models.zoo import GROUPS, IS_A, group_edges, group_rows, linker, read_json, write_rows
from tests.search.small_graphs import Facts


@pytest.fixture
def fails(capsys):
    def run(*argv):
        assert linker(*argv) == 1
        return capsys.readouterr().err

    return run


def test_the_model_is_readable_and_keyed_by_names(zoo):
    stored = read_json(zoo.model / "model.json")
    assert set(stored["parameters"]["whitelist"]["zoo"]) == IS_A
    assert stored["resources"][0]["search"] == {"max_length": 8, "exact_terms": False}
    assert (zoo.model / "whitelist.txt").read_text() == "zoo\t^-label->\nzoo\t-is->\nzoo\t<-label-$\n"


def test_evaluate_scores_by_the_saved_way_of_matching_unless_told_otherwise(zoo, tmp_path):
    assert zoo.evaluate(zoo.model, tmp_path / "listed")["f1"] == 1
    by_shortest = zoo.evaluate(zoo.model, tmp_path / "shortest", "--match", "shortest")
    assert (by_shortest["precision"], by_shortest["recall"]) == (0.8, 0.8)
    assert by_shortest["false_negatives_by_cause"] == {"A path needs one unlisted type": 3}
    assert by_shortest["coverage"]["zoo"]["y"] == pytest.approx(10 / 11)


def test_predict_returns_every_row_as_written_with_a_path_or_a_reason(zoo, tmp_path):
    pairs = tmp_path / "pairs.csv"
    rows = [
        "x,y,path",
        "CAT1,Feline1,007",
        "CAT1,Feline1,NA",
        "paw1,cat1,",
        "cat1,cat2,=1",
        "null,cat1,z",
        "cát1,feline1,z",
    ]
    pairs.write_text("\n".join(rows))
    assert linker("predict", "--model", zoo.model, "--pairs", pairs, "--output", tmp_path / "out") == 0
    table = pq.read_table(tmp_path / "out" / "predictions.parquet").to_pydict()
    assert table["x"] == ["CAT1", "CAT1", "paw1", "cat1", "null", "cát1"]
    assert table["path"][:2] == ["007", "NA"]
    assert table["prediction"] == [True, True, False, False, False, True]
    assert table["linker_path"][0] == "cat1 -label-> CAT1 -is-> FELINE1 <-label- feline1"
    assert table["reason"] == [None, None, "blocked by -part->", "no path", "unknown term: null", None]
    assert table["x_matched"] == [None] * 5 + ["cat1"]
    assert len((tmp_path / "out" / "predictions.tsv").read_text().splitlines()) == len(rows)


def test_explain_suggests_spellings_and_takes_its_terms_after_a_graph(zoo, capsys):
    assert linker("explain", "--model", zoo.model, "--json", "--graph", zoo.graph, "mamal1", "beast1") == 0
    explanation = json.loads(capsys.readouterr().out)
    assert explanation["reason"] == "unknown term: mamal1"
    assert explanation["suggestions"]["mamal1"][0] == "mammal1"


def test_explain_imports_nothing_heavy(zoo):
    script = (
        "import sys; from linker_spark.cli.main import main\n"
        f"for x in ('cat1', 'paw1', 'mamal1'):\n"
        f"    main(['explain', '--model', {str(zoo.model)!r}, x, 'feline1'])\n"
        "assert not {'pyspark', 'pandas', 'torch', 'scipy.sparse', 'scipy.optimize'} & set(sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("cat1 -> feline1: yes")


def test_one_predictor_serves_many_threads(zoo):
    predictor, rows = Predictor(zoo.model), [row for n in GROUPS for row in group_rows(n)]
    with ThreadPoolExecutor(8) as threads:
        answers = threads.map(lambda row: predictor.explain(*row[:2]).prediction, rows)
    assert list(answers) == [label for _, _, label in rows]


def test_a_pair_never_asked_about_is_an_error_not_a_negative(zoo, tmp_path, fails):
    file = write_rows(tmp_path / "data" / "train.tsv", [*group_rows(0), ("paw1", "lion1", False)])
    for argv in (["train", "--dataset", file.parent], ["evaluate", "--model", zoo.model, "--pairs", file]):
        message = fails(*argv, "--paths", zoo.paths, "--output", tmp_path / argv[0])
        assert "train.tsv, line 12" in message
        assert "never asked about (paw1, lion1)" in message


def test_predict_searches_for_pairs_that_its_paths_lack(zoo, tmp_path):
    predictor = Predictor(zoo.model, paths=[zoo.paths], match="shortest")
    assert predictor.explain("mammal3", "beast3").prediction is True


def test_train_never_reads_test_and_with_a_penalty_fits_train_alone(zoo, tmp_path):
    shutil.copytree(zoo.dataset, tmp_path / "data")
    (tmp_path / "data" / "test.tsv").write_bytes(b"\xff\x00 not pairs")
    flags = ["--paths", zoo.paths, "--dataset", tmp_path / "data", "--output", tmp_path / "model"]
    assert linker("train", *flags, "--regularization", 0) == 0
    assert load_model(tmp_path / "model").training["rows"] == {"train": 88, "val": 0}


def test_a_missing_or_changed_graph_is_refused_until_it_is_named(zoo, tmp_path, fails):
    graph = shutil.copytree(zoo.graph, tmp_path / "zoo")
    assert zoo.train(tmp_path / "model", "--graph", graph) == 0
    explain = ["explain", "--model", tmp_path / "model", "cat0", "feline0"]
    shutil.rmtree(graph)
    assert "The graph 'zoo' is missing" in fails(*explain)
    Facts(group_edges(0)).store(graph, "zoo")
    assert "has changed" in fails(*explain)
    assert linker(*explain, "--graph", graph) == 0
    assert "knows no resource named 'wordnet'" in fails(*explain, "--graph", "wordnet")


def test_paths_from_another_search_are_refused(zoo, tmp_path, fails):
    short = tmp_path / "short"
    assert (
        linker(
            "extract-paths", "--graph", zoo.graph, "--pairs", zoo.test, "--max-length", 3, "--output", short
        )
        == 0
    )
    flags = ["--model", zoo.model, "--paths", short, "--pairs", zoo.test, "--output", tmp_path / "out"]
    assert "max_length=3" in fails("evaluate", *flags)


@pytest.mark.parametrize(
    "text",
    [
        "^-label->\n-is->\n<-label-$\n",
        "\ufeffzoo\t^-label->\r\n\r\n# kinds\r\nzoo\t-is-> \r\n<-label-$",
        "zoo  ^-label->\nzoo -is->\nzoo <-label-$\n",
    ],
)
def test_a_plain_whitelist_file_is_a_model(zoo, tmp_path, text):
    (tmp_path / "list").write_bytes(text.encode())
    assert zoo.evaluate(tmp_path / "list", tmp_path / "out")["f1"] == 1


def test_whitelist_lines_that_match_nothing_are_reported(zoo, tmp_path, capsys, fails):
    file = tmp_path / "list.txt"
    explain = ["explain", "--model", file, "--graph", zoo.graph, "cat1", "feline1"]
    file.write_text("^-label->\n-iz->\nelsewhere\t-is->\n<-label-$\n")
    assert linker(*explain) == 0
    printed = capsys.readouterr()
    assert "'-iz->' matches no edge type" in printed.err
    assert "'elsewhere\t-is->' matches no edge type" in printed.err
    assert "blocked by -is->" in printed.out
    file.write_text("cat\tanimal\n")
    assert "No line of the whitelist matches" in fails(*explain)
    file.write_text("$\ncat\tanimal\ttrue\n")
    assert "list.txt, line 2" in fails(*explain)


def test_a_whitelist_edited_by_hand_in_either_file_holds(zoo, tmp_path, fails):
    model = shutil.copytree(zoo.model, tmp_path / "model")
    text = (model / "whitelist.txt").read_text()
    (model / "whitelist.txt").write_text(text + "zoo\t-part->\n")
    assert Predictor(model).explain("paw1", "cat1").prediction is True
    (model / "model.json").write_text((model / "model.json").read_text().replace('"-is->"', '"<-is-"'))
    assert "both edited" in fails("explain", "--model", model, "paw1", "cat1")
    (model / "whitelist.txt").write_text(text)
    assert Predictor(model).explain("feline1", "cat1").prediction is True


def test_overrides_fix_single_pairs(zoo, tmp_path, fails):
    fixed = write_rows(tmp_path / "fixed.tsv", [("Cat9", "feline9", "no"), ("ghost", "spirit", "yes")])
    assert zoo.train(tmp_path / "model", "--overrides", fixed) == 0
    predictor = Predictor(tmp_path / "model")
    assert [predictor.explain(*pair).prediction for pair in (("cat9", "feline9"), ("ghost", "spirit"))] == [
        False,
        True,
    ]
    assert zoo.evaluate(zoo.model, tmp_path / "out", "--overrides", fixed)["false_negatives_by_cause"] == {
        "Overridden": 1
    }
    write_rows(fixed, [("a", "b", "yes"), ("A", "b", "no")])
    assert "line 2" in fails("explain", "--model", zoo.model, "--overrides", fixed, "a", "b")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--beta2", 1, "--min-precision", 0.9], "not both"),
        (["--min-precision", 90], "from 0 to 1"),
        (["--beta2", "nan"], "--beta2 must be"),
        (["--pooling", "sum"], "does not apply to --method whitelist"),
        (["--method", "manual"], "needs a WordNet"),
    ],
)
def test_wrong_settings_are_refused(zoo, tmp_path, capsys, flags, message):
    assert zoo.train(tmp_path / "model", *flags) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "model" / "manifest.json").exists()


@pytest.mark.parametrize(
    ("labels", "message"), [(["true"] * 3, "both kinds"), (list("abc"), "needs true and false")]
)
def test_labels_that_a_whitelist_cannot_learn_are_refused(zoo, tmp_path, fails, labels, message):
    file = write_rows(
        tmp_path / "data" / "train.tsv",
        [(*row[:2], c) for row, c in zip(group_rows(0), labels, strict=False)],
    )
    assert message in fails(
        "train", "--paths", zoo.paths, "--dataset", file.parent, "--output", tmp_path / "model"
    )


def test_run_does_it_all_and_its_folder_is_a_model(zoo, tmp_path):
    assert linker("run", "--dataset", zoo.dataset, "--graph", zoo.graph, "--output", tmp_path / "run") == 0
    assert read_json(tmp_path / "run" / "evaluation" / "metrics.json")["f1"] == 1
    assert "whitelists at other β²" in (tmp_path / "run" / "evaluation" / "report.html").read_text()
    assert load_model(tmp_path / "run").model == load_model(zoo.model).model


def test_an_interrupted_run_keeps_its_paths(zoo, tmp_path, monkeypatch, capsys):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    command = ["run", "--dataset", zoo.dataset, "--graph", zoo.graph, "--output", tmp_path / "run"]
    with monkeypatch.context() as patch:
        patch.setattr("linker_spark.pipelines.train.train_model", interrupt)
        assert linker(*command) == 130
    assert "searching by" in capsys.readouterr().err
    assert linker(*command, "--beta2", 1) == 0
    assert "searching by" not in capsys.readouterr().err
    assert load_model(tmp_path / "run").training["beta2"] == 1


def test_the_demo_learns_two_relations_from_one_graph(tmp_path, capsys):
    assert linker("demo", "--output", tmp_path) == 0
    is_a, part_of = capsys.readouterr().out.split("== part-of ==")
    assert "cat -> animal: yes" in is_a
    assert "wheel -> car: no" in is_a
    assert "wheel -> car: yes" in part_of
    assert "car -> automobile: no" in part_of
    assert Predictor("basic").explain("cat", "animal").prediction is True
