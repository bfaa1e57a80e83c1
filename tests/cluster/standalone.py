"""A Spark standalone cluster on loopback: a master and two workers, each a process of its own."""

import json
import os
import re
import signal
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from linker_spark.io.spark_properties import spark_home

CHECKOUT = Path(__file__).parents[2]
LOOPBACK = "127.0.0.1"
_PATIENCE_SECONDS = 600


class Process:
    """Leads a group of its own, so that it can be killed with all that it started."""

    def __init__(self, command, variables, log):
        self.log = log
        with log.open("w") as stream:
            self.popen = psutil.Popen(
                list(map(str, command)),
                env=variables,
                cwd=log.parent,
                stdout=stream,
                stderr=stream,
                start_new_session=True,
            )

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def wait_for(self, pattern):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (found := re.search(pattern, self.output)):
            assert self.popen.poll() is None and time.monotonic() < deadline, self.output[-4000:]
            time.sleep(0.1)
        return found

    def finish(self, status=0):
        try:
            assert self.popen.wait(_PATIENCE_SECONDS) == status, self.output[-4000:]
        finally:
            self.kill()
        return self

    def kill(self):
        if self.popen.poll() is None:
            for child in self.popen.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.wait()


class Cluster:
    """The workers have a bare Python, a home each, and no variable that names a bucket or a key."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.workers = []

    def start(self):
        self.master = self._daemon("master", "master.Master")
        self.url = self.master.wait_for(r"Starting Spark master at (\S+)")[1]
        size = ["--cores", "1", "--memory", "1g"]
        self.workers = [
            self._daemon(name, "worker.Worker", *size, "--work-dir", self.folder / name / "work", self.url)
            for name in ("worker-1", "worker-2")
        ]
        for worker in self.workers:
            worker.wait_for("Successfully registered with master")

    def stop(self):
        for process in reversed(self.processes):
            process.kill()

    def submit(self, *job, properties=(), variables=(), options=()):
        """Starts `spark-submit.sh`."""
        folder = self.folder / f"driver-{uuid.uuid4().hex[:8]}"
        folder.mkdir()
        settings = {
            "spark.driver.host": LOOPBACK,
            "spark.driver.bindAddress": LOOPBACK,
            "spark.ui.enabled": "false",
            "spark.executor.cores": "1",
            "spark.executor.memory": "1g",
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": folder.as_uri(),
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
            # Jobs this short never repay the optimising compiler.
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            **dict(properties),
        }
        conf = [f"--conf={key}={value}" for key, value in settings.items()]
        command = [CHECKOUT / "spark-submit.sh", self.url, *conf, *options, *job]
        # A driver that is killed leaves its unpacked environment behind.
        environment = (
            os.environ | {"PYTHON": sys.executable, "SPARK_LOCAL_DIRS": str(folder)} | dict(variables)
        )
        self.processes.append(Process(command, environment, folder / "driver.log"))
        return self.processes[-1]

    def executors(self):
        return [
            child for worker in self.workers for child in worker.popen.children() if child.name() == "java"
        ]

    def logs(self):
        patterns = ("*/*.log", "driver-*/app-*", "*/work/*/*/std*")
        return [file for pattern in patterns for file in self.folder.glob(pattern)]

    def _daemon(self, name, main_class, *arguments):
        home = self.folder / name
        home.mkdir()
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "JAVA_HOME": os.environ.get("JAVA_HOME", ""),
            "LINKER_PYTHON": os.path.realpath(sys.executable),
            "AWS_EC2_METADATA_DISABLED": "true",
            "SPARK_HOME": str(spark_home()),
            "SPARK_LOCAL_IP": LOOPBACK,
            "SPARK_LOCAL_DIRS": str(home),
            "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Dspark.master.rest.enabled=false",
        }
        program = [spark_home() / "bin" / "spark-class", f"org.apache.spark.deploy.{main_class}"]
        address = ["--host", LOOPBACK, "--port", "0", "--webui-port", "0"]
        self.processes.append(Process([*program, *address, *arguments], variables, home / f"{name}.log"))
        return self.processes[-1]


def events(driver, kind):
    [log] = driver.log.parent.glob("app-*")
    return [event for event in map(json.loads, log.read_text().splitlines()) if event["Event"] == kind]


def executors_used(driver):
    ended = events(driver, "SparkListenerTaskEnd")
    return {event["Task Info"]["Executor ID"] for event in ended if not event["Task Info"]["Failed"]}
