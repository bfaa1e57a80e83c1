"""A column of labels: true and false however they are spelled, or the names of classes."""

import unicodedata
from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError

TRUE_WORDS = {"true", "t", "yes", "y", "1", "1.0", "positive", "pos"}
FALSE_WORDS = {"false", "f", "no", "n", "0", "0.0", "-1", "-1.0", "negative", "neg"}
BOOLEANS = TRUE_WORDS | FALSE_WORDS
_NO_ANSWER = {"?", "-", "na", "n/a", "#n/a", "nan", "null", "none"}


def tidy_labels(column: pa.Array, where: Callable[[int], str]) -> pa.Array:
    """Labels that differ only in case take their commonest spelling."""
    encoded = pc.utf8_trim_whitespace(column).dictionary_encode()
    spellings = [unicodedata.normalize("NFKC", label) for label in encoded.dictionary.to_pylist()]
    counts: Counter[str] = Counter()
    for spelling, count in zip(spellings, np.bincount(encoded.indices).tolist(), strict=True):
        counts[spelling] += count
    commonest = {spelling.lower(): spelling for spelling, _ in reversed(counts.most_common())}
    labels = pa.array([commonest[spelling.lower()] for spelling in spellings]).take(encoded.indices)
    strays = [spelling for spelling in spellings if spelling.lower() not in BOOLEANS]
    if strays and TRUE_WORDS & commonest.keys() and FALSE_WORDS & commonest.keys():
        # A few slips among true and false must not turn the task into one of many classes.
        few = sum(counts[stray] for stray in strays) <= max(1, len(labels) // 50)
        if not all(map(str.isdigit, spellings)) and (few or {s.lower() for s in strays} <= _NO_ANSWER):
            raise stray_label(labels, where)
    return labels


def stray_label(labels: pa.Array, where: Callable[[int], str]) -> LinkerError:
    row = pc.index(_is_boolean(labels), False).as_py()
    return LinkerError(
        f"{where(row)}: the label '{labels[row]}' is neither true nor false, as the others are."
    )


def _is_boolean(labels: pa.Array) -> pa.Array:
    return pc.is_in(pc.utf8_lower(labels), pa.array(sorted(BOOLEANS)))


def are_binary(labels: pa.Array | None) -> bool:
    return labels is not None and not _is_boolean(labels.unique()).false_count
