import json
from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

pytestmark = pytest.mark.slow


def printed_by(name, folder):
    notebook = nbformat.read(Path(__file__).parents[1] / "notebooks" / f"{name}.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(folder)}}).execute()
    return json.dumps([cell.get("outputs") for cell in notebook.cells], ensure_ascii=False)


def test_a_first_model(tmp_path):
    assert "cat -> animal: yes" in printed_by("1-first-model", tmp_path)


def test_your_own_graph(tmp_path):
    printed = printed_by("2-your-own-graph", tmp_path)
    assert "pesto pasta -> nut: yes" in printed
    assert "-served with->" not in printed


def test_the_papers_results(real_data, tmp_path, monkeypatch):
    # Only what `download` brings: building the four samples would take minutes.
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "pairs").symlink_to(real_data / "pairs")
    (tmp_path / "data" / "linker-wordnet").symlink_to(real_data / "graphs" / "linker-wordnet")
    monkeypatch.setenv("LINKER_DATA", str(tmp_path / "data"))
    printed = printed_by("3-the-papers-results", tmp_path)
    assert "0.833" in printed
    assert "image/png" in printed
