"""Submits a job in jobs/ to this machine, any Spark master, EMR or Dataproc. See docs/clusters.md."""

import argparse
import logging
import platform
import sys
from pathlib import Path

from linker_spark.cli.main import build_parser
from linker_spark.deploy import targets
from linker_spark.deploy.bundle import OWN_PYTHON_VERSION, Bundle, known_extras
from linker_spark.errors import LinkerError
from linker_spark.io.spark_properties import is_local_master, read_properties
from linker_spark.log import log

_CHECKOUT = Path(__file__).parents[2]
_CLOUD_PYTHON_VERSION = "3.11"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="spark-submit.sh",
        usage="%(prog)s [TARGET] [OPTION...] JOB [FLAG...]",
        description=__doc__,
        epilog=f"JOB is a file in jobs/ or its name: {', '.join(_jobs())}. The flags after it are the job's.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("target", nargs="?", default="local", metavar="TARGET", help=_TARGETS)
    add("--dry-run", action="store_true", help="print the commands and run none")
    add("--conf", action="append", default=[], metavar="KEY=VALUE", help="a Spark property, over conf/")
    add("--cluster", help="the EMR cluster, EMR Serverless application or Dataproc cluster")
    add("--staging", metavar="URI", help="the s3:// or gs:// folder to upload the code to")
    add("--region", help="the cloud's region")
    add("--role", metavar="ARN", help="the execution role, on EMR Serverless")
    add("--extra", action="append", default=[], choices=known_extras(), help="pack this extra too")
    add("--with", action="append", default=[], dest="additions", metavar="PACKAGE", help="pack this too")
    add("--python-version", metavar="3.N", help="the cluster's (default: 3.11 on a cloud, else this one)")
    add("--architecture", choices=["x86_64", "aarch64"], help="the cluster's (default: x86_64 on a cloud)")
    return parser


_TARGETS = f"local (the default), a master such as spark://HOST:7077 or yarn, or {', '.join(targets.CLOUDS)}"


def _jobs() -> dict[str, Path]:
    return {file.stem.replace("_", "-"): file for file in sorted((_CHECKOUT / "jobs").glob("*.py"))}


def _submission(words: list[str]) -> targets.Submission:
    jobs = _jobs()
    for position, word in enumerate(words):
        is_value = position > 0 and words[position - 1] in ("--cluster", "--with")
        command = Path(word).name.removesuffix(".py").replace("_", "-")
        if command in jobs and not is_value and "://" not in word:
            break
    else:
        _parser().parse_known_args(words)  # for --help
        raise LinkerError(f"Name a job: {', '.join(jobs)}.")
    options, arguments = _parser().parse_args(words[:position]), words[position + 1 :]
    flags = build_parser().parse_args([command, *arguments])  # a typo fails here, and not on the cluster
    in_cloud = options.target in targets.CLOUDS
    properties = read_properties(_CHECKOUT / "conf" / f"{_platform(options.target)}.conf")
    for setting in options.conf:
        key, equals, value = setting.partition("=")
        if not equals or not key.startswith("spark."):
            raise LinkerError("--conf takes a Spark property and its value, as in spark.executor.memory=8g.")
        properties[key] = value
    output = getattr(flags, "output", None)
    if output and "://" not in output and (in_cloud or targets.drives_elsewhere(properties)):
        raise LinkerError(
            f"--output {output} would be on the disk of the driver's container, and lost with it. "
            "Give an s3://, gs:// or hdfs:// path."
        )
    on_arm = not in_cloud and platform.system() == "Linux" and platform.machine() == "aarch64"
    bundle = Bundle(
        jobs[command],
        options.python_version or (_CLOUD_PYTHON_VERSION if in_cloud else OWN_PYTHON_VERSION),
        options.architecture or ("aarch64" if on_arm else "x86_64"),
        options.extra,
        options.additions,
    )
    return targets.Submission(options, properties, bundle, arguments)


def _platform(target: str) -> str:
    if target in targets.CLOUDS:
        return target
    if is_local_master(target):
        return "local"
    if target == "yarn" or "://" in target:
        return "cluster"
    raise LinkerError(f"'{target}' is no target. A target is {_TARGETS}.")


def submit(words: list[str]) -> None:
    submission = _submission(words)
    name = _platform(submission.options.target)
    commands = (targets.CLOUDS | {"local": targets.local, "cluster": targets.spark_master})[name](submission)
    if submission.options.dry_run:
        if name != "local" and not submission.bundle.packages.exists():
            print(submission.bundle.install_command("DRAFT"))
            print(f"# DRAFT/packages is then packed as {submission.bundle.packages}")
        print(*commands, sep="\n")
        return
    if name != "local":
        submission.bundle.build()
    for command in commands[:-1]:
        command.run()
    commands[-1].replace_this_process()


if __name__ == "__main__":
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        submit(sys.argv[1:])
    except (LinkerError, OSError) as error:
        sys.exit(f"spark-submit.sh: {error}")
