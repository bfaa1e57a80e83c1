import json
import zipfile

import pytest

from linker_spark.errors import LinkerError
from tests.readers.reading import read, read_text, write
from tests.readers.samples import (
    ITEMS,
    LINE_FORMATS,
    RDF_TYPE,
    RDFS_LABEL,
    SKOS,
    WORDNET,
    claim,
    dbpedia,
    entity,
    freebase,
    json_dump,
    truthy_dump,
)


def ended(date):
    value = {"type": "time", "value": {"time": f"+{date}-01-01T00:00:00Z", "precision": 9}}
    return {"P582": [{"snaktype": "value", "datavalue": value}]}


class TestWikidata:
    def test_mul_labels_count_and_other_languages_do_not(self):
        lines = [
            '{"id":"Q9","labels":{"mul":{"value":"Ada Quill"}}}',
            '{"id":"Q10","labels":{"mul":{"value":"Zed"},"ku":{"value":"Zêd"}},"aliases":{"mul":[{"value":"Z"}]}}',
        ]
        expected = {("ada quill", "label", "Q9"), ("zed", "label", "Q10"), ("z", "alias", "Q10")}
        assert read_text("wikidata", "\n".join(lines)).edges == expected
        assert read_text("wikidata", "\n".join(lines), language="ku").names["Q10"] == "Zêd"

    def test_empty_maps_may_be_lists(self):
        reading = read_text(
            "wikidata", '{"id":"Q9","labels":{"en":{"value":"pin"}},"aliases":[],"claims":[]},'
        )
        assert reading.edges == {("pin", "label", "Q9")}
        assert not reading.staged.rejected

    def test_only_main_snaks_that_point_to_items_are_edges(self):
        snaks = [
            {"snaktype": "value", "property": "P9", "datavalue": {"value": "x", "type": "string"}},
            {"snaktype": "novalue", "property": "P9"},
            {"snaktype": "value", "datavalue": {"value": {"entity-type": "form", "id": "L1-F1"}}},
            {"snaktype": "value", "datavalue": {"value": {"entity-type": "item", "numeric-id": 2}}},
            {"snaktype": "value", "datavalue": {"value": {"entity-type": "item", "id": "Q3"}}},
        ]
        aside = {"P1": [claim("Q99")["mainsnak"]]}
        claims = [{"mainsnak": snak, "qualifiers": aside, "references": [{"snaks": aside}]} for snak in snaks]
        reading = read_text("wikidata", json_dump([entity("Q1", P9=claims)]))
        assert reading.edges == {("Q1", "P9", "Q2"), ("Q1", "P9", "Q3")}

    def test_ranks_and_ends(self):
        countries = [
            claim("Q2", rank="preferred", qualifiers=[]),
            claim("Q3", rank="normal", qualifiers=ended(1917)),
            claim("Q4", rank="deprecated"),
            claim("Q5", qualifiers={"P582": [{"snaktype": "novalue"}]}),
            claim("Q6", qualifiers={"P582": [{"snaktype": "somevalue"}]}),
            claim("Q7", qualifiers=ended(2050)),
        ]
        city = entity("Q1", P17=countries) | {"modified": "2024-05-01T10:00:00Z"}
        dump = json_dump([city, entity("P17", "country")])
        reading = read_text("wikidata", dump)
        assert {dst: type for _, type, dst in reading.links} == {
            **dict.fromkeys(("Q2", "Q5", "Q7"), "P17"),
            **dict.fromkeys(("Q3", "Q6"), "P17_ended"),
        }
        assert (reading.names["P17"], reading.names["P17_ended"]) == ("country", "country (ended)")
        assert len(read_text("wikidata", dump, drop_properties=("*_ended",)).links) == 3

    @pytest.mark.parametrize("dump", [json_dump, truthy_dump])
    def test_internal_pages_and_articles_are_noted_unless_included(self, dump):
        assert {key for key, _, _ in read_text("wikidata", dump(ITEMS)).notes} == {"Q8", "Q9"}
        assert {key for key, _, _ in read_text("wikidata", dump(ITEMS), include=("scholarly",)).notes} == {
            "Q9"
        }

    @pytest.mark.parametrize("indent", [None, 2])
    def test_single_documents(self, indent):
        for document in (ITEMS[:2], {"entities": {own["id"]: own for own in ITEMS[:2]}}, ITEMS[0]):
            assert ("Q1", "P31", "Q2") in read_text("wikidata", json.dumps(document, indent=indent)).links

    def test_a_dump_without_its_end_is_refused_unless_limited(self, tmp_path):
        *head, last, closing = json_dump(ITEMS).splitlines(keepends=True)
        start = write(tmp_path, "1.json", "".join(head))
        with pytest.raises(LinkerError, match="truncated"):
            read("wikidata", start)
        assert read("wikidata", start, limit=100).links
        assert (
            read("wikidata", start, write(tmp_path, "2.json", last + closing)).names["P106"] == "occupation"
        )

    def test_an_iri_with_two_hashes_is_just_external(self):
        site = "http://www.wikidata.org"
        odd = f"<{site}/entity/Q1> <{site}/prop/direct/P856> <http://x.test/a#b#c> .\n"
        reading = read_text("wikidata", odd + truthy_dump(ITEMS))
        assert reading.edges == read_text("wikidata", truthy_dump(ITEMS)).edges
        assert not reading.staged.rejected


