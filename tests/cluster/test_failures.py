"""Searches that lose an executor or their driver, on a folder that all hosts share."""

import os
import re

import pytest

from linker_spark.pairs.files import distinct_pairs, read_pairs
from linker_spark.pipelines.extract_paths import extract_paths
from linker_spark.search.stored import StoredPaths
from tests.cluster.standalone import CHECKOUT, events, executors_used

pytestmark = [pytest.mark.slow, pytest.mark.cluster]
EXAMPLE = CHECKOUT / "linker_spark" / "data" / "examples" / "is-a"


def rows(place):
    found = StoredPaths(place).read_all()
    return [sorted(map(str, table.to_pylist())) for table in (found.paths, found.pairs)]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    place = tmp_path_factory.mktemp("in-place") / "paths"
    extract_paths(["wordnet"], distinct_pairs([read_pairs(EXAMPLE)]), place)
    return rows(place)


def search(cluster, output, *flags):
    return cluster.submit("extract-paths", "--pairs", EXAMPLE, "--strategy=joins", "--output", output, *flags)


@pytest.mark.spark
def test_a_killed_executor_changes_nothing(cluster, expected, tmp_path):
    driver = search(cluster, tmp_path / "my paths [1]")
    driver.wait_for("round 1:")
    for executor in cluster.executors():
        mapped = {part.path for worker in executor.children(recursive=True) for part in worker.memory_maps()}
        assert any(re.search(r"/work/app-.*/packages/pyarrow/", path) for path in mapped)
        assert not any(path.startswith(str(CHECKOUT)) for path in mapped)
    cluster.executors()[0].kill()
    driver.finish()
    assert events(driver, "SparkListenerExecutorRemoved")
    assert len(executors_used(driver)) > 1
    assert rows(tmp_path / "my paths [1]") == expected


def test_a_killed_driver_is_resumed_only_by_the_same_command(cluster, expected, tmp_path):
    output = tmp_path / "paths"
    killed = search(cluster, output)
    killed.wait_for("round 3:")
    killed.kill()
    refused = search(cluster, output, "--max-length=6").finish(status=1)
    assert "was started with max_length=8 and this run asks for 6" in refused.output
    resumed = search(cluster, output).finish()
    assert min(map(int, re.findall(r"round (\d+):", resumed.output))) > 3
    assert rows(output) == expected
    assert [name for name in os.listdir(output) if name[0] in "._"] == [".linker-spark"]
