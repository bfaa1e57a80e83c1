"""Lexical splits: no term is in two of them, so a model gains nothing by memorising terms."""

import hashlib

import numpy as np
import pyarrow as pa

from linker_spark.errors import LinkerError
from linker_spark.pairs.files import PairFile

_SHARES_OF_TERMS = {"train": 7, "val": 3, "test": 4}  # as in HypeNET


def split_lexically(file: PairFile, seed: int = 0) -> dict[str, PairFile]:
    """Deals the terms out by a seeded hash, and drops the pairs whose terms part."""
    x, y = _split_of(file.x, seed), _split_of(file.y, seed)
    splits = {name: file.take(np.flatnonzero((x == y) & (x == i))) for i, name in enumerate(_SHARES_OF_TERMS)}
    if empty := [name for name, split in splits.items() if not len(split)]:
        raise LinkerError(f"The pairs have too few distinct terms: none falls in the {empty[0]} split.")
    return splits


def _split_of(terms: pa.Array, seed: int) -> np.ndarray:
    encoded = terms.dictionary_encode()
    digests = (
        hashlib.blake2b(f"{seed}\t{term}".encode(), digest_size=8) for term in encoded.dictionary.to_pylist()
    )
    draws = np.frombuffer(b"".join(digest.digest() for digest in digests), "<u8")
    splits = np.repeat(np.arange(len(_SHARES_OF_TERMS)), list(_SHARES_OF_TERMS.values()))
    return splits[draws % len(splits)][encoded.indices.to_numpy()]
