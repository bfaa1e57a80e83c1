from pathlib import Path

import pytest
from chispa import assert_df_equality

import linker_spark as linker

EXAMPLES = Path(linker.__file__).parent / "data" / "examples" / "is-a"


def test_find_paths_gives_dataframes_on_the_callers_session(spark):
    rows = [("Dog", "canine"), ("dog ", "Canine"), ("dog", "qwzx"), (None, "cat"), (" ", "cat")]
    found = linker.find_paths(spark.createDataFrame(rows, ["the.term", "class"]), x="the.term", y="class")
    assert found.paths.sparkSession is spark
    statuses = spark.createDataFrame(
        [("dog", "canine", "found"), ("dog", "qwzx", "y unknown")], "x string, y string, status string"
    )
    assert_df_equality(found.pairs.select("x", "y", "status"), statuses, ignore_row_order=True)
    (path,) = found.paths.collect()
    assert path.steps == ["-WN_to_sense->", "-WN_HYPERNYM->", "<-WN_to_sense-"]
    assert path.via_names == ["dog.n.01", "canine.n.02"]


def test_train_evaluate_and_predict(spark):
    train, test = (
        spark.read.csv(str(EXAMPLES / f"{split}.tsv"), sep="\t", header=True) for split in ("train", "test")
    )
    model = linker.train(train, beta2=0.5)
    assert linker.evaluate(model, test)["precision"] > 0.85

    rows = [("Cat", "animal", "a"), ("Cat", "animal", "b"), ("animal", "cat", "c"), (None, "cat", "d")]
    predicted = linker.predict(model, spark.createDataFrame(rows, ["x", "y", "path"]))
    expected = [(*row, verdict) for row, verdict in zip(rows, [True, True, False, None], strict=True)]
    assert_df_equality(
        predicted.select("x", "y", "path", "prediction"),
        spark.createDataFrame(expected, ["x", "y", "path", "prediction"]),
        ignore_row_order=True,
    )
    assert "animal.n.01" in predicted.where("path = 'a'").first().linker_path


def test_a_missing_column_is_named(spark):
    with pytest.raises(linker.LinkerError, match="no column 'y'; it has x, other"):
        linker.find_paths(spark.createDataFrame([("a", "b")], ["x", "other"]))


def test_every_exported_name_loads():
    assert all(callable(getattr(linker, name)) for name in linker.__all__)


def test_a_command_takes_its_flags_as_keywords(tmp_path, capsys):
    linker.command("run", dataset=EXAMPLES, exclude=["<-WN_HYPERNYM-"], exact_terms=True, output=tmp_path)
    assert linker.load_model(tmp_path).training["options"]["exclude"] == ["<-WN_HYPERNYM-"]
    linker.command("explain", "cat", "animal", model=tmp_path, json=False, context=None)
    assert "cat -> animal: yes" in capsys.readouterr().out
    with pytest.raises(linker.LinkerError, match="already finished"):
        linker.command("run", dataset=EXAMPLES, output=tmp_path)
    with pytest.raises(linker.LinkerError, match="unrecognized arguments: --bta2=1"):
        linker.command("run", dataset=EXAMPLES, bta2=1, output=tmp_path)


def test_predict_is_lazy(spark):
    endless = spark.range(10**10, numPartitions=1000).selectExpr(
        "id", "if(id % 2 = 0, 'cat', 'oak') as x", "'animal' as y"
    )
    first = linker.predict("is-a", endless).select("id", "prediction").limit(10)
    expected = spark.createDataFrame([(n, n % 2 == 0) for n in range(10)], ["id", "prediction"])
    assert_df_equality(first, expected, ignore_nullable=True)


def test_python_has_the_commands_options(spark, zoo, tmp_path, monkeypatch):
    monkeypatch.setattr("linker_spark.pairs.frames._MAX_ROWS_FETCHED", 5)
    (tmp_path / "fixed.tsv").write_text("cat9\tfeline9\tno\n")
    options = {"paths": zoo.paths, "match": "shortest", "overrides": tmp_path / "fixed.tsv"}
    test = spark.read.csv(str(zoo.test), sep="\t").toDF("x", "y", "label")
    metrics = linker.evaluate(zoo.model, test, **options)
    assert metrics["false_negatives_by_cause"] == {"A path needs one unlisted type": 3, "Overridden": 1}

    rows = [
        ("cat9", "feline9", "overridden"),
        ("paw1", "lion1", "blocked by -part-> & <-is-"),
        (" ", "cat1", None),
    ]
    expected = spark.createDataFrame(rows, ["x", "y", "reason"])
    predicted = linker.predict(zoo.model, expected.drop("reason"), **options)
    assert_df_equality(predicted.select(expected.columns), expected, ignore_row_order=True)
