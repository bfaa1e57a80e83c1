import logging
import re
import shutil
import threading

import pytest

from linker_spark.io import gcs, s3
from linker_spark.io.storage import locate
from tests.cluster.standalone import LOOPBACK, Cluster
from tests.cluster.stores import Gcs, Hadoop


class Aws:
    """moto on loopback. It accepts any key, so `callers` records which client came with which."""

    KEY, SECRET, BUCKET = "dummy-key", "dummy-secret-b7f3", "linker"

    def __init__(self):
        from moto.server import DomainDispatcherApplication, create_backend_app
        from werkzeug.serving import make_server

        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._moto = DomainDispatcherApplication(create_backend_app)
        self.callers = set()
        self.server = make_server(LOOPBACK, 0, self._answer, threaded=True)
        self.endpoint = f"http://{LOOPBACK}:{self.server.port}"
        self.variables = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": self.KEY,
            "AWS_SECRET_ACCESS_KEY": self.SECRET,
        }

    def client(self, service):
        import boto3

        keys = {"aws_access_key_id": self.KEY, "aws_secret_access_key": self.SECRET}
        return boto3.client(service, "us-east-1", endpoint_url=self.endpoint, **keys)

    def _answer(self, request, respond):
        agent = request.get("HTTP_USER_AGENT", "")
        client = "hadoop" if "Hadoop" in agent else "arrow" if "aws-sdk-cpp" in agent else "other"
        key = re.search(r"Credential=([^/]*)", request.get("HTTP_AUTHORIZATION", ""))
        self.callers.add((client, key and key[1]))
        return self._moto(request, respond)


@pytest.fixture(scope="package")
def aws():
    pytest.importorskip("moto")
    service = Aws()
    threading.Thread(target=service.server.serve_forever, daemon=True).start()
    service.client("s3").create_bucket(Bucket=service.BUCKET)
    yield service
    service.server.shutdown()


@pytest.fixture(scope="package")
def bucket(aws):
    """For the test's own reading and writing. Jobs must be told of the server in their own way."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(s3, "running_context", lambda: None)
        patch.setattr(s3, "_connect", s3._connect.__wrapped__)
        for name, value in aws.variables.items():
            patch.setenv(name, value)
        return locate(f"s3a://{aws.BUCKET}")


def running(servers):
    try:
        servers.start()
        yield servers
    finally:
        servers.stop()


@pytest.fixture(scope="package")
def google(tmp_path_factory):
    yield from running(Gcs(tmp_path_factory.mktemp("gcs")))


@pytest.fixture(scope="package")
def google_bucket(google):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gcs, "running_context", lambda: None)
        patch.setattr(gcs, "_connect", gcs._connect.__wrapped__)
        patch.setenv("STORAGE_EMULATOR_HOST", google.endpoint)
        return locate(f"gs://{google.BUCKET}")


@pytest.fixture(scope="package")
def hadoop(tmp_path_factory):
    yield from running(Hadoop(tmp_path_factory.mktemp("hadoop")))


@pytest.fixture(scope="package")
def hdfs_folder(hadoop):
    return locate(f"{hadoop.uri}/linker")


@pytest.fixture(scope="package")
def running_cluster(tmp_path_factory):
    yield from running(Cluster(tmp_path_factory.mktemp("cluster")))


@pytest.fixture
def cluster(running_cluster):
    yield running_cluster
    # Every executor unpacks half a gigabyte, which a worker keeps for a week.
    for entry in running_cluster.folder.glob("*/work/*/*/*"):
        if entry.is_dir():
            shutil.rmtree(entry, ignore_errors=True)
        elif not entry.name.startswith("std"):
            entry.unlink(missing_ok=True)
