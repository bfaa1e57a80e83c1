from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from linker_spark.evidence.sources import open_sources
from linker_spark.experiments.reproduce import reproduce
from linker_spark.inference.suggestion import _most_telling, _sample_paths
from linker_spark.pairs.files import read_pairs
from tests.models.zoo import GROUPS, group_rows, linker, write_rows
from tests.search.small_graphs import Facts, pair_table

LABELS = {(x, y): label for n in GROUPS for x, y, label in group_rows(n)}


def test_each_pick_is_the_one_that_direct_calculation_finds():
    rng = np.random.default_rng(0)
    features, information = rng.random((30, 6)) * (rng.random((30, 6)) < 0.5), rng.uniform(0.05, 0.25, 30)

    def doubt(rows):
        precision = np.eye(6) + features[rows].T @ (features[rows] * information[rows, None])
        return information**2 @ np.diag(features @ np.linalg.solve(precision, features.T))

    expected = []
    for _ in range(8):
        expected.append(min(set(range(30)) - set(expected), key=lambda row: doubt([*expected, row])))
    assert _most_telling(sparse.csr_array(features), information, np.eye(6), 8).tolist() == expected


def test_only_a_pair_with_many_paths_loses_some_whatever_their_order(tmp_path):
    edges = [(u, f"p{k}", v) for u, v in (("a", "id:M"), ("id:M", "b")) for k in range(40)]
    graph = Facts([*edges, ("c", "p0", "d"), ("c", "p1", "d")]).store(tmp_path / "graph")
    found = open_sources(graphs=[graph]).find(pair_table([("a", "b"), ("c", "d")]))
    kept = _sample_paths(found).paths.to_pylist()
    assert len(found.paths) == 1602
    assert Counter(row["x"] for row in kept) == {"a": pytest.approx(100, abs=30), "c": 2}
    assert _sample_paths(replace(found, paths=found.paths[::-1])).paths.to_pylist() == kept[::-1]


def test_the_suggestions_can_be_filled_in_and_passed_back(zoo, tmp_path):
    pool, asked, flags = write_rows(tmp_path / "pool.tsv", [("x", "y"), *LABELS]), [], []
    for turn in range(2):
        output = tmp_path / str(turn)
        command = ["suggest-pairs", "--pairs", pool, "--graph", zoo.graph, "--count", 7, "--output", output]
        assert linker(*command, *flags) == 0
        header, *rows = (line.split("\t") for line in (output / "suggestions.tsv").read_text().splitlines())
        assert header == ["x", "y", "label", "path"]
        assert all(path.startswith(x) and path.endswith(y) and not label for x, y, label, path in rows)
        filled = [header, *((x, y, LABELS[x, y], path) for x, y, _, path in rows)]
        flags += ["--labelled", write_rows(tmp_path / f"{turn}.tsv", filled)]
        asked += [(x, y) for x, y, *_ in rows]
    assert len(set(asked)) == 14
    assert not any("unicorn" in y for _, y in asked)
    kinds = {tuple(term.rstrip("0123456789") for term in pair) for pair in asked[:7]}
    assert len(kinds) >= 6
    assert len(read_pairs(tmp_path / "0.tsv", labelled=True)) == 7


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--count", 0], "--count must be"),
        (["--seed", -1], "negative"),
        ([], "No unlabelled pair has a path"),
    ],
)
def test_what_cannot_be_answered_is_refused(zoo, tmp_path, capsys, flags, message):
    pool = write_rows(tmp_path / "pool.tsv", [("elf", "unicorn")])
    command = ["suggest-pairs", "--pairs", pool, "--graph", zoo.graph, "--output", tmp_path / "out"]
    assert linker(*command, *flags) == 1
    assert message in capsys.readouterr().err


def test_the_experiments_run(zoo, tmp_path):
    (tmp_path / "plan.toml").write_text("""
        title = "Zoo"
        [experiments.hybrid]
        kind = "hybrid"
        title = "Hybrid"
        cases = [{ dataset = "data", graphs = ["zoo"], precision = 0.9 }]
        [experiments.labelling]
        kind = "labelling"
        title = "Labelling"
        runs = 2
        tolerance = 0.01
        options = { regularization = 0.01 }
        cases = [{ dataset = "data", graphs = ["zoo"], suggested = [1, 12], random = [1, 12] }]
    """)
    keywords = {"data": zoo.dataset.parent, "graphs": [zoo.graph], "vectors": "none", "reader": "none"}
    results = reproduce(tmp_path / "plan.toml", tmp_path / "out", **keywords)
    published, lexical = results["hybrid"].rows
    assert published["F1"] == published["recall at P"] == published["asked for P: precision"] == 1
    assert lexical["test rows"] < published["test rows"]
    scores = {(row["picked"], row["labels"]): row["test F"] for row in results["labelling"].rows}
    assert 0 == scores["suggested", 1] < scores["suggested", 12] == scores["random", 88] == 1
