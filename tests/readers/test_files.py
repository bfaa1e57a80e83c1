import bz2
import gzip
import io
import itertools
import random
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linker_spark.errors import LinkerError
from linker_spark.readers import pieces, staging
from linker_spark.readers.files import find_files
from linker_spark.readers.pieces import Piece
from tests.readers.reading import read, read_text, write


def numbered(count):
    return "".join(f"a{number}\tp\tb{number * 7919 % 100_003}\n" for number in range(count)).encode()


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("folder/edges.tsv", data)
        writer.writestr("__MACOSX/folder/._edges.tsv", b"\0\5")
    return archive.getvalue()


def in_two(compress):
    return lambda data: compress(data[:1001]) + compress(data[1001:])


PACKERS = {
    "e.gz": in_two(gzip.compress),
    "e.bz2": in_two(bz2.compress),
    "e.bzip2": bz2.compress,
    "e.zst": in_two(lambda data: pa.compress(data, "zstd", asbytes=True)),
    "e.zip": zipped,
    "gzip-named.bz2": gzip.compress,
    "gzip-in.zip": lambda data: zipped(gzip.compress(data)),
}


@pytest.mark.parametrize("name", PACKERS)
def test_a_packed_file_reads_as_the_plain_one(name):
    data = numbered(500)
    assert read_text("triples", PACKERS[name](data), name).edges == read_text("triples", data).edges


@pytest.mark.parametrize("name", PACKERS)
@pytest.mark.parametrize("share", [0.02, 0.5, 0.999])
def test_a_truncated_archive_is_refused(name, share):
    packed = PACKERS[name](numbered(20_000))
    with pytest.raises(LinkerError, match="truncated or damaged"):
        read_text("triples", packed[: int(len(packed) * share)], name)


def test_damage_inside_a_bzip2_file_is_found_by_some_piece(tmp_path):
    packed = bz2.compress(numbered(20_000), 1)
    generator = random.Random(0)
    for place in generator.sample(range(4, len(packed) - 11), 20):
        broken = packed[:place] + bytes([packed[place] ^ 0x10]) + packed[place + 1 :]
        (file,) = find_files([write(tmp_path, "e.bz2", broken)])
        with pytest.raises(LinkerError, match="truncated or damaged"):
            for start in range(0, file.size, 20_000):
                list(Piece(file, start, min(start + 20_000, file.size)).blocks())


@pytest.mark.parametrize(
    "pack", [bytes, lambda data: bz2.compress(data, 1), in_two(lambda d: bz2.compress(d, 1))]
)
def test_any_cuts_give_every_line_once(tmp_path, pack):
    generator = random.Random(1)
    data = numbered(20_000) + generator.randbytes(150_000).hex().encode() + b"\n\nlast line has no end"
    (file,) = find_files([write(tmp_path, "e", pack(data))])
    for count in (1, 2, 5, 30):
        cuts = sorted({0, 3, 4, 5, file.size - 1, file.size, *generator.sample(range(file.size), count)})
        blocks = (
            block for start, end in itertools.pairwise(cuts) for block in Piece(file, start, end).blocks()
        )
        assert b"".join(blocks) == data


@pytest.mark.parametrize("pack", [bytes, lambda data: bz2.compress(data, 1), gzip.compress])
def test_a_file_in_many_pieces_keeps_its_edges_and_line_numbers(monkeypatch, pack):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 300_000)
    monkeypatch.setattr(pieces, "_BLOCK_BYTES", 100_000)
    reading = read_text("triples", pack(b"subject\tpredicate\tobject\n" + numbered(100_000) + b"\nbad\n"))
    assert sum(not row["naming"] for row in reading.rows) == len(reading.links) == 100_000
    assert [sample["line"] for sample in reading.staged.samples] == [100_003]


def test_folders_and_globs_name_each_file_once(tmp_path):
    for name in ("a/1.tsv", "a/2.tsv", "b/1.tsv", "b/_SUCCESS", "b/.hidden"):
        write(tmp_path / name[0], name[2:], "x")
    assert len(find_files([tmp_path, tmp_path / "a" / "1.tsv"])) == 3
    assert [str(file) for file in find_files([tmp_path / "*" / "1.*"])] == [
        f"{tmp_path}/{f}/1.tsv" for f in "ab"
    ]
    with pytest.raises(LinkerError, match="does not exist"):
        find_files([tmp_path / "*.gz"])


def test_limit_reads_only_the_head_even_of_a_truncated_file():
    packed = gzip.compress(numbered(700_000), 1)
    assert len(read_text("triples", packed[:-100], limit=5).links) == 5


