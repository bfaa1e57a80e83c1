"""What a reader module provides.

`EXPECTS` describes its input, for errors. `plan(inputs, settings)` says how each file is to be read.
If facts on different lines bear on each other, `refine(facts, notes, settings)` joins them in Spark.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from linker_spark.resources.files import InputFile
from linker_spark.resources.pieces import Piece
from linker_spark.resources.sink import Sink


@dataclass(frozen=True)
class Inputs:
    files: Sequence[InputFile]
    labels: Sequence[InputFile] = ()
    names: Sequence[InputFile] = ()


@dataclass(frozen=True)
class Job:
    file: InputFile
    read: Callable[[Piece, Sink], None]
    splittable: bool = True  # each line, or row of Parquet, can be read without the others
