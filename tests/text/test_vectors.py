import gzip

import numpy as np
import pytest

from linker_spark.errors import LinkerError
from linker_spark.text.vectors import load_vectors

WORDS = {"cat": [2, 0], "food": [0, 2], "New_York": [3, 4]}
GLOVE = "".join(f"{word} {a} {b}\n" for word, (a, b) in WORDS.items()).encode()
BINARY = b"3 2\n" + b"".join(
    f"{w} ".encode() + np.array(v, "<f4").tobytes() + b"\n" for w, v in WORDS.items()
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE + b"cat . . 5 5\n"),
        ("windows.txt", b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b"\r\n")),
        ("word2vec.vec", b"3 2\n" + GLOVE),
        ("word2vec.bin.gz", gzip.compress(BINARY)),
    ],
)
def test_a_file_gives_unit_vectors_for_words_and_phrases(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    rows = load_vectors(str(tmp_path / name)).embed(["cat", "new york", "cat food", "elf"])
    assert rows == pytest.approx(np.array([[1, 0], [0.6, 0.8], [0.5**0.5, 0.5**0.5], [0, 0]]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"dog 1 2\ncat 1\n", "line 2: expected a word and 2 numbers"),
        ("a.bin", BINARY[:-5], "cut short"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LinkerError, match=message):
        load_vectors(str(tmp_path / name)).embed(["cat"])


def test_a_missing_file_is_not_sought_on_hugging_face():
    with pytest.raises(LinkerError, match="does not exist"):
        load_vectors("glove.6B.50d.txt")


@pytest.mark.text
@pytest.mark.parametrize("name", ["en_core_web_lg", "sentence-transformers/all-MiniLM-L6-v2"])
def test_models_put_related_terms_closer(name):
    pytest.importorskip("spacy")
    cat, kitten, tax = load_vectors(name).embed(["cat", "kitten", "income tax"])
    assert cat @ kitten > cat @ tax + 0.2
    assert load_vectors(name).embed([]).shape == (0, len(cat))
