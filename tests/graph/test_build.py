import json
import random

import pyarrow.compute as pc
import pytest

from linker_spark import schemas
from linker_spark.cli.main import main
from linker_spark.errors import LinkerError
from linker_spark.graph import assemble
from linker_spark.graph.store import open_graph
from linker_spark.pipelines.build_graph import build_graph
from linker_spark.readers import pieces
from linker_spark.readers.settings import ReadSettings
from tests.readers.reading import build_text, on_spark, stored_edges, stored_nodes, write
from tests.readers.samples import WORDNET


def random_triples(seed, nodes=150, edges=400):
    generator = random.Random(seed)
    return [
        (f"N{generator.randrange(nodes)}", generator.choice("pqr"), f"N{generator.randrange(nodes)}")
        for _ in range(edges)
    ]


def as_text(triples):
    return "".join("\t".join(triple) + "\n" for triple in triples)


def with_labels(triples):
    nodes = {node for src, _, dst in triples for node in (src, dst)}
    return sorted({*triples, *((node.lower(), "label", node) for node in nodes)})


def test_the_command_writes_the_tables_the_manifest_and_the_index(spark, tmp_path, capsys, monkeypatch):
    on_spark(monkeypatch)
    edges = write(tmp_path, "e.tsv", "Q1\tP1\tparis\nQ1\tP1\tparis\nQ1\tP2\tQ3\nbad\n")
    labels = write(tmp_path, "l.csv", "id,term\nQ1,Beyoncé_Knowles\nQ1,Beyoncé\nparis,Paris\nparis,PARIS\n")
    names = write(tmp_path, "n.tsv", "P1\tlives in\nparis\tCity of Light\nQ99\tunused\n")
    flags = [
        "--input",
        edges,
        "--labels",
        labels,
        "--names",
        names,
        "--output",
        tmp_path / "g [1]",
        "--name",
        "mine",
    ]
    before = spark.conf.get("spark.sql.shuffle.partitions")
    assert main(["build-graph", "--format", "triples", *map(str, flags)]) == 0
    assert spark.conf.get("spark.sql.shuffle.partitions") == before

    graph = open_graph(tmp_path / "g [1]")
    assert {tuple(node.values())[1:] for node in stored_nodes(graph)} == {
        ("concept", "Q1", "Beyoncé", None, None),
        ("concept", "Q3", "Q3", None, None),
        ("concept", "paris", "City of Light", None, None),
        ("term", "paris", "paris", "paris", None),
        ("term", "beyoncé", "beyoncé", "beyoncé", "beyonce"),
        ("term", "beyoncé knowles", "beyoncé knowles", "beyoncé knowles", "beyonce knowles"),
    }
    assert [tuple(row.values()) for row in graph.edge_types.to_pylist()] == [
        (0, "P1", "lives in", False),
        (1, "P2", "P2", False),
        (2, "label", "label", True),
    ]
    assert graph.manifest["edges_by_type"] == {"P1": 1, "P2": 1, "label": 3}
    assert [graph.manifest["counts"][key] for key in ("nodes", "edges", "dangling")] == [6, 5, 1]
    assert json.loads((graph.folder / "rejected.jsonl").read_bytes())["line"] == 4
    assert (graph.name, (graph.folder / "index").is_folder()) == ("mine", True)

    capsys.readouterr()
    assert main(["show", str(graph.folder)]) == 0
    shown = capsys.readouterr().out
    assert "1  P1     lives in" in shown and "e.tsv, line 4  bad" in shown