def test_an_endless_line_is_refused(monkeypatch):
    monkeypatch.setattr(pieces, "LONGEST_LINE", 1 << 20)
    with pytest.raises(LinkerError, match="has a line of over"):
        read_text("conceptnet", b"x" * (2 << 20))


def test_other_archives_are_named():
    with pytest.raises(LinkerError, match="packed with 7z"):
        read_text("yago", b"7z\xbc\xaf\x27\x1c")


def test_bad_records_are_counted_and_sampled():
    reading = read_text("triples", numbered(300) + b"only\ttwo\n" * 20 + b"\xff\tp\tb\n")
    assert reading.staged.rejected == {
        "a field is missing (expected subject, predicate, object)": 20,
        "not UTF-8 text": 1,
    }
    assert len(reading.links) == 300
    assert [(bad["line"], bad["text"]) for bad in reading.staged.samples[::10]] == [
        (301, "only\ttwo"),
        (321, "\ufffd\tp\tb\n"),
    ]


def test_one_wrong_file_fails_however_big_the_others_are(tmp_path):
    files = write(tmp_path, "good", numbered(1000)), write(tmp_path, "wrong", "<html>\n</html>\n")
    with pytest.raises(
        LinkerError, match=r"wrong, line 1: .* 2 of 2 records are bad.*--format triples expects"
    ):
        read("triples", *files)
    assert len(read("triples", *files, max_rejected=1).links) == 1000


CLEAN = {("cat, big", "is a", "null"), ("007", "is a", 'a "spy"')}


@pytest.mark.parametrize(
    "text",
    [
        'cat, big\tis a\tnull\n007\tis a\ta "spy"',
        '\ufeffHead\tRelation\tTail\r\n\r\ncat, big\tis a\tnull\t\r\n\t\t\r\n007\tis a\ta "spy"\r\n',
        '"cat, big",is a,null\n007,is a,"a ""spy"""\n',
        'My graph;;;\n\nweight;object;subject;predicate\n1;null;cat, big;is a\n;;;\n2;"a ""spy""";007;is a\n',
        'subject, predicate, object\n"cat, big", is a, null\n007, is a, "a ""spy"""\n',
    ],
)
def test_triples_as_people_save_them(text):
    reading = read_text("triples", text)
    assert reading.links == CLEAN
    assert not reading.staged.rejected


def test_between_tabs_a_quote_is_text_unless_a_program_quoted_every_cell():
    assert read_text("triples", '"a"\t"p"\t"b ""c"""\n').links == {("a", "p", 'b "c"')}
    assert read_text("triples", 'a\tp\t"Heroes"\n').links == {("a", "p", '"Heroes"')}


def test_an_unclosed_quote_does_not_swallow_rows():
    with pytest.raises(LinkerError, match="line 2: a quoted cell is not closed"):
        read_text("triples", 'a,p,b\n"c,p,d\ne,p,f\ng,p,h\n')


def test_parquet_columns_go_by_name_and_may_be_numbers(tmp_path):
    table = pa.table({"dst": [2, 3, None], "weight": [0.1] * 3, "src": [1, 2, 3], "type": ["p"] * 3})
    pq.write_table(table, tmp_path / "e.parquet", row_group_size=2)
    labels = write(tmp_path, "labels.csv", "id,term\n1,One_Thing\n")
    reading = read(
        "triples", tmp_path / "e.parquet", labels=[labels], names=[write(tmp_path, "n", "p\tnext\n")]
    )
    assert reading.edges == {("1", "p", "2"), ("2", "p", "3"), ("one thing", "label", "1")}
    assert reading.names == {"1": "One_Thing", "p": "next"}
    assert reading.staged.rejected.total() == 1


def test_properties_are_kept_and_dropped_by_pattern():
    text = "a\tP1\tb\na\tP12\tb\na\tP2\tb\n"
    assert {type for _, type, _ in read_text("triples", text, keep_properties=("P1*",)).edges} == {
        "P1",
        "P12",
        "label",
    }
    assert {type for _, type, _ in read_text("triples", text, drop_properties=("P1",)).links} == {"P12", "P2"}


def test_a_big_file_of_the_wrong_format_is_refused_by_its_head(monkeypatch):
    monkeypatch.setattr(staging, "_TRIED_BYTES", 1000)
    with pytest.raises(LinkerError, match="1,000 of 1,000 records are bad"):
        read_text("freebase", numbered(5000))
