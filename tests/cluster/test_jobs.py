"""Every job on the cluster, with all its data in a bucket."""

import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from linker_spark.io import s3
from linker_spark.io.outputs import read_manifest
from linker_spark.io.storage import cache_folder
from linker_spark.pairs.files import read_pairs
from tests.cluster.standalone import CHECKOUT, events, executors_used

# Forty kinds, each with a parent and three items. An item is in its kind and in that kind's parent.
TRIPLES = [
    *((f"kind {n}", "under", f"family {n % 8}") for n in range(40)),
    *((f"item {n}", "under", f"kind {n % 40}") for n in range(120)),
    *((f"item {n}", "near", f"kind {(n + 1) % 40}") for n in range(120)),
]
PAIRS = [
    *((f"item {n}", f"kind {n % 40}", "true") for n in range(120)),
    *((f"item {n}", f"kind {(n + 1) % 40}", "false") for n in range(120)),
]
EXPERIMENT = """
title = "Kinds"
departures = []
search = { max_length = 4 }
[experiments.kinds]
kind = "scores"
title = "Kinds"
departures = []
[[experiments.kinds.cases]]
dataset = "kinds"
graphs = ["graph"]
label = "learned"
method = "whitelist"
options = { fitness = "spark" }
precision = 1.0
recall = 1.0
"""
IVY_SETTINGS = """<ivysettings>
  <settings defaultResolver="central"/>
  <resolvers><ibiblio name="central" m2compatible="true"/></resolvers>
</ivysettings>"""


def on_cluster(test):
    return pytest.mark.slow(pytest.mark.cluster(test))


