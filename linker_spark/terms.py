"""How terms are compared. Graphs, corpora and queries all go through these functions."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import scalar, strings, whole

CONCEPT_PREFIX = "id:"
_ASCII_PUNCTUATION = (
    r"""[!"%&'()*,./:;?@\[\\\]_{}]"""  # what `_fold_character` drops, for Arrow to do in bulk
)
# Vowel points of Hebrew, Arabic and Syriac, Arabic's stretching line and hamza, the dots under Indic
# letters, apostrophes that count as letters, and what cannot be seen: soft hyphens, joiners, direction marks.
_OPTIONAL_MARKS = re.compile(
    "[\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed\u0730-\u074a\u093c\u09bc\u0a3c\u0abc\u0b3c"
    "\u02b9-\u02bf\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufe20-\ufe2f\ufeff]"
)
# Letters that have no accent to take off, as they are typed on a keyboard that lacks them.
_PLAIN_LETTERS = str.maketrans(
    {
        "ß": "ss",
        "æ": "ae",
        "œ": "oe",
        "þ": "th",
        "ø": "o",
        "ł": "l",
        "đ": "d",
        "ð": "d",
        "ħ": "h",
        "\u0131": "i",
    }
    | {"ς": "\u03c3", "\u0671": "\u0627", "ى": "ي", "ی": "ي", "ک": "ك", "ة": "\u0647", "\u0901": "\u0902"}
)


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
    """Which queries are of the form `id:KEY`."""
    return pc.starts_with(queries, CONCEPT_PREFIX)


def fold(normalised: pa.Array | pa.ChunkedArray) -> pa.Array:
    """What an unknown term falls back to: itself without punctuation and the marks that writers leave out.

    Dashes part words. `+` and `#` stay, because C, C# and C++ are three things.
    """
    terms = whole(normalised)
    is_plain = pc.ascii_is_alnum(pc.replace_substring(terms, " ", "0"))
    if not is_plain.false_count:
        return terms
    marked = pc.and_kleene(pc.is_valid(terms), pc.invert(is_plain))
    own = terms.filter(marked)
    bare = pc.replace_substring_regex(pc.replace_substring(own, "-", " "), _ASCII_PUNCTUATION, "")
    is_ascii = pc.string_is_ascii(own)
    folded = pc.if_else(is_ascii, _collapse_spaces(bare), _map_unless(is_ascii, own, _fold_fully))
    return pc.replace_with_mask(terms, marked, folded)


def folded_forms(normalised: pa.Array) -> pa.Array:
    """What to look up among a graph's folded terms. Graphs of version 0.1 folded accents alone."""
    other_scripts = normalised.filter(pc.invert(pc.string_is_ascii(normalised)))
    earlier = strings([_without_accents(term) for term in other_scripts.to_pylist()]).cast(normalised.type)
    return pa.concat_arrays([fold(normalised), earlier])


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


def _fold_fully(term: str) -> str:
    plain = _without_accents(term)
    if plain.isascii():
        return plain
    unmarked = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", plain)).translate(_PLAIN_LETTERS)
    return " ".join(unicodedata.normalize("NFC", unmarked).split())


def _without_accents(term: str) -> str:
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
