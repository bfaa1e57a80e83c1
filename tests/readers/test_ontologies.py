"""OWL, OBO and SKOS, as their authors mean them."""

import json

import pytest

from linker_spark.errors import LinkerError
from linker_spark.inference.predictor import Predictor
from linker_spark.pipelines.build_graph import build_graph
from linker_spark.readers.settings import ReadSettings
from tests.readers.reading import (
    build_text,
    by_name,
    definitions,
    on_spark,
    stored_edges,
    stored_nodes,
    write,
)

PREFIXES = """@prefix : <http://e/> . @prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix in: <http://www.geneontology.org/formats/oboInOwl#> . @prefix dct: <http://purl.org/dc/terms/> .
"""
OWL = (
    PREFIXES
    + """<http://e/kites> a owl:Ontology ; rdfs:label "Kites" ; dct:license <http://e/licence> .
obo:BFO_0000050 a owl:ObjectProperty, owl:TransitiveProperty ; rdfs:label "part of" ; rdfs:domain obo:KT_1 .
:editor a owl:AnnotationProperty .
obo:KT_1 a owl:Class ; rdfs:label "kite" ; obo:IAO_0000115 "It \\"flies\\"." ; rdfs:comment "A remark." ;
    :editor :ann ; in:inSubset obo:kt\\#slim ; rdfs:subClassOf owl:Thing .
obo:KT_2 a owl:Class ; rdfs:label "box kite" ; rdfs:subClassOf obo:KT_1 ; :editor :ann ;
    in:hasExactSynonym "cellular kite" ; in:hasRelatedSynonym "hargrave" ; owl:disjointWith obo:KT_3 .
[] a owl:Axiom ; owl:annotatedSource obo:KT_2 ; owl:annotatedProperty rdfs:subClassOf ;
    owl:annotatedTarget obo:KT_1 ; :seenIn obo:KT_3 ; rdfs:label "a note" .
obo:KT_3 a owl:Class ; rdfs:label "line {nylon}" ;
    rdfs:subClassOf [ a owl:Restriction ; owl:onProperty obo:BFO_0000050 ; owl:allValuesFrom obo:KT_1 ] .
obo:KT_4 a owl:Class ; rdfs:label "bridle" ; owl:equivalentClass [ a owl:Class ; owl:intersectionOf (
    obo:KT_3 [ a owl:Restriction ; owl:onProperty obo:BFO_0000050 ; owl:someValuesFrom obo:KT_1 ] ) ] .
obo:KT_5 a owl:Class ; rdfs:label "obsolete tail" ; owl:deprecated true ; rdfs:subClassOf obo:KT_1 .
"""
)
OBO = """format-version: 1.2
date: yesterday

[Term]
id: KT:1
name: kite
def: "It \\"flies\\"." [a broken: xref, ]

[Term]
id: KT:2
name: box kite
is_a: KT:1 {source="me"} ! kite
exact_synonym: "cellular kite" []
synonym: "hargrave" []
xref: Wikipedia:Box kite
disjoint_from: KT:3

[Term]
id: KT:3
name: line {nylon}
relationship: part_of KT:1 {all_only="true"}

[Term]
id: KT:4
name: bridle
intersection_of: KT:3
intersection_of: part_of KT:1

[Term]
id: KT:5
name: obsolete tail
is_a: KT:1
is_obsolete: true

[Typedef]
id: part_of
name: part of
xref: BFO:0000050
"""


def obo_graph():
    def iri(key):
        return "http://purl.obolibrary.org/obo/" + key.replace(":", "_")

    synonyms = [
        {"pred": "hasExactSynonym", "val": "cellular kite"},
        {"pred": "hasRelatedSynonym", "val": "hargrave"},
    ]
    metas = {"kite": {"definition": {"val": 'It "flies".'}}, "box kite": {"synonyms": synonyms}}
    metas |= {"line {nylon}": {}, "bridle": {}, "obsolete tail": {"deprecated": True}}
    nodes = [
        {"id": iri(f"KT:{number}"), "lbl": name, "type": "CLASS", "meta": meta}
        for number, (name, meta) in enumerate(metas.items(), 1)
    ]
    part_of = {"propertyId": iri("BFO:0000050"), "fillerId": iri("KT:1")}
    bridle = {"definedClassId": iri("KT:4"), "genusIds": [iri("KT:3")], "restrictions": [part_of]}
    edges = [{"sub": iri(key), "pred": "is_a", "obj": iri("KT:1")} for key in ("KT:2", "KT:5")]
    return json.dumps({"graphs": [{"nodes": nodes, "edges": edges, "logicalDefinitionAxioms": [bridle]}]})


KITES = [
    ("KT:2", "rdfs:subClassOf", "KT:1"),
    ("KT:4", "BFO:0000050", "KT:1"),
    ("KT:4", "rdfs:subClassOf", "KT:3"),
    ("box kite", "label", "KT:2"),
    ("bridle", "label", "KT:4"),
    ("cellular kite", "alias", "KT:2"),
    ("hargrave", "related_synonym", "KT:2"),
    ("kite", "label", "KT:1"),
    ("line {nylon}", "label", "KT:3"),
]


