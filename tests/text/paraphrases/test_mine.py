import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from linker_spark import schemas
from linker_spark.cli.main import main
from linker_spark.cli.summaries import summarise
from linker_spark.errors import LinkerError
from linker_spark.io.outputs import read_manifest
from linker_spark.io.storage import locate
from linker_spark.pipelines import mine_paraphrases as mine
from linker_spark.pipelines.build_graph import build_graph
from linker_spark.pipelines.mine_paraphrases import mine_paraphrases
from linker_spark.readers.settings import ReadSettings
from linker_spark.runtime import engine
from linker_spark.text.paraphrases import stages
from linker_spark.text.paraphrases.lookup import best_rules, paraphrases_of
from tests.io.dying_storage import Dying, Killed
from tests.text.corpus.parsed_text import tree

MONDAY = [
    "2017-06-12\t1\tAmazon buys Zappos",
    "2017-06-12\t2\tAmazon Acquires Zappos",
    "2017-06-12\t3\tRT @wire: Amazon buys Zappos https://t.co/a",
    "2017-06-12\t4\tNetflix hires Sarandos",
    "2017-06-12\t5\tSarandos joins Netflix",
]
TUESDAY = [
    "2017-06-13\t6\tGoogle buys Waze",
    "2017-06-13\t7\tGoogle acquires Waze",
    "2017-06-13\t8\tAmazon purchases Zappos",
]
FLOOD = [f"2017-06-12\t{n}\tFirm{n} {verb} Cars{n}" for n in range(10, 20) for verb in ("adds", "buys")]


@pytest.fixture
def parsed(monkeypatch):
    """Parses subject, verb and object without spaCy, and lists the sentences that it was given."""
    sentences = []

    def parse(given, model):
        for sentence in given:
            sentences.append(sentence)
            yield tree("{}/PROPN/nsubj/2 {}/VERB/ROOT/0 {}/PROPN/dobj/2".format(*sentence.split()))

    monkeypatch.setattr(stages, "parse", parse)
    monkeypatch.setattr(
        stages,
        "load_parser",
        lambda model: SimpleNamespace(meta={"lang": "en", "name": model, "version": "1"}),
    )
    return sentences


@pytest.fixture
def run(tmp_path):
    def run(lines, output, **options):
        (tmp_path / "news.tsv").write_text("\n".join(lines))
        mine_paraphrases([tmp_path / "news.tsv"], output, **options)
        return contents(output)

    return run


def contents(output):
    folder, manifest = locate(output), read_manifest(output)
    files = {file.path.removeprefix(folder.path): file.read_bytes() for file in folder.files()}
    return files | {"/manifest.json": (manifest["counts"], manifest["days"])}


def firsts(output):
    """The best rule's first template, and the best paraphrase of `buy`."""
    return [best_rules(output, 1)[0]["template_1"], paraphrases_of(output, "buy")[0]["template_2"]]


def test_the_files_have_the_originals_columns_and_score(run, parsed, tmp_path):
    files = run(MONDAY + TUESDAY, tmp_path / "out")
    assert (
        files["/rules.tsv"]
        == b"{a0} acquire {a1}\t{a0} buy {a1}\t2\t2\n{a0} hire {a1}\t{a1} join {a0}\t1\t1\n"
    )
    assert (
        b"4\t{a0} hires {a1}\t{a0} hire {a1}\tnetflix\tsarandos\t"
        b"5\t{a1} joins {a0}\t{a1} join {a0}\tnetflix\tsarandos" in files["/instances.tsv"].splitlines()
    )
    assert pq.read_table(tmp_path / "out" / "rules")["chirps"].to_pylist() == [
        2 * (1 + 2 / 2),
        1 * (1 + 1 / 2),
    ]
    assert len(parsed) == len(MONDAY + TUESDAY) - 1


def test_by_default_two_days_outrank_one_days_flood(run, parsed, tmp_path):
    def trusted():
        triples = pq.read_table(tmp_path / "out" / "triples").to_pylist()
        return {row["subject"] for row in triples if row["predicate"] == "paraphrase"}

    assert run(MONDAY + TUESDAY + FLOOD, tmp_path / "out")["/rules.tsv"].startswith(b"{a0} acquire {a1}")
    assert firsts(tmp_path / "out") == ["{a0} acquire {a1}"] * 2
    assert trusted() == {"acquire", "buy"}
    parsed.clear()
    mine_paraphrases(tmp_path / "out" / "texts", tmp_path / "out", score="chirps")
    assert (tmp_path / "out" / "rules.tsv").read_text().startswith("{a0} add {a1}")
    assert firsts(tmp_path / "out") == ["{a0} add {a1}"] * 2
    assert trusted() == {"add", "buy"}
    assert parsed == []


