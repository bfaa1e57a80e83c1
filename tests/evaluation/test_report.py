import shutil

import pytest

from linker_spark.evaluation.analysis import type_effects
from linker_spark.evaluation.scoring import evaluate
from linker_spark.inference.predictor import Predictor
from linker_spark.pairs.files import read_pairs
from tests.models.zoo import linker, read_json, write_rows
from tests.search.small_graphs import Facts

SCRIPT = "</script><script>window.hacked=1</script>"
QUOTES = "o'\"><img src=x onerror=window.hacked=1>"


def test_a_types_gain_and_errors_are_what_is_lost_without_it(zoo, tmp_path):
    (tmp_path / "list").write_text("^-label->\n-is->\n<-likes-\n-part->\n<-label-$\n")
    evaluation = evaluate(
        Predictor(tmp_path / "list", graphs=[zoo.graph]), read_pairs(zoo.test, labelled=True)
    )
    truth = evaluation.examples.labels
    effects = {
        effect.edge_type: (len(effect.used), truth[effect.needed].tolist())
        for effect in type_effects(evaluation, evaluation.predictor.matcher)
    }
    assert effects["<-likes-"] == (3, [])  # the chain of kinds gets there too
    assert effects["-part->"] == (3, [0] * 3)
    assert effects["-is->"] == (12, [1] * 12)


def test_a_sweep_has_forty_points_a_method_and_evaluate_draws_it(zoo, tmp_path):
    flags = [
        "--paths",
        zoo.paths,
        "--dataset",
        zoo.dataset,
        "--method",
        "whitelist",
        "weighted",
        "--match",
        "shortest",
    ]
    assert linker("sweep", *flags, "--output", tmp_path / "sweep") == 0
    curves = read_json(tmp_path / "sweep" / "curves.json")
    assert [len(points) for points in curves.values()] == [40, 40]
    assert all(0 < point["beta2"] < 2 for point in curves["whitelist"])
    assert (curves["whitelist"][-1]["precision"], curves["whitelist"][-1]["recall"]) == (5 / 6, 1)
    zoo.evaluate(zoo.model, tmp_path / "out", "--sweep", tmp_path / "sweep")
    assert (tmp_path / "out" / "report.html").read_text().count("<polyline") == 2


@pytest.mark.slow
@pytest.mark.browser
def test_the_report_works_offline_and_keeps_terms_as_text(tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    edges, rows = [], []
    for n in range(150):
        x, y = f"{SCRIPT}{n}", f"{QUOTES}{n}"
        edges += [(x, "label", f"id:<b>{n}"), (f"id:<b>{n}", "<i>", f"id:Y{n}"), (y, "label", f"id:Y{n}")]
        rows += [(x, y, True), (y, x, n == 0)]
    Facts(edges).store(tmp_path / "graph", "<u>")
    for split in ("train", "test"):
        write_rows(tmp_path / "<data>" / f"{split}.tsv", rows)
    assert (
        linker(
            "run",
            "--dataset",
            tmp_path / "<data>",
            "--graph",
            tmp_path / "graph",
            "--output",
            tmp_path / "run",
        )
        == 0
    )

    report = (tmp_path / "run" / "evaluation" / "report.html").as_uri()
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium).new_page()
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(report)
        assert (requests, complaints, page.evaluate("window.hacked")) == ([report], [], None)
        assert page.locator("script").count() == 1
        assert page.locator("img, i, u, td b").count() == 0
        assert page.locator(".path .term").first.inner_text() == f"{SCRIPT}0"
        assert page.locator("svg circle").count() > 1

        shown = page.locator("#predictions tbody tr:visible")
        assert shown.count() == 200
        page.fill("#search", "False Negative")
        assert shown.locator("td").all_inner_texts()[:2] == [f"{QUOTES}0", f"{SCRIPT}0"]
        page.fill("#search", f"{QUOTES}149")
        assert shown.count() == 2
