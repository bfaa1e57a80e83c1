import csv
import gzip
import io

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linker_spark.errors import LinkerError
from linker_spark.io import tables
from linker_spark.io.storage import locate
from linker_spark.pairs import files as pairs
from linker_spark.pairs.datasets import open_dataset
from linker_spark.pairs.files import distinct_pairs, from_table, read_pairs

CLEAN = [("cat", "animal", "true"), ("são paulo", "city", "true"), ("car", "wheel", "false")]
ROWS = "cat,animal,True\nSão_Paulo,city,True\ncar,wheel,False\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="pairs.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def triples(file):
    return list(zip(file.x.to_pylist(), file.y.to_pylist(), file.labels.to_pylist(), strict=True))


SAME_PAIRS = {
    "plain": ROWS,
    "tabs": ROWS.replace(",", "\t"),
    "semicolons, BOM and CRLF": "\ufeff" + ROWS.replace(",", ";").replace("\n", "\r\n"),
    "old Mac line ends": ROWS.replace("\n", "\r"),
    "no last line end": ROWS.strip(),
    "header": " X , Y , Label \n" + ROWS,
    "header in the user's words": "Product,Category,Is one?\n" + ROWS,
    "title and empty rows": "sep=,\nMy pairs,,\nSaved:,Monday,\n,,\nx,y,label\n\n" + ROWS + ",,\n \n",
    "comments": "# by me, on Monday\n" + ROWS + "# the end\n",
    "trailing separators": ROWS.replace("\n", ",,\n"),
    "empty first column": "".join(f",{line}\n" for line in ROWS.splitlines()),
    "quotes after spaces": '"cat", "animal", "yes"\n"São Paulo", "city", "YES"\n"car", "wheel", "no"\n',
    "reordered": "note,label,y,x\n,1,animal,cat\nbig,1.0,city,São Paulo\n,0,wheel,car\n",
    "label first": "T\tcat\tanimal\nT\tSão Paulo\tcity\nF\tcar\twheel\n",
    "pandas": pd.read_csv(io.StringIO(ROWS), header=None).to_csv(),
    "pandas without header": pd.read_csv(io.StringIO(ROWS), header=None).to_csv(header=False),
}


@pytest.mark.parametrize("form", SAME_PAIRS)
def test_a_file_as_people_save_it_gives_the_same_pairs(saved, form):
    assert triples(read_pairs(saved(SAME_PAIRS[form]), labelled=True)) == CLEAN


def test_compressed_text_and_parquet_give_the_same_pairs(saved, tmp_path):
    assert triples(read_pairs(saved(gzip.compress(ROWS.encode()), "pairs.tsv.gz"))) == CLEAN
    table = pa.table(
        {"label": [True, True, False], "x": [x for x, *_ in CLEAN], "y": [y for _, y, _ in CLEAN]}
    )
    (tmp_path / "parts").mkdir()
    pq.write_table(table[:1], tmp_path / "parts" / "a.parquet")
    pq.write_table(table[1:], tmp_path / "parts" / "b.parquet")
    assert triples(read_pairs(tmp_path / "parts")) == triples(from_table(table)) == CLEAN


def test_rows_keep_the_users_spelling_and_other_columns(saved):
    file = read_pairs(saved('X,Y,Notes\nnull, NA ,"one, two\nthree"\n007,nan,\n'))
    assert file.rows.to_pydict() == {
        "X": ["null", "007"],
        "Y": [" NA ", "nan"],
        "Notes": ["one, two\nthree", ""],
    }
    assert (file.x.to_pylist(), file.y.to_pylist()) == (["null", "007"], ["na", "nan"])
    assert file.where(1).endswith("pairs.csv, line 4")


@pytest.mark.parametrize(
    "first", [("x", "y", "False"), ("subject", "object", "antonym"), ("tag", "label", "antonym")]
)
def test_a_pair_that_looks_like_a_header_is_kept(saved, first):
    text = "\t".join(first) + f"\nhot\tcold\t{first[2]}\n"
    assert len(read_pairs(saved(text), labelled=True)) == 2


@pytest.mark.parametrize("terms", [['"weird al" yankovic', "singer"], ['"open', 'record 12"']])
def test_stray_quotes_between_tabs_are_part_of_the_term(saved, terms):
    assert read_pairs(saved("".join(f"{term}\tthing\n" for term in terms))).x.to_pylist() == terms


@pytest.mark.parametrize("header", ["Relation,Product,Category", "Product,Category,Relation,Note,"])
def test_a_header_over_many_classes_is_known_by_its_label_column(saved, header):
    cells = {"Product": "cat", "Category": "animal", "Relation": "hyper"}
    row = ",".join(cells.get(name, "") for name in header.split(","))
    assert triples(read_pairs(saved(f"{header}\n{row}\n"))) == [("cat", "animal", "hyper")]


def test_a_rare_class_on_the_first_line_is_no_header(saved):
    assert len(read_pairs(saved("a,b,2\n" + "c,d,0\n" * 30 + "e,f,2\n"), labelled=True)) == 32