class TestDbpedia:
    def test_names_that_strict_parsers_refuse(self):
        reading = read_text(
            "dbpedia",
            dbpedia(
                "dbr:Tom_&_Co dbo:b dbr:Baker's_dozen",
                'dbr:Car__\\"Mk_I\\"__1 dbo:b dbr:C++',
                "dbr:A dbo:b <http://x.test/a,\\nb>",
                "dbr:\ufffc dbo:b dbr:100%_Zo%C3%AB",
            ),
        )
        assert reading.terms == {"tom & co", "baker's dozen", "c++", "100% zoë"}
        assert len(reading.links) == 3
        assert (reading.staged.records, reading.staged.rejected) == (4, {})

    def test_what_is_kept_by_default_and_on_request(self):
        dump = dbpedia(
            f"dbr:Mercury_(planet) {RDF_TYPE} dbo:CelestialBody",
            f"dbr:Mercury_(planet) {RDF_TYPE} <http://www.w3.org/2002/07/owl#Thing>",
            "dbr:Mercury_(planet) dbo:wikiPageWikiLink dbr:Sun",
            "dbr:Mercury_(planet) dbp:star dbr:Sun",
            "dbr:Mercury_(planet) <http://purl.org/dc/terms/subject> dbr:Category:Planets",
        )
        assert read_text("dbpedia", dump).edges == {
            ("Mercury_(planet)", "rdf:type", "dbo:CelestialBody"),
            ("mercury (planet)", "label", "Mercury_(planet)"),
            ("mercury", "short_label", "Mercury_(planet)"),
            ("celestial body", "label", "dbo:CelestialBody"),
        }
        wider = read_text("dbpedia", dump, include=("categories", "infoboxes"))
        assert {type for _, type, _ in wider.links} == {"rdf:type", "dbp:star", "dct:subject"}
        assert "planets" in wider.terms

    def test_the_ontology_in_xml(self):
        ontology = """<?xml version="1.0"?>
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:owl="http://www.w3.org/2002/07/owl#"
                 xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
          <owl:Class rdf:about="http://dbpedia.org/ontology/Film">
            <rdfs:label xml:lang="en">movie</rdfs:label><rdfs:label xml:lang="es">película</rdfs:label>
            <rdfs:subClassOf rdf:resource="http://dbpedia.org/ontology/Work"/>
          </owl:Class>
          <owl:ObjectProperty rdf:about="http://dbpedia.org/ontology/starring">
            <rdfs:label xml:lang="en">has the star</rdfs:label>
          </owl:ObjectProperty>
        </rdf:RDF>"""
        reading = read_text("dbpedia", ontology)
        assert reading.links == {("dbo:Film", "rdfs:subClassOf", "dbo:Work")}
        assert reading.terms == {"movie", "film", "work"}
        assert reading.names["dbo:starring"] == "has the star"
        with pytest.raises(LinkerError, match="RDF/XML"):
            read_text("dbpedia", ontology[: ontology.index("<owl:ObjectProperty")])


