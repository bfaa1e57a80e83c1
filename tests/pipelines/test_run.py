"""`run` loses nothing."""

import pytest

from tests.models.zoo import linker, read_json, write_rows


@pytest.fixture
def run(zoo, tmp_path, capsys):
    def command(*flags):
        status = linker(
            "run", "--dataset", zoo.dataset, "--graph", zoo.graph, "--output", tmp_path / "run", *flags
        )
        return status, capsys.readouterr().err

    return command


def test_a_refusal_keeps_the_search_for_the_next_run(run, tmp_path):
    status, said = run("--min-precision", 0.999)
    assert status == 1
    assert "searching by" in said
    assert linker("show", tmp_path / "run" / "paths") == 0
    for flags in ([], ["--overwrite", "--beta2", 1]):
        status, said = run(*flags)
        assert status == 0
        assert "searching by" not in said
    assert run("--overwrite", "--min-precision", 0.999)[0] == 1
    assert read_json(tmp_path / "run" / "model" / "model.json")["training"]["beta2"] == 1


def test_overwriting_keeps_the_users_files_and_never_an_input_of_its_own_making(run, tmp_path):
    assert run()[0] == 0
    fixes = write_rows(tmp_path / "run" / "model" / "fixes.tsv", [("cat9", "feline9", "no")])
    assert run("--overwrite", "--overrides", fixes)[0] == 0
    assert fixes.read_text() == "cat9\tfeline9\tno\n"
    status, said = run("--overwrite", "--overrides", tmp_path / "run" / "evaluation" / "predictions.tsv")
    assert status == 1
    assert "predictions.tsv is an input" in said


def test_an_output_inside_a_graph_is_refused(zoo, capsys):
    for command in (
        ["run", "--dataset", zoo.dataset, "--graph", zoo.graph],
        ["predict", "--model", zoo.model, "--pairs", zoo.test],
        ["expand", "--model", zoo.model],
    ):
        assert linker(*command, "--output", zoo.graph / "edges" / "out") == 1
        assert "which this run reads" in capsys.readouterr().err


def test_a_sample_that_was_filled_in_is_not_replaced(zoo, tmp_path, capsys):
    command = ["expand", "--model", zoo.model, "--sample", 2, "--output", tmp_path / "out"]
    assert linker(*command) == 0
    sample = tmp_path / "out" / "sample.tsv"
    sample.write_text(labelled := sample.read_text().replace("\t\tzoo", "\tfalse\tzoo"))
    assert linker(*command, "--overwrite", "--overrides", sample) == 1
    assert sample.read_text() == labelled


@pytest.mark.slow
def test_the_strategy_reaches_training_and_evaluation(spark, run, tmp_path):
    status, said = run("--strategy", "joins", "--regularization", 0.01)
    assert status == 0
    assert said.count("searching by joins") >= 3
    assert "searching by broadcast" not in said
    assert read_json(tmp_path / "run" / "evaluation" / "metrics.json")["f1"] == 1
