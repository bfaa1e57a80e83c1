"""The searches of training: for the pairs' shortest paths, and then for paths that whitelists accept."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import from_numpy
from linker_spark.evidence.path_types import EdgeType
from linker_spark.evidence.paths import pair_keys
from linker_spark.evidence.sources import Sources
from linker_spark.models.whitelist.encoding import Encoder
from linker_spark.models.whitelist.matching import GENEROUS_LENGTH, LISTED, accepted_in_layers
from linker_spark.models.whitelist.partitions import Partitions
from linker_spark.models.whitelist.shard import Filter, Shard
from linker_spark.runtime.engine import Engine, Rows
from linker_spark.runtime.in_place import InPlace
from linker_spark.search.choice import JOINS
from linker_spark.search.dispatch import search_rows
from linker_spark.search.job import PAIR, SEARCH
from linker_spark.search.settings import Found, SearchSettings

Reader = Callable[[], Found]

PATH = pa.schema(
    [*PAIR, ("resource", pa.string()), ("steps", pa.list_(pa.string())), ("same_concept", pa.bool_())]
)
_MIN_FILTERS_TO_SCREEN = 4


class Graphs:
    """The graphs that training searches: by joins, or else in each shard through their index."""

    def __init__(self, sources: Sources, names: Sequence[str], engine: Engine) -> None:
        self.joined = [name for name in names if sources.needs_joins(name)]
        self.indexed = [name for name in names if name not in self.joined]
        self.sources = sources.for_tasks() if self.indexed and not isinstance(engine, InPlace) else sources
        self._folder = sources.scratch and sources.scratch / f"training-{uuid.uuid4().hex}"

    def settings(self, name: str, types: frozenset[str] | None = None) -> SearchSettings:
        """For the pairs' shortest paths, or for one path of the given types."""
        own = self.sources.by_name[name].search_settings
        if types is None:
            return own
        return replace(own, max_length=GENEROUS_LENGTH, edge_types=types, witness_only=True)

    def search_by_joins(self, name: str, pairs: Rows, searches: Sequence[SearchSettings]) -> list[Reader]:
        """Readers of what all the searches of one of `joined` found. They work until `close`."""
        assert self._folder, "no graph needs joins without a scratch folder"
        found = search_rows(self.sources.graph(name), pairs, searches, self._folder, JOINS)
        return [reader for readers in found for reader in readers]

    def close(self) -> None:
        if self._folder and self.joined:
            self._folder.delete()


@dataclass(frozen=True)
class Discovery:
    """One round of looking for the paths that some whitelists accept and the shards lack.

    A pair is doubtful if a whitelist rejects it by the known paths, and `within`, if given, accepts it.
    """

    population: np.ndarray
    filters: Mapping[Filter, Sequence[int]]  # with the whitelists that have each
    within: np.ndarray | None
    graphs: Graphs
    encoder: Encoder
    numbers: Mapping[EdgeType, int]
    threads: int  # for each shard

    def run(self, partitions: Partitions, engine: Engine) -> int:
        """Adds a path for each doubtful pair that its whitelist does accept. Returns how many."""
        readers = []
        for name in self.graphs.joined if self.encoder.match == LISTED else ():
            if filters := [own for own in self.filters if own[0] == name]:
                asked = partitions.rows(partial(self._asked, filters), PAIR.append(SEARCH))
                readers += self.graphs.search_by_joins(
                    name, asked, [self.graphs.settings(*f) for f in filters]
                )
        if readers:
            partitions.receive(engine.generate(_read_paths, readers, PATH), self._extended)
        else:
            partitions.update(self._extended)
        return partitions.total(lambda shard: shard.added)

    def _doubtful(self, shard: Shard, filters: Sequence[Filter]) -> Iterator[tuple[Filter, np.ndarray]]:
        """For each filter, the doubtful pairs that were not yet searched under it."""
        members = {member for own in filters for member in self.filters[own]}
        rejected = {member: ~shard.accepted(self.population[member]) for member in members}
        wanted = True if self.within is None else shard.accepted(self.within)
        for own in filters:
            doubtful = np.logical_or.reduce([rejected[member] for member in self.filters[own]]) & wanted
            yield own, doubtful & ~_searched(shard, own)

    def _asked(self, filters: Sequence[Filter], shard: Shard) -> pa.Table:
        search, pair = np.nonzero([doubtful for _, doubtful in self._doubtful(shard, filters)])
        return shard.pairs.take(from_numpy(pair)).append_column(SEARCH, from_numpy(search.astype(np.int32)))

    def _extended(self, shard: Shard, by_joins: pa.Table | None = None) -> Shard:
        doubtful = {own: pairs for own, pairs in self._doubtful(shard, list(self.filters)) if pairs.any()}
        searched = {own: np.packbits(pairs | _searched(shard, own)) for own, pairs in doubtful.items()}
        shard = replace(shard, searched={**shard.searched, **searched}, added=0)
        run = InPlace(self.threads).run
        if self.encoder.match == LISTED:
            by_graph = [{f: p for f, p in doubtful.items() if f[0] == name} for name in self.graphs.indexed]
            questions = [
                each for own in run(partial(self._screened, shard), by_graph) for each in own.items()
            ]
            found = run(partial(self._search_index, shard), [each for each in questions if each[1].any()])
        else:
            found = [self._search_layers(shard, question) for question in doubtful.items()]
        found = [table.select(PATH.names) for table in (*found, by_joins) if table]
        if not found:
            return shard
        paths = self.encoder.encode(pa.concat_tables(found), pair_keys(shard.pairs)).numbered_by(self.numbers)
        return replace(shard, paths=shard.paths.with_first(paths), added=len(paths.pair))

    def _screened(self, shard: Shard, doubtful: dict[Filter, np.ndarray]) -> dict[Filter, np.ndarray]:
        """One graph's doubtful pairs, less those that not even all the filters together would join.

        A round's whitelists are much alike, so for most pairs this one search stands for all of theirs.
        """
        if len(doubtful) < _MIN_FILTERS_TO_SCREEN:
            return doubtful
        name = next(iter(doubtful))[0]
        settings = self.graphs.settings(name, frozenset().union(*(types for _, types in doubtful)))
        if settings.require is not None:  # that search is bounded, so more types may find less
            return doubtful
        joined = np.logical_or.reduce(list(doubtful.values()))
        joined[joined] = self.graphs.sources.searcher(name).connects(
            shard.pairs.filter(from_numpy(joined)), settings
        )
        return {own: pairs & joined for own, pairs in doubtful.items()}

    def _search_index(self, shard: Shard, question: tuple[Filter, np.ndarray]) -> pa.Table:
        (name, types), doubtful = question
        pairs = shard.pairs.filter(from_numpy(doubtful))
        return self.graphs.sources.searcher(name).search(pairs, self.graphs.settings(name, types)).paths

    def _search_layers(self, shard: Shard, question: tuple[Filter, np.ndarray]) -> pa.Table:
        (name, types), doubtful = question
        keys = pair_keys(shard.pairs.filter(from_numpy(doubtful)))
        layers = shard.layers.filter(pc.is_in(pair_keys(shard.layers), keys))
        return accepted_in_layers(self.graphs.sources, name, layers, types)


def _searched(shard: Shard, own: Filter) -> np.ndarray:
    if own not in shard.searched:
        return np.zeros(len(shard.rows), bool)
    return np.unpackbits(shard.searched[own], count=len(shard.rows)).view(bool)


def _read_paths(read: Reader) -> pa.Table:
    return read().paths.select(PATH.names)
