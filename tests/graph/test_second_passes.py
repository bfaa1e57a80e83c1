"""What the readers join in a second pass, because one line does not say it."""

import pyarrow as pa
import pytest

from linker_spark.inference.predictor import Predictor
from linker_spark.models.trained import load_model
from linker_spark.pipelines.build_graph import build_graph
from linker_spark.readers.settings import ReadSettings
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import SearchSettings
from linker_spark.terms import normalise
from tests.readers.reading import build_text, on_spark, stored_edges, write
from tests.readers.samples import ITEMS, RDFS_LABEL, dbpedia, freebase, json_dump, truthy_dump

FREEBASE = freebase(
    'm.0a type.object.name "Ada"@en',
    "m.0a type.object.type people.person",
    "people.person type.type.instance m.0a",
    # A reverse property, whose master may or may not repeat it.
    "book.work.author type.property.reverse_property book.author.works",
    "m.0w book.work.author m.0a",
    "m.0a book.author.works m.0w",
    "m.0a book.author.works m.0v",
    # The mediator types, one known by its machine id.
    'm.0t freebase.type_hints.mediator "true"',
    'm.0t type.object.id "/film/performance"',
    'people.marriage freebase.type_hints.mediator "true"',
    "m.0p type.object.type film.performance",
    "m.0a film.actor.film m.0p",
    "m.0c film.character.played m.0p",
    "m.0p film.performance.film m.0f",
    "m.0m type.object.type people.marriage",
    "m.0m people.marriage.spouse m.0a",
    "m.0m people.marriage.spouse m.0b",
    "m.0m people.marriage.during m.0p",
    # One that has a name, and one too big to collapse.
    'm.0n type.object.name "The wedding"@en',
    "m.0n type.object.type people.marriage",
    "m.0n people.marriage.spouse m.0b",
    "m.0h type.object.type people.marriage",
    *(f"m.0h people.marriage.guest m.1{number}" for number in range(51)),
)


@pytest.fixture(scope="module")
def wikidata(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wikidata")
    return build_graph(
        [write(folder, "d.json", json_dump(ITEMS))], folder / "any name", ReadSettings("wikidata")
    )


def test_wikidata_drops_edges_to_excluded_items_and_counts_dangling_ones(wikidata):
    ends = {end for src, _, dst in stored_edges(wikidata) for end in (src, dst)}
    assert {"Q8", "Q9", "on quills"}.isdisjoint(ends) and {"Q1", "Q404"} <= ends
    assert wikidata.manifest["counts"]["dangling"] == 1
    assert wikidata.resource.type_names == {"P106": "occupation"}


@pytest.mark.slow
def test_wikidata_json_and_truthy_give_the_same_paths(spark, wikidata, tmp_path, monkeypatch):
    on_spark(monkeypatch)
    dump = write(tmp_path, "d.nt", truthy_dump(ITEMS))
    truthy = build_graph([dump], tmp_path / "g", ReadSettings("wikidata"), name=wikidata.name)
    assert truthy.fingerprint == wikidata.fingerprint
    pairs = pa.table({"x": ["zoë", "ada quill"], "y": ["artist", "inklands"]})
    found, expected = (Searcher(graph).search(pairs, SearchSettings()).paths for graph in (truthy, wikidata))
    assert found == expected and len(found) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "on_wikidata", "holds", "fails"),
    [
        ("is-a", True, ("Zoë", "artist"), ("Ada Quill", "Quillton")),
        ("part-of", True, ("Penshire", "Inklands"), ("Inklands", "Penshire")),
        ("located-in", True, ("Quillton", "Penshire"), ("Ada Quill", "Penshire")),
        ("is-a", False, ("cat", "animal"), ("car", "automobile")),
        ("part-of", False, ("finger", "hand"), ("cat", "animal")),
        ("located-in", False, ("Paris", "Europe"), ("France", "Paris")),
    ],
)
def test_ready_made_whitelists(wikidata, caplog, model, on_wikidata, holds, fails):
    predictor = Predictor(load_model(model), graphs=[wikidata if on_wikidata else "wordnet"])
    xs, ys = (normalise(pa.array(terms)) for terms in zip(holds, fails, strict=True))
    assert predictor.predict_terms(xs, ys)["prediction"].to_pylist() == [True, False]
    assert "matches no edge type" not in caplog.text


def test_freebase_drops_reverses_and_collapses_mediators(spark, tmp_path):
    edges = stored_edges(build_text(tmp_path, "freebase", FREEBASE))
    spouses = "/people/marriage/spouse./people/marriage/spouse"
    assert edges == sorted(
        [
            ("ada", "label", "/m/0a"),
            ("person", "label", "/people/person"),
            ("/m/0a", "/type/object/type", "/people/person"),
            ("/m/0w", "/book/work/author", "/m/0a"),
            ("/m/0v", "/book/work/author", "/m/0a"),
            ("/m/0a", "/film/actor/film./film/performance/film", "/m/0f"),
            ("/m/0c", "/film/character/played./film/performance/film", "/m/0f"),
            ("/m/0a", "/film/actor/film./film/character/played", "/m/0c"),
            ("/m/0a", spouses, "/m/0b"),
            ("/m/0b", spouses, "/m/0a"),
            ("the wedding", "label", "/m/0n"),
            ("/m/0n", "/people/marriage/spouse", "/m/0b"),
            *(("/m/0h", "/people/marriage/guest", f"/m/1{number}") for number in range(51)),
        ]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "types"),
    [
        ({"keep_properties": ("/book/author/works",)}, {"/book/author/works"}),
        ({"drop_properties": ("/book/work/author", "/film/*", "/people/*")}, {"/type/object/type"}),
    ],
)
def test_freebase_honours_a_choice_of_either_direction(spark, tmp_path, settings, types):
    graph = build_text(tmp_path, "freebase", FREEBASE, **settings)
    assert set(graph.edge_types["key"].to_pylist()) == {"label", *types}


@pytest.mark.slow
def test_dbpedia_follows_redirects_and_drops_their_pages(spark, tmp_path):
    dump = dbpedia(
        "dbr:Ada dbo:city dbr:NYC",
        f'dbr:NYC {RDFS_LABEL} "NYC"@en',
        "dbr:NYC dbo:wikiPageRedirects dbr:Big_Apple",
        "dbr:Big_Apple dbo:wikiPageRedirects dbr:New_York",
        f'dbr:York_(disambiguation) {RDFS_LABEL} "York (disambiguation)"@en',
        "dbr:York_(disambiguation) dbo:wikiPageDisambiguates dbr:NYC",
    )
    assert stored_edges(build_text(tmp_path, "dbpedia", dump)) == [
        ("Ada", "dbo:city", "New_York"),
        ("ada", "label", "Ada"),
        ("big apple", "redirect", "New_York"),
        ("new york", "label", "New_York"),
        ("nyc", "redirect", "New_York"),
        ("york", "disambiguation", "New_York"),
    ]


def test_only_an_unlabelled_rdf_node_goes_by_its_local_name(tmp_path):
    dump = f'<http://e/c17> <http://e/p> <http://e/BigCat> .\n<http://e/c17> {RDFS_LABEL} "Lion" .\n'
    assert stored_edges(build_text(tmp_path, "rdf", dump)) == [
        ("big cat", "local_name", "http://e/BigCat"),
        ("http://e/c17", "http://e/p", "http://e/BigCat"),
        ("lion", "label", "http://e/c17"),
    ]
