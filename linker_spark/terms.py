"""How terms are compared. Graphs, corpora and queries all go through these functions."""

import unicodedata
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import scalar, strings, whole

CONCEPT_PREFIX = "id:"


def normalise(terms: pa.Array | pa.ChunkedArray) -> pa.Array:
    """NFKC, lower case, `_` as a space, and single spaces between words."""
    lowered = pc.ascii_lower(_map_non_ascii(whole(terms), _compose_and_lower))
    return _collapse_spaces(pc.replace_substring(lowered, "_", " "))


def normalise_queries(terms: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Like `normalise`, but `id:KEY` names a concept, and keys keep their spelling."""
    trimmed = pc.utf8_trim_whitespace(whole(terms))
    return pc.if_else(names_concept(trimmed), trimmed, normalise(trimmed))


def names_concept(queries: pa.Array | pa.ChunkedArray) -> pa.Array:
    return pc.starts_with(queries, CONCEPT_PREFIX)


def fold(normalised: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Normalised terms without accents and punctuation: what an unknown term falls back to.

    Dashes part words. `+` and `#` stay, because C, C# and C++ are three things.
    """
    plain = _map_non_ascii(whole(normalised), _strip_accents)
    spaced = pc.replace_substring_regex(plain, r"\p{Pd}", " ")
    return _collapse_spaces(pc.replace_substring_regex(spaced, r"[^\P{P}#]", ""))


def _collapse_spaces(terms: pa.Array) -> pa.Array:
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(terms))
    return pc.binary_join(words, scalar(" ").cast(terms.type))


def _map_non_ascii(terms: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """Arrow's Unicode case and composition rules differ from Python's, and most terms need neither."""
    non_ascii = pc.and_kleene(pc.is_valid(terms), pc.invert(pc.string_is_ascii(terms)))
    if not non_ascii.true_count:
        return terms
    changed = strings([change(term) for term in terms.filter(non_ascii).to_pylist()])
    return pc.replace_with_mask(terms, non_ascii, changed.cast(terms.type))


def _compose_and_lower(term: str) -> str:
    return unicodedata.normalize("NFKC", term).lower()


def _strip_accents(term: str) -> str:
    # Only the accents of alphabets: a Japanese voicing mark or an Indic vowel makes another word.
    letters = (c for c in unicodedata.normalize("NFD", term) if not "\u0300" <= c <= "\u036f")
    return unicodedata.normalize("NFC", "".join(letters))
