"""How terms are compared. Graphs, corpora and queries all go through these functions."""

import unicodedata
from collections.abc import Callable
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import scalar, strings, whole

CONCEPT_PREFIX = "id:"


def normalise(terms: pa.Array | pa.ChunkedArray) -> pa.Array:
    """NFKC, lower case, `_` as a space, and single spaces between words."""
    terms = whole(terms)
    lowered = pc.ascii_lower(_map_unless(pc.string_is_ascii(terms), terms, _compose_and_lower))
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
    terms = whole(normalised)
    return _map_unless(pc.ascii_is_alnum(pc.replace_substring(terms, " ", "0")), terms, _fold_one)


def _collapse_spaces(terms: pa.Array) -> pa.Array:
    words = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(terms))
    return pc.binary_join(words, scalar(" ").cast(terms.type))


def _map_unless(is_plain: pa.Array, terms: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """Arrow's Unicode rules differ from Python's, and most terms need neither."""
    if not is_plain.false_count:
        return terms
    chosen = pc.and_kleene(pc.is_valid(terms), pc.invert(is_plain))
    changed = strings([change(term) for term in terms.filter(chosen).to_pylist()])
    return pc.replace_with_mask(terms, chosen, changed.cast(terms.type))


def _compose_and_lower(term: str) -> str:
    return unicodedata.normalize("NFKC", term).lower()


def _fold_one(term: str) -> str:
    plain = "".join(map(_fold_character, unicodedata.normalize("NFD", term)))
    return " ".join(unicodedata.normalize("NFC", plain).split())


@cache
def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Pd":
        return " "
    # Only the accents of alphabets: a Japanese voicing mark or an Indic vowel makes another word.
    is_accent = "\u0300" <= character <= "\u036f"
    return "" if is_accent or (category[0] == "P" and character != "#") else character
