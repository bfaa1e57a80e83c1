import json

import pytest

from linker_spark.cli.main import main
from linker_spark.errors import LinkerError
from linker_spark.graph.link_matching import AMBIGUOUS, UNKNOWN, match_links
from linker_spark.graph.store import open_graph
from linker_spark.inference.predictor import Predictor
from linker_spark.io.storage import locate
from linker_spark.pipelines.link_graphs import link_graphs
from linker_spark.readers.files import find_files
from linker_spark.readers.reader import Inputs
from linker_spark.readers.settings import MAPPINGS, ReadSettings
from linker_spark.readers.staging import stage
from linker_spark.runtime.on_spark import OnSpark
from linker_spark.runtime.progress import Progress
from tests.search.small_graphs import Facts

pytestmark = pytest.mark.slow

ITEMS = [
    ("january 1st", "label", "id:Q2150"),
    ("date", "label", "id:Q205892"),
    ("id:Q2150", "P31", "id:Q205892"),
    ("beyoncé", "label", "id:Q36153"),
    ("id:Q36153", "P106", "id:Q177220"),
]
WORDS = [
    ("date", "label", "id:day"),
    ("date", "label", "id:palm fruit"),
    *((word, "label", f"id:{word}") for word in ("fruit", "artist", "time")),
    ("id:palm fruit", "hypernym", "id:fruit"),
    ("id:day", "hypernym", "id:time"),
    ("id:singer", "hypernym", "id:artist"),
]


@pytest.fixture
def graphs(tmp_path):
    return [Facts(facts).store(tmp_path / name, name) for name, facts in (("items", ITEMS), ("words", WORDS))]


def test_paths_cross_at_mapped_concepts_and_never_at_shared_terms(spark, graphs, tmp_path):
    (tmp_path / "same.csv").write_text("source,target\nQ177220,singer\nQ205892,day\nQ1,singer\n")
    flags = ["--mapping", str(tmp_path / "same.csv"), "--output", str(tmp_path / "both")]
    assert main(["link-graphs", "--graph", *(str(graph.folder) for graph in graphs), *flags]) == 0
    assert open_graph(tmp_path / "both").manifest["skipped"] == {UNKNOWN: 1}

    # Even a whitelist that lets a path through a term in mid-path cannot shift from one date to the other.
    types = ["^-label->", "-P31->", "-P106->", "-hypernym->", "<-label-$"]
    for name, more in {"crossing": ["-same_as->"], "careless": ["-label->", "<-label-"]}.items():
        (tmp_path / name).write_text("\n".join(types + more))
    crossing, careless = (
        Predictor(tmp_path / name, graphs=[tmp_path / "both"]) for name in ("crossing", "careless")
    )
    assert not Predictor(tmp_path / "crossing", graphs=graphs).holds("Beyoncé", "artist")
    assert crossing.explain("Beyoncé", "artist").answer.steps[1:-1] == [
        "-P106->",
        "-same_as->",
        "-hypernym->",
    ]
    assert crossing.holds("January 1st", "time")
    assert crossing.holds("date", "fruit")
    assert not crossing.holds("January 1st", "fruit")
    assert not careless.holds("January 1st", "fruit")


def test_graphs_that_nothing_links_are_refused(spark, graphs, tmp_path):
    with pytest.raises(LinkerError, match="Nothing links these graphs"):
        link_graphs(graphs, tmp_path / "both")


def test_each_kind_of_mapping_finds_its_concepts(spark, tmp_path):
    keys = {
        "wd": ["Q144", "Q5", "7"],
        "fb": ["/m/0bt9lr", "7"],
        "kb": ["Dog", "wordnet_dog_102084071", "7"],
    }
    graphs = [
        Facts([("t", "label", f"id:{key}") for key in own]).store(tmp_path / n, n) for n, own in keys.items()
    ]

    def claim(value):
        return [{"mainsnak": {"datavalue": {"value": value}}}]

    claims = {"P646": claim("/m/0bt9lr"), "P2888": claim("http://wordnet-rdf.princeton.edu/wn30/02084071-n")}
    files = {
        "dump.json": json.dumps({"id": "Q144", "claims": claims}) + "\n",
        "links.nt": "<http://dbpedia.org/resource/Dog> <http://www.w3.org/2002/07/owl#sameAs> "
        "<http://rdf.freebase.com/ns/m.0bt9lr> .\n"
        # An offset of WordNet 3.1 that 3.0 also has, for another synset.
        '<http://www.wikidata.org/entity/Q5> <http://www.wikidata.org/prop/direct/P8814> "02084071-n" .\n',
        "own.tsv": "7\t7\nkb:7\twd:7\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    inputs = Inputs(find_files([tmp_path / name for name in files]))
    staged = stage(inputs, ReadSettings(MAPPINGS), locate(tmp_path / "scratch"), Progress())
    stated = staged.facts(Progress(), OnSpark(spark)).edges.frame.select("src", "type", "dst")

    assert set(map(tuple, match_links([*graphs, open_graph("wordnet")], stated).collect())) == {
        ("wd:Q144", "P646", "fb:/m/0bt9lr", None),
        ("wd:Q144", "P2888", "wordnet:02084071-n", None),
        ("kb:Dog", "owl:sameAs", "fb:/m/0bt9lr", None),
        ("kb:wordnet_dog_102084071", "wordnet_class", "wordnet:02084071-n", None),
        ("kb:7", "same_as", "wd:7", None),
        ("7", "same_as", "7", AMBIGUOUS),
        ("http://www.wikidata.org/entity/Q5", "P8814", "wn31:02084071-n", UNKNOWN),
    }
