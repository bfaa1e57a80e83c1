import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from linker_spark.experiments import downloads
from tests.models.zoo import linker, read_json

PLAN = """
title = "The zoo"
departures = ["It is made up."]

[experiments.table]
kind = "scores"
title = "A table"
cases = [
  { dataset = "kinds", graphs = ["zoo"], label = "a", method = "whitelist", options = {}, precision = 0.5 },
  { dataset = "kinds", graphs = ["moon"], label = "far", method = "whitelist", options = {} },
]

[experiments.figure]
kind = "curves"
title = "A figure"
published_for = "binary"
datasets.kinds = { precision = 0.8, recall = 0.25 }
lines = [{ label = "binary", method = "whitelist", graphs = ["zoo"], options = { match = "shortest" } }]
"""


@pytest.fixture
def mirror(tmp_path):
    """A loopback server of a folder."""
    (tmp_path / "served").mkdir()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", tmp_path / "served"
        server.shutdown()


def serve(folder, entry, source):
    for file in entry["files"]:
        target = folder / entry["repository"] / entry["commit"] / file["path"]
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / file["name"], target)


@pytest.fixture
def published(zoo, mirror, monkeypatch):
    """The zoo's dataset, as the only one in the catalogue."""
    files = [
        {"name": f.name, "path": f"K&N +/{f.name}", "bytes": f.stat().st_size}
        | {"sha256": hashlib.sha256(f.read_bytes()).hexdigest()}
        for f in sorted(zoo.dataset.iterdir())
    ]
    entry = {
        "folder": "pairs/kinds",
        "credit": "us",
        "licence": "none",
        "repository": "a/b",
        "commit": "c",
        "files": files,
    }
    monkeypatch.setattr(downloads, "catalogue", lambda: {"kinds": entry})
    serve(mirror[1], entry, zoo.dataset)
    return mirror[1] / "a" / "b" / "c" / "K&N +"


def test_download_fetches_once_and_never_replaces_a_file(zoo, mirror, published, tmp_path, capsys):
    command = ["download", "--mirror", mirror[0], "--output", tmp_path / "data"]
    assert linker(*command) == 0
    copy = tmp_path / "data" / "pairs" / "kinds" / "test.tsv"
    assert copy.read_bytes() == zoo.test.read_bytes()
    shutil.rmtree(published)
    assert linker(*command) == 0
    copy.write_text("mine")
    assert linker(*command) == 1
    assert "not the published file" in capsys.readouterr().err
    assert copy.read_text() == "mine"


@pytest.mark.parametrize(
    ("content", "message"), [(None, "404"), (b"short", "checksum"), (b"long" * 9999, "checksum")]
)
def test_a_missing_or_altered_file_is_not_saved(mirror, published, tmp_path, capsys, content, message):
    (published / "test.tsv").unlink()
    if content:
        (published / "test.tsv").write_bytes(content)
    assert linker("download", "kinds", "--mirror", mirror[0], "--output", tmp_path / "data") == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not list(tmp_path.glob("data/**/*.tsv"))


def test_the_pinned_checksums_are_those_of_the_published_data(real_data, mirror, tmp_path):
    for entry in downloads.catalogue().values():
        serve(mirror[1], entry, real_data / entry["folder"])
    assert linker("download", "--mirror", mirror[0], "--output", tmp_path / "data") == 0
    assert (tmp_path / "data" / "pairs" / "KHN" / "val.tsv").exists()


def test_reproduce_downloads_runs_and_says_what_it_skipped(
    zoo, mirror, published, tmp_path, capsys, monkeypatch
):
    monkeypatch.setenv("LINKER_CACHE", str(tmp_path / "cache"))
    (tmp_path / "zoo.toml").write_text(PLAN)
    flags = ["--mirror", mirror[0], "--graph", zoo.graph, "--output", tmp_path / "out"]
    assert linker("reproduce", tmp_path / "zoo.toml", *flags) == 0
    results, printed = read_json(tmp_path / "out" / "results.json"), capsys.readouterr().out
    assert [(row["precision"], row["published precision"]) for row in results["table"]["rows"]] == [(1, 0.5)]
    assert [(row["recall at it"], row["published recall"]) for row in results["figure"]["rows"]] == [
        (1, 0.25)
    ]
    assert "- Departure: It is made up." in printed
    assert "- Skipped: kinds, far: moon is not in the data folder" in printed


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ("title = ", "line 1"),
        (PLAN.replace('"scores"', '"os"'), "no kind"),
        (PLAN.replace("cases", "c"), "lacks 'cases'"),
    ],
)
def test_a_faulty_experiments_file_is_named(tmp_path, capsys, plan, message):
    (tmp_path / "plan.toml").write_text(plan + "\n")
    assert linker("reproduce", tmp_path / "plan.toml", "--data", tmp_path, "--output", tmp_path / "out") == 1
    assert message in capsys.readouterr().err
