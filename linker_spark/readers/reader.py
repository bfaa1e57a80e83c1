"""What a reader module provides.

`EXPECTS` describes its input, for errors. `plan(inputs, settings)` says how each file is to be read.
A reader that takes notes, because facts on different lines bear on each other, joins them in Spark in
`refine(facts, notes, settings)`, which returns the edges. One whose dumps have a closing line has
`report_unclosed(file)`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from linker_spark.readers.files import InputFile
from linker_spark.readers.pieces import Piece
from linker_spark.readers.sink import Sink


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
