import json

import networkx as nx
import pytest

from linker_spark.cli.main import main
from linker_spark.pipelines import profile_graph as profiling
from tests.graph.test_build import as_text, random_triples, with_labels
from tests.readers.reading import build_text, write

TRIPLES = random_triples(3, nodes=40, edges=36)
REFERENCE = nx.MultiGraph((src, dst) for src, _, dst in with_labels(TRIPLES) if src != dst)


@pytest.fixture(scope="module")
def graph(spark, tmp_path_factory):
    looped = TRIPLES[0][0]
    return build_text(
        tmp_path_factory.mktemp("profile"), "triples", as_text([*TRIPLES, (looped, "is", looped)])
    )


@pytest.mark.parametrize(
    "engine", ["scipy", pytest.param("graphframes", marks=[pytest.mark.graphframes, pytest.mark.slow])]
)
def test_the_profile_agrees_with_networkx(graph, engine, tmp_path, capsys, monkeypatch):
    pytest.importorskip(engine)
    if engine == "graphframes":
        monkeypatch.setattr(profiling, "BYTES_PER_EDGE", 10**12)
    components = sorted(nx.connected_components(REFERENCE), key=len, reverse=True)
    (a, b), c = sorted(components[0])[:2], min(components[1])
    pairs = write(tmp_path, "p.tsv", f"{a}\t{b}\n{a}\t{c}\n{a}\tnowhere\n")
    flags = ["--graph", graph.folder, "--pairs", pairs, "--output", tmp_path / "out"]
    assert main(["profile-graph", *map(str, flags)]) == 0
    assert "Hubs" in capsys.readouterr().out

    profile = json.loads((tmp_path / "out" / "profile.json").read_text())
    assert profile["pairs"] == {"connected": 1, "not connected": 1, "y unknown": 1}
    sizes = [size["nodes"] for size in profile["components"] for _ in range(size["components"])]
    assert sizes == list(map(len, components))
    ranked = sorted(REFERENCE.degree, key=lambda hub: (-hub[1], hub[0].islower(), hub[0]))
    assert [(hub["key"], hub["degree"]) for hub in profile["hubs"]] == ranked[:20]
