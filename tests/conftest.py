import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from linker_spark.spark import get_spark

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def spark():
    session = get_spark()
    session.conf.set("spark.sql.shuffle.partitions", "2")
    yield session
    session.stop()


@pytest.fixture(scope="session")
def real_data():
    """Other people's data, which is not part of the project."""
    if not os.environ.get("LINKER_TEST_DATA"):
        pytest.skip("LINKER_TEST_DATA is not set")
    return Path(os.environ["LINKER_TEST_DATA"])
