"""`evaluate` prints no figure that would mislead."""

import pytest

from linker_spark.evaluation import report
from linker_spark.pairs import rows as pair_rows
from linker_spark.pipelines import evaluate as pipeline
from tests.models.zoo import GROUPS, group_rows, linker, read_json, write_rows

TEST = [row for n in GROUPS[9:] for row in group_rows(n)]


@pytest.fixture
def scored(zoo, tmp_path, capsys):
    def run(pairs, model=zoo.model, *flags):
        file = write_rows(tmp_path / "pairs.tsv", pairs) if isinstance(pairs, list) else pairs
        assert (
            linker(
                "evaluate",
                "--model",
                model,
                "--pairs",
                file,
                "--output",
                tmp_path / "out",
                "--overwrite",
                *flags,
            )
            == 0
        )
        page = (tmp_path / "out" / "report.html").read_text()
        return read_json(tmp_path / "out" / "metrics.json"), capsys.readouterr().out, page

    return run


def test_of_a_dataset_only_the_test_file_is_scored(zoo, scored, tmp_path, capsys):
    metrics, printed, _ = scored(zoo.dataset)
    assert metrics["rows"] == len(TEST)
    assert "trained on" not in printed
    write_rows(tmp_path / "data" / "train.tsv", TEST)
    assert (
        linker("evaluate", "--model", zoo.model, "--pairs", tmp_path / "data", "--output", tmp_path / "none")
        == 1
    )
    assert "has no test file" in capsys.readouterr().err


def test_repeats_narrow_no_interval(scored):
    once, _, _ = scored(TEST)
    repeated, printed, page = scored(TEST * 25 + [(x.upper(), y, label) for x, y, label in TEST])
    assert repeated == once | {"rows": 26 * len(TEST)}
    assert "858 rows hold 33 distinct" in printed
    assert "858 rows hold 33 distinct" in page


def test_pairs_of_the_training_set_are_counted_and_left_out(zoo, scored):
    fresh, _, _ = scored(TEST, zoo.model, "--match", "shortest")
    metrics, printed, page = scored(
        [*TEST, *group_rows(0)[:3], ("cat0", "paw0", False)], zoo.model, "--match", "shortest"
    )
    seen = metrics["seen_in_training"]
    assert (seen["pairs"], seen["reverses"]) == (3, 1)
    assert seen["without_them"] == {name: fresh[name] for name in ("precision", "recall", "f1", "pairs")}
    assert metrics["f1"] > fresh["f1"]
    for text in (printed, page):
        assert "3 were trained on and 1 was trained on in reverse. Without them: precision 0.800" in text
    assert "this is no test" in scored(zoo.dataset / "train.tsv")[1]


def test_a_reweighted_precision_is_told_from_the_plain_one(zoo, scored, tmp_path):
    assert zoo.train(tmp_path / "model", "--prevalence", 0.1) == 0
    metrics, printed, _ = scored(TEST, tmp_path / "model", "--match", "shortest")
    true, false = 0.1 * 12 / 15, 0.9 * 3 / 18
    assert (metrics["precision"], metrics["reweighted"]["precision"]) == (
        0.8,
        pytest.approx(true / (true + false)),
    )
    assert "That precision is plain. Reweighted to a prevalence of 0.1 it is 0.348." in printed


def test_scores_are_of_all_pairs_and_details_of_a_sample(zoo, scored, engine, monkeypatch):
    whole, _, _ = scored(TEST, zoo.model, "--match", "shortest")
    monkeypatch.setattr(pair_rows, "choose_engine", lambda *_, **__: engine)
    for module in (report, pipeline):
        monkeypatch.setattr(module, "MAX_SAMPLE_ROWS", 8)
    metrics, _, page = scored(TEST, zoo.model, "--match", "shortest")
    assert metrics == whole | {"sampled_pairs": 8, "coverage": metrics["coverage"]}
    assert "from a sample of 8 pairs" in page
    assert page.count('class="wrong"') == whole["false_positives"] + whole["false_negatives"]
