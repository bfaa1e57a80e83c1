"""`predict` gives the same rows however it gets its paths, and wherever it runs."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from linker_spark.errors import LinkerError
from linker_spark.inference import predictor as predictors
from linker_spark.inference.predictor import Predictor
from linker_spark.models.whitelist.matching import Matcher
from linker_spark.pairs import read_pairs
from linker_spark.pairs import rows as pair_rows
from linker_spark.pipelines.predict import predict
from tests.models.zoo import GROUPS, group_rows, linker, write_rows
from tests.search.small_graphs import Facts

ROWS = [(x.upper(), y, f"=note {n}") for n in GROUPS for x, y, _ in [*group_rows(n), ("paw1", "lion1", 0)]]


@pytest.fixture
def pairs(tmp_path, engine, monkeypatch):
    """A file that is streamed and answered in many batches, on each engine."""
    monkeypatch.setattr(pair_rows, "choose_engine", lambda *_, **__: engine)
    monkeypatch.setattr(pair_rows, "MAX_BYTES_READ_WHOLE", 0)
    monkeypatch.setattr(predictors, "_THINNED_PAIRS_AT_ONCE", 50)
    return write_rows(tmp_path / "pairs.tsv", [("x", "y", "note"), *ROWS])


def check(zoo, pairs, output, match, **sources):
    counts = predict(zoo.model, pairs, output, match=match, **sources)
    expected = Predictor(zoo.model, match=match).predict(read_pairs(pairs))
    assert pq.read_table(output / "predictions.parquet").to_pylist() == expected.to_pylist()
    said = expected["prediction"].to_pylist()
    assert counts == {"false": said.count(False), "true": said.count(True)}
    flat = read_pairs(output / "predictions.tsv").rows
    assert flat["note"].to_pylist() == [f"'{note}" for *_, note in ROWS]
    assert flat["reason"].to_pylist() == [reason or "" for reason in expected["reason"].to_pylist()]


def test_stored_paths_are_shuffled_to_their_rows_and_the_rest_is_searched(zoo, pairs, tmp_path):
    check(zoo, pairs, tmp_path / "out", "shortest", paths=[zoo.paths])
    assert (tmp_path / "out" / "predictions.tsv").is_file()


def test_a_large_output_is_a_folder_of_parts(zoo, pairs, engine, tmp_path, monkeypatch):
    monkeypatch.setattr(type(engine), "max_rows_in_one_file", 10)
    monkeypatch.setattr("linker_spark.inference.transform._PAIRS_PER_TASK", 50)
    check(zoo, pairs, tmp_path / "out", "listed")
    assert (tmp_path / "out" / "predictions.tsv").is_dir()


@pytest.mark.slow
def test_joins_give_the_answers_of_the_index(spark, zoo, pairs, tmp_path, caplog):
    with caplog.at_level("INFO", "linker"):
        check(zoo, pairs, tmp_path / "out", "listed", paths=[zoo.paths], strategy="joins")
    assert caplog.text.count("searching by joins") == 1


def test_a_fault_in_a_task_is_one_plain_error(zoo, pairs, tmp_path):
    with pytest.raises(LinkerError, match=r"^The pairs have no column 'sentence'"):
        predict(zoo.model, pairs, tmp_path / "out", context_column="sentence")
    assert not (tmp_path / "out").exists()


def test_partition_columns_come_back(zoo, tmp_path):
    table = pa.table({"x": ["cat1", "paw1"], "y": ["feline1", "cat1"], "shop": ["north", "south"]})
    pq.write_to_dataset(table, tmp_path / "pairs", partition_cols=["shop"])
    assert (
        linker("predict", "--model", zoo.model, "--pairs", tmp_path / "pairs", "--output", tmp_path / "out")
        == 0
    )
    written = pq.read_table(tmp_path / "out" / "predictions.parquet").select(["shop", "prediction"])
    assert written.to_pydict() == {"shop": ["north", "south"], "prediction": [True, False]}


@pytest.mark.parametrize(("x", "y"), [(None, "cat1"), ("cat1", 7), ("", " "), ("_", "_"), ("\udce9", "cat1")])
def test_what_is_no_term_is_refused(zoo, x, y):
    predictor = Predictor(zoo.model)
    for ask in (predictor.holds, predictor.explain):
        with pytest.raises(LinkerError, match="term"):
            ask(x, y)


def test_memory_does_not_grow_with_the_number_of_paths(tmp_path, monkeypatch):
    def peak(width):
        """500 pairs, with `width` to the third shortest paths each."""
        links = [(f"id:{a}", f"k{n}", f"id:{b}") for a, b in ("ab", "bc", "cd") for n in range(width)]
        names = [
            (f"{end}{n}", "label", f"id:{end}") for end, count in (("a", 25), ("d", 20)) for n in range(count)
        ]
        graph = Facts(links + names).store(tmp_path / str(width))
        (tmp_path / "list").write_text("^-label->\n-k1->\n<-label-$\n")
        x, y = zip(*((f"a{a}", f"d{d}") for a in range(25) for d in range(20)), strict=True)
        held[:] = [pa.total_allocated_bytes()]
        predictor = Predictor(tmp_path / "list", graphs=[graph], match="shortest")
        assert predictor.predict_terms(pa.array(x), pa.array(y))["prediction"].to_pylist() == [True] * 500
        return max(held) - held[0]

    held, thin = [], Matcher.least_blocked
    monkeypatch.setattr(
        Matcher, "least_blocked", lambda *own: held.append(pa.total_allocated_bytes()) or thin(*own)
    )
    assert 0 < peak(16) < 1.5 * peak(8)  # 2 million paths, and an eighth of that
