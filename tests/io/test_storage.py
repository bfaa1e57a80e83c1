import os
import pickle
from functools import partial
from types import SimpleNamespace

import pyarrow as pa
import pytest

from linker_spark.errors import LinkerError
from linker_spark.io import s3
from linker_spark.io.storage import cache_folder, locate

ENDPOINT = "http://127.0.0.1:9"


@pytest.fixture
def client_settings(monkeypatch):
    """What Arrow's S3 client is made with, when no session is running. Nothing is sent."""
    monkeypatch.setattr(s3, "running_context", lambda: None)
    monkeypatch.setattr(s3, "_connect", s3._connect.__wrapped__)
    monkeypatch.setenv("AWS_ENDPOINT_URL", ENDPOINT)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "variable-key")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "variable-secret")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "variable-token")

    def settings(uri):
        made = pickle.loads(pickle.dumps(locate(uri))).filesystem.__reduce__()[1][0]
        return [made[name] for name in ("endpoint_override", "access_key", "secret_key", "session_token")]

    return settings


def set_property(monkeypatch, setting):
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", f"--conf spark.hadoop.fs.s3a.{setting} pyspark-shell")


def test_a_local_path_has_one_spelling(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spellings = ["a b", "./c/../a b/", f"file://{tmp_path}/a b", f"file:{tmp_path}/a b", tmp_path / "a b"]
    assert {locate(spelling).uri for spelling in spellings} == {f"{tmp_path}/a b"}


@pytest.mark.parametrize(
    "place", ["", "ftp://host/file", "s3a://key:hush@bucket/a", "s3://key:hush/x@bucket"]
)
def test_a_path_that_cannot_work_is_refused_without_showing_its_keys(place):
    with pytest.raises(LinkerError) as refusal:
        locate(place)
    assert "hush" not in str(refusal.value)


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    file = locate(tmp_path / ("long" * 60))
    file.write_text("earlier")
    with pytest.raises(ZeroDivisionError), file.create() as stream:
        stream.write(b"half")
        raise ZeroDivisionError
    assert (file.read_bytes(), os.listdir(tmp_path)) == (b"earlier", [file.name])


def test_a_table_is_read_from_its_parts_without_hidden_files(tmp_path):
    folder, table = locate(tmp_path / "_table"), pa.table({"n": [1, 2]})
    (folder / "a").write_table(table[:1])
    (folder / "deep" / "b").write_table(table[1:])
    (folder / "_SUCCESS").write_text("")
    folder.copy_to(locate(tmp_path / "copy"))
    assert folder.read_table(table.schema) == locate(tmp_path / "copy").read_table(table.schema) == table


def test_the_cache_of_a_yarn_container_is_on_its_local_disk(monkeypatch):
    monkeypatch.delenv("LINKER_CACHE", raising=False)
    monkeypatch.setenv("CONTAINER_ID", "container_1")
    monkeypatch.setenv("LOCAL_DIRS", "/disk1/application_1,/disk2/application_1")
    assert cache_folder().path == "/disk1/application_1/linker-spark"


def test_aws_variables_travel_with_a_location(client_settings):
    assert client_settings("s3://bucket/a") == [ENDPOINT, "variable-key", "variable-secret", "variable-token"]


def test_spark_properties_win_over_variables_and_a_buckets_own_over_both(
    client_settings, monkeypatch, tmp_path
):
    (tmp_path / "spark-defaults.conf").write_text(
        "# keys\nspark.hadoop.fs.s3a.access.key  file-key\nspark.hadoop.fs.s3a.secret.key=file=secret\n"
    )
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    monkeypatch.setenv(
        "PYSPARK_SUBMIT_ARGS",
        "--conf spark.hadoop.fs.s3a.bucket.other.endpoint=127.0.0.1:7 "
        "--conf=spark.hadoop.fs.s3a.connection.ssl.enabled=false pyspark-shell",
    )
    assert client_settings("s3a://bucket/a") == [ENDPOINT, "file-key", "file=secret", ""]
    assert client_settings("s3a://other/a")[0] == "http://127.0.0.1:7"


@pytest.mark.parametrize("source", ["property", "variable"])
def test_a_region_reaches_arrow_without_an_endpoint(client_settings, monkeypatch, source):
    made = {}
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setattr(s3, "pafs", SimpleNamespace(S3FileSystem=made.update))  # so no client exists
    if source == "variable":
        monkeypatch.setenv("AWS_REGION", "eu-west-3")
    else:
        set_property(monkeypatch, "endpoint.region=eu-west-3")
    s3.filesystem("bucket")
    assert (made["region"], made["endpoint_override"]) == ("eu-west-3", None)


@pytest.mark.parametrize(
    "setting", ["encryption.algorithm=SSE-KMS", "bucket.secret.server-side-encryption-algorithm=AES256"]
)
def test_nothing_is_written_without_the_encryption_that_hadoop_is_told_of(
    client_settings, monkeypatch, setting
):
    set_property(monkeypatch, setting)
    folder = pickle.loads(pickle.dumps(locate("s3a://secret/a")))
    for write in (folder.anchored, partial(folder.write_text, ""), partial(folder.write_table, pa.table({}))):
        with pytest.raises(LinkerError, match="default encryption of the bucket secret"):
            write()
    assert bool(locate("s3a://other/a").refusal) != setting.startswith("bucket.")


def test_a_role_that_only_hadoop_would_assume_is_refused(client_settings, monkeypatch):
    set_property(
        monkeypatch, "aws.credentials.provider=org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider"
    )
    with pytest.raises(LinkerError, match="Give that role to the cluster"):
        locate("s3a://bucket/a")