def test_many_classes_keep_their_names(saved):
    file = read_pairs(saved("a\tb\tHyper\nc\td\tHYPER \ne\tf\tHyper\ng\th\tfalse\n"), labelled=True)
    assert (file.labels.to_pylist(), file.is_binary) == (["Hyper", "Hyper", "Hyper", "false"], False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no pairs"),
        ("x,y,label\n", "holds no pairs"),
        ("cat animal\ndog animal\n", "line 1: expected two terms"),
        (ROWS + "dog\n", "line 4: expected 3 comma-separated fields but found 1"),
        (ROWS + "Paris, France,city,True\n", "line 4: expected 3 comma-separated fields but found 4"),
        (ROWS + ",animal,True\n", "line 4: the term x is empty"),
        (ROWS + "dog,animal,\n", "line 4: the label is empty"),
        (ROWS + "dog,animal,Ture\n", "line 4: the label 'Ture' is neither"),
        (ROWS + '"dog,animal,True\n' + ROWS, "line 4: a quoted cell is not closed"),
        ("cat,animal\n", "has no labels"),
        ("a,b;c\nd,e;f\n", "could be comma-separated or semicolon-separated"),
        ("x,y,X,label\na,b,c,True\n", "2 columns named x"),
        ("a,b,c,d\ncat,pet,animal,True\ncar,toy,wheel,False\n", "more than two columns could hold the terms"),
        ("one,two,kind\n" + "a,b,hyper\nc,d,mero\n" * 5, "line 1: .* may be a header"),
        (ROWS.encode("latin-1"), "line 2: this is not UTF-8"),
        (ROWS.encode("utf-16"), "line 1: this is not UTF-8"),
        (ROWS + "a," + "b" * 200_000 + ",True\n", "line 4: the line is longer than 100,000"),
        (b"PAR1\x15 cut short", "cannot be read as Parquet"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_fault_is_named_with_its_file_and_line(saved, content, message):
    with pytest.raises(LinkerError, match=f"pairs.csv.*{message}"):
        read_pairs(saved(content), labelled=True)


def test_a_cut_archive_is_named(saved):
    with pytest.raises(LinkerError, match=r"pairs\.csv\.gz is truncated or damaged"):
        read_pairs(saved(gzip.compress(ROWS.encode() * 1000)[:-20], "pairs.csv.gz"))


def test_too_many_rows_are_refused(saved, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    monkeypatch.setattr(pairs, "MAX_ROWS", 2)
    with pytest.raises(LinkerError, match="more than 2 lines"):
        read_pairs(saved(ROWS))
    with pytest.raises(LinkerError, match="past the limit of 2"):
        from_table(pa.table({"x": list("abc"), "y": list("def")}))


def test_a_dataset_folder_reads_each_split_on_first_use(saved, tmp_path):
    saved("a,b,0\nc,d,1\ne,f,2\n", "Train.CSV")
    saved("x\ty\tlabel\ng\th\t1\n", "dev_label")
    saved(b"\xff", "test.tsv")
    dataset = open_dataset(tmp_path)
    assert (len(dataset.train), triples(dataset.val)) == (3, [("g", "h", "1")])
    saved("Term 1,Term 2,label,note\ni,j,2,hm\n", "test.tsv")
    whole = read_pairs(tmp_path)
    assert whole.rows["x"].to_pylist() == list("acegi")
    assert whole.where(4).endswith("test.tsv, line 2")
    saved(ROWS, "train.tsv")
    with pytest.raises(LinkerError, match="two train files"):
        open_dataset(tmp_path)


def test_one_file_is_split_by_pair_whatever_the_order(saved):
    lines = [f"term {n}\tthing\t{n % 2}\n" for n in range(4000)]

    def splits(lines, seed):
        dataset = open_dataset(saved("".join(lines)), seed)
        return [set(split.x.to_pylist()) for split in (dataset.train, dataset.val, dataset.test)]

    first = splits(lines, 0)
    assert [len(split) / 4000 for split in first] == pytest.approx([0.7, 0.05, 0.25], abs=0.02)
    assert splits(lines[::-1] + [line.upper() for line in lines], 0) == first
    assert splits(lines, 1) != first


def test_distinct_pairs_merge_spellings(saved):
    files = [read_pairs(saved("b\tc\nA_B\tc\n")), read_pairs(saved("a b\tC\n"))]
    assert distinct_pairs(files).to_pydict() == {"x": ["a b", "b"], "y": ["c", "c"]}


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_written_cells_cannot_run_as_formulas(tmp_path, name):
    cells = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =x", "\t=x"]
    tables.write_delimited(pa.table({"=name": [*cells, "-0.5", "a=b"]}), locate(tmp_path / name))
    with open(tmp_path / name, newline="") as stream:
        written = [cell for [cell] in csv.reader(stream, delimiter="," if "csv" in name else "\t")]
    assert written == ["'=name", *(f"'{cell}" for cell in cells), "-0.5", "a=b"]


@settings(max_examples=40)
@given(
    rows=st.lists(
        st.tuples(*[st.text('aé ,;"\n|', max_size=5).map("w{}".format)] * 2), min_size=1, max_size=5
    ),
    name=st.sampled_from(["out.csv", "out.tsv"]),
)
def test_what_is_written_is_read_back(tmp_path, rows, name):
    table = pa.table(list(zip(*rows, strict=True)), names=["x", "y"])
    tables.write_delimited(table, locate(tmp_path / name))
    assert read_pairs(tmp_path / name).rows == table
    frame = pd.read_csv(tmp_path / name, sep="," if "csv" in name else "\t")
    assert list(frame.itertuples(index=False, name=None)) == rows


def test_every_row_of_the_published_datasets_is_read(real_data):
    for folder in (real_data / "pairs").iterdir():
        lines = [line for file in folder.iterdir() for line in file.read_text().splitlines()]
        rows = read_pairs(folder, labelled=True).rows.to_pydict().values()
        assert sorted(map("\t".join, zip(*rows, strict=True))) == sorted(lines), folder.name
