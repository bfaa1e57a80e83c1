import bz2
import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linker_spark.errors import LinkerError
from linker_spark.text.corpus.candidates import CandidateFinder
from linker_spark.text.corpus.pair_index import PairIndex
from linker_spark.text.corpus.sentences import split_sentences
from tests.text.corpus.parsed_text import CAT_IS_ANIMAL, conllu, pair_table, read_whole

TEXT = "Tom & Jerry is a café.\nIt is old."
WIKI = 'Tom &amp; Jerry is a &lt;a href="Cafe"&gt;café&lt;/a&gt;.\nIt is old.'
FILES = {
    "plain.txt": TEXT.encode(),
    "windows.txt": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "plain.txt.gz": gzip.compress(TEXT.encode()),
    "docs.jsonl": (json.dumps({"Text": TEXT}) + '\n\n{"Text": null}\n').encode(),
    "wiki_00": json.dumps({"id": "1", "url": "", "title": "T", "text": WIKI}).encode(),
    "wiki_01.bz2": bz2.compress(f'<doc id="1" url="" title="T">\n{WIKI}\n</doc>\n'.encode()),
}


def sentences_of(path):
    return [sentence for text in read_whole(path) for sentence in split_sentences(text)]


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_sentences(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    assert sentences_of(tmp_path / name) == TEXT.splitlines()


def test_parquet_gives_them_too(tmp_path):
    pq.write_table(pa.table({"id": [1, 2], "text": [TEXT, None]}), tmp_path / "docs")
    assert sentences_of(tmp_path / "docs") == TEXT.splitlines()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"fine\ncaf\xe9\n", "a.txt, line 2: this is not UTF-8"),
        ("a.jsonl", b'{"text": "a"}\n{"text": \n', "line 2: this is not valid JSON"),
        ("a.jsonl", b'{"body": "a"}\n', "line 1: no column 'text' among body.*--text-column"),
        ("a.jsonl", b'{"text": ["a"]}\n', "holds list"),
        ("a.txt.gz", gzip.compress(b"word " * 1000)[:-12], "truncated or damaged"),
    ],
)
def test_bad_text_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LinkerError, match=message):
        sentences_of(tmp_path / name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t0\tROOT", "\t6\tROOT", "line 1: the heads of this sentence form a cycle"),
        ("\t0\tROOT", "\t_\tROOT", "not parsed"),
        ("\t0\tROOT", " 0 ROOT", "line 3: expected 10"),
        ("\n\n", "\n", "Is an empty line missing"),
    ],
)
def test_bad_conllu_is_named(tmp_path, old, new, message):
    (tmp_path / "a.conllu").write_text(conllu(CAT_IS_ANIMAL, CAT_IS_ANIMAL).replace(old, new))
    with pytest.raises(LinkerError, match=message):
        read_whole(tmp_path / "a.conllu")


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. Smith left the U.S. Army, e.g. Fort Knox.", '"Why?"', "Élan was 3.5 m. long!", "1999 came."],
        ["the cat sat .", "dogs bark loudly.", "mr. cat left"],
    ],
)
def test_sentences_end_at_stops_but_not_after_abbreviations(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


words = st.sampled_from(["a", "b", "c", "d"])
terms = st.lists(words, min_size=1, max_size=3).map(tuple)


@given(
    st.sets(st.tuples(terms, terms), min_size=1, max_size=4),
    st.lists(st.lists(st.sampled_from(["a", "A,", "bs", "(c)", "d", "e", "—"]), max_size=8), max_size=6),
)
def test_candidates_agree_with_a_plain_search(pairs, sentences):
    def holds(sentence, x, y):
        plain = tuple(word for chunk in sentence if (word := chunk.lower().strip(",()s—")))
        at_x, at_y = ([i for i in range(len(plain)) if plain[i : i + len(t)] == t] for t in (x, y))
        return any(i + len(x) <= j or j + len(y) <= i for i in at_x for j in at_y)

    index = PairIndex(pair_table([(" ".join(x), " ".join(y)) for x, y in pairs]))
    found, _ = CandidateFinder(index, lambda word: [word, word + "s"]).find(list(map(" ".join, sentences)))
    assert found.tolist() == [i for i, s in enumerate(sentences) if any(holds(s, *pair) for pair in pairs)]
