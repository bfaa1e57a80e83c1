import bz2
import gzip
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linker_spark.errors import LinkerError
from linker_spark.io.storage import locate
from linker_spark.readers import pieces
from linker_spark.runtime.in_place import InPlace
from linker_spark.text.corpus import splits
from linker_spark.text.corpus.documents import read_split
from linker_spark.text.corpus.sentences import split_sentences
from linker_spark.text.corpus.store import Corpus
from tests.text.corpus.parsed_text import CAT_IS_ANIMAL, conllu

# Lines in lower case are cut into sentences by another rule, whatever lines they are read with.
PARAGRAPHS = [
    [f"Café {n} opened.", "Dr. Who came."] if n % 3 else [f"café {n} opened.", "nobody came."]
    for n in range(30)
]
LINES = [" ".join(sentences) for sentences in PARAGRAPHS]
SENTENCES = [sentence for sentences in PARAGRAPHS for sentence in sentences]
TREES = [f"A cat is an é{n} animal" for n in range(12)]
FORMS = {
    "plain": ("\n".join(LINES), SENTENCES),
    "Windows": ("\ufeff" + "\r\n\r\n".join(LINES), SENTENCES),
    "JSON lines": ("".join(json.dumps({"text": line}) + "\n" for line in LINES), SENTENCES),
    "WikiExtractor": ("".join(f'<doc id="1" title="T">\n{line}\n</doc>\n' for line in LINES), SENTENCES),
    "WikiExtractor's JSON": (
        "\n".join(
            json.dumps({"id": 1, "url": "", "title": "T", "text": f"{line}&lt;/a&gt;"}) for line in LINES
        ),
        SENTENCES,
    ),
    "CoNLL-U": (conllu(*(CAT_IS_ANIMAL.replace("small", f"é{n}") for n in range(12))).strip(), TREES),
}
PACKINGS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "bzip2": lambda data: b"".join(bz2.compress(data[at : at + 150]) for at in range(0, len(data), 150)),
}


@pytest.fixture
def read_in_splits(tmp_path, monkeypatch):
    """Returns the sentences of each task, with splits of so many bytes."""

    def read(path, size):
        monkeypatch.setattr(splits, "SPLIT_BYTES", size)
        monkeypatch.setattr(pieces, "PIECE_BYTES", 400)
        monkeypatch.setattr(pieces, "_BLOCK_BYTES", 400)
        return [
            [
                sentence
                for split in task
                for block in read_split(split)
                for sentence in (
                    split_sentences(block) if isinstance(block, str) else [t.text for t in block]
                )
            ]
            for task in splits.plan_tasks(Corpus.open([path]).inputs, InPlace(), locate(tmp_path / "copy"))
        ]

    return read


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("form", FORMS)
def test_a_file_gives_the_same_sentences_however_it_is_cut(form, packing, read_in_splits, tmp_path):
    text, expected = FORMS[form]
    (tmp_path / "text").write_bytes(PACKINGS[packing](text.encode()))
    assert read_in_splits(tmp_path / "text", 10**6) == [expected]
    for size in [23, 40] if packing == "gzip" else random.Random(0).sample(range(30, 400), 3):
        tasks = read_in_splits(tmp_path / "text", size)
        assert len(list(filter(None, tasks))) > 1
        assert [sentence for task in tasks for sentence in task] == expected


@pytest.mark.parametrize("group_rows", [1, 7, 5000])
def test_parquet_is_cut_inside_its_row_groups_too(group_rows, read_in_splits, tmp_path):
    lines = [f"Line {n}." for n in range(100 if group_rows < 100 else 3000)]
    pq.write_table(pa.table({"text": lines}), tmp_path / "text", row_group_size=group_rows)
    tasks = read_in_splits(tmp_path / "text", (tmp_path / "text").stat().st_size // 3)
    assert len(tasks) > 5
    assert [sentence for task in tasks for sentence in task] == lines


@pytest.mark.parametrize(
    ("form", "fault", "message"),
    [
        ("plain", b"caf\xe9", "line 20: this is not UTF-8"),
        ("plain", b"a\0b", "line 20: this is not UTF-8"),
        ("JSON lines", b'{"text": ', "line 20: this is not valid JSON"),
        ("JSON lines", b"[]", "line 20: expected a JSON object"),
        ("CoNLL-U", b"1 cat", "line 20: expected 10"),
    ],
)
def test_a_fault_in_a_later_split_is_named_by_its_line_in_the_file(
    form, fault, message, read_in_splits, tmp_path
):
    lines = FORMS[form][0].encode().split(b"\n")
    lines[1] = lines[1].ljust(200_000)  # so that telling the file's form does not meet the fault
    (tmp_path / "text").write_bytes(b"\n".join([*lines[:19], fault, *lines[19:]]))
    with pytest.raises(LinkerError, match=message):
        read_in_splits(tmp_path / "text", 50_000)
