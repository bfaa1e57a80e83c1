"""A dataset: labelled pairs in a train, a validation and a test split."""

import hashlib
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import from_numpy, scalar, whole
from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location, Place, existing
from linker_spark.pairs.files import PairFile, split_files
from linker_spark.pairs.labels import stray_label
from linker_spark.pairs.rows import PairRows, X, Y, read_pair_rows
from linker_spark.runtime.engine import Engine, Rows

_PERCENTILES = {"train": range(70), "val": range(70, 75), "test": range(75, 100)}
MAX_ROWS_SPLIT_AT_ONCE = 100_000


class Dataset:
    """Labelled splits, each read on first use. One file is split 70/5/25 by a seeded hash of the pair.

    `train_rows` and its like may be of any size. `train`, `val` and `test` hold them in memory.
    """

    def __init__(self, source: Location | PairFile | PairRows, seed: int = 0) -> None:
        self._source, self._seed = source, seed
        self.place = source if isinstance(source, Location) else None
        self._files = split_files(source) if isinstance(source, Location) else {}
        if self._files and "train" not in self._files:
            raise LinkerError(f"{source} has no train file, such as train.tsv or train.csv.")

    @cached_property
    def train_rows(self) -> PairRows:
        """The train split, which every dataset has."""
        if (train := self._split("train")) is None:
            raise LinkerError(f"{self._whole.where(0)}: too few pairs to split; none is left to train on.")
        return train

    @cached_property
    def val_rows(self) -> PairRows | None:
        return self._like_train(self._split("val"))

    @cached_property
    def test_rows(self) -> PairRows | None:
        return self._like_train(self._split("test"))

    @cached_property
    def train(self) -> PairFile:
        return self.train_rows.in_memory()

    @cached_property
    def val(self) -> PairFile | None:
        return self.val_rows.in_memory() if self.val_rows else None

    @cached_property
    def test(self) -> PairFile | None:
        return self.test_rows.in_memory() if self.test_rows else None

    def _split(self, name: str) -> PairRows | None:
        if self._files:
            return read_pair_rows(self._files[name], labelled=True) if name in self._files else None
        whole, wanted, seed = self._whole, _PERCENTILES[name], self._seed

        def in_memory() -> PairFile:
            file = self._whole_file
            return file.take(np.flatnonzero(_is_among(wanted, seed, file.x, file.y)))

        def read(engine: Engine) -> Rows:
            rows = whole.read(engine)
            return rows.map(partial(_own_rows, wanted, seed), rows.schema)

        if whole.size > MAX_ROWS_SPLIT_AT_ONCE:
            return replace(whole, read=read, size=whole.size * len(wanted) // 100, in_memory=in_memory)
        return PairRows.of(file, whole.source) if len(file := in_memory()) else None

    def _like_train(self, split: PairRows | None) -> PairRows | None:
        """A small split of classes 0, 1 and 2 may look binary."""
        if split is None or split.is_binary == self.train_rows.is_binary:
            return split
        file = split.in_memory()
        if self.train_rows.is_binary:
            raise stray_label(file.written_labels, file.where)
        return PairRows.of(replace(file, is_binary=False), split.source)

    @cached_property
    def _whole(self) -> PairRows:
        if isinstance(self._source, Location):
            return read_pair_rows(self._source, labelled=True)
        return PairRows.of(self._source) if isinstance(self._source, PairFile) else self._source

    @cached_property
    def _whole_file(self) -> PairFile:
        return self._whole.in_memory()


def open_dataset(place: Place | PairFile | PairRows, seed: int = 0) -> Dataset:
    """A folder of splits, or one file or table of pairs to split."""
    return Dataset(place if isinstance(place, PairFile | PairRows) else existing(place), seed)


def _own_rows(percentiles: range, seed: int, batch: pa.Table) -> pa.Table:
    return batch.filter(from_numpy(_is_among(percentiles, seed, whole(batch[X]), whole(batch[Y]))))


def _is_among(percentiles: range, seed: int, x: pa.Array, y: pa.Array) -> np.ndarray:
    keys = pc.binary_join_element_wise(scalar(str(seed)), x, y, scalar("\t"))
    digests = (hashlib.blake2b(key, digest_size=8).digest() for key in keys.cast(pa.binary()).to_pylist())
    return np.isin(np.frombuffer(b"".join(digests), "<u8") % 100, percentiles)
