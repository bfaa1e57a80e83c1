"""The packed environment: one archive of dependencies, which is built once, and one of this project.

It holds wheels for the cluster's Linux and no interpreter, so it can be built on any machine.
"""

import hashlib
import re
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path

import linker_spark
from linker_spark.deploy.commands import Command
from linker_spark.io.storage import cache_folder
from linker_spark.log import log

PYTHON = "./environment/bin/python"
OWN_PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"

_PACKAGE = Path(linker_spark.__file__).parent
_LAUNCHER = Path(__file__).with_name("python.sh")
# Half of the files, and every executor unpacks them all. numpy imports from its own tests.
_UNUSED = re.compile(r"\./((numba|pandas|pyarrow|scipy)(/.*)?/tests|pyarrow/include)")
_PASSING = re.compile(r"\.pyc|\.tmp\.")  # bytecode, and what another process is still writing
_NEED_TORCH = ("torch", "sentence-transformers")  # the usual Linux wheel brings gigabytes of CUDA
_GLIBC_TAGS = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 29))]


@dataclass(frozen=True)
class Bundle:
    """Each archive lies in a folder named by its content, so that an upload can skip what is there."""

    job: Path
    python_version: str
    architecture: str
    extras: Sequence[str]
    additions: Sequence[str]

    @cached_property
    def packages(self) -> Path:
        """The archive of dependencies."""
        wheels = [Path(addition) for addition in self.additions if Path(addition).is_file()]
        recipe = [_UNUSED.pattern, *self._pip_options(), *self._pins()]
        return (
            _folder("packages", [*map(str.encode, recipe), *map(Path.read_bytes, wheels)]) / "packages.tar.gz"
        )

    @cached_property
    def environment(self) -> Path:
        """The archive of this project, with the script that starts Python."""
        contents = [file.read_bytes() for file in (self.job, *_project_files())]
        return (
            _folder("code", [self.python_version.encode(), self.job.name.encode(), *contents]) / "code.tar.gz"
        )

    def archives(self, root: str | None = None) -> str:
        """The value of `spark.archives`, once the folders have been copied to `root`, if one is given."""
        named = {"packages": self.packages, "environment": self.environment}
        return ",".join(f"{_uri(file, root)}#{name}" for name, file in named.items())

    def script(self, root: str) -> str:
        """Where the job's file is, once the folders have been copied to `root`."""
        return _uri(self.environment.with_name(self.job.name), root)

    def install_command(self, target: str) -> Command:
        """The pip command that puts the dependencies under `target`."""
        files = ["--target", f"{target}/packages", "--constraint", f"{target}/pins.txt"]
        return Command([sys.executable, "-m", "pip", "install", "--quiet", *files, *self._pip_options()])

    def build(self) -> None:
        """Makes whichever archive the cache lacks."""
        if not self.packages.exists():
            log.info("Packing the dependencies for Python %s on %s", self.python_version, self.architecture)
            with _building(self.packages) as draft:
                (draft / "pins.txt").write_text("\n".join(self._pins()))
                self.install_command(str(draft)).run()
                if self._lacks_distutils:  # setuptools offers it by a hook, which only an install runs
                    shutil.copytree(draft / "packages/setuptools/_distutils", draft / "packages/distutils")
                _pack(draft / "packages", self.packages)
        if not self.environment.exists():
            with _building(self.environment) as draft:
                content = draft / "code"
                for file in _project_files():
                    copy = content / file.relative_to(_PACKAGE.parent)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(file, copy)
                launcher = content / "bin" / "python"
                launcher.parent.mkdir()
                launcher.write_text(_LAUNCHER.read_text().replace("@VERSION@", self.python_version))
                launcher.chmod(0o755)
                shutil.copy(self.job, self.environment.parent)
                _pack(content, self.environment)

    @property
    def _lacks_distutils(self) -> bool:
        """Spark 3.5's workers import it."""
        return self.python_version != "3.11"

    def _pip_options(self) -> list[str]:
        platforms = [f"--platform={tag}_{self.architecture}" for tag in _GLIBC_TAGS]
        options = [
            "--no-compile",
            "--only-binary=:all:",
            f"--python-version={self.python_version}",
            *platforms,
        ]
        return [*options, *self._requirements(), *self.additions]

    def _requirements(self) -> list[str]:
        """Without pyspark, which a cluster brings, and without PyTorch unless the user names a build."""
        names_torch = any(
            _name(Path(addition).name).partition("-")[0] == "torch" for addition in self.additions
        )
        left_out = {"pyspark", *(() if names_torch else _NEED_TORCH)}
        declared = (line.partition(";") for line in metadata.requires("linker-spark") or [])
        return ["setuptools"] * self._lacks_distutils + [
            requirement.strip()
            for requirement, _, marker in declared
            if _name(requirement) not in left_out
            and (not marker or any(f'"{extra}"' in marker for extra in self.extras))
        ]

    def _pins(self) -> list[str]:
        """The versions installed here, because a driver on this machine sends pickles to the executors."""
        if self.python_version != OWN_PYTHON_VERSION:
            return []
        pins: dict[str, str] = {}
        waiting = [_name(requirement) for requirement in (*self._requirements(), *self.additions)]
        while waiting:
            name = waiting.pop()
            for found in [] if name in pins or not name else list(metadata.distributions(name=name))[:1]:
                pins[name] = f"{name}=={found.version.partition('+')[0]}"
                waiting += [_name(needed) for needed in found.requires or [] if "extra ==" not in needed]
        return sorted(pins.values())


def known_extras() -> list[str]:
    """The extras that can be packed."""
    return metadata.metadata("linker-spark").get_all("Provides-Extra") or []


def _name(requirement: str) -> str:
    return re.split(r"[^\w-]", requirement)[0].lower().replace("_", "-")


def _project_files() -> list[Path]:
    """With the kernels that numba has compiled here, which it reuses only on the same kind of CPU."""
    files = (file for file in _PACKAGE.rglob("*") if not _PASSING.search(file.name))
    return sorted(filter(Path.is_file, files))


def _folder(prefix: str, contents: Iterable[bytes]) -> Path:
    digest = hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]
    return Path(cache_folder().path, "bundles", f"{prefix}-{digest}")


def _uri(file: Path, root: str | None) -> str:
    return f"{root}/{file.parent.name}/{file.name}" if root else file.as_uri()


@contextmanager
def _building(archive: Path) -> Iterator[Path]:
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=archive.parents[1]) as draft:
        yield Path(draft)


def _pack(content: Path, archive: Path) -> None:
    draft = content.with_suffix(".tar.gz")
    with tarfile.open(draft, "w:gz", compresslevel=1) as tar:
        tar.add(content, ".", filter=lambda entry: None if _UNUSED.fullmatch(entry.name) else entry)
    draft.replace(archive)