def test_a_folder_stored_in_the_originals_order_is_shown_and_grown_by_spread(run, parsed, tmp_path):
    shutil.copytree(Path(__file__).with_name("stored-by-chirps"), tmp_path / "old")
    assert (tmp_path / "old" / "rules.tsv").read_text().startswith("{a0} add {a1}")
    assert firsts(tmp_path / "old") == ["{a0} acquire {a1}"] * 2
    shown = summarise(tmp_path / "old")
    assert shown.index("acquire") < shown.index("{a0} add")
    mine_paraphrases(tmp_path / "old" / "texts", tmp_path / "old")
    assert parsed == []
    fresh = run(MONDAY + TUESDAY + FLOOD, tmp_path / "fresh")
    assert contents(tmp_path / "old")["/rules.tsv"] == fresh["/rules.tsv"]


def test_a_day_that_states_nothing_is_stored_too(run, parsed, tmp_path):
    files = run(["2017-06-11\t0\tWho buys Zappos?"], tmp_path / "out")
    assert files["/manifest.json"][0] == {
        "days": 1,
        "texts": 1,
        "propositions": 0,
        "instances": 0,
        "rules": 0,
    }
    assert run(MONDAY, tmp_path / "out")["/manifest.json"][0]["days"] == 2


def test_adding_a_day_parses_only_it_and_equals_one_run(run, parsed, tmp_path):
    at_once = run(MONDAY + TUESDAY, tmp_path / "once")
    run(MONDAY, tmp_path / "daily")
    parsed.clear()
    assert run(TUESDAY, tmp_path / "daily") == at_once
    assert run(TUESDAY, tmp_path / "daily") == run(TUESDAY + MONDAY[::-1], tmp_path / "daily") == at_once
    assert len(parsed) == len(TUESDAY)


def test_late_texts_join_their_day_in_any_order(run, parsed, tmp_path):
    for line in reversed(MONDAY + TUESDAY):
        grown = run([line], tmp_path / "grown")
    assert grown == run(MONDAY + TUESDAY, tmp_path / "once")


def test_only_overwrite_discards_days_and_the_texts_are_input(run, parsed, tmp_path):
    both = run(MONDAY + TUESDAY, tmp_path / "out")
    mine_paraphrases([tmp_path / "out" / "texts"], tmp_path / "copy")
    assert contents(tmp_path / "copy") == both
    assert run(TUESDAY, tmp_path / "out", overwrite=True) == run(TUESDAY, tmp_path / "tuesday")


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([*TUESDAY, "soon\t9\tA buys B"], {}, "line 4: 'soon' is no date"),
        ([], {}, "holds no texts"),
        (
            TUESDAY,
            {"spacy_model": "other"},
            "was parsed with en_en_core_web_sm 1, and this run has en_other 1",
        ),
    ],
)
def test_a_refused_day_leaves_the_folder_as_it_was(run, parsed, tmp_path, lines, options, message):
    before = run(MONDAY, tmp_path / "out")
    with pytest.raises(LinkerError, match=message):
        run(lines, tmp_path / "out", **options)
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize("lost", ["manifest.json", "instances/2017-06-12.parquet"])
def test_a_damaged_folder_is_not_taken_for_an_empty_one(run, parsed, tmp_path, lost):
    run(MONDAY, tmp_path / "out")
    (tmp_path / "out" / lost).unlink()
    with pytest.raises(LinkerError, match=lost):
        run(TUESDAY, tmp_path / "out")
    assert pq.read_table(tmp_path / "out" / "texts")["id"].to_pylist() == ["2", "1", "4", "5"]


@pytest.mark.slow
@pytest.mark.parametrize("full_disk", [False, True])
def test_earlier_days_survive_a_stop_at_any_step(run, parsed, tmp_path, full_disk):
    before, after = run(MONDAY, tmp_path / "before"), run(MONDAY + TUESDAY, tmp_path / "after")
    for steps in count():
        target = locate(tmp_path / str(steps))
        locate(tmp_path / "before").copy_to(target)
        storage = Dying(target.filesystem, steps, full_disk)
        (tmp_path / "tuesday.tsv").write_text("\n".join(TUESDAY))
        with suppress(Killed, OSError):
            mine_paraphrases([tmp_path / "tuesday.tsv"], replace(target, filesystem=storage))
        for lease in tmp_path.glob(f"{steps}/.lease*"):
            lease.unlink()  # its process, this one, is not really dead
        assert contents(target) in (before, after), f"stopped after {steps} steps"
        mine_paraphrases([tmp_path / "tuesday.tsv"], target)
        assert contents(target) == after
        if not storage.struck:
            break
    assert steps > 10


