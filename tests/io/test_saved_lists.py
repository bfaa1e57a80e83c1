"""Lists of terms and whitelists, as editors and spreadsheets save them."""

import gzip

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linker_spark.errors import LinkerError
from linker_spark.io import text_files
from linker_spark.io.storage import locate
from linker_spark.io.tables import write_delimited
from linker_spark.io.term_files import read_terms
from linker_spark.models.trained import load_model
from linker_spark.models.whitelist.files import read_whitelist
from linker_spark.pairs.files import read_pairs


@pytest.mark.parametrize(
    "content",
    [
        "Café\nTucson, Arizona\n-ism",
        '\ufeffCafé\r\n\r\n"Tucson, Arizona"\r\n\'-ism\r\n',
        "Terms to look up;;\n;;\nTerm;;\nCafé;;\nTucson, Arizona;;\n-ism;;\n",
        ',term,hits\n0,Café,3\n1,"Tucson, Arizona",4\n2,-ism,5\n3,,0\n',
        "hits\tterm\n3\tCafé\n4\tTucson, Arizona\n5\t-ism\n",
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_terms(tmp_path, content, pack):
    (tmp_path / "terms").write_bytes(pack(content.encode()))
    assert read_terms(tmp_path / "terms").to_pylist() == ["café", "tucson, arizona", "-ism"]


def test_columns_of_terms_need_a_header(tmp_path):
    (tmp_path / "terms").write_text("cat\ndog\t3\n")
    with pytest.raises(LinkerError, match="line 2: of several columns, one must be headed 'term'"):
        read_terms(tmp_path / "terms")


@pytest.mark.parametrize(
    "content",
    [
        "shop\t^-label->\n-part of, roughly->\n$\n",
        "# kinds\nshop   ^-label->\n  -part of, roughly->\n$",
        '\ufeffshop,^-label->\r\n,\r\n,"\'-part of, roughly->"\r\n,$\r\n',
        '"^-label->";"shop";\n"-part of, roughly->";"";\n"$";"";\n',
        "Our list;;\n;;\nNotes;Edge Type;Graph\nnames;^-label->;shop\n;'-part of, roughly->;\nto do;;\n;$\n",
        ',resource,edge_type,weight\n0,shop,^-label->,1\n1,,"-part of, roughly->",2\n2,,$,3\n',
    ],
)
def test_whitelists(tmp_path, content):
    (tmp_path / "list").write_bytes(content.encode())
    expected = {("shop", "^-label->"), ("", "-part of, roughly->"), ("", "$")}
    assert read_whitelist(locate(tmp_path / "list")) == expected


def test_a_step_that_is_named_like_a_heading_is_no_header(tmp_path):
    (tmp_path / "list").write_text("-type->\ngraph\t^-step->\n")
    assert read_whitelist(locate(tmp_path / "list")) == {("", "-type->"), ("graph", "^-step->")}


def test_a_whitelists_further_columns_need_a_header(tmp_path):
    (tmp_path / "list").write_text("$\nshop,-parent->,kinds\n")
    with pytest.raises(LinkerError, match=r"line 2: .* found 3 fields. Add a header line"):
        read_whitelist(locate(tmp_path / "list"))


def test_pairs_that_were_guarded_against_a_spreadsheet_read_back_as_they_were(tmp_path):
    table = pa.table({"x": ["-ism", "=1+1", "'tis"], "y": ["@home", "+", "it is"]})
    write_delimited(table, locate(tmp_path / "pairs.tsv"))
    file = read_pairs(tmp_path / "pairs.tsv")
    assert {"x": file.x.to_pylist(), "y": file.y.to_pylist()} == table.to_pydict()


@settings(derandomize=True, deadline=None, max_examples=200)
@given(text=st.text("aé\r\n", max_size=30), block=st.integers(1, 6))
def test_lines_do_not_depend_on_where_blocks_end(tmp_path_factory, text, block):
    file = tmp_path_factory.getbasetemp() / "lines"
    file.write_bytes(text.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_files, "_BLOCK_CHARACTERS", block)
        assert list(text_files.read_lines(locate(file))) == list(enumerate(text.splitlines(), 1))


def test_an_empty_list_is_refused(tmp_path):
    (tmp_path / "list").write_text("\n;;\n")
    with pytest.raises(LinkerError, match="holds no terms"):
        read_terms(tmp_path / "list")
    with pytest.raises(LinkerError, match="lists no edge types"):
        load_model(tmp_path / "list")
