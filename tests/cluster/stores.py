"""Real servers for `gs://`, `hdfs://` and YARN, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest

from linker_spark.caches import cache_path
from linker_spark.io.outputs import read_manifest
from linker_spark.io.spark_properties import spark_home
from linker_spark.runtime.connectors import fetch_jar
from linker_spark.runtime.java import find_java
from tests.cluster.standalone import LOOPBACK, Process

GCS_SERVER = "github.com/fsouza/fake-gcs-server@v1.56.1"
FIFO = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fifo.FifoScheduler"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as server:
        return server.getsockname()[1]


class Gcs:
    """fake-gcs-server, which is built once."""

    BUCKET = "linker"

    def __init__(self, folder):
        program = cache_path() / "programs" / GCS_SERVER.rpartition("@")[2] / "fake-gcs-server"
        if not program.exists():
            if not shutil.which("go"):
                pytest.skip("needs Go, to build the Cloud Storage server")
            build = ["go", "install", "-gcflags=all=-N -l", "-ldflags=-s -w", GCS_SERVER]
            subprocess.run(build, env=os.environ | {"GOBIN": str(program.parent)}, cwd=folder, check=True)
        port = free_port()
        self.endpoint = f"http://{LOOPBACK}:{port}"
        self.variables = {"STORAGE_EMULATOR_HOST": self.endpoint}
        flags = ["-scheme", "http", "-host", LOOPBACK, "-port", port, "-backend", "memory"]
        flags += ["-external-url", self.endpoint, "-public-host", f"{LOOPBACK}:{port}"]
        self.process = Process([program, *flags], {}, folder / "gcs.log")

    def start(self):
        self.process.wait_for("server started")
        request = urllib.request.Request(
            f"{self.endpoint}/storage/v1/b",
            json.dumps({"name": self.BUCKET}).encode(),
            {"Content-Type": "application/json"},
        )
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    def stop(self):
        self.process.kill()


class Hadoop:
    """Hadoop's own daemons, of the release that this Spark was built with."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.uri = f"hdfs://{LOOPBACK}:{free_port()}"
        self.version = next((spark_home() / "jars").glob("hadoop-client-api-*.jar")).stem.rpartition("-")[2]
        self.jars = [fetch_jar(f"org.apache.hadoop:hadoop-client-minicluster:{self.version}")]
        self.variables = {"HADOOP_CONF_DIR": str(folder / "conf")}

    def start(self):
        anywhere = f"{LOOPBACK}:0"
        self.configure("core", {"fs.defaultFS": self.uri, "hadoop.tmp.dir": self.folder / "data"})
        self.configure(
            "hdfs",
            {
                "dfs.replication": 1,
                "dfs.namenode.edits.noeditlogchannelflush": "true",
                "dfs.namenode.http-address": anywhere,
                "dfs.datanode.hostname": LOOPBACK,
                **{f"dfs.datanode.{name}": anywhere for name in ("address", "http.address", "ipc.address")},
            },
        )
        self.daemon("hdfs.server.namenode.NameNode", "-format").finish()
        names = self.daemon("hdfs.server.namenode.NameNode")
        self.daemon("hdfs.server.datanode.DataNode")
        names.wait_for("Adding new storage ID")

    def start_yarn(self, variables):
        """Its containers get those variables, and no other of this machine's."""
        self.jars += [
            fetch_jar(f"org.bouncycastle:{name}-jdk18on:1.87") for name in ("bcpkix", "bcprov", "bcutil")
        ]
        variables = variables | self.variables  # as YARN passes on HADOOP_CONF_DIR by default
        addresses = {
            "resourcemanager": ("", "scheduler.", "resource-tracker.", "admin.", "webapp."),
            "nodemanager": ("", "localizer.", "webapp."),
        }
        self.configure(
            "yarn",
            {
                **{f"yarn.{daemon}.hostname": LOOPBACK for daemon in addresses},
                **{
                    f"yarn.{daemon}.{service}address": f"{LOOPBACK}:{free_port()}"
                    for daemon, services in addresses.items()
                    for service in services
                },
                "yarn.resourcemanager.scheduler.class": FIFO,
                "yarn.scheduler.maximum-allocation-mb": 10240,
                "yarn.nodemanager.resource.memory-mb": 20480,
                "yarn.nodemanager.vmem-check-enabled": "false",
                "yarn.nodemanager.disk-health-checker.enable": "false",
                "yarn.nodemanager.log-dirs": self.folder / "containers",
                "yarn.nodemanager.env-whitelist": ",".join(["PATH", *variables]),
            },
        )
        self.daemon("yarn.server.resourcemanager.ResourceManager").wait_for("Transitioned to active state")
        self.daemon("yarn.server.nodemanager.NodeManager", variables=variables).wait_for("Registered with")

    def stop(self):
        for process in reversed(self.processes):
            process.kill()

    def configure(self, part, settings):
        lines = [
            f"<property><name>{key}</name><value>{value}</value></property>"
            for key, value in settings.items()
        ]
        file = Path(self.variables["HADOOP_CONF_DIR"], f"{part}-site.xml")
        file.parent.mkdir(exist_ok=True)
        file.write_text("\n".join(["<configuration>", *lines, "</configuration>"]))

    def daemon(self, main_class, *arguments, variables=()):
        class_path = ":".join(
            map(str, [self.variables["HADOOP_CONF_DIR"], *self.jars, spark_home() / "jars/*"])
        )
        options = [
            *("-Xmx512m", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true"),
            *("-Dlog4j2.level=info", "--add-opens=java.base/java.lang=ALL-UNNAMED"),
        ]
        command = [find_java(), *options, "-cp", class_path, f"org.apache.hadoop.{main_class}", *arguments]
        log = self.folder / f"{main_class.rpartition('.')[2]}{''.join(arguments)}.log"
        self.processes.append(Process(command, {"PATH": os.environ["PATH"], **dict(variables)}, log))
        return self.processes[-1]


def write_kinds(root):
    """Triples and a dataset, in which an item is of the kind above it and not of the one near it."""
    edges = [
        (f"item {n}", edge, f"kind {(n + step) % 40}")
        for n in range(120)
        for step, edge in enumerate(("under", "near"))
    ]
    (root / "triples.tsv").write_text("".join("\t".join(edge) + "\n" for edge in edges))
    pairs = [f"{x}\t{y}\t{edge == 'under'}\n" for x, edge, y in edges]
    (root / "pairs" / "train.tsv").write_text("".join(pairs[:160]))
    (root / "pairs" / "test.tsv").write_text("".join(pairs[160:]))


def check_kinds(graph, run):
    """What `build-graph` and `run` make of those."""
    edges = sum(map(len, (graph / "edges").read_batches()))
    assert edges == read_manifest(graph)["counts"]["edges"] >= 240
    assert sum(map(len, (run / "paths" / "paths").read_batches())) == 240
    assert (run / "evaluation" / "metrics.json").read_json()["f1"] == 1
