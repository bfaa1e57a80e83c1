import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.on_spark import OnSpark
from linker_spark.runtime.spark import get_spark
from tests.models.zoo import Zoo

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

# No test may find a developer's cloud account, or ask a metadata service for one.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "SPARK_LOCAL_IP": "127.0.0.1",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.spark)


@pytest.fixture(scope="session")
def spark():
    session = get_spark()
    session.conf.set("spark.sql.shuffle.partitions", "2")
    yield session
    session.stop()


@pytest.fixture(params=["in place", pytest.param("on Spark", marks=pytest.mark.spark)])
def engine(request):
    return InPlace(threads=2) if request.param == "in place" else OnSpark(request.getfixturevalue("spark"))


@pytest.fixture(scope="session")
def zoo(tmp_path_factory):
    return Zoo(tmp_path_factory.mktemp("zoo"))


@pytest.fixture(scope="session")
def real_data():
    """Other people's data, which is not part of the project."""
    if not os.environ.get("LINKER_TEST_DATA"):
        pytest.skip("LINKER_TEST_DATA is not set")
    return Path(os.environ["LINKER_TEST_DATA"])
