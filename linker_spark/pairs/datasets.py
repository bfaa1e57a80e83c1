"""A dataset: labelled pairs in a train, a validation and a test split."""

import hashlib
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location, Place, existing
from linker_spark.pairs.files import PairFile, read_pairs, split_files
from linker_spark.pairs.labels import stray_label

_PERCENTILES = {"train": range(70), "val": range(70, 75), "test": range(75, 100)}


class Dataset:
    """Labelled splits, each read on first use. One file is split 70/5/25 by a seeded hash of the pair."""

    def __init__(self, source: Location | PairFile, seed: int = 0) -> None:
        self._source, self._seed = source, seed
        self.place = source if isinstance(source, Location) else None
        self._files = split_files(source) if isinstance(source, Location) else {}
        if self._files and "train" not in self._files:
            raise LinkerError(f"{source} has no train file, such as train.tsv or train.csv.")

    @cached_property
    def train(self) -> PairFile:
        train = self._split("train")
        if train is None:
            raise LinkerError(f"{self._whole.where(0)}: too few pairs to split; none is left to train on.")
        return train

    @cached_property
    def val(self) -> PairFile | None:
        return self._like_train(self._split("val"))

    @cached_property
    def test(self) -> PairFile | None:
        return self._like_train(self._split("test"))

    def _split(self, name: str) -> PairFile | None:
        if self._files:
            return read_pairs(self._files[name], labelled=True) if name in self._files else None
        rows = np.flatnonzero(np.isin(self._percentiles, _PERCENTILES[name]))
        return self._whole.take(rows) if len(rows) else None

    def _like_train(self, split: PairFile | None) -> PairFile | None:
        """A small split of classes 0, 1 and 2 may look binary."""
        if split is None or split.is_binary == self.train.is_binary:
            return split
        if self.train.is_binary:
            raise stray_label(split.written_labels, split.where)
        return replace(split, is_binary=False)

    @cached_property
    def _whole(self) -> PairFile:
        return self._source if isinstance(self._source, PairFile) else read_pairs(self._source, labelled=True)

    @cached_property
    def _percentiles(self) -> np.ndarray:
        keys = pc.binary_join_element_wise(str(self._seed), self._whole.x, self._whole.y, "\t")
        digests = (hashlib.blake2b(key, digest_size=8).digest() for key in keys.cast(pa.binary()).to_pylist())
        return np.frombuffer(b"".join(digests), "<u8") % 100


def open_dataset(place: Place | PairFile, seed: int = 0) -> Dataset:
    return Dataset(place if isinstance(place, PairFile) else existing(place), seed)
