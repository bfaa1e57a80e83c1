"""The training paths, held in this process or across Spark partitions, behind one interface."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from linker_spark import schemas
from linker_spark.evidence.path_types import EdgeType
from linker_spark.models.whitelist.encoding import Encoder
from linker_spark.models.whitelist.path_sets import PathSets
from linker_spark.runtime.spark import get_spark, in_threads
from linker_spark.search.settings import Found

Result = TypeVar("Result")
Part = Callable[[], Found]

PAIRS_PER_PARTITION = 200_000
PATHS_PER_THREAD_TASK = 500_000


class Partitions(ABC):
    """After `number`, each partition holds all the paths of its pairs."""

    types: set[EdgeType]
    layers: pa.Table

    @abstractmethod
    def number(self, numbers: dict[EdgeType, int]) -> None: ...

    @abstractmethod
    def add(self, paths: PathSets) -> None: ...

    @abstractmethod
    def ask(self, question: Callable[[PathSets, np.ndarray], Result]) -> list[Result]:
        """`question(paths, rows)` of each partition."""

    @abstractmethod
    def map(self, work: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
        """Work that needs no partition, spread over the same cores."""

    @abstractmethod
    def close(self) -> None: ...

    def _summarise(self, read: Sequence[tuple[list[EdgeType], pa.Table]]) -> None:
        self.types = {edge_type for vocabulary, _ in read for edge_type in vocabulary}
        self.layers = pa.concat_tables([schemas.LAYERS.empty_table(), *(layers for _, layers in read)])


def open_partitions(parts: Sequence[Part], encoder: Encoder, rows: np.ndarray, fitness: str) -> Partitions:
    in_place = fitness == "local" or (fitness == "auto" and len(rows) <= PAIRS_PER_PARTITION)
    return (_InPlace if in_place else _OnSpark)(parts, encoder, rows)


class _InPlace(Partitions):
    def __init__(self, parts: Sequence[Part], encoder: Encoder, rows: np.ndarray) -> None:
        self._rows = rows
        self._read = in_threads(encoder.read, parts)
        self._summarise([(encoded.vocabulary, layers) for encoded, layers in self._read])

    def number(self, numbers: dict[EdgeType, int]) -> None:
        count = 1 + sum(len(encoded.paths.pair) for encoded, _ in self._read) // PATHS_PER_THREAD_TASK
        dealt = in_threads(lambda read: read[0].numbered_by(numbers).dealt(count), self._read)
        self._read.clear()
        self._held = in_threads(lambda index: PathSets.merge([own[index] for own in dealt]), range(count))

    def add(self, paths: PathSets) -> None:
        shares = zip(self._held, paths.dealt(len(self._held)), strict=True)
        self._held = in_threads(PathSets.merge, list(shares))

    def ask(self, question: Callable[[PathSets, np.ndarray], Result]) -> list[Result]:
        return in_threads(lambda paths: question(paths, self._rows), self._held)

    def map(self, work: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
        return in_threads(work, items)

    def close(self) -> None:
        """Nothing is held outside this object."""


class _OnSpark(Partitions):
    """Spark broadcasts a large closure by itself, which is how populations reach the executors."""

    def __init__(self, parts: Sequence[Part], encoder: Encoder, rows: np.ndarray) -> None:
        self._context = get_spark().sparkContext
        self._count = max(self._context.defaultParallelism, math.ceil(len(rows) / PAIRS_PER_PARTITION))
        self._rows, shared = self._context.broadcast(rows), self._context.broadcast(encoder)
        self._held: Any = (
            self._context.parallelize(parts, len(parts)).map(lambda p: shared.value.read(p)).cache()
        )
        self._owned: list[Any] = [self._rows, shared, self._held]
        self._summarise(self._held.map(lambda read: (read[0].vocabulary, read[1])).collect())

    def number(self, numbers: dict[EdgeType, int]) -> None:
        count = self._count
        numbered = self._held.map(lambda read: read[0].numbered_by(numbers))
        dealt = numbered.flatMap(lambda paths: enumerate(paths.dealt(count))).partitionBy(count, int)
        self._hold(dealt.mapPartitions(lambda shares: [PathSets.merge([share for _, share in shares])]))

    def add(self, paths: PathSets) -> None:
        shares = paths.dealt(self._count)
        self._hold(
            self._held.mapPartitionsWithIndex(lambda index, held: [PathSets.merge([*held, shares[index]])])
        )

    def ask(self, question: Callable[[PathSets, np.ndarray], Result]) -> list[Result]:
        rows = self._rows
        return self._held.map(lambda paths: question(paths, rows.value)).collect()

    def map(self, work: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
        slices = min(len(items), self._context.defaultParallelism)
        return self._context.parallelize(items, slices).map(work).collect()

    def close(self) -> None:
        for owned in self._owned:
            owned.unpersist()

    def _hold(self, partitions: Any) -> None:
        partitions.cache().foreach(id)
        self._held.unpersist()
        self._held = partitions
        self._owned.append(partitions)
