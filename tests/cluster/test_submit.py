"""What `spark-submit.sh` asks of Spark, EMR and Dataproc. No real cloud is used."""

import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from linker_spark.cli.submit import submit
from linker_spark.deploy.bundle import Bundle
from linker_spark.errors import LinkerError
from tests.cluster.standalone import CHECKOUT, LOOPBACK

ROLE = "arn:aws:iam::123456789012:role/linker"
EMR = ["emr", "--cluster=j-1", "--staging=s3://linker/code"]


def job(scheme):
    return ["extract-paths", "--pairs", f"{scheme}://linker/a, b.tsv", "--output", f"{scheme}://linker/paths"]


@pytest.fixture
def dry_run(capsys):
    def last_command(*words):
        submit(["--dry-run", *words])
        return shlex.split(capsys.readouterr().out.splitlines()[-1])

    return last_command


def run_script(aws, *words):
    variables = os.environ | aws.variables | {"PYTHON": sys.executable}
    variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
    command = [CHECKOUT / "spark-submit.sh", "--region=us-east-1", *words]
    return json.loads(subprocess.run(command, env=variables, check=True, stdout=subprocess.PIPE).stdout)


def check_uploads(aws, arguments):
    """The script and both archives are where the request says, and the code is there without pyspark."""

    def download(uri):
        return aws.client("s3").get_object(Bucket=aws.BUCKET, Key=uri.split("/", 3)[3])["Body"].read()

    archives = next(word for word in arguments if word.startswith("spark.archives=")).partition("=")[2]
    names = {}
    for uri, _, alias in (archive.partition("#") for archive in archives.split(",")):
        with tarfile.open(fileobj=io.BytesIO(download(uri))) as archive:
            names[alias] = set(archive.getnames())
    assert {"./bin/python", "./linker_spark/data/wordnet/manifest.json"} <= names["environment"]
    assert names["packages"] & {"./numba", "./pyarrow", "./pyspark"} == {"./numba", "./pyarrow"}
    script = next(word for word in arguments if word.endswith(".py"))
    assert download(script) == (CHECKOUT / "jobs" / "extract_paths.py").read_bytes()


@pytest.mark.parametrize("name", ["extract-paths", "jobs/extract_paths.py"])
def test_the_default_target_is_this_machine(dry_run, name):
    words = dry_run(name, "--pairs", "a b", "--output", "train")
    assert {"local[*]", "spark.driver.bindAddress=127.0.0.1", "spark.driver.maxResultSize=0"} <= set(words)
    assert words[-5:] == [str(CHECKOUT / "jobs" / "extract_paths.py"), "--pairs", "a b", "--output", "train"]


def test_flags_win_over_conf_and_secrets_are_not_shown(dry_run):
    conf = ["spark.executor.memory=9g", "spark.hadoop.fs.s3a.secret.key=hush", "spark.archives=mine.zip"]
    words = dry_run("yarn", *(f"--conf={setting}" for setting in conf), *job("s3a"))
    properties = dict(word.split("=", 1) for word in words if word.startswith("spark."))
    assert (properties["spark.executor.memory"], properties["spark.executor.cores"]) == ("9g", "2")
    assert properties["spark.archives"].endswith("#environment,mine.zip")
    assert "hadoop-aws" in properties["spark.jars.packages"]
    assert "hush" not in " ".join(words)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["local"], "Name a job"),
        (["azure", *job("s3")], "no target"),
        (["emr", "--staging=s3://linker/code", *job("s3")], "needs --cluster"),
        (["dataproc", "--staging=s3://linker/code", *job("gs")], "must start with gs://"),
        ([*EMR, "--conf=spark.hadoop.fs.s3a.secret.key=hush", *job("s3")], "job history"),
        ([*EMR, *job("s3")[:-1], "paths"], "lost with it"),
        (["yarn", "--conf=spark.submit.deployMode=cluster", *job("s3")[:-1], "paths"], "lost with it"),
    ],
)
def test_a_submission_that_cannot_work_is_refused(dry_run, words, message):
    with pytest.raises(LinkerError, match=message):
        dry_run(*words)


@pytest.mark.parametrize("wheel", [None, "wheels/torch-2.11.0+cpu-cp311-cp311-linux_x86_64.whl"])
def test_pytorch_is_packed_only_when_a_build_is_named(wheel):
    bundle = Bundle(CHECKOUT / "jobs" / "train.py", "3.11", "x86_64", ["text"], [wheel] if wheel else [])
    asked = " ".join(bundle.install_command("draft").words)
    assert "spacy" in asked
    assert ("torch" in asked) == ("sentence-transformers" in asked) == bool(wheel)


