from datetime import date
from math import log, sqrt

from chispa import assert_approx_df_equality

from linker_spark import schemas
from linker_spark.io.storage import locate
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.on_spark import OnSpark
from linker_spark.runtime.spark import spark_schema
from linker_spark.text.paraphrases.ranking import COUNTED_RULES, rank_rules
from linker_spark.text.paraphrases.store import table_of

ACQUIRE, BUY, GET, WED = (f"{{a0}} {verb} {{a1}}" for verb in ("acquire", "buy", "get", "wed"))
DAILY = [
    (BUY, GET, 0.5, date(2017, 6, 1), "flood", "flood", 9, 1),
    (ACQUIRE, BUY, 0.7, date(2017, 6, 3), "as alike", "but later", 1, 1),
    (ACQUIRE, BUY, 0.7, date(2017, 6, 2), "most", "alike", 2, 1),
    (ACQUIRE, BUY, 0.2, date(2017, 6, 1), "less", "alike", 1, 1),
    (GET, WED, 0.1, date(2017, 6, 1), "second", "by name", 1, 1),
    (ACQUIRE, WED, 0.1, date(2017, 6, 1), "first", "by name", 1, 1),
]
RULES = [
    (ACQUIRE, BUY, 4, 3, 4 * (1 + 3 / 3), log(3) * 4 / sqrt((5 + 30) * (13 + 30)), "most", "alike"),
    (BUY, GET, 9, 1, 9 * (1 + 1 / 3), 0.0, "flood", "flood"),
    (ACQUIRE, WED, 1, 1, 1 + 1 / 3, 0.0, "first", "by name"),
    (GET, WED, 1, 1, 1 + 1 / 3, 0.0, "second", "by name"),
]


def test_both_engines_merge_score_and_order_the_days_rules(spark, tmp_path):
    here, there = (
        rank_rules(engine.rows(table_of(DAILY, COUNTED_RULES)), 3, "spread", locate(tmp_path / "kept"))
        for engine in (InPlace(), OnSpark(spark))
    )
    assert_approx_df_equality(there.frame, spark.createDataFrame(RULES, spark_schema(schemas.RULES)), 1e-12)
    assert here.collect() == there.collect()
