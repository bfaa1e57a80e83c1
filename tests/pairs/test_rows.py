"""Large inputs, which are streamed, against `read_pairs`, which holds them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linker_spark.errors import LinkerError
from linker_spark.pairs import read_pairs, seen
from linker_spark.pairs import rows as pair_rows
from linker_spark.pairs.frames import frame_pair_rows
from linker_spark.pairs.rows import read_pair_rows
from linker_spark.pairs.seen import NEW, NOT_RECORDED, REVERSED, TRAINED_ON, SeenPairs, pair_hashes
from linker_spark.runtime.in_place import InPlace

COUNT = 120_000  # several batches of text


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(pair_rows, "MAX_BYTES_READ_WHOLE", 0)


def write_text(file, last="z;z;no;z"):
    rows = (
        f'Cat_{n};"big; {n % 7}";{("no", "YES")[n % 2]};"two\nlines"'
        if n % 999 == 0
        else f"a{n};b;no;a note here"
        for n in range(COUNT)
    )
    file.write_text("\n".join(["My pairs", "x;y;label;note", *rows, "# a comment", last]))
    return file


def test_a_streamed_file_reads_as_a_held_one(engine, tmp_path):
    file = write_text(tmp_path / "pairs.csv")
    held, streamed = (
        read_pairs(file, labelled=True),
        replace(read_pair_rows(file, labelled=True), engine=engine),
    )
    assert streamed.terms.collect() == pa.table({"x": held.x, "y": held.y, "label": held.labels})
    whole = streamed.as_file(streamed.rows.collect())
    assert whole.rows == held.rows
    assert whole.where(COUNT) == held.where(COUNT)
    assert COUNT / 2 < streamed.size < COUNT * 2


@pytest.mark.parametrize(
    ("last", "cause"),
    [("z;z;maybe;z", "neither true nor false"), (";z;no;z", "x is empty"), ("z;z;no;z;z", "found 5")],
)
def test_a_fault_far_down_names_its_line(tmp_path, last, cause):
    file = write_text(tmp_path / "pairs.csv", last)
    line = file.read_text().count("\n") + 1
    with pytest.raises(LinkerError, match=f"pairs.csv, line {line}: .*{cause}"):
        read_pair_rows(file, labelled=True).terms.collect()


def test_hive_partitions_are_columns_and_text_stays_text(tmp_path):
    for folder in ("year=2024/shop=007", "year=2025/shop=a%2Fb", "year=2025/shop=__HIVE_DEFAULT_PARTITION__"):
        (tmp_path / folder).mkdir(parents=True)
        pq.write_table(pa.table({"x": ["cat"], "y": ["animal"]}), tmp_path / folder / "part-0.parquet")
    streamed = read_pair_rows(tmp_path)
    for table in (read_pairs(tmp_path).rows, streamed.as_file(streamed.rows.collect()).rows):
        assert table.drop_columns(["x", "y"]).to_pydict() == {
            "year": [2024, 2025, 2025],
            "shop": ["007", None, "a/b"],
        }


@pytest.mark.parametrize("fetched", [100, 1])
def test_a_dataframe_gives_the_same_terms_fetched_or_not(spark, monkeypatch, fetched):
    monkeypatch.setattr("linker_spark.pairs.frames._MAX_ROWS_FETCHED", fetched)
    frame = spark.createDataFrame(
        [("Big_Cat", 7, True), ("dog", 8, False), ("ant", 9, False)], ["a.b", "c", "d"]
    )
    pairs = frame_pair_rows(frame, "a.b", "c", "d")
    assert (pairs.size, pairs.is_binary, len(pairs.in_memory())) == (3, True, 3)
    assert pairs.terms.collect().to_pydict() == {
        "x": ["big cat", "dog", "ant"],
        "y": ["7", "8", "9"],
        "label": ["true", "false", "false"],
    }


def test_seen_pairs_and_their_reverses_are_told_from_new_ones(engine):
    known = SeenPairs.of(engine.rows(pa.table({"x": ["a", "a", "c"], "y": ["b", "b", "c"]})))
    hashes = pair_hashes(pa.array(["a", "b", "c", "a"]), pa.array(["b", "a", "c", "c"]))
    assert known.kinds(hashes).tolist() == [TRAINED_ON, REVERSED, TRAINED_ON, NEW]


def test_of_very_many_pairs_a_sample_is_remembered_and_none_passes_for_new(monkeypatch):
    monkeypatch.setattr(seen, "MAX_PAIRS", 100)
    pairs = pa.table({"x": [f"x{n}" for n in range(1000)], "y": [f"y{n % 10}" for n in range(1000)]})
    kinds = SeenPairs.of(InPlace().rows(pairs)).kinds(pair_hashes(pairs["x"], pairs["y"]))
    assert set(kinds) == {TRAINED_ON, NOT_RECORDED}
    assert np.count_nonzero(kinds == TRAINED_ON) in (99, 100)