@pytest.mark.parametrize("text", [OWL, OBO, "\ufeff" + OBO.replace("\n", "\r\n"), obo_graph()], ids=range(4))
def test_every_form_of_an_ontology_states_the_same_facts(tmp_path, text):
    graph = build_text(tmp_path, "auto", text)
    assert stored_edges(graph) == KITES
    assert definitions(graph) == {"KT:1": 'It "flies".'}
    assert (graph.manifest["skipped"]["obsolete class"], graph.manifest["rejected"]) == (1, {})
    assert "bridle -part of-> kite" in graph.manifest["examples"]


@pytest.mark.slow
def test_spark_gives_the_same_graph(spark, tmp_path, monkeypatch):
    text = (
        OWL + ':a skos:broader <https://e/b> ; xl:prefLabel [ xl:literalForm "ay" ] . :b dct:creator :ann .'
    )
    in_place = build_text(tmp_path / "a", "rdf", text)
    on_spark(monkeypatch)
    graph = build_text(tmp_path / "b", "rdf", text)
    assert (graph.fingerprint, definitions(graph)) == (in_place.fingerprint, definitions(in_place))
    assert graph.manifest["skipped"] == in_place.manifest["skipped"]


def test_the_ready_made_whitelists_follow_obo(tmp_path, caplog):
    graph = build_text(tmp_path, "obo", OBO)
    is_a, part_of = (Predictor(model, graphs=[graph]) for model in ("is-a", "part-of"))
    assert is_a.holds("cellular kite", "kite") and is_a.holds("hargrave", "kite")
    assert part_of.holds("bridle", "kite") and not is_a.holds("bridle", "kite")
    caplog.clear()
    Predictor("located-in", graphs=[graph])
    assert [record.message[:47] for record in caplog.records] == [
        "graph has none of the edge types that 'located-"
    ]


def test_a_bad_line_of_obo_loses_nothing_else(tmp_path):
    text = (
        OBO.replace("name: kite\n", "name: kite\nis_a: two words\n") + "\n[Term]\nname: no id\nis_a: KT:1\n"
    )
    graph = build_text(tmp_path, "obo", text)
    assert stored_edges(graph) == KITES
    assert json.loads((graph.folder / "rejected.jsonl").read_bytes().splitlines()[0])["line"] == 7


@pytest.mark.parametrize(
    ("axioms", "expected"),
    [
        (":A rdfs:subClassOf [ owl:onProperty :in ; owl:hasValue :B ]", "A in B"),
        (":A a [ owl:onProperty :in ; owl:someValuesFrom :B ]", "A in B"),
        (
            ":A rdfs:subClassOf [ owl:onProperty :in ; owl:onClass :B ; owl:minQualifiedCardinality 2 ]",
            "A in B",
        ),
        (":A rdfs:subClassOf [ owl:onProperty :in ; owl:onClass :B ; owl:qualifiedCardinality 0 ]", ""),
        (":A rdfs:subClassOf [ owl:onProperty :in ; owl:someValuesFrom [ owl:unionOf (:B :C) ] ]", ""),
        (
            ":A rdfs:subClassOf [ owl:onProperty :in ; owl:someValuesFrom [ owl:intersectionOf (:B) ] ]",
            "A in B",
        ),
        (":A rdfs:subClassOf [ owl:complementOf :B ]", ""),
        (":A rdfs:subClassOf [ owl:unionOf (:B :C) ]", ""),
        (":A owl:equivalentClass [ owl:unionOf (:B :C) ]", "B subclass of A,C subclass of A"),
        (
            "[ owl:intersectionOf (:B [ owl:intersectionOf (:C) ]) ] owl:equivalentClass :A",
            "A subclass of B,A subclass of C",
        ),
        (":A owl:intersectionOf (:B)", "A subclass of B"),
        ("[ owl:intersectionOf (:B :C) ] rdfs:subClassOf :A", ""),
        ("[] a owl:AllDisjointClasses ; owl:members (:A :B)", ""),
        (":A skos:memberList (:B :C)", ""),
        (":A a skos:Concept ; dct:creator :Ann . :B dct:creator :Ann", "B creator Ann"),
        ("skos:broader a owl:AnnotationProperty . :A skos:broader :B", "A broader B"),
        (":A skos:topConceptOf :S . :S a skos:ConceptScheme ; :has :B", ""),
    ],
)
def test_class_expressions_and_bookkeeping(tmp_path, axioms, expected):
    links, terms = by_name(build_text(tmp_path, "rdf", f"{PREFIXES}:X :p :Y .\n{axioms} .\n"))
    assert sorted(map(" ".join, links - {("X", "p", "Y")})) == list(filter(None, expected.split(",")))
    assert set(terms) == {end for src, _, dst in links for end in (src, dst)}