def test_an_interrupted_run_keeps_its_parses_and_sees_changed_input(run, parsed, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(mine, "rank_rules", interrupt)
        run(MONDAY + TUESDAY, tmp_path / "out")
    parsed.clear()
    resumed = run(MONDAY + TUESDAY[:2], tmp_path / "out")
    assert len(parsed) == 2
    assert resumed == run(MONDAY + TUESDAY[:2], tmp_path / "fresh")


def test_show_lists_paraphrases_with_headlines(run, parsed, tmp_path, capsys):
    run(MONDAY + TUESDAY, tmp_path / "out")
    script = (
        "import sys; from linker_spark.cli.main import main; main(sys.argv[1:]); main(sys.argv[1:-1]); "
        "assert not {'pandas', 'pyspark'} & set(sys.modules)"
    )
    shown = subprocess.check_output(
        [sys.executable, "-c", script, "show", tmp_path / "out", "Join"], text=True
    )
    assert shown.startswith(
        "{a0} join {a1} = {a1} hire {a0}  (instances: 1, days: 1)\n"
        "  Sarandos joins Netflix\n  Netflix hires Sarandos\n"
    )
    assert "2  2  {a0} acquire {a1}  {a0} buy {a1}" in shown
    assert [rule["template_2"] for rule in paraphrases_of(tmp_path / "out", "{a0} buy {a1}")] == [
        "{a0} acquire {a1}"
    ]
    assert main(["show", str(tmp_path / "out"), "acquires"]) == 1
    assert "The nearest are: acquire" in capsys.readouterr().err


@pytest.mark.slow
def test_the_rules_are_a_graph(run, parsed, tmp_path, spark):
    deals = [f"2017-06-14\t{n}\tFirm{n} {verb} Shop{n}" for n in range(5) for verb in ("buys", "acquires")]
    run(MONDAY + deals, tmp_path / "out")
    graph = build_graph(
        [tmp_path / "out" / "triples"], tmp_path / "graph", ReadSettings("triples"), index=False
    )
    keys = {node["id"]: node["key"] for node in pq.read_table(tmp_path / "graph" / "nodes").to_pylist()}
    types = graph.edge_types["key"].to_pylist()
    edges = pq.read_table(tmp_path / "graph" / "edges").to_pylist()
    assert {(keys[edge["src"]], types[edge["type"]], keys[edge["dst"]]) for edge in edges} >= {
        ("buy", "paraphrase", "acquire"),
        ("acquire", "paraphrase", "buy"),
        ("join", "rare_converse", "hire"),
    }


@pytest.mark.text
def test_spark_tasks_give_what_one_process_does(run, tmp_path, spark, monkeypatch):
    news = [
        *MONDAY,
        *TUESDAY,
        "2017-06-13\t9\tGoogle will not purchase Waze",
        "2017-06-13\t10\tGoogle To Take Over Waze",
    ]
    in_place = run(news, tmp_path / "here")
    run(news[:4], tmp_path / "there")
    monkeypatch.setattr(engine, "MAX_SECONDS_IN_PLACE", -1)
    on_spark = run(news[4:], tmp_path / "there")
    for files, folder in ((in_place, "here"), (on_spark, "there")):  # Spark's Parquet has other bytes
        files["/rules/part-00000.parquet"] = pq.read_table(tmp_path / folder / "rules").to_pylist()
    assert on_spark == in_place
    assert [rule["template_2"] for rule in paraphrases_of(tmp_path / "there", "buy")] == [
        "{a0} acquire {a1}",
        "{a0} take over {a1}",
    ]


def test_spark_stores_a_folder_without_rules(run, tmp_path, spark, monkeypatch):
    monkeypatch.setattr(engine, "MAX_SECONDS_IN_PLACE", -1)
    assert run(["2017-06-11\t0\tWho buys Zappos?"], tmp_path / "out")["/rules.tsv"] == b""
    assert pq.read_table(tmp_path / "out" / "rules").column_names == schemas.RULES.names
    assert best_rules(tmp_path / "out", 5) == []