def test_nodes_whose_hashes_collide_get_ids_of_their_own(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(assemble, "ID_BITS", 10)
    triples = random_triples(0, nodes=50)
    in_place = build_text(tmp_path / "a", "triples", as_text(triples))
    on_spark(monkeypatch)
    salted = []
    write_edges = assemble._write_edges
    monkeypatch.setattr(assemble, "_write_edges", lambda *args: salted.extend(args[2]) or write_edges(*args))
    graph = build_text(tmp_path / "b", "triples", as_text(triples))
    ids = [node["id"] for node in stored_nodes(graph)]
    assert salted and len(set(ids)) == len(ids) == 100
    assert stored_edges(graph) == with_labels(triples)
    assert (stored_nodes(in_place), in_place.fingerprint) == (stored_nodes(graph), graph.fingerprint)


@pytest.mark.slow
def test_ids_and_fingerprint_depend_on_the_facts_alone(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(assemble, "ID_BITS", 13)
    triples = random_triples(1)
    first = build_text(tmp_path / "a", "triples", as_text(triples))
    other = build_text(tmp_path / "c", "triples", as_text([*triples[1:], triples[0][::-1]]))
    monkeypatch.setattr("linker_spark.runtime.dataframes._ROWS_PER_TASK", 150)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2000)
    on_spark(monkeypatch)
    second = build_text(tmp_path / "b", "triples", as_text(triples[::-1] + triples[:50]))
    assert len((second.folder / "edges").files()) > len((first.folder / "edges").files())
    assert sorted(stored_nodes(first), key=str) == sorted(stored_nodes(second), key=str)
    assert stored_edges(second) == with_labels(triples)
    assert first.fingerprint == second.fingerprint != other.fingerprint


def test_linker_entities_keep_their_spelling_and_need_no_edge(tmp_path):
    write(tmp_path / "in", "xEntities.txt", "0\tNew_York\n1\tnew york\n2\tAlone\n")
    write(tmp_path / "in", "xProperties.txt", "0\tredirect\n")
    write(tmp_path / "in", "x-l2r.txt", "1\t0\t0\n")
    graph = build_graph([tmp_path / "in"], tmp_path / "g", ReadSettings("linker"), index=False)
    assert {(node["kind"], node["key"], node["term"]) for node in stored_nodes(graph)} == {
        ("term", "New_York", "new york"),
        ("term", "new york", "new york"),
        ("term", "Alone", "alone"),
    }
    assert graph.edge_types["naming"].to_pylist() == [True]


def test_wordnet_keeps_ranks_and_exceptions(tmp_path):
    for name, text in WORDNET.items():
        write(tmp_path / "in", name, text)
    graph = build_graph([tmp_path / "in"], tmp_path / "g", ReadSettings("wordnet"), index=False)
    assert sorted((graph.folder / "edges").read_table(schemas.EDGES)["rank"].drop_null().to_pylist()) == [
        1,
        1,
        2,
    ]
    assert next((graph.folder / "exceptions").read_batches()).to_pylist() == [
        {"form": "geese", "lemma": "goose", "pos": "n"}
    ]


def test_a_failed_build_leaves_no_graph(tmp_path):
    with pytest.raises(LinkerError, match="gave no edges"):
        build_text(tmp_path, "triples", "a\tp\tb\n", drop_properties=("*",))
    with pytest.raises(LinkerError, match="does not exist"):
        open_graph(tmp_path / "graph")


def test_the_bundled_wordnet_has_the_published_counts():
    graph = open_graph("wordnet")
    nodes = (graph.folder / "nodes").read_table(schemas.NODES)
    edges = (graph.folder / "edges").read_table(schemas.EDGES)
    assert {row["values"]: row["counts"] for row in nodes["kind"].value_counts().to_pylist()} == {
        "term": 147_306,
        "concept": 117_659,
    }
    counts = dict(
        zip(
            graph.edge_types["key"].to_pylist(),
            edges["type"].value_counts().field(1).to_pylist(),
            strict=True,
        )
    )
    assert counts == graph.manifest["edges_by_type"]
    assert (counts["WN_to_sense"], counts["WN_HYPERNYM"], counts["WN_PART_HOLONYM"]) == (
        206_941,
        89_089,
        9_097,
    )
    (cat,) = nodes.filter(pc.field("term") == "cat")["id"].to_pylist()
    first_senses = edges.filter((pc.field("src") == cat) & (pc.field("rank") == 1))["dst"]
    assert set(nodes.filter(pc.field("id").isin(first_senses))["name"].to_pylist()) == {
        "cat.n.01",
        "cat.v.01",
    }


def test_ids_and_predicates_that_differ_only_in_case_are_reported(tmp_path, caplog):
    rows = "Kinds,of 2026,\nsubject,predicate,object\ncat,is a,Mammal\nmammal,Is a,animal\n"
    graph = build_graph(write(tmp_path, "e.csv", rows), tmp_path / "graph", "triples")
    assert graph.manifest["counts"]["concepts"] == 4
    assert "1 of the ids differ" in caplog.text
    assert "1 of the predicates differ" in caplog.text
