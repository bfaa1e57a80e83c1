"""Whether a whitelist accepts a pair, by which path, and if not then why."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.arrays import from_numpy, scalar, strings, to_numpy, whole
from linker_spark.evidence.path_types import EdgeType, PathTypes, path_types
from linker_spark.evidence.paths import Evidence, first_of_each_pair, pair_keys
from linker_spark.evidence.sources import Sources
from linker_spark.evidence.wording import readable_type
from linker_spark.models.base import Verdicts
from linker_spark.search.layers import accepted_paths
from linker_spark.search.settings import Found, SearchSettings
from linker_spark.steps import split_step

LISTED = "listed"
SHORTEST = "shortest"
EVERY_RESOURCE = ""
GENEROUS_LENGTH = 16
BLOCKED = "blocked by"
BLOCKER_SEPARATOR = " & "
TOO_LONG = "too long"
NONE_REQUIRED = "no required step"


def search_listed(
    sources: Sources, name: str, pairs: pa.Table, types: frozenset[str], max_length: int
) -> Found:
    """For each pair, one shortest path of those types in the named graph."""
    return sources.search(name, pairs, _listed_settings(sources, name, types, max_length))


def _listed_settings(sources: Sources, name: str, types: frozenset[str], max_length: int) -> SearchSettings:
    settings = sources.by_name[name].search_settings
    return replace(settings, max_length=max_length, edge_types=types, witness_only=True)


def accepted_in_layers(sources: Sources, name: str, layers: pa.Table, types: frozenset[str]) -> pa.Table:
    own = layers.filter(pc.equal(layers["resource"], scalar(name)))
    return accepted_paths(own, types, sources.by_name[name].search_settings.require)


@dataclass(frozen=True)
class Matcher:
    types: frozenset[EdgeType]
    match: str
    max_lengths: Mapping[str, int]

    def types_in(self, name: str) -> frozenset[str]:
        return frozenset(
            edge_type for resource, edge_type in self.types if resource in (name, EVERY_RESOURCE)
        )

    def accepts(self, evidence: Evidence) -> np.ndarray:
        sources = evidence.sources
        if self.match == SHORTEST or not sources.are_plain_indexes:
            return _has_row(self._accepted(evidence)[0], len(evidence))
        accepted = np.zeros(len(evidence), bool)
        for name in sources.graph_names:  # spelling out the paths would take most of a single query's time
            settings = _listed_settings(sources, name, self.types_in(name), self.max_length(name))
            accepted |= sources.searcher(name).connects(evidence.pairs, settings)
        return accepted

    def witnesses(self, evidence: Evidence) -> pa.Table:
        """The shortest accepted path of each pair that has one."""
        return _shortest(self._accepted(evidence)[0])

    def verdicts(self, evidence: Evidence) -> Verdicts:
        accepted, statuses = self._accepted(evidence)
        labels = _has_row(accepted, len(evidence))
        rejected = np.flatnonzero(~labels)
        # A detour through a required edge would explain nothing.
        rest = evidence.take(rejected).unrestricted().thinned(self._least_blocked)
        reasons: list[str | None] = [None] * len(evidence)
        nearest = self._nearest(rest)
        for pair, reason in zip(
            rejected[to_numpy(nearest["pair"])], self._reasons(rest, nearest, evidence.sources), strict=True
        ):
            reasons[pair] = reason
        statuses = statuses.filter(from_numpy(labels[to_numpy(statuses["pair"])]))
        return Verdicts(
            labels.astype(int),
            witnesses=pa.concat_tables(
                [_shortest(accepted), _renumbered(nearest.drop_columns("row"), rejected)]
            ),
            reasons=reasons,
            statuses=pa.concat_tables([statuses, _renumbered(rest.statuses, rejected)]),
        )

    def _accepted(self, evidence: Evidence) -> tuple[pa.Table, pa.Table]:
        """Accepted paths, and the statuses of the searches behind them."""
        sources = evidence.sources
        if self.match == SHORTEST:
            return self._accepted_as_stored(evidence), evidence.statuses
        searches = [
            search_listed(sources, name, evidence.pairs, self.types_in(name), self.max_length(name))
            for name in sources.graph_names
            if self.types_in(name)
        ]
        paths, statuses = (
            [evidence.numbered(pa.concat_tables([pa.Table.from_batches([], schema), *tables]))]
            for schema, tables in (
                (schemas.PATHS, [found.paths for found in searches]),
                (schemas.PAIRS, [found.pairs for found in searches]),
            )
        )
        if corpora := [name for name in sources.by_name if name not in sources.graph_names]:
            stored = self._accepted_as_stored(evidence)
            paths.append(stored.filter(pc.is_in(stored["resource"], strings(corpora))))
        return pa.concat_tables(paths), statuses[0]

    def _accepted_as_stored(self, evidence: Evidence) -> pa.Table:
        passing = evidence.types.count(self._unlisted(evidence.types)) == 0
        if self.match == SHORTEST:
            passing |= evidence.types.synonymous
        accepted = [evidence.paths.filter(from_numpy(passing))]
        layers = evidence.found.layers
        for name in layers["resource"].unique().to_pylist():
            own = accepted_in_layers(evidence.sources, name, layers, self.types_in(name))
            accepted.append(evidence.numbered(own))
        return pa.concat_tables(accepted)

    def max_length(self, name: str) -> int:
        return self.max_lengths.get(name, GENEROUS_LENGTH)

    def _unlisted(self, types: PathTypes) -> np.ndarray:
        unlisted = [self.types.isdisjoint([(r, t), (EVERY_RESOURCE, t)]) for r, t in types.vocabulary]
        return np.array(unlisted, bool)

    def _least_blocked(self, found: Found) -> Found:
        """Of a pair's paths in a resource, which may be hundreds, the one that `_nearest` could choose."""
        types, paths = path_types(found.paths), found.paths
        keys = pc.binary_join_element_wise(paths["resource"], pair_keys(paths), scalar("\t"))
        group, rows = to_numpy(whole(keys).dictionary_encode().indices), np.arange(len(paths))
        rows = _lowest(group, rows, types.count(self._unlisted(types)))
        rows = _lowest(group, rows, types.lengths[rows])
        alphabetical = np.argsort(np.argsort([edge_type for _, edge_type in types.vocabulary]))
        for position in range(types.lengths.max(initial=0)):
            step = np.minimum(position, types.lengths[rows] - 1).clip(0)
            rows = _lowest(group, rows, alphabetical[types.type[np.searchsorted(types.path, rows) + step]])
        return replace(found, paths=paths.take(from_numpy(rows)))

    def _nearest(self, evidence: Evidence) -> pa.Table:
        """Each pair's path with the fewest unlisted steps, and its `row` in the evidence."""
        rows = evidence.paths.append_column("row", from_numpy(np.arange(len(evidence.paths))))
        return first_of_each_pair(
            rows, evidence.types.count(self._unlisted(evidence.types)), evidence.types.lengths
        )

    def _reasons(self, evidence: Evidence, nearest: pa.Table, sources: Sources) -> list[str]:
        types, unlisted = evidence.types, self._unlisted(evidence.types)
        names = [readable_type(step, evidence.sources.type_names(name)) for name, step in types.vocabulary]
        rows = to_numpy(nearest["row"])
        blocking = unlisted[types.type] & np.isin(types.path, rows)
        blockers: dict[int, dict[str, None]] = {}
        for row, number in zip(types.path[blocking].tolist(), types.type[blocking].tolist(), strict=True):
            blockers.setdefault(row, {})[names[number]] = None
        return [
            f"{BLOCKED} {BLOCKER_SEPARATOR.join(blockers[row])}"
            if row in blockers
            else self._unblocked_reason(sources, name, steps)
            for row, name, steps in zip(
                rows.tolist(), nearest["resource"].to_pylist(), nearest["steps"].to_pylist(), strict=True
            )
        ]

    def _unblocked_reason(self, sources: Sources, name: str, steps: list[str]) -> str:
        required = sources.by_name[name].settings.get("require")
        if required is None or any(split_step(step)[0] in required for step in steps):
            return f"{TOO_LONG}: the model allows {self.max_length(name)} steps in {name}"
        names = " or ".join(sources.type_names(name).get(key, key) for key in required)
        return f"{NONE_REQUIRED}: {names or f'{name} has none'}"


def _lowest(group: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Those of the rows whose value is the lowest in their group."""
    lowest = np.full(group.max(initial=0) + 1, values.max(initial=0))
    np.minimum.at(lowest, group[rows], values)
    return rows[values == lowest[group[rows]]]


def _has_row(table: pa.Table, pairs: int) -> np.ndarray:
    return np.bincount(to_numpy(table["pair"]), minlength=pairs) > 0


def _shortest(paths: pa.Table) -> pa.Table:
    return first_of_each_pair(paths, to_numpy(pc.list_value_length(paths["steps"])))


def _renumbered(table: pa.Table, numbers: np.ndarray) -> pa.Table:
    pair = from_numpy(numbers[to_numpy(table["pair"])].astype(np.int32))
    return table.set_column(table.column_names.index("pair"), "pair", pair)
