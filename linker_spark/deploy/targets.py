"""The commands that submit a job to each kind of cluster. The last of them is the submission itself."""

import json
import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass

from linker_spark.deploy.bundle import PYTHON, Bundle
from linker_spark.deploy.commands import SECRET_PROPERTY, Command
from linker_spark.errors import LinkerError
from linker_spark.io.spark_properties import launcher_properties, spark_home
from linker_spark.runtime.connectors import missing_connectors
from linker_spark.runtime.jvm import LOOPBACK, local_jvm_properties, utf8_variables


@dataclass(frozen=True)
class Submission:
    """A job, and all that the user said about where to run it."""

    options: Namespace  # those of spark-submit.sh
    properties: dict[str, str]  # the target's file in conf/, and then --conf
    bundle: Bundle
    arguments: list[str]  # the job's own

    @property
    def name(self) -> str:
        return f"linker {self.bundle.job.stem.replace('_', '-')}"

    def required(self, option: str) -> str:
        value = getattr(self.options, option)
        if not value:
            raise LinkerError(f"The target {self.options.target} needs --{option}.")
        return value


def local(submission: Submission) -> list[Command]:
    """Spark on this machine, with this Python and no bundle."""
    given = launcher_properties()
    sized = {
        key: value for key, value in local_jvm_properties(in_background=False).items() if key not in given
    }
    master = "local[*]" if submission.options.target == "local" else submission.options.target
    properties = sized | LOOPBACK | {"spark.pyspark.python": sys.executable}
    return [_spark_submit(submission, master, properties, {"SPARK_LOCAL_IP": "127.0.0.1"})]


def spark_master(submission: Submission) -> list[Command]:
    """A standalone, YARN or Kubernetes master, through this machine's `spark-submit`."""
    properties = {"spark.archives": submission.bundle.archives(), "spark.pyspark.python": PYTHON}
    if not drives_elsewhere(submission.properties):
        properties["spark.pyspark.driver.python"] = sys.executable
    elif emulator := os.environ.get("STORAGE_EMULATOR_HOST"):
        properties["spark.yarn.appMasterEnv.STORAGE_EMULATOR_HOST"] = emulator
    return [_spark_submit(submission, submission.options.target, properties, {})]


def emr(submission: Submission) -> list[Command]:
    """A step on a running EMR cluster."""
    root, properties = _staged(submission, "s3://")
    options = ["--deploy-mode", properties.pop("spark.submit.deployMode"), *_conf_options(properties)]
    step = {
        "Type": "Spark",
        "Name": submission.name,
        "ActionOnFailure": "CONTINUE",
        "Args": [*options, submission.bundle.script(root), *submission.arguments],
    }
    # JSON, because the short form would cut an argument at its commas.
    words = [
        "emr",
        "add-steps",
        "--cluster-id",
        submission.required("cluster"),
        "--steps",
        json.dumps([step]),
    ]
    return _with_aws(submission, root, words)


def emr_serverless(submission: Submission) -> list[Command]:
    """A job run of an EMR Serverless application."""
    root, properties = _staged(submission, "s3://")
    driver = {
        "entryPoint": submission.bundle.script(root),
        "entryPointArguments": submission.arguments,
        "sparkSubmitParameters": " ".join(
            f'"{word}"' if " " in word else word for word in _conf_options(properties)
        ),
    }
    words = [
        *("emr-serverless", "start-job-run", "--name", submission.name),
        *("--application-id", submission.required("cluster")),
        *("--execution-role-arn", submission.required("role")),
        *("--execution-timeout-minutes", "1440"),  # a large dump can outlast the default of 12 hours
        *("--job-driver", json.dumps({"sparkSubmit": driver})),
    ]
    return _with_aws(submission, root, words)


def dataproc(submission: Submission) -> list[Command]:
    """A job on a running Dataproc cluster."""
    root, properties = _staged(submission, "gs://")
    archives = properties.pop("spark.archives")
    uploads = [
        Command(["gcloud", "storage", "rsync", str(archive.parent), f"{root}/{archive.parent.name}"])
        for archive in (submission.bundle.packages, submission.bundle.environment)
    ]
    words = [
        *("gcloud", "dataproc", "jobs", "submit", "pyspark", submission.bundle.script(root)),
        f"--cluster={submission.required('cluster')}",
        f"--region={submission.required('region')}",
        f"--archives={archives}",
        # ^;;^ makes ;; the separator, so that a value may hold commas.
        "--properties=^;;^" + ";;".join(f"{key}={value}" for key, value in properties.items()),
        "--",
        *submission.arguments,
    ]
    return [*uploads, Command(words)]


CLOUDS: dict[str, Callable[[Submission], list[Command]]] = {
    "emr": emr,
    "emr-serverless": emr_serverless,
    "dataproc": dataproc,
}


def drives_elsewhere(properties: dict[str, str]) -> bool:
    """Whether the driver will run in the cluster, and not on this machine."""
    return (launcher_properties() | properties).get("spark.submit.deployMode") == "cluster"


def _spark_submit(
    submission: Submission, master: str, defaults: dict[str, str], variables: dict[str, str]
) -> Command:
    properties = _merged(defaults, submission.properties)
    schemes = re.findall(r"(\w+)://", " ".join(submission.arguments))
    given = launcher_properties() | properties
    properties |= missing_connectors(schemes, given, fetch=not submission.options.dry_run)
    program = str(spark_home() / "bin" / "spark-submit")
    words = [program, "--master", master, "--name", submission.name, *_conf_options(properties)]
    job = [str(submission.bundle.job), *submission.arguments]
    return Command([*words, *job], {"SPARK_HOME": str(spark_home()), **utf8_variables(), **variables})


def _staged(submission: Submission, scheme: str) -> tuple[str, dict[str, str]]:
    """Where the bundle is uploaded, and the properties that use it from there."""
    root = submission.required("staging").rstrip("/")
    if not root.startswith(scheme):
        raise LinkerError(f"--staging must start with {scheme}, and is {root}.")
    for key in filter(SECRET_PROPERTY.search, submission.properties):
        if not key.endswith((".enabled", ".provider", ".type")):
            raise LinkerError(
                f"{key} would be kept in the service's job history. Give the cluster a role instead."
            )
    ours = {"spark.archives": submission.bundle.archives(root), "spark.pyspark.python": PYTHON}
    return root, _merged(ours, submission.properties)


def _merged(ours: dict[str, str], theirs: dict[str, str]) -> dict[str, str]:
    """The user's archives join ours, and any other property of theirs replaces ours."""
    archives = [side["spark.archives"] for side in (ours, theirs) if "spark.archives" in side]
    return ours | theirs | ({"spark.archives": ",".join(archives)} if archives else {})


def _with_aws(submission: Submission, root: str, words: list[str]) -> list[Command]:
    aws = ["aws", *(["--region", submission.options.region] if submission.options.region else [])]
    uploads = [
        Command([*aws, "s3", "sync", "--only-show-errors", str(folder), f"{root}/{folder.name}"])
        for folder in (submission.bundle.packages.parent, submission.bundle.environment.parent)
    ]
    return [*uploads, Command([*aws, *words])]


def _conf_options(properties: dict[str, str]) -> list[str]:
    return [word for key, value in properties.items() for word in ("--conf", f"{key}={value}")]
