"""Facts below were read off each excerpt's own text."""

import re
import tarfile

import pyoxigraph
import pytest

from linker_spark.errors import LinkerError
from linker_spark.io.storage import locate
from linker_spark.readers.files import find_files
from linker_spark.readers.formats.rdf import plan
from linker_spark.readers.pieces import Piece
from linker_spark.readers.reader import Inputs
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.sink import Sink
from tests.readers.reading import read

FACTS = {
    "conceptnet/assertions.csv": ("/c/en/wheat", "AtLocation", "/c/en/field"),
    "dbpedia/esbm-dbpedia-2015-10.nt": ("3way fm", "label", "3WAY_FM"),
    "dbpedia/fr-infobox-Madonna.tql": ("fr:Madonna", "dbp:lieuDeNaissance", "fr:États-Unis"),
    "dbpedia/frwiki-20130420-instance-types.nt": ("fr:Iron_Man_(comics)", "rdf:type", "dbo:Person"),
    "dbpedia/lookup-redirects.nt": ("berlin, germany", "redirect", "Berlin"),
    "dbpedia/worldfacts_dbpedia_labels.ttl.bz2": ("germany", "label", "worldfacts:regions/de"),
    "freebase/fb-rdf-10k-head.nt.gz": ("/m/0y47fy2", "/type/object/type", "/award/award_winner"),
    "freebase/freebase-rdf-head100.gz": (
        "/automotive/engine/engine_type",
        "reverse",
        "/automotive/engine_type/used_in",
    ),
    "freebase/freebase-sample.gz": ("/m/06vw6v1", "/book/written_work/author", "/m/05wqyf0"),
    "wikidata/Q42.ttl": ("Q42", "P19", "Q350"),
    "wikidata/dump-20140929-five-entities.json": ("the universe", "alias", "Q1"),
    "wikidata/dump-20151109-1000-entities.json.bz2": ("Q31", "P47", "Q183"),
    "wikidata/dump-20151109-five-entities.json": ("happiness", "label", "Q8"),
    "wikidata/dump-20190909-head25.nt": None,
    "wikidata/small_dump_chunk.ttl": None,
    "wikidata/wd_L3354.json": None,
    "wikidata/wd_P279.json": None,
    "wn-lmf/ewn2020-noun.Tops.xml": ("ewn-00001930-n", "WN_HYPERNYM", "ewn-00001740-n"),
    "wn-lmf/ewn2020-noun.motive.xml": ("ewn-09208762-n", "WN_DOMAIN_TOPIC", "ewn-00705558-n"),
    "wn-lmf/mini-lmf-1.0.xml": ("information", "WN_to_sense", "test-en-0001-n"),
    "wn-lmf/mini-lmf-1.1.xml": ("test-en-0007-v", "WN_HYPERNYM", "test-en-ext-0009-v"),
    "wn-lmf/mini-lmf-1.4.xml": ("foo bar", "WN_METAPHOR", "baz"),
    "yago/yago2s-yagoTypes.ttl": ("Campania", "rdf:type", "wikicategory_Regions_of_Italy"),
    "yago/yago3-coordinateFacts.tsv": None,
    "yago/yago3-expected_wikipediaLabels.tsv": ("jorge cramez", "label", "de/Jorge_Cramez"),
    "yago/yago3-expected_wordnetClasses.tsv": (
        "wordnet_nadolol_103804311",
        "rdfs:subClassOf",
        "wordnet_beta_blocker_102832168",
    ),
    "yago/yago3-expected_wordnetWords.tsv": ("cause", "label", "wordnet_causal_agent_100007347"),
    "yago/yago3-yagoPreferredMeanings.tsv": ("cosmos", "preferred_meaning", "wordnet_universe_109466280"),
    "yago/yago3-yagoRedirectLabels_en.tsv": ("zaz vida", "redirect", "Chevrolet_Aveo_(T200)"),
    "yago/yago3-yagoTypes.tsv": ("Monday", "rdf:type", "wikicat_Days_of_the_week"),
    "yago/yago4.5-schema.ttl": ("Award", "rdfs:subClassOf", "schema:Intangible"),
    "yago/yago4.5-toy": ("Elvis", "schema:child", "Q_123456"),
}


@pytest.mark.parametrize("name", FACTS)
def test_each_excerpt_is_read_without_a_reject(real_data, name):
    format, place = name.split("/")[0], real_data / "dumps" / name
    if FACTS[name] is None:
        with pytest.raises(LinkerError, match=r"The input's \d+ records gave no edges( \(neither[^;]*)?\. "):
            read(format, place)
        return
    reading = read(format, place, include=("infoboxes",) if name.endswith(".tql") else ())
    assert FACTS[name] in reading.edges | reading.notes
    assert not reading.staged.rejected


def test_a_property_document_names_its_edge_type(real_data):
    folder = real_data / "dumps" / "wikidata"
    assert read("wikidata", folder / "wd_P279.json", folder / "Q42.ttl").names["P279"] == "subclass of"


def test_every_positive_w3c_test_is_read(real_data, tmp_path):
    with tarfile.open(real_data / "dumps" / "w3c-rdf-tests.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    positives = []
    for manifest in tmp_path.glob("w3c/*/manifest.ttl"):
        entries = re.findall(r"rdft:Test(\w+)\s*;.*?mf:action\s*<([^>]+)>", manifest.read_text(), re.S)
        positives += [manifest.parent / name for kind, name in entries if "Negative" not in kind]
    assert len(positives) > 300
    settings = ReadSettings("rdf", include=("vocabulary", "annotations"))
    for number, path in enumerate(positives):
        sink = Sink(settings, path, locate(tmp_path / "staged"), number)
        (job,) = plan(Inputs(find_files([path])), settings)
        job.read(Piece(job.file), sink)
        expected = list(pyoxigraph.parse(path=path, base_iri="http://relative.invalid/"))
        assert (sink.tally.records, sink.tally.rejected) == (len(expected), {}), path.name
        links = [row for batch in sink._held["edges"] for row in batch.to_pylist() if not row["naming"]]
        objects = [quad.object for quad in expected if not isinstance(quad.object, pyoxigraph.Literal)]
        assert sorted(row["dst"] for row in links if not row["dst"].startswith("_:")) == sorted(
            node.value for node in objects if isinstance(node, pyoxigraph.NamedNode)
        ), path.name
        assert len(links) == len(objects), path.name