class TestFreebase:
    def test_old_lines_with_prefixes(self):
        lines = 'ns:m.01\tns:a.b.uri\t<http://x.test/?"q>.\nns:m.01\tns:a.b.c\tns:m.02.\nns:m.01\tns:type.object.name\t"A"@en.\n'
        reading = read_text("freebase", "@prefix ns: <http://rdf.freebase.com/ns/>.\n" + lines)
        assert reading.edges == {("/m/01", "/a/b/c", "/m/02"), ("a", "label", "/m/01")}
        assert not reading.staged.rejected

    def test_keys_are_unescaped_and_bookkeeping_is_dropped(self):
        dump = freebase(
            'm.01 <http://rdf.freebase.com/key/wikipedia.en> "St$002E_Anne$0027s"',
            'm.01 common.topic.alias "Anne"@en',
            'm.01 common.topic.alias "Anna"@en-gb',
            "m.01 common.topic.webpage m.02",
            "m.01 base.fans.liked m.02",
            "m.01 type.object.type common.topic",
        )
        assert read_text("freebase", dump).edges == {
            ("st. anne's", "wikipedia", "/m/01"),
            ("anne", "alias", "/m/01"),
        }
        assert read_text("freebase", dump, include=("user-domains",)).links == {
            ("/m/01", "/base/fans/liked", "/m/02")
        }


class TestYago:
    def test_tsv_with_empty_ids_themes_and_facts_about_facts(self):
        rows = [
            '\t<yagoTheme_x>\t<hasGloss>\t"About this file"\t',
            "<id_1_2_3>\t<Ada>\t<livesIn>\t<de/Köln>\t",
            "\t<id_1_2_3>\t<occursIn>\t<Spring>\t",
            "\t<Ada>\t<linksTo>\t<Bob>\t",
            '\t<Ada>\t<hasGivenName>\t"Adaline"@eng\t',
            '\t<Ada>\t<redirectedFrom>\t"A. Q."@eng\t',
            '\t<de/Köln>\trdfs:label\t"Kölle"@deu\t',
        ]
        reading = read_text("yago", "\n".join(rows))
        assert reading.links == {("Ada", "livesIn", "de/Köln")}
        assert reading.terms == {"ada", "köln", "a. q."}
        assert "kölle" in read_text("yago", "\n".join(rows), language="de").terms

    def test_versions_4_and_4_5_agree(self):
        yago = "http://yago-knowledge.org/resource/"
        four = (
            f"<{yago}Ada>\t{RDF_TYPE}\t<http://schema.org/Person>\t.\n"
            f"<{yago}Ada>\t<http://schema.org/award>\t<{yago}Prize_generic_instance>\t.\n"
            f'<{yago}Prize_generic_instance>\t{RDFS_LABEL}\t"prize"@en\t.\n'
            f'<< <{yago}Ada> <http://schema.org/award> <{yago}B> >>\t<http://schema.org/endDate>\t"2000"\t.\n'
        )
        later = (
            "yago:Ada\trdf:type\tschema:Person\t.\nyago:Ada\tschema:award\tyago:Prize_generic_instance\t.\n"
        )
        reading = read_text("yago", four)
        assert reading.edges == read_text("yago", later + "yago:Ada\towl:sameAs\twd:Q1\t.\n").edges
        assert reading.terms == {"ada", "person"}


class TestConceptnet:
    def test_urls_other_languages_and_old_rows(self):
        rows = [
            "/a/x\t/r/ExternalURL\t/c/en/pin\thttp://x.test/wiki/pin\t{}",
            "/a/x\t/r/IsA\t/c/en/pin]\t/c/en/small_tool/n/wikt/en_1" + "\tx" * 7,
            "/a/x\t/r/Synonym\t/c/en/pin\t/c/enm/pinne\t{}",
            "/a/x\t/r/Antonym\t/c/en/pin/v\t/c/en/unpin\t{}",
        ]
        reading = read_text("conceptnet", "\n".join(rows))
        assert reading.links == {
            ("/c/en/pin", "IsA", "/c/en/small_tool"),
            ("/c/en/pin", "Antonym", "/c/en/unpin"),
            ("/c/en/unpin", "Antonym", "/c/en/pin"),
        }
        assert reading.terms == {"pin", "small tool", "unpin"}


