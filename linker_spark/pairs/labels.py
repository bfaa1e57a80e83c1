"""A column of labels: true and false however they are spelled, or the names of classes."""

import unicodedata
from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError

# First the usual spellings, and then what spreadsheets and people write in other languages.
_TRUE = """true t yes y positive pos wahr vrai verdadero verdadeiro vero waar prawda pravda истина sant sann
    sand tosi igaz doğru ja oui sí sì si sim tak да""".split()  # noqa: SIM905
_FALSE = """false f no n negative neg falsch faux falso onwaar fałsz nepravda ложь falskt usann falsk epätosi
    hamis yanlış yanliş nein non nee nej não nie нет""".split()  # noqa: SIM905
_DECIMALS = ["", *(mark + "0" * zeros for mark in ".," for zeros in range(1, 19))]
TRUE_WORDS = {*_TRUE, *(number + zeros for number in ("1", "+1") for zeros in _DECIMALS)}
FALSE_WORDS = {*_FALSE, *(number + zeros for number in ("0", "-1") for zeros in _DECIMALS)}
BOOLEANS = TRUE_WORDS | FALSE_WORDS
_NO_ANSWER = {"?", "-", "na", "n/a", "#n/a", "nan", "null", "none"}


def tidy_labels(column: pa.Array, where: Callable[[int], str]) -> pa.Array:
    """The labels trimmed and checked. Those that differ only in case take their commonest spelling."""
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
    """The error for the first label that is neither true nor false."""
    row = pc.index(_is_boolean(labels), False).as_py()
    return LinkerError(
        f"{where(row)}: the label '{labels[row]}' is neither true nor false, as the others are. "
        f"True is 1, 1.0, 1,0 or one of: {' '.join(_TRUE)}. False is 0, -1 or one of: {' '.join(_FALSE)}."
    )


def _is_boolean(labels: pa.Array) -> pa.Array:
    return pc.is_in(pc.utf8_lower(labels), pa.array(sorted(BOOLEANS)))


def are_binary(labels: pa.Array | None) -> bool:
    """Whether every label is a spelling of true or false."""
    return labels is not None and not _is_boolean(labels.unique()).false_count
