"""What wordnets hold besides their edges, and wordnets of other languages."""

import pytest

from linker_spark.errors import LinkerError
from linker_spark.graph.store import open_graph
from linker_spark.pipelines.build_graph import build_graph
from tests.readers.reading import build_text, definitions, read, read_text, stored_edges, write

LMF = """<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">
<Lexicon id="t" language="ja">
<LexicalEntry id="w1"><Lemma writtenForm="狐" partOfSpeech="n"/><Form writtenForm="きつね"/>
  <Sense id="s1" synset="1"><Count>7</Count><SenseRelation relType="derivation" target="nowhere"/>
  <SenseRelation relType="other" dc:type="agent" target="s2"/></Sense></LexicalEntry>
<LexicalEntry id="w2"><Lemma writtenForm="動物" partOfSpeech="n"/><Sense id="s2" synset="2"/></LexicalEntry>
<LexicalEntry id="w3"><Lemma writtenForm="狸" partOfSpeech="n"/></LexicalEntry>
<Synset id="1"><Definition>赤い獣</Definition></Synset><Synset id="2"/>
</Lexicon></LexicalResource>"""


def test_wn_lmf_keeps_forms_counts_and_other_relations(tmp_path):
    graph = build_text(tmp_path, "auto", LMF, language="ja")
    assert {("きつね", "WN_to_sense", "1"), ("狐", "WN_AGENT", "動物")} < set(stored_edges(graph))
    assert definitions(graph) == {"1": "赤い獣"}
    assert graph.optional_table("sense_counts").to_pylist() == [{"term": "狐", "key": "1", "count": 7}]
    assert graph.manifest["skipped"] == {
        "entry with no sense": 1,
        "sense relation to nothing in the input": 1,
    }


def test_the_bundled_wordnet_has_definitions_and_counts_under_its_first_fingerprint():
    graph = open_graph("wordnet")
    assert graph.fingerprint == "3e115fa4df570555f49e998af29912ea"
    assert definitions(graph)["02121620-n"].startswith("feline mammal usually having thick soft fur")
    counts = graph.optional_table("sense_counts").to_pylist()
    assert {row["key"]: row["count"] for row in counts if row["term"] == "dog"} == {
        "02084071-n": 42,
        "02001876-v": 2,
    }


def test_counts_are_matched_by_sense_key_and_examples_are_no_definition(tmp_path):
    write(tmp_path / "in", "data.noun", '00000100 05 n 02 Cat 0 puss a 000 | a pet; "it purrs"\n')
    adjectives = "00000100 00 a 01 big 1 000 | x\n00000200 00 s 01 huge 0 001 & 00000100 a 0000 | y\n"
    write(tmp_path / "in", "data.adj", adjectives)
    write(tmp_path / "in", "cntlist.rev", "cat%1:06:00:: 2 9\nhuge%5:00:00:big:01 1 3\npuss%1:05:10:: 1 4\n")
    graph = build_graph(tmp_path / "in", tmp_path / "graph", index=False)
    assert graph.optional_table("sense_counts").to_pydict() == {
        "term": ["huge", "puss"],
        "key": ["00000200-a", "00000100-n"],
        "count": [3, 4],
    }
    assert definitions(graph)["00000100-n"] == "a pet"


def test_omw_puts_words_on_the_bundled_synsets_by_princetons_offsets(tmp_path):
    rows = (
        "# Mine\tfra\n02121620-n\tfra:lemma\tchat\n00613018-v\tlemma\tlaisser\n02121620-n\tfra:lemma\tGAP!\n"
    )
    reading = read_text("omw", rows)
    assert reading.terms == {"chat", "laisser"}
    assert (reading.names["02121620-n"], reading.names["00613036-v"]) == (
        "chat (cat.n.01)",
        "laisser (forget.v.04)",
    )
    assert ("02121620-n", "WN_HYPERNYM", "02120997-n") in reading.links
    files = write(tmp_path, "a.tab", rows), write(tmp_path, "b.tab", "02121620-n\tita:lemma\tgatto\n")
    with pytest.raises(LinkerError, match="has the languages fra, ita"):
        read("omw", *files)
