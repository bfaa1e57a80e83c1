"""Both engines, against plain Python."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from chispa import assert_df_equality
from hypothesis import given
from hypothesis import strategies as st

from linker_spark.io.storage import locate
from linker_spark.runtime import engine as engines
from linker_spark.runtime.engine import choose_engine, recut
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.on_spark import OnSpark, SparkRows

KEYS = [f"k{number * number % 31}" for number in range(30_000)]
TABLE = pa.table({"key": KEYS, "value": range(len(KEYS))})


def in_pieces(engine):
    return engine.generate(lambda start: TABLE.slice(start, 7000), range(0, len(TABLE), 7000), TABLE.schema)


def test_stages_keep_the_order_of_rows(engine):
    def doubled(batch):
        assert len(batch) <= 999
        return batch.set_column(1, "value", pc.multiply(batch["value"], 2))

    rows = in_pieces(engine).map(doubled, TABLE.schema, 999).select("value")
    assert rows.collect()["value"].to_pylist() == list(range(0, 60_000, 2))


def test_a_group_is_never_parted(engine):
    schema = pa.schema({"key": pa.string(), "value_count": pa.int64()})

    def counted(batch):
        return batch.group_by("key").aggregate([("value", "count")]).select(schema.names)

    counts = in_pieces(engine).map_groups(["key"], counted, schema).collect()
    assert sorted(zip(*counts.to_pydict().values(), strict=True)) == sorted(Counter(KEYS).items())


def test_aggregates_and_samples(engine, tmp_path):
    rows = in_pieces(engine).union(engine.rows(TABLE[:1])).kept(locate(tmp_path / "kept"))
    highest = rows.aggregate(["key"], value="max").sort("key").collect()
    assert list(zip(*highest.to_pydict().values(), strict=True)) == sorted(
        {key: value for value, key in enumerate(KEYS)}.items()
    )
    assert rows.first(3, "value")["value"].to_pylist() == [0, 0, 1]


@pytest.mark.parametrize("count", [0, len(TABLE)])
def test_one_file_holds_all_rows_in_order(engine, tmp_path, count):
    rows = in_pieces(engine) if count else engine.rows(TABLE[:0])
    rows.write_parquet(locate(tmp_path / "rows.parquet"), in_parts=False)
    rows.select("key").write_text(locate(tmp_path / "keys.txt"), in_parts=False, header="key")
    assert pq.read_table(tmp_path / "rows.parquet").to_pydict() == TABLE[:count].to_pydict()
    assert (tmp_path / "keys.txt").read_text().splitlines() == ["key", *KEYS[:count]]
    assert sorted(file.name for file in tmp_path.iterdir()) == ["keys.txt", "rows.parquet"]


def test_a_callers_columns_pass_through_a_stage_unchanged(spark):
    frame = spark.sql("select 'a' as `b.c`, array(1, 2) as numbers, named_struct('d', date'2020-01-02') as s")
    frame = frame.withMetadata("numbers", {"unit": "m"})
    rows = SparkRows.of(frame)
    assert_df_equality(rows.map(lambda batch: batch, rows.schema).frame, frame)


@given(st.lists(st.integers(0, 9)), st.integers(1, 7))
def test_batches_are_recut_to_one_size(sizes, size):
    tables = [TABLE.slice(sum(sizes[:number]), own) for number, own in enumerate(sizes)]
    values = list(range(sum(sizes)))
    expected = [values[start : start + size] for start in range(0, len(values), size)]
    assert [table["value"].to_pylist() for table in recut(tables, size)] == expected


@pytest.mark.parametrize(
    ("cores", "work", "kind"),
    [
        (4, {"core_seconds": 100}, InPlace),
        (4, {"core_seconds": 100, "holds_gil": True}, OnSpark),
        (4, {"core_seconds": 10_000}, OnSpark),
        (4, {"core_seconds": 1, "bytes_held": 1e14}, OnSpark),
        (None, {"core_seconds": 0}, OnSpark),
    ],
)
def test_spark_runs_on_a_cluster_and_where_it_pays(monkeypatch, cores, work, kind):
    monkeypatch.setattr(engines, "local_cores", lambda: cores)
    assert isinstance(choose_engine(**work), kind)