def test_googles_connector_joins_the_users_jars_and_a_dry_run_fetches_none(dry_run, monkeypatch, tmp_path):
    monkeypatch.setenv("LINKER_CACHE", str(tmp_path))
    [jars] = [
        word for word in dry_run("--conf=spark.jars=mine.jar", *job("gs")) if word.startswith("spark.jars=")
    ]
    assert jars.startswith("spark.jars=mine.jar,") and "gcs-connector" in jars
    assert not list(tmp_path.rglob("*.jar"))
    assert "fs.gs" not in " ".join(dry_run("--conf=spark.jars=my/gcs-connector.jar", *job("gs")))


def test_a_mistyped_flag_of_the_job_fails_before_anything_is_sent(dry_run, capsys):
    with pytest.raises(SystemExit):
        dry_run(*EMR, *job("s3"), "--max-lenght=4")
    assert "--max-lenght" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.cluster
def test_emr_accepts_the_step(aws):
    emr = aws.client("emr")
    hosts = {"InstanceCount": 2, "MasterInstanceType": "r6i.xlarge", "SlaveInstanceType": "r6i.xlarge"}
    cluster = emr.run_job_flow(Name="c", ReleaseLabel="emr-7.13.0", Instances=hosts)["JobFlowId"]
    answer = run_script(aws, "emr", f"--cluster={cluster}", EMR[2], *job("s3"))
    step = emr.describe_step(ClusterId=cluster, StepId=answer["StepIds"][0])["Step"]["Config"]
    assert step["Jar"] == "command-runner.jar"
    assert step["Args"][:3] == ["spark-submit", "--deploy-mode", "cluster"]
    assert step["Args"][-4:] == job("s3")[1:]
    check_uploads(aws, step["Args"])


@pytest.mark.slow
@pytest.mark.cluster
def test_emr_serverless_accepts_the_job(aws):
    emr = aws.client("emr-serverless")
    application = emr.create_application(name="a", releaseLabel="emr-7.13.0", type="SPARK")["applicationId"]
    answer = run_script(
        aws, "emr-serverless", f"--cluster={application}", EMR[2], f"--role={ROLE}", *job("s3")
    )
    run = emr.get_job_run(applicationId=application, jobRunId=answer["jobRunId"])["jobRun"]
    driver = run["jobDriver"]["sparkSubmit"]
    assert driver["entryPointArguments"] == job("s3")[1:]
    check_uploads(aws, [driver["entryPoint"], *driver["sparkSubmitParameters"].split()])


@pytest.mark.slow
@pytest.mark.cluster
@pytest.mark.skipif(not shutil.which("gcloud"), reason="needs gcloud")
def test_gcloud_sends_a_request_that_googles_client_library_accepts(dry_run, tmp_path):
    dataproc = pytest.importorskip("google.cloud.dataproc_v1")
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            self._send(200, {"clusterName": "c", "config": {"configBucket": "linker"}})

        def do_POST(self):
            requests.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self._send(400, {"error": {"message": "recorded"}})

        def _send(self, status, body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    options = ["--cluster=c", "--region=r", "--staging=gs://linker/code", "--conf=spark.list=a,b"]
    (tmp_path / "token").write_text("dummy")
    with HTTPServer((LOOPBACK, 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {
            "CONFIG": str(tmp_path),
            "CORE_PROJECT": "p",
            "AUTH_ACCESS_TOKEN_FILE": str(tmp_path / "token"),
            "API_ENDPOINT_OVERRIDES_DATAPROC": f"http://{LOOPBACK}:{server.server_port}/",
            "CORE_CHECK_GCE_METADATA": "false",
            "CORE_DISABLE_USAGE_REPORTING": "true",
            "COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
        }
        variables = {f"CLOUDSDK_{name}": value for name, value in settings.items()}
        variables |= {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        subprocess.run(dry_run("dataproc", *options, *job("gs")), env=variables, timeout=120)
        server.shutdown()
    [(path, body)] = requests
    assert path.startswith("/v1/projects/p/regions/r/jobs:submit")
    sent = dataproc.SubmitJobRequest.from_json(body).job  # refuses a field that the API lacks
    assert sent.placement.cluster_name == "c"
    assert sent.pyspark_job.main_python_file_uri.endswith("/extract_paths.py")
    assert list(sent.pyspark_job.args) == job("gs")[1:]
    assert [uri.partition("#")[2] for uri in sent.pyspark_job.archive_uris] == ["packages", "environment"]
    assert sent.pyspark_job.properties["spark.list"] == "a,b"
    assert sent.pyspark_job.properties["spark.submit.deployMode"] == "cluster"
