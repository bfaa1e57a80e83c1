import csv
import random
from dataclasses import replace
from itertools import product

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linker_spark.cli.main import main
from linker_spark.inference.expansion.synonyms import synonym_lines
from linker_spark.inference.predictor import Predictor
from linker_spark.models.trained import load_model
from linker_spark.pipelines import expand as job
from linker_spark.runtime.on_spark import OnSpark
from tests.search.small_graphs import random_facts, random_whitelist, with_crowds


def random_case(folder, seed, match):
    rng = random.Random(seed)
    all_facts = [random_facts(rng) for _ in range(2)]
    all_facts[1] = with_crowds(random.Random(seed), all_facts[1])
    graphs = [facts.store(folder / name, name) for facts, name in zip(all_facts, "ab", strict=True)]
    (folder / "list.txt").write_text("\n".join(random_whitelist(rng) | {"-a->"}))
    overrides = {("t0", "t1"): "false", ("t1", "t0"): "true"}
    model = replace(load_model(folder / "list.txt").with_match(match), overrides=overrides)
    return model, graphs, sorted({node for facts in all_facts for node in facts.nodes if node[0] == "t"})


def listed(folder):
    return sorted(
        (row["x"], row["y"], row["path"] or "") for row in pq.read_table(folder / "pairs").to_pylist()
    )


@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), match=st.sampled_from(["listed", "shortest"]), side=st.sampled_from("xy"))
def test_expand_lists_exactly_what_predict_accepts(tmp_path_factory, seed, match, side):
    folder = tmp_path_factory.mktemp("expand")
    model, graphs, terms = random_case(folder, seed, match)
    xs, ys = zip(*product(terms, terms), strict=True)
    answers = Predictor(model, graphs=graphs).predict_terms(pa.array(xs), pa.array(ys)).to_pylist()
    accepted = [
        (x, y, row["path"] or "") for x, y, row in zip(xs, ys, answers, strict=True) if row["prediction"]
    ]

    predictor = Predictor(model, graphs=graphs)
    assert [predictor.holds(*pair) for pair in zip(xs[:30], ys[:30], strict=True)] == [
        row["prediction"] for row in answers[:30]
    ]

    job.expand(model, folder / "all", graphs=graphs, side=side)
    assert listed(folder / "all") == accepted
    job.expand(model, folder / "one", graphs=graphs, side=side, terms=["t1"])
    assert listed(folder / "one") == [row for row in accepted if row["xy".index(side)] == "t1"]


def test_spark_tasks_write_what_one_process_does(spark, tmp_path, monkeypatch):
    model, graphs, _ = random_case(tmp_path, 9, "listed")
    job.expand(model, tmp_path / "here", graphs=graphs)
    monkeypatch.setattr(job, "_PAIRS_PER_BATCH", 1)
    monkeypatch.setattr(job, "choose_engine", lambda *_, **__: OnSpark(spark))
    job.expand(model, tmp_path / "spark", graphs=graphs)
    assert len(list((tmp_path / "spark" / "pairs").iterdir())) > 3
    assert listed(tmp_path / "spark") == listed(tmp_path / "here")
    for name in ("pairs.tsv", "synonyms.txt"):
        here, on_spark = (
            sorted((tmp_path / run / name).read_text().splitlines()) for run in ("here", "spark")
        )
        assert here == on_spark


def test_all_the_kinds_of_a_class_with_a_sample(tmp_path):
    flags = ["--term", "Big Cat", "--side", "y", "--sample", "5", "--output", str(tmp_path / "out")]
    assert main(["expand", "--model", "is-a", *flags]) == 0
    kinds = {x for x, _, _ in listed(tmp_path / "out")}
    assert {"lion", "tiger", "snow leopard"} <= kinds and "dog" not in kinds
    assert (
        (tmp_path / "out" / "synonyms.txt").read_text().startswith("big cat => big cat, acinonyx jubatus, ")
    )
    sample = list(csv.DictReader((tmp_path / "out" / "sample.tsv").open(), delimiter="\t"))
    assert len({row["x"] for row in sample} & kinds) == 5


def test_a_whitelist_that_joins_everything_is_refused(tmp_path, capsys):
    (tmp_path / "all.txt").write_text("^-WN_to_sense->\n-WN_HYPERNYM->\n<-WN_HYPERNYM-\n<-WN_to_sense-$\n")
    assert main(["expand", "--model", str(tmp_path / "all.txt"), "--output", str(tmp_path / "out")]) == 1
    assert "nearly every pair" in capsys.readouterr().err
    assert not (tmp_path / "out" / "manifest.json").exists()


@pytest.mark.parametrize(
    ("x", "y", "line"),
    [
        ("paris, texas", "a=>b", "paris\\, texas => paris\\, texas, a\\=>b\n"),
        ("#1", "c:\\dos", "\\#1 => \\#1, c:\\\\dos\n"),
        ("!!!", "band", ""),
        ("id:Q90", "city", ""),
        ("same", "same", ""),
    ],
)
def test_synonyms_are_escaped(x, y, line):
    assert synonym_lines(pa.chunked_array([[x]]), pa.chunked_array([[y]])).to_pylist() == line.splitlines()