class TestWordnet:
    @pytest.fixture
    def reading(self, tmp_path):
        with zipfile.ZipFile(tmp_path / "wordnet.zip", "w") as archive:
            for name, text in WORDNET.items():
                archive.writestr(f"wordnet/{name}", text)
        return read("wordnet", tmp_path / "wordnet.zip")

    def test_pointers_are_read_once_and_lexical_ones_join_words(self, reading):
        assert reading.links == {
            ("00000100-n", "WN_HYPERNYM", "00000200-n"),
            ("00000100-n", "WN_ATTRIBUTES", "00000100-a"),
            ("00000200-a", "WN_SIMILAR_TO", "00000100-a"),
            ("cat", "WN_DERIVATION", "feline"),
        }

    def test_the_licence_and_adjective_markers_are_not_data(self, reading):
        assert reading.terms == {"cat", "true cat", "animal", "feline", "catlike", "aglow"}
        assert (reading.staged.records, reading.staged.rejected) == (5, {})

    def test_senses_are_ranked_and_named_by_the_index(self, reading):
        ranks = {row["dst"]: row["rank"] for row in reading.rows if row["naming"] and row["src"] == "cat"}
        assert ranks == {"00000300-n": 1, "00000100-n": 2}
        assert reading.names["00000100-n"] == "cat.n.02"


LMF = """<?xml version="1.0"?><LexicalResource>
<Lexicon id="en" language="en">
  <LexicalEntry id="e1"><Lemma writtenForm="cat" partOfSpeech="n"/><Sense id="s1" synset="en-1">
    <SenseRelation relType="antonym" target="s2"/></Sense></LexicalEntry>
  <LexicalEntry id="e2"><Lemma writtenForm="wild animal" partOfSpeech="n"/><Sense id="s2" synset="en-2"/>
  </LexicalEntry>
  <Synset id="en-1" ili="i1" partOfSpeech="n"/>
  <Synset id="en-2" ili="i2" partOfSpeech="n"><SynsetRelation relType="hyponym" target="en-1"/></Synset>
</Lexicon>
<Lexicon id="es" language="es">
  <LexicalEntry id="e3"><Lemma writtenForm="gato" partOfSpeech="n"/><Sense id="s3" synset="es-1"/>
  </LexicalEntry>
  <Synset id="es-1" ili="i1" partOfSpeech="n"/>
</Lexicon></LexicalResource>"""


class TestWnLmf:
    def test_it_has_the_bundled_wordnets_edge_types(self):
        reading = read_text("wn-lmf", LMF)
        assert reading.links == {("en-1", "WN_HYPERNYM", "en-2"), ("cat", "WN_ANTONYM", "wild animal")}
        assert reading.terms == {"cat", "wild animal"}
        assert reading.names["en-2"] == "wild_animal.n.01"

    def test_a_lexicon_without_relations_borrows_them(self):
        expected = {("gato", "WN_to_sense", "es-1"), ("es-1", "WN_HYPERNYM", "en-2")}
        assert read_text("wn-lmf", LMF, language="es").edges == expected

    def test_errors_name_the_cause(self):
        with pytest.raises(LinkerError, match="language 'en'"):
            read_text("wn-lmf", LMF, language="fr")
        with pytest.raises(LinkerError, match=r"truncated.*line 7"):
            read_text("wn-lmf", LMF[: LMF.index('ili="i1"')])


class TestLinker:
    def test_a_folder_and_triplets_agree(self, tmp_path):
        write(tmp_path, "wnEntities.txt", "0\tcat\n1\tsyn1\n2\tsyn2\n3\tAll_Alone\n")
        write(tmp_path, "wnProperties.txt", "0\tWN_to_sense\n1\tWN_HYPERNYM\n")
        write(tmp_path, "wn-l2r.txt", "0\t1\t0\n1\t2\t1\n1\t9\t1\n")
        reading = read("linker", tmp_path)
        assert reading.rows == read_text("linker-triplets", LINE_FORMATS["linker-triplets"]).rows
        assert (reading.terms, reading.links) == ({"cat"}, {("syn1", "WN_HYPERNYM", "syn2")})
        assert reading.names["All_Alone"] == "all alone"
        assert reading.staged.rejected == {"a number that is no entity or property": 1}


