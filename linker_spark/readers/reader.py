"""What a reader module provides.

`EXPECTS` describes its input, for errors. `plan(inputs, settings)` says how each file is to be read.
A reader that takes notes, because facts on different lines bear on each other, joins them in
`refine(facts, second_pass)`, which returns the facts. It sets `JOINS_ON_SPARK` if that needs DataFrames.
One whose dumps have a closing line has `report_unclosed(file)`.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from linker_spark.io.storage import Location
from linker_spark.readers import joins
from linker_spark.readers.files import InputFile
from linker_spark.readers.pieces import Piece
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.sink import Sink
from linker_spark.runtime.engine import Rows


@dataclass(frozen=True)
class Inputs:
    """The files of `--input`, `--labels` and `--names`."""

    files: Sequence[InputFile]
    labels: Sequence[InputFile] = ()
    names: Sequence[InputFile] = ()


@dataclass(frozen=True)
class Job:
    """How one file is read."""

    file: InputFile
    read: Callable[[Piece, Sink], None]
    splittable: bool = True  # each line, or row of Parquet, can be read without the others
    columns: str = ""  # of a table: which were used, in words


@dataclass(frozen=True)
class SecondPass:
    """What a reader's `refine` works with."""

    notes: Rows
    settings: ReadSettings
    folder: Location  # holds the staged tables, and has room for more
    skipped: Counter[str]  # to add to

    def noted(self, *kinds: str) -> Rows:
        """The notes of these kinds. Their first column is the key."""
        return joins.split(self.notes, "note", *kinds)[0]
