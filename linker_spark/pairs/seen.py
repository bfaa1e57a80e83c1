"""Which pairs a model was trained on, so that a score on them is not passed off as a test."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, to_numpy, whole
from linker_spark.io.storage import Location
from linker_spark.runtime.engine import Rows

NEW, TRAINED_ON, REVERSED, NOT_RECORDED = range(4)
MAX_PAIRS = 1_000_000

_FILE = "seen.parquet"
_SCHEMA = pa.schema({"hash": pa.int64()})


def pair_hashes(x: pa.Array | pa.ChunkedArray, y: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A 64-bit number for each pair of normalised terms. A pair's reverse differs in the last bit alone.

    Models store these, so they must never change.
    """
    terms = pa.concat_arrays([whole(x), whole(y)]).dictionary_encode()
    texts = terms.dictionary.cast(pa.binary()).to_pylist()
    digests = np.frombuffer(
        b"".join([hashlib.blake2b(text, digest_size=8).digest() for text in texts]), "<i8"
    )
    first, second = digests[to_numpy(terms.indices)].reshape(2, -1)
    mixed = np.minimum(first, second) * 0x2545F4914F6CDD1D + np.maximum(first, second)
    return mixed & ~1 | (first > second)


@dataclass(frozen=True, eq=False)
class SeenPairs:
    """The hashes of the training pairs. Of over `MAX_PAIRS` it keeps the lowest, which are a fair sample."""

    hashes: np.ndarray  # sorted

    @classmethod
    def of(cls, pairs: Rows) -> "SeenPairs":
        """From rows with the normalised `x` and `y` of the train and validation pairs. They may repeat.

        The result goes in `TrainedModel.seen`.
        """
        hashes = pairs.map(lambda table: _as_table(pair_hashes(table["x"], table["y"])), _SCHEMA)
        return cls(to_numpy(hashes.aggregate(["hash"]).first(MAX_PAIRS, "hash")["hash"]))

    def kinds(self, hashes: np.ndarray) -> np.ndarray:
        """`NEW`, `TRAINED_ON` or `REVERSED` for each pair, or `NOT_RECORDED` if it is outside the sample."""
        kinds = np.select([self._has(hashes), self._has(hashes ^ 1)], [TRAINED_ON, REVERSED], NEW)
        if len(self.hashes) == MAX_PAIRS:
            kinds[hashes | 1 > self.hashes[-1]] = NOT_RECORDED
        return kinds

    def save(self, folder: Location) -> None:
        (folder / _FILE).write_table(_as_table(self.hashes))

    @classmethod
    def load(cls, folder: Location) -> "SeenPairs | None":
        file = folder / _FILE
        return cls(to_numpy(file.read_table(_SCHEMA)["hash"])) if file.exists() else None

    def _has(self, hashes: np.ndarray) -> np.ndarray:
        return self.hashes[np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)] == hashes


def _as_table(hashes: np.ndarray) -> pa.Table:
    return pa.Table.from_arrays([from_numpy(hashes)], schema=_SCHEMA)