class TestRdf:
    TURTLE = f"""\ufeff@prefix : <http://e/> . @prefix skos: <{SKOS}> .
        :c1 a skos:Concept ; skos:prefLabel "Tools"@en-GB, "Outils"@fr ; skos:narrower :c2 ;
            skos:inScheme :s .
        :c2 skos:altLabel \"\"\"big
        knife\"\"\" ; :madeOf [ :like :StainlessSteel ] ."""

    def test_skos_in_turtle(self):
        reading = read_text("rdf", self.TURTLE)
        assert reading.links == {
            ("http://e/c2", "skos:broader", "http://e/c1"),
            ("http://e/c2", "http://e/madeOf", "_:0.b0"),
            ("_:0.b0", "http://e/like", "http://e/StainlessSteel"),
        }
        assert {("tools", "label", "http://e/c1"), ("big knife", "alias", "http://e/c2")} < reading.edges
        assert "stainless steel" in reading.terms and "outils" not in reading.terms
        assert reading.names["http://e/madeOf"] == "made of"

    def test_turtle_goes_on_after_a_bad_statement_but_not_without_its_end(self):
        good = "@prefix : <http://e/> .\n" + "".join(f":a :p :b{number} .\n" for number in range(30))
        reading = read_text("rdf", good + ":a nowhere:p :c .\n:a :p :d .\n")
        assert (len(reading.links), [bad["line"] for bad in reading.staged.samples]) == (31, [32])
        with pytest.raises(LinkerError, match="not whole Turtle"):
            read_text("rdf", good + ":a :p :c ;\n :q")

    def test_two_files_blank_nodes_differ(self, tmp_path):
        files = [write(tmp_path, f"{name}.nt", f"_:b <http://e/p> <http://e/{name}> .") for name in "xy"]
        assert len({src for src, _, _ in read("rdf", *files).links}) == 2


class TestTaxonomy:
    TREE = frozenset(
        {("Kitchen", "Home"), ("Knives, steel", "Kitchen"), ("Garden", "Home"), ("Knives, steel", "Garden")}
    )

    @pytest.mark.parametrize(
        "text",
        [
            '1,,Home\n2,1,Kitchen\n3,2,"Knives, steel"\n4,1,Garden\n5,4,"Knives, steel"\n',
            "Shop\n\nName;Parent ID;ID\nHome;NULL;1\nKitchen;1.0;2\n"
            "Knives, steel;2;3\nGarden;1;4\nKnives, steel;4;5\n",
            "Home > Kitchen > Knives, steel\nhome>Garden >  Knives, steel\n",
            'category\r\nHome\r\n"Home > Kitchen > Knives, steel"\r\n"Home > Garden > Knives, steel"\r\n',
            "# version 3\n1 - Home\n2 - Home > Kitchen > Knives, steel\n3 - Home > Garden > Knives, steel\n",
            "id\tpath\n7\tHome > Kitchen > Knives, steel\n8\tHome > Garden > Knives, steel\n",
        ],
    )
    def test_branches_that_share_a_name_stay_apart(self, text):
        reading = read_text("taxonomy", text)
        assert {
            (reading.names[src].replace("home", "Home"), reading.names[dst].replace("home", "Home"))
            for src, _, dst in reading.links
        } == self.TREE
        assert len({dst for src, _, dst in reading.edges if src == "knives, steel"}) == 2
        assert not reading.staged.rejected

    def test_synonyms_are_aliases(self):
        edges = read_text("taxonomy", LINE_FORMATS["taxonomy"]).edges
        assert {edge for edge in edges if edge[1] == "alias"} == {
            ("galley", "alias", "2"),
            ("cookery", "alias", "2"),
        }

    def test_faults(self):
        rows = "".join(f"{number},1,n{number}\n" for number in range(2, 40))
        reading = read_text("taxonomy", f"1,,root\n{rows}40,99,lost\n2,1,other\n")
        assert [(bad["line"], bad["reason"]) for bad in reading.staged.samples] == [
            (40, "no row has the parent's id"),
            (41, "an earlier row gives this id another name"),
        ]
        with pytest.raises(LinkerError, match="its own ancestor"):
            read_text("taxonomy", "1,2,a\n2,1,b\n")


READS_TOO = {
    "rdf": {"wikidata truthy", "dbpedia", "freebase", "yago 4.5"},  # it is all RDF
    "triples": {"linker-triplets", "taxonomy"},  # three columns of anything
    "linker-triplets": {"triples"},
}


@pytest.mark.parametrize("format", sorted({name.split()[0] for name in LINE_FORMATS} | {"wn-lmf", "linker"}))
def test_another_formats_dump_is_refused_with_the_expected_format(format):
    for name, text in LINE_FORMATS.items():
        if name.split()[0] != format and name not in READS_TOO.get(format, ()):
            with pytest.raises(LinkerError, match=r"expects|is not|could be|need"):
                read_text(format, text)
                pytest.fail(f"read {name}")