def lines(rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def table(file):
    with file.open() as stream:
        return pq.read_table(stream)


def rows_written(driver):
    """By executors, as Spark's own event log counts them."""
    tasks = events(driver, "SparkListenerTaskEnd")
    return sum(task["Task Metrics"]["Output Metrics"]["Records Written"] for task in tasks)


class Jobs:
    """Runs each job once, into a folder of the given name."""

    def __init__(self, cluster, aws, bucket):
        self.cluster, self.aws, self.bucket = cluster, aws, bucket
        hadoop = s3.missing_connector({})["spark.jars.packages"].rpartition(":")[2]
        self.ivy = Path(cache_folder().path, "ivy", hadoop)
        (cluster.folder / "ivy.xml").write_text(IVY_SETTINGS)
        self.fetching = {"spark.jars.ivy": self.ivy, "spark.jars.ivySettings": cluster.folder / "ivy.xml"}
        self.dataset = bucket / "data" / "pairs" / "kinds"
        (self.dataset / "train.tsv").write_text(lines(PAIRS[::2]))
        (self.dataset / "test.tsv").write_text(lines(PAIRS[1::2]))
        (bucket / "triples.tsv").write_text(lines(TRIPLES))
        self._drivers, self.callers = {}, {}

    def run(self, name, job, *flags, executors=1, **launch):
        """By default the keys are variables, and the connector is installed as on a cloud."""
        output = self.bucket / name
        if name not in self._drivers:
            jars = ":".join(map(str, self.ivy.glob("jars/*.jar")))
            installed = {f"spark.{side}.extraClassPath": jars for side in ("driver", "executor")}
            properties = self.fetching | installed | {"spark.cores.max": executors}
            launch = {"variables": self.aws.variables, "properties": properties} | launch
            self.aws.callers.clear()
            self._drivers[name] = self.cluster.submit(job, *flags, "--output", output, **launch)
            self._drivers[name].finish()
            self.callers[name] = set(self.aws.callers)
            assert [entry.name for entry in output.children() if entry.name[0] in "._"] == [".linker-spark"]
            for file in (*self.cluster.logs(), *output.files()):
                assert self.aws.SECRET.encode() not in file.read_bytes(), file
        return output, self._drivers[name].finish()

    def graph(self):
        properties = {
            **self.fetching,
            "spark.hadoop.fs.s3a.endpoint": self.aws.endpoint,
            "spark.hadoop.fs.s3a.path.style.access": "true",
            "spark.hadoop.fs.s3a.access.key": "property-key",
            "spark.hadoop.fs.s3a.secret.key": self.aws.SECRET,
        }
        flags = ["--format=triples", "--input", self.bucket / "triples.tsv"]
        return self.run("graph", "build-graph", *flags, properties=properties, variables={})

    def paths(self):
        flags = ["--graph", self.graph()[0], "--pairs", self.dataset, "--strategy=broadcast"]
        return self.run("paths", "extract-paths", *flags)

    def model(self):
        flags = [
            "--paths",
            self.paths()[0],
            "--dataset",
            self.dataset,
            "--fitness=spark",
            "--regularization=0.01",
        ]
        return self.run("model", "train", *flags)


@pytest.fixture(scope="module")
def all_jobs(running_cluster, aws, bucket):
    return Jobs(running_cluster, aws, bucket)


@pytest.fixture
def jobs(all_jobs, cluster):
    return all_jobs


def test_every_job_has_a_test_here():
    untested = [job.name for job in (CHECKOUT / "jobs").glob("*.py") if f"test_{job.stem}" not in globals()]
    assert untested == []


@on_cluster
@pytest.mark.spark
def test_build_graph(jobs):
    graph, driver = jobs.graph()
    assert jobs.callers["graph"] == {("arrow", "property-key"), ("hadoop", "property-key")}
    assert executors_used(driver)
    names = {row["id"]: row["key"] for file in (graph / "nodes").files() for row in table(file).to_pylist()}
    edges = [row for file in (graph / "edges").files() for row in table(file).to_pylist()]
    assert {(names[edge["src"]], names[edge["dst"]]) for edge in edges} >= {(s, o) for s, _, o in TRIPLES}
    assert (graph / "index").files()


@on_cluster
def test_extract_paths(jobs):
    paths, driver = jobs.paths()
    assert executors_used(driver)
    found = [row for file in (paths / "paths").files() for row in table(file).to_pylist()]
    assert sorted((row["x"], row["y"], "-under->" in row["steps"]) for row in found) == sorted(
        (x, y, label == "true") for x, y, label in PAIRS
    )


@on_cluster
def test_train(jobs):
    model, driver = jobs.model()
    assert executors_used(driver)
    whitelist = (model / "whitelist.txt").read_bytes()
    assert b"-under->" in whitelist
    assert b"near" not in whitelist


@on_cluster
def test_evaluate(jobs):
    flags = ["--model", jobs.model()[0], "--paths", jobs.paths()[0], "--pairs", jobs.dataset / "test.tsv"]
    evaluation, driver = jobs.run("evaluation", "evaluate", *flags)
    assert rows_written(driver) >= 2 * len(PAIRS[1::2])
    assert (evaluation / "metrics.json").read_json()["f1"] == 1
    assert b"under" in (evaluation / "report.html").read_bytes()


@on_cluster
def test_predict(jobs):
    output, driver = jobs.run("predictions", "predict", "--model", jobs.model()[0], "--pairs", jobs.dataset)
    assert rows_written(driver) >= len(PAIRS)
    predicted = table(output / "predictions.parquet").to_pylist()
    assert sorted((row["x"], row["y"], str(row["prediction"]).lower()) for row in predicted) == sorted(PAIRS)


@on_cluster
@pytest.mark.spark
def test_run(jobs, aws):
    flags = ["--graph", jobs.graph()[0], "--dataset", jobs.dataset, "--strategy=joins"]
    output, driver = jobs.run("run", "run", *flags, executors=2)
    assert jobs.callers["run"] == {("arrow", aws.KEY), ("hadoop", aws.KEY)}
    assert len(executors_used(driver)) == 2
    assert (output / "evaluation" / "metrics.json").read_json()["f1"] == 1


@on_cluster
def test_sweep(jobs):
    flags = ["--paths", jobs.paths()[0], "--dataset", jobs.dataset, "--regularization=0.01"]
    output, driver = jobs.run("sweep", "sweep", *flags)
    assert executors_used(driver)
    points = (output / "curves.json").read_json()["whitelist"]
    assert {(point["precision"], point["recall"]) for point in points} == {(1, 1)}


@on_cluster
def test_reproduce(jobs, bucket):
    (bucket / "kinds.toml").write_text(EXPERIMENT)
    flags = [bucket / "kinds.toml", "--data", bucket / "data", "--graph", jobs.graph()[0]]
    output, driver = jobs.run("reproduced", "reproduce", *flags, "--regularization=0.01")
    assert executors_used(driver)
    assert b"learned" in (output / "report.html").read_bytes()


@on_cluster
def test_expand(jobs):
    output, driver = jobs.run("expansion", "expand", "--model", jobs.model()[0])
    inferred = {
        (row["x"], row["y"]) for file in (output / "pairs").files() for row in table(file).to_pylist()
    }
    assert rows_written(driver) >= len(inferred)
    assert [(x, y) in inferred for x, y, _ in PAIRS] == [label == "true" for *_, label in PAIRS]


@on_cluster
def test_subgraph(jobs):
    graph, driver = jobs.run("cut", "subgraph", "--graph", jobs.graph()[0], "--drop-properties=near")
    assert executors_used(driver)
    whole, cut = (read_manifest(folder)["counts"]["edges"] for folder in (jobs.graph()[0], graph))
    assert whole - cut == sum(edge == "near" for _, edge, _ in TRIPLES)


@on_cluster
def test_suggest_pairs(jobs):
    flags = ["--paths", jobs.paths()[0], "--pairs", jobs.dataset, "--count=4"]
    suggestions, driver = jobs.run("suggestions", "suggest-pairs", *flags)
    assert executors_used(driver)
    text = (suggestions / "suggestions.tsv").read_bytes().decode()
    assert len(text.splitlines()) == 5
    assert "-under->" in text
    assert "-near->" in text


@on_cluster
def test_link_graphs(jobs, bucket):
    graph, twin = jobs.graph()[0], bucket / "twin"
    graph.copy_to(twin)
    (twin / "manifest.json").write_json(read_manifest(graph) | {"name": "twin"})
    (bucket / "same.tsv").write_text(lines([("graph:kind 1", "twin:kind 2")]))
    flags = ["--graph", graph, twin, "--mapping", bucket / "same.tsv", "--no-index"]
    linked, driver = jobs.run("linked", "link-graphs", *flags)
    assert executors_used(driver)
    assert read_manifest(linked)["counts"]["links"] == 1


@on_cluster
def test_make_dataset(jobs):
    dataset, driver = jobs.run("made", "make-dataset", "--graph", jobs.graph()[0], "--edge-types=under")
    assert executors_used(driver)
    rows = read_pairs(dataset).rows.to_pylist()
    positives = {(row["x"], "under", row["y"]) for row in rows if row["label"] == "True"}
    assert positives == {triple for triple in TRIPLES if triple[1] == "under"}


@on_cluster
def test_profile_graph(jobs):
    pytest.importorskip("graphframes")
    profile, driver = jobs.run("profile", "profile-graph", "--graph", jobs.graph()[0])
    assert executors_used(driver)
    assert read_manifest(profile)["counts"]["components"] == 1


def submit_with_spacy(cluster, *job):
    model = Path(pytest.importorskip("en_core_web_sm").__file__).parent
    flags = ["--spacy-model", next(model.glob("*/config.cfg")).parent]
    driver = cluster.submit(*job, *flags, options=["--with=spacy"]).finish()
    assert executors_used(driver)


@on_cluster
@pytest.mark.text
def test_extract_text_paths(cluster, tmp_path):
    sentences = [f"In {year} we saw rodents such as mice in the old barn.\n" for year in range(7000)]
    (tmp_path / "notes.txt").write_text("".join(sentences))
    (tmp_path / "pairs.tsv").write_text("mouse\trodent\n")
    inputs = ["--corpus", tmp_path / "notes.txt", "--pairs", tmp_path / "pairs.tsv"]
    submit_with_spacy(cluster, "extract-text-paths", *inputs, "--output", tmp_path / "paths")
    assert set(pq.read_table(tmp_path / "paths" / "paths")["count"].to_pylist()) == {len(sentences)}


@on_cluster
@pytest.mark.text
def test_mine_paraphrases(cluster, tmp_path):
    deals = [
        (f"2017-06-1{n % 2}", f"Firm{n} {verb} Shop{n}") for n in range(5100) for verb in ("buys", "acquires")
    ]
    (tmp_path / "news.tsv").write_text(lines(deals))
    submit_with_spacy(
        cluster, "mine-paraphrases", "--input", tmp_path / "news.tsv", "--output", tmp_path / "mined"
    )
    assert (tmp_path / "mined" / "rules.tsv").read_text() == "{a0} acquire {a1}\t{a0} buy {a1}\t5100\t2\n"


@on_cluster
def test_linker_alone_reads_and_writes_a_bucket(jobs, aws, bucket):
    graph = jobs.graph()[0].uri.replace("s3a:", "s3:")
    command = [
        "build-graph",
        "--format=triples",
        f"--input=s3://{aws.BUCKET}/triples.tsv",
        f"--output={graph}-2",
    ]
    options = " ".join(f"--conf {key}={value}" for key, value in jobs.fetching.items())
    variables = os.environ | aws.variables | {"PYSPARK_SUBMIT_ARGS": f"{options} pyspark-shell"}
    subprocess.run([Path(sys.executable).with_name("linker"), *command], env=variables, check=True)
    assert read_manifest(bucket / "graph-2")["fingerprint"] == read_manifest(bucket / "graph")["fingerprint"]
