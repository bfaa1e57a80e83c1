"""Gives Arrow's S3 client and Hadoop's the same endpoint and keys.

Users set them as `fs.s3a.*` properties, which only Hadoop reads, or as AWS variables, which only Arrow
reads in full. As in Spark, a property wins over a variable.
"""

import os
import re
from functools import cache
from typing import TYPE_CHECKING

import pyarrow.fs as pafs

from linker_spark.errors import LinkerError
from linker_spark.io.spark_properties import launcher_properties, running_context, spark_home

if TYPE_CHECKING:
    from pyspark import SparkContext

_PREFIX = "fs.s3a."
_VARIABLES = {
    "endpoint": ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"],
    "endpoint.region": ["AWS_REGION", "AWS_DEFAULT_REGION"],
    "access.key": ["AWS_ACCESS_KEY_ID"],
    "secret.key": ["AWS_SECRET_ACCESS_KEY"],
    "session.token": ["AWS_SESSION_TOKEN"],
}
_KEYS = ("access.key", "secret.key", "session.token")
_ENCRYPTION = ("encryption.algorithm", "server-side-encryption-algorithm")
_SPARKS_OWN_ENDPOINT = "s3.amazonaws.com"  # Spark 3.5 fills it in when the user names none
_ANY_REGION = "us-east-1"  # for other makers' stores, so that no client goes looking for one


def filesystem(bucket: str) -> pafs.FileSystem:
    """Arrow's client for the bucket. A Spark that is already running is told of the variables too."""
    if context := running_context():
        configure_hadoop(context)
    settings = _settings(bucket)
    if "AssumedRoleCredentialProvider" in settings.get("aws.credentials.provider", ""):
        raise LinkerError(
            f"{_PREFIX}assumed.role.arn would hold for Spark's own files in the bucket {bucket} alone. "
            "Give that role to the cluster, or export its keys, and unset the provider."
        )
    endpoint = settings.get("endpoint")
    if endpoint and "://" not in endpoint:
        endpoint = f"{'http' if settings.get('connection.ssl.enabled') == 'false' else 'https'}://{endpoint}"
    anonymous = settings.get("aws.credentials.provider", "").endswith("AnonymousAWSCredentialsProvider")
    keys = (None if anonymous else settings.get(key) for key in _KEYS)
    return _connect(bucket, endpoint, settings.get("endpoint.region"), anonymous, *keys)


def refusal_to_write(bucket: str) -> str | None:
    """Why nothing may be written there: Hadoop is told to encrypt in a way that Arrow cannot ask for."""
    settings = _settings(bucket)
    # Amazon encrypts every new object with keys of its own, asked or not.
    granted = "AES256" if "amazonaws.com" in settings.get("endpoint", "amazonaws.com") else None
    for key in _ENCRYPTION:
        if settings.get(key, granted) != granted:
            return (
                f"{_PREFIX}{key}={settings[key]} would hold for Spark's own files alone. Make it the default "
                f"encryption of the bucket {bucket}, and unset the property."
            )
    return None


def is_in_use() -> bool:
    """Whether this process has been given a path on S3."""
    return _connect.cache_info().currsize > 0


def configure_hadoop(context: "SparkContext") -> None:
    """Adds what the AWS variables say and the properties do not."""
    hadoop = context._jsc.hadoopConfiguration()
    properties = _properties(context)
    settings = _completed(properties)
    if "endpoint" in settings and settings["endpoint"] in map(os.environ.get, _VARIABLES["endpoint"]):
        settings["path.style.access"] = "true"  # as Arrow does with an endpoint of the user's
    for key, value in settings.items() - properties.items():
        hadoop.set(_PREFIX + key, value)
    hadoop.setIfUnset("fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem")  # EMR has its own


def missing_connector(properties: dict[str, str]) -> dict[str, str]:
    """The property that fetches hadoop-aws, unless this host's Spark has it or is given it."""
    jars = " ".join(jar.name for jar in (spark_home() / "jars").glob("hadoop-*.jar"))
    hadoop = re.search(r"hadoop-client-api-([\d.]+)\.jar", jars)
    if not hadoop or any("hadoop-aws" in text for text in (jars, *properties.values())):
        return {}
    packages = [properties.get("spark.jars.packages"), f"org.apache.hadoop:hadoop-aws:{hadoop[1]}"]
    return {"spark.jars.packages": ",".join(filter(None, packages))}


@cache
def _connect(
    bucket: str,
    endpoint: str | None,
    region: str | None,
    anonymous: bool,
    access_key: str | None,
    secret_key: str | None,
    session_token: str | None,
) -> pafs.FileSystem:
    # Keys given here travel with a pickled Location. Without any, each host finds its own role.
    return pafs.S3FileSystem(
        endpoint_override=endpoint,
        region=region or (_ANY_REGION if endpoint else pafs.resolve_s3_region(bucket)),
        anonymous=anonymous,
        access_key=access_key,
        secret_key=secret_key,
        session_token=session_token,
    )


def _settings(bucket: str) -> dict[str, str]:
    properties, prefix = _properties(running_context()), f"bucket.{bucket}."
    of_bucket = {
        key.removeprefix(prefix): value for key, value in properties.items() if key.startswith(prefix)
    }
    return _completed(properties | of_bucket)


def _completed(properties: dict[str, str]) -> dict[str, str]:
    variables = {
        key: value
        for key, names in _VARIABLES.items()
        if (value := next(filter(None, map(os.environ.get, names)), None))
        and not (key in _KEYS and "access.key" in properties)
    }
    settings = variables | properties
    if "endpoint" in settings and "amazonaws.com" not in settings["endpoint"]:
        settings.setdefault("endpoint.region", _ANY_REGION)
    return settings


def _properties(context: "SparkContext | None") -> dict[str, str]:
    """The `fs.s3a.*` properties in force, without that prefix."""
    if context:
        found = dict(context._jsc.hadoopConfiguration().getPropsWithPrefix(_PREFIX))
    else:
        prefix = f"spark.hadoop.{_PREFIX}"
        given = _submitted_properties() if "PYSPARK_GATEWAY_PORT" in os.environ else launcher_properties()
        found = {key.removeprefix(prefix): value for key, value in given.items() if key.startswith(prefix)}
    return {key: value for key, value in found.items() if value and value != _SPARKS_OWN_ENDPOINT}


def _submitted_properties() -> dict[str, str]:
    """Under spark-submit, before the session is opened."""
    from pyspark import SparkConf, SparkContext

    SparkContext._ensure_initialized()
    return dict(SparkConf().getAll())
