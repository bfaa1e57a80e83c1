"""Labelled pair files as the examples of a method that holds its rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from linker_spark.arrays import strings, to_numpy
from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence, Examples, distinct, positions
from linker_spark.evidence.sources import Sources

if TYPE_CHECKING:  # a single query loads no reader of files
    from linker_spark.pairs.files import PairFile
    from linker_spark.pairs.rows import PairRows

BINARY = ["false", "true"]
MAX_ROWS_HELD = 20_000_000


def held(rows: "PairRows") -> "PairFile":
    """The rows in memory, unless they are too many for that."""
    if rows.size > MAX_ROWS_HELD:
        raise LinkerError(
            f"{rows.source} has about {rows.size:,} rows, and this method holds at most {MAX_ROWS_HELD:,}. "
            "Use a sample of them, or --method whitelist."
        )
    return rows.in_memory()


def labelled_examples(files: Sequence["PairFile"], sources: Sources, classes: list[str]) -> Examples:
    """The rows of the files, one after another, over their distinct pairs."""
    for file in files:
        sources.require_asked(file)
    labels = np.concatenate([class_numbers(file, classes) for file in files])
    pairs, pair = distinct(pa.concat_arrays([f.x for f in files]), pa.concat_arrays([f.y for f in files]))
    return Examples(Evidence(pairs, sources), pair, labels)


def class_numbers(file: "PairFile", classes: list[str]) -> np.ndarray:
    """Each row's label as an index into the classes."""
    written = labels_of(file, binary=classes == BINARY).dictionary_encode()
    spellings = strings([label.lower() for label in written.dictionary.to_pylist()])
    numbers = positions(spellings, strings([label.lower() for label in classes]))[to_numpy(written.indices)]
    if (numbers < 0).any():
        row = int(numbers.argmin())
        raise LinkerError(
            f"{file.where(row)}: the label '{written[row]}' is none of the model's: {', '.join(classes)}."
        )
    return numbers


def labels_of(file: "PairFile", *, binary: bool) -> pa.Array:
    """As `true` and `false`, or else as written."""
    if file.written_labels is None:
        raise LinkerError(f"{file.where(0)}: the pairs have no labels.")
    return file.labels if binary else file.written_labels
