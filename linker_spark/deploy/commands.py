"""A command that can be run, or shown without its secrets."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from typing import NoReturn

from linker_spark.errors import LinkerError

SECRET_PROPERTY = re.compile(r"secret|password|token|access[._]?key", re.IGNORECASE)


@dataclass(frozen=True)
class Command:
    words: list[str]
    variables: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        settings = [f"{name}={shlex.quote(value)}" for name, value in self.variables.items()]
        return " ".join([*settings, shlex.join(map(_without_secret, self.words))])

    def run(self) -> None:
        status = subprocess.run(
            [self._program(), *self.words[1:]], env=os.environ | self.variables
        ).returncode
        if status:
            raise LinkerError(f"`{shlex.join(self.words[:4])} ...` failed with status {status}.")

    def replace_this_process(self) -> NoReturn:
        """So that signals and the exit status are the command's own."""
        os.execve(self._program(), self.words, os.environ | self.variables)

    def _program(self) -> str:
        program = shutil.which(self.words[0])
        if not program:
            raise LinkerError(
                f"This target needs `{self.words[0]}`, which is not installed or not on the PATH."
            )
        return program


def _without_secret(word: str) -> str:
    key, equals, _ = word.partition("=")
    return f"{key}=HIDDEN" if equals and key.startswith("spark.") and SECRET_PROPERTY.search(key) else word
