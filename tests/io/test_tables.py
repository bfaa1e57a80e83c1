"""The one reader of tables, against Python's csv module."""

import csv
import io
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linker_spark.errors import LinkerError
from linker_spark.io import tables, text_files
from linker_spark.io.storage import locate
from linker_spark.io.term_files import read_terms
from linker_spark.pairs.files import read_pairs
from tests.io.workbook import workbook

CELLS = st.text('aé ,;"\n', max_size=4)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    rows=st.lists(st.lists(CELLS, min_size=3, max_size=3), max_size=6),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.integers(1, 40),
)
def test_batches_hold_what_csv_wrote_wherever_they_end(tmp_path_factory, rows, separator, quoting, block):
    text, expected = io.StringIO(), []
    for row in [["x", "y", "z"]] * 9 + rows:
        if "".join(row).strip():
            expected.append((text.getvalue().count("\n") + 1, row))
        csv.writer(text, delimiter=separator, quoting=quoting).writerow(row)
    file = tmp_path_factory.getbasetemp() / "table"
    file.write_bytes(text.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_files, "_BLOCK_CHARACTERS", block)
        patch.setattr(tables, "_BLOCKS_IN_BATCH", 1)
        batches = list(tables.read_record_batches(locate(file)))
    assert [row for b in batches for row in zip(b.lines, b.cells.to_pylist(), strict=True)] == expected


def test_a_stray_quote_between_tabs_leaves_other_rows_as_they_are(tmp_path):
    (tmp_path / "table").write_text('"open\ta\n"b, c"\td\ne\t12"\n"never closed\tf\n')
    assert tables.read_records(locate(tmp_path / "table")).cells.to_pylist() == [
        ['"open', "a"],
        ["b, c", "d"],
        ["e", '12"'],
        ['"never closed', "f"],
    ]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(cells=st.lists(st.none() | st.text('a ="\t\n', max_size=3), max_size=6), skipped=st.integers(0, 2))
def test_written_bytes_are_what_csv_reads(cells, skipped):
    table = pa.table({"n": range(len(cells)), "text": pa.array(cells, pa.string())})[skipped:]
    rows = list(csv.reader(io.StringIO(tables.delimited_bytes(table, True).decode()), delimiter="\t"))
    texts = [cell or "" for cell in cells]
    guarded = ["'" * (text.lstrip().startswith("=") or text.startswith("\t")) + text for text in texts]
    assert rows == [["n", "text"], *([str(n), text] for n, text in list(enumerate(guarded))[skipped:])]


def test_a_workbook_reads_as_its_first_sheet(tmp_path):
    rows = [["My pairs"], [], ["x", "y", "label"], ["Paris, Texas", '"city"', True], [747, "bird", False]]
    (tmp_path / "pairs.xlsx").write_bytes(workbook(rows))
    file = read_pairs(tmp_path / "pairs.xlsx", labelled=True)
    assert (file.x.to_pylist(), file.y.to_pylist()) == (["paris, texas", "747"], ['"city"', "bird"])
    assert file.labels.to_pylist() == ["true", "false"]
    (tmp_path / "terms.xlsx").write_bytes(workbook([["Paris, Texas"], ['12" record']]))
    assert read_terms(tmp_path / "terms.xlsx").to_pylist() == ["paris, texas", '12" record']


def test_a_broken_workbook_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "pairs.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook")
    with pytest.raises(LinkerError, match="xlsx cannot be read as a spreadsheet"):
        read_pairs(tmp_path / "pairs.xlsx")


@pytest.mark.parametrize(
    ("yes", "no"), [("WAHR", "FALSCH"), ("Vrai", "Faux"), ("1,0", "0,0"), ("1.00", "0.00")]
)
def test_labels_as_spreadsheets_spell_them(tmp_path, yes, no):
    (tmp_path / "pairs").write_text(f"cat;pet;{yes}\ncar;pet;{no}\n")
    assert read_pairs(tmp_path / "pairs", labelled=True).labels.to_pylist() == ["true", "false"]
    (tmp_path / "pairs").write_text(f"cat;pet;{yes}\ncar;pet;{no}\ncow;pet;jein\n")
    with pytest.raises(LinkerError, match=r"line 3: .* True is 1, .* wahr vrai .* False is 0"):
        read_pairs(tmp_path / "pairs", labelled=True)
