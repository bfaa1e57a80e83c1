"""The settings for EMR and Dataproc, on a real YARN, with the driver in a container."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from linker_spark.caches import cache_path
from linker_spark.io.spark_properties import read_properties, spark_home
from linker_spark.runtime.java import find_java
from tests.cluster.standalone import CHECKOUT, LOOPBACK, Process
from tests.cluster.stores import check_kinds, write_kinds

pytestmark = [pytest.mark.slow, pytest.mark.cluster]
ONLY_CENTRAL = """<ivysettings>
  <settings defaultResolver="central"/>
  <resolvers><ibiblio name="central" m2compatible="true"/></resolvers>
</ivysettings>"""


@pytest.fixture
def submit(hadoop, google, tmp_path):
    hadoop.start_yarn(
        {
            "JAVA_HOME": str(Path(find_java()).resolve().parents[1]),
            "LINKER_PYTHON": os.path.realpath(sys.executable),
            "SPARK_LOCAL_IP": LOOPBACK,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    )
    (tmp_path / "ivy.xml").write_text(ONLY_CENTRAL)
    of_this_machine = {
        "spark.yarn.jars": f"local:{spark_home()}/jars/*",
        "spark.yarn.stagingDir": tmp_path.as_uri(),
        "spark.yarn.maxAppAttempts": 1,
        "spark.executor.instances": 1,
        "spark.ui.enabled": "false",
        "spark.jars.ivy": cache_path() / "ivy" / hadoop.version,
        "spark.jars.ivySettings": tmp_path / "ivy.xml",
        **{f"spark.{side}.extraJavaOptions": "-XX:TieredStopAtLevel=1" for side in ("driver", "executor")},
    }

    def submit(cloud, *job, properties=()):
        settings = read_properties(CHECKOUT / "conf" / f"{cloud}.conf") | of_this_machine | dict(properties)
        conf = [f"--conf={key}={value}" for key, value in settings.items()]
        variables = os.environ | hadoop.variables | google.variables | {"PYTHON": sys.executable}
        try:
            Process([CHECKOUT / "spark-submit.sh", "yarn", *conf, *job], variables, tmp_path / cloud).finish()
        finally:
            for log in hadoop.folder.glob("containers/*/*/std*"):
                print(log, log.read_text(errors="replace")[-3000:], sep="\n")

    yield submit
    for daemon in hadoop.processes[-2:]:
        daemon.kill()
    shutil.rmtree(hadoop.folder / "data" / "nm-local-dir", ignore_errors=True)  # gigabytes of bundles


def test_a_graph_is_built_on_gcs_and_a_run_from_hdfs_goes_to_s3(
    submit, google_bucket, hdfs_folder, bucket, aws
):
    on_gcs, on_hdfs, on_s3 = (root / "yarn" for root in (google_bucket, hdfs_folder, bucket))
    write_kinds(on_gcs)
    write_kinds(on_hdfs)
    flags = ["--format=triples", "--input", on_gcs / "triples.tsv", "--output", on_gcs / "graph"]
    submit("dataproc", "build-graph", *flags)
    keys = {
        "endpoint": aws.endpoint,
        "path.style.access": "true",
        "access.key": aws.KEY,
        "secret.key": aws.SECRET,
    }
    properties = {f"spark.hadoop.fs.s3a.{key}": value for key, value in keys.items()}
    flags = ["--graph", on_gcs / "graph", "--dataset=hdfs:///linker/yarn/pairs", "--output", on_s3 / "run"]
    submit("emr", "run", *flags, "--strategy=joins", "--max-length=3", properties=properties)
    check_kinds(on_gcs / "graph", on_s3 / "run")
