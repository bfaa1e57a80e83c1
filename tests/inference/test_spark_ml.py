import pytest
from chispa import assert_df_equality
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.ml.feature import SQLTransformer

from linker_spark.errors import LinkerError
from linker_spark.inference.spark_ml import LinkerClassifier, LinkerModel
from tests.models.zoo import GROUPS, IS_A, group_rows

pytestmark = pytest.mark.slow


def test_a_model_from_train_adds_its_columns_to_every_row(spark, zoo):
    rows = [
        (1, "CAT1", "feline1", 1.0, None, "cat1 -label-> CAT1 -is-> FELINE1 <-label- feline1", None),
        (2, None, "feline1", None, None, None, None),
        (3, "paw1", "cat1", 0.0, None, None, "blocked by -part->"),
    ]
    schema = "id int, a string, y string, prediction double, score double, path string, reason string"
    expected, model = spark.createDataFrame(rows, schema), LinkerModel.of(zoo.model, xCol="a")
    assert_df_equality(model.transform(expected.select("id", "a", "y")), expected, ignore_row_order=True)
    with pytest.raises(LinkerError, match="already has a column 'prediction'"):
        model.transform(expected)


def test_the_estimator_fits_in_a_pipeline_that_saves_and_loads(spark, zoo, tmp_path):
    frame = spark.createDataFrame(
        [row for n in GROUPS for row in group_rows(n)], "a string, b string, holds boolean"
    )
    classifier = LinkerClassifier(
        xCol="a", yCol="b", graphs=[str(zoo.graph)], beta2=1, options={"match": "listed"}
    )
    labels = SQLTransformer(statement="SELECT a, b, CAST(holds AS DOUBLE) AS label FROM __THIS__")
    Pipeline(stages=[labels, classifier]).save(str(tmp_path / "pipeline"))
    Pipeline.load(str(tmp_path / "pipeline")).fit(frame).save(str(tmp_path / "fitted"))

    fitted = PipelineModel.load(str(tmp_path / "fitted"))
    trained = fitted.stages[-1].trained
    assert {edge_type for _, edge_type in trained.model.types} == IS_A
    assert trained.training["beta2"] == 1
    assert MulticlassClassificationEvaluator(metricName="accuracy").evaluate(fitted.transform(frame)) == 1
