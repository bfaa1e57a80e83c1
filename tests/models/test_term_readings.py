import pytest

from linker_spark.io.storage import locate
from linker_spark.search.dispatch import search_graph
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import BASE, HEAD, WRITTEN, SearchSettings
from tests.models.zoo import linker, read_json, write_rows
from tests.readers.reading import read, read_text, write
from tests.readers.samples import WORDNET
from tests.search.small_graphs import Facts, pair_table, sorted_rows

TERMS = ["goose", "box", "star", "pop star", "king", "glass", "glasses", "bake", "thing"]
READ_AS = {
    "geese": ("goose", "goose"),
    "boxes": ("box", "box"),
    "baking": ("bake", "bake"),
    "glasses": (None, None),
    "young pop stars": (None, "pop star"),
    "king of the stars": (None, "king"),
    "id:boxes": (None, None),
}
PAIRS = pair_table([(term, "thing") for term in READ_AS])


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    return Facts([(term, "label", "id:C") for term in TERMS]).store(tmp_path_factory.mktemp("forms") / "g")


def test_only_an_unknown_term_falls_back_and_only_if_asked(graph):
    def matched(**settings):
        return Searcher(graph).search(PAIRS, SearchSettings(**settings)).pairs["x_matched"].to_pylist()

    assert list(zip(matched(word_forms=BASE), matched(word_forms=HEAD), strict=True)) == [*READ_AS.values()]
    assert matched(word_forms=WRITTEN) == matched(word_forms=HEAD, exact_terms=True) == [None] * len(PAIRS)


@pytest.mark.slow
def test_both_strategies_read_word_forms_alike(spark, graph, tmp_path):
    settings = SearchSettings(2, word_forms=HEAD)
    by_joins = search_graph(graph, PAIRS, settings, locate(tmp_path), "joins")
    assert sorted_rows(by_joins) == sorted_rows(Searcher(graph).search(PAIRS, settings))


def test_a_whitelist_keeps_its_word_forms_whatever_paths_it_is_given(zoo, tmp_path):
    assert zoo.train(tmp_path / "model", "--word-forms", "base", "--regularization", "0.01") == 0
    pairs = write_rows(tmp_path / "pairs.tsv", [("lion10s", "mammal10", True), ("paw10s", "cat10", False)])
    assert linker("extract-paths", "--graph", zoo.graph, "--pairs", pairs, "--output", tmp_path / "p") == 0
    for model, match, recall in ((zoo.model, "listed", 0), (tmp_path / "model", "shortest", 1)):
        flags = ["--paths", tmp_path / "p", "--pairs", pairs, "--match", match, "--output", tmp_path / match]
        assert linker("evaluate", "--model", model, *flags) == 0
        assert read_json(tmp_path / match / "metrics.json")["recall"] == recall


def test_glosses_become_edges_only_if_included(tmp_path):
    files = WORDNET | {
        "data.noun": WORDNET["data.noun"].replace("a fellow", 'one who likes animals; "a cat"')
    }
    for name, content in files.items():
        write(tmp_path, name, content)
    added = read("wordnet", tmp_path, include=("glosses",)).links - read("wordnet", tmp_path).links
    assert added == {("00000300-n", "WN_GLOSS", "animal")}

    lmf = """<LexicalResource><Lexicon language="en">
      <LexicalEntry id="e"><Lemma writtenForm="sea lion"/><Sense id="s" synset="c"/></LexicalEntry>
      <Synset id="c"><Definition>Sea lions bark</Definition></Synset></Lexicon></LexicalResource>"""
    assert read_text("wn-lmf", lmf, include=("glosses",)).links == {("c", "WN_GLOSS", "sea lion")}
