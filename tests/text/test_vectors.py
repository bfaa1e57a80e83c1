import gzip
from pathlib import Path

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


def test_a_stored_name_loads_the_same_vectors_or_none(tmp_path):
    first, second = tmp_path / "a+b @ c.txt", tmp_path / "second.txt"
    for file in (first, second):
        file.write_bytes(GLOVE)
    alone = load_vectors(str(first)).name
    joined = load_vectors(f"{second}+{second}").name
    assert load_vectors(alone).embed(["cat"]).tolist() == [[1, 0]]
    second.write_bytes(GLOVE)  # saved again, unchanged
    assert load_vectors(joined).embed(["cat"]).shape == (1, 4)
    second.write_bytes(GLOVE.replace(b"cat 2 0", b"cat 0 2"))
    with pytest.raises(LinkerError, match=r"second\.txt has changed since the model was trained"):
        load_vectors(joined)


@pytest.mark.text
def test_a_stored_name_holds_a_hub_model_s_commit_and_a_spacy_model_s_version():
    spacy, hub = pytest.importorskip("spacy"), pytest.importorskip("huggingface_hub")
    encoder = "sentence-transformers/all-MiniLM-L6-v2"
    commit = Path(hub.hf_hub_download(encoder, "config.json")).parent.name
    version = spacy.util.get_package_version("en_core_web_lg")
    assert (
        load_vectors(f"en_core_web_lg+{encoder}").name == f"en_core_web_lg @ {version}+{encoder} @ {commit}"
    )
    with pytest.raises(LinkerError, match=f"it was 2.0.0, and is now {version}"):
        load_vectors("en_core_web_lg @ 2.0.0")
    with pytest.raises(LinkerError, match=r"@ 0{40}' is no file or spaCy model, and did not load"):
        load_vectors(f"{encoder} @ {'0' * 40}")
