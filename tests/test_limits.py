"""Input past each limit is refused by a process that may hold far less than the input unpacks to."""

import bz2
import gzip
import io
import os
import random
import resource
import subprocess
import sys
import zipfile

import pytest

MEMORY = 1 << 30
MEGABYTE = 1 << 20


def repeated(text, pack=gzip.compress, megabytes=4000):
    """Gigabytes of text, as one packed megabyte after another."""
    return pack(text.encode() * (MEGABYTE // len(text))) * megabytes


def endless_line():
    """It packs no better than real text does."""
    letters = "".join(random.Random(0).choices("abcdefghij ", k=10_000))
    return repeated(letters, megabytes=2000)


def numbered(line, count):
    return "".join(line.format(number, number % 2) for number in range(count)).encode()


def many_rows(line, megabytes):
    """They pack no better than real rows do."""
    block = numbered(line, MEGABYTE // len(line))[:MEGABYTE].rpartition(b"\n")[0] + b"\n"
    return gzip.compress(block, 1) * megabytes


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("inner", content)
    return packed.getvalue()


def entities():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e0 "ha">{levels}]><a>&e12;</a>'.encode()


PREDICT = "predict --model is-a --pairs FILE"
SPLIT = "lexical-split --pairs FILE"
BUILD = "build-graph --input FILE --format"
HYBRID = "train --method hybrid --dataset FILE"
NESTED = b'{"text": ' + b"[" * 200_000 + b"]" * 200_000 + b"}\n"
CASES = {
    "a long line of pairs": (PREDICT, endless_line, "line 1: the line is longer than 100,000 characters"),
    "a long line of terms": ("expand --model is-a --terms FILE", endless_line, "longer than 100,000"),
    "a long whitelist": ("expand --model FILE", endless_line, "longer than 50,000,000 characters"),
    "a long line of a dump": (f"{BUILD} conceptnet", endless_line, "a line of over 256 MB"),
    "a long line of a corpus": ("extract-text-paths --corpus FILE", endless_line, "longer than 120,000,000"),
    "packed pairs": (PREDICT, lambda: repeated(f"{'a' * 100}\tb\n"), "over 200 times its size"),
    "a gzip dump": (f"{BUILD} triples", lambda: repeated(f"{'a' * 100}\tb\tc\n"), "over 200 times"),
    "a bzip2 dump": (f"{BUILD} triples", lambda: repeated("a\tb\tc\n", bz2.compress), "over 200 times"),
    "a zip in a zip": (f"{BUILD} triples", lambda: zipped(zipped(b"a\tb\tc\n")), "holds a zip file"),
    "nested JSON in a corpus": ("extract-text-paths --corpus FILE", lambda: NESTED, "nested too deeply"),
    "nested JSON in a dump": (f"{BUILD} wikidata", lambda: NESTED, "line 1: not JSON"),
    "nested entities in RDF": (f"{BUILD} rdf", entities, "amplification"),
    "nested entities in a wordnet": (f"{BUILD} wn-lmf", entities, "amplification"),
    "a deep breadcrumb": (f"{BUILD} taxonomy", lambda: b"a > " * 100_000 + b"b\n", "too many"),
    "many pairs held whole": (SPLIT, lambda: many_rows("a{0}\tb\n", 400), "more than 20,000,000 lines"),
    "many characters": (SPLIT, lambda: many_rows("a{0} " * 30 + "\tb\n", 2000), "1,000,000,000 characters"),
    "many terms": ("expand --model is-a --terms FILE", lambda: many_rows("a{0}\n", 400), "20,000,000 lines"),
    "many rows of a taxonomy": (f"{BUILD} taxonomy", lambda: many_rows("a > b{0}\n", 400), "5,000,000 rows"),
    "many edge types": (
        f"{BUILD} triples",
        lambda: numbered("a\tp{0}\tb\n", 300_000),
        "FILE has over 200,000",
    ),
    "many classes": (HYBRID, lambda: numbered("a{0}\tb\tc{0}\n", 2000), "past the limit of 1,000"),
    "many training pairs": (HYBRID, lambda: numbered("a{0}\tb\t{1}\n", 400_000), "at most 250,000 pairs"),
    "long settings": ("reproduce FILE", endless_line, "longer than 1,000,000 characters"),
    "nested settings": ("reproduce FILE", lambda: b"a = " + b"[" * 200_000, "not valid TOML"),
    "a long line of news": ("mine-paraphrases --input FILE", endless_line, "longer than 120,000,000"),
    "a long path in a sentence": (
        "extract-text-paths --corpus FILE --max-length 17",
        lambda: b"a\n",
        "to 16",
    ),
    "a large dataset": ("make-dataset --edge-types hypernym --positives 2000000", bytes, "2,000,000 pairs"),
    "a long path": ("extract-paths --pairs FILE --max-length 33", lambda: b"a\tb\n", "from 1 to 32"),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused(case, tmp_path):
    command, content, message = CASES[case]
    (tmp_path / "FILE").write_bytes(content())
    program = "from linker_spark.cli.main import run_linker; run_linker()"
    result = subprocess.run(
        [sys.executable, "-c", program, *command.split(), "--output", "out"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},  # each thread of BLAS reserves buffers
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
    )
    assert result.returncode == 1
    assert message in result.stderr.splitlines()[-1]
    assert not (tmp_path / "out").exists()