def test_skos_xl_labels_are_terms_and_no_nodes(tmp_path):
    labels = write(
        tmp_path, "labels.ttl", PREFIXES + ':l1 xl:literalForm "maize"@en . :l2 xl:literalForm "maïs"@fr .'
    )
    concepts = ':c1 xl:prefLabel :l1, :l2 ; xl:altLabel [ xl:literalForm "SweetCorn"@en-US ] ;'
    concepts += " skos:broader :Cereal ."
    graph = build_graph(
        [labels, write(tmp_path, "concepts.ttl", PREFIXES + concepts)], tmp_path / "g", index=False
    )
    terms = {"maize": {"maize", "sweetcorn", "sweet corn"}, "Cereal": {"cereal"}}
    assert by_name(graph) == ({("maize", "broader", "Cereal")}, terms)


def test_two_spellings_of_a_namespace_are_one(tmp_path):
    text = """@base <http://e/> .
        <http://schema.org/Cafe> <https://www.w3.org/2000/01/rdf-schema#subClassOf>
        <https://schema.org/Shop> .
        <http://schema.org/Shop> <http://www.w3.org/2000/01/rdf-schema#label> "store" .
        <https://own.test/a> <http://www.w3.org/2000/01/rdf-schema#subClassOf>
        <https://www.schema.org/Cafe> ."""
    graph = build_text(tmp_path, "rdf", text)
    assert by_name(graph)[0] == {("Cafe", "subclass of", "store"), ("a", "subclass of", "Cafe")}
    assert "https://own.test/a" in [node["key"] for node in stored_nodes(graph)]


def test_json_ld_is_read_without_the_network(tmp_path):
    thing = {"@id": "http://e/1", "name": "kayak", "isPartOf": {"@id": "http://e/2", "name": "fleet"}}
    graph = build_text(tmp_path / "a", "rdf", json.dumps({"@context": "https://schema.org", **thing}))
    assert by_name(graph)[0] == {("kayak", "is part of", "fleet")}
    with pytest.raises(LinkerError, match=r"takes its @context from own\.jsonld, and nothing is fetched"):
        build_text(tmp_path / "b", "rdf", json.dumps({"@context": [{}, "own.jsonld"], **thing}))


def test_a_graph_that_nobody_can_ask_is_refused_with_its_languages(tmp_path):
    text = (
        PREFIXES
        + ':n1 skos:prefLabel "Obst"@de . :n2 skos:prefLabel "Apfel"@de, "pomme"@fr ; skos:broader :n1 .'
    )
    with pytest.raises(LinkerError, match=r"no label in the language 'en'. The input has labels in de, fr;"):
        build_text(tmp_path, "rdf", text)
    assert by_name(build_text(tmp_path / "a", "rdf", text, language="de"))[0] == {
        ("Apfel", "broader", "Obst")
    }
    assert by_name(build_text(tmp_path / "b", "rdf", text, include=("local-names",)))[0] == {
        ("n2", "broader", "n1")
    }
    item = {"id": "Q1", "labels": {"de": {"value": "Apfel"}}}
    link = {"mainsnak": {"datavalue": {"value": {"entity-type": "item", "id": "Q2"}}}}
    with pytest.raises(LinkerError, match=r"no terms.*labels in de;"):
        build_text(tmp_path, "wikidata", json.dumps(item | {"claims": {"P279": [link]}}))
    assert not (tmp_path / "graph").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '<?xml version="1.0"?>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>',
            "is OWL/XML.*robot convert",
        ),
        ("Prefix(:=<http://e/>)\nOntology(\nSubClassOf(:A :B))", "functional syntax"),
        ("Prefix: : <http://e/>\nClass: A\n  SubClassOf: B", "Manchester syntax"),
        ('<?xml version="1.0"?>\n<graphml xmlns="http://e/"/>', "GraphML"),
        ("<!DOCTYPE html>\n<html></html>", "a web page"),
        ('<?xml version="1.0" encoding="ISO-8859-1"?><rdf:RDF/>', "the encoding ISO-8859-1"),
        (OBO, "looks like --format obo"),
    ],
    ids=range(7),
)
def test_a_syntax_that_is_not_read_is_refused_by_its_name(tmp_path, text, message):
    with pytest.raises(LinkerError, match=message):
        build_text(tmp_path, "rdf", text, "input.owl")


@pytest.mark.parametrize(
    "forms",
    [
        ("fao.obo", "fao.owl"),
        ("goslim_generic.json.gz", "goslim_generic.owl.gz"),
        ("schemaorg.ttl.gz", "schemaorg.jsonld.gz"),
    ],
)
def test_a_published_ontologys_two_forms_agree(real_data, tmp_path, forms):
    first, second = (
        build_graph(real_data / "ontologies" / name, tmp_path / name, ReadSettings(), index=False)
        for name in forms
    )
    assert stored_edges(first) == stored_edges(second)
    assert definitions(first) == definitions(second) != {}
    assert not any(node["key"].startswith("_:") for node in stored_nodes(first) + stored_nodes(second))
