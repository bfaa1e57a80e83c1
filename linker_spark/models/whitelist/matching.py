"""Whether a whitelist accepts a pair, by which path, and if not then why."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.arrays import first_rows, from_numpy, scalar, strings, take_or_null, to_numpy, whole
from linker_spark.evidence.path_types import EdgeType, PathTypes, path_types
from linker_spark.evidence.paths import Evidence, first_of_each_pair, pair_keys
from linker_spark.evidence.sources import Request, Sources
from linker_spark.evidence.wording import readable_type
from linker_spark.models.base import Predictions
from linker_spark.models.causes import Cause
from linker_spark.search.layers import accepted_paths
from linker_spark.search.settings import Found, SearchSettings
from linker_spark.steps import split_step
from linker_spark.terms import names_concept

LISTED = "listed"
SHORTEST = "shortest"
EVERY_RESOURCE = ""
GENEROUS_LENGTH = 16


def length_by_name(paths: pa.Table) -> np.ndarray:
    """How many steps each path would have if both its ends were terms."""
    lengths = to_numpy(pc.list_value_length(paths["steps"]))
    return lengths + to_numpy(names_concept(paths["x"])) + to_numpy(names_concept(paths["y"]))


def accepted_in_layers(sources: Sources, name: str, layers: pa.Table, types: frozenset[str]) -> pa.Table:
    """A listed path of each pair that has too many paths to store them one by one."""
    own = layers.filter(pc.equal(layers["resource"], scalar(name)))
    return accepted_paths(own, types, sources.by_name[name].search_settings.require)


@dataclass(frozen=True)
class Matcher:
    """Applies a whitelist to pairs."""

    types: frozenset[EdgeType]
    match: str
    max_lengths: Mapping[str, int]

    def types_in(self, name: str) -> frozenset[str]:
        """The types that are listed for the named resource."""
        return frozenset(
            edge_type for resource, edge_type in self.types if resource in (name, EVERY_RESOURCE)
        )

    def accepts(self, evidence: Evidence) -> np.ndarray:
        """Whether each pair is accepted."""
        sources = evidence.sources
        has_keys = self._limits and any(names_concept(whole(evidence.pairs[end])).true_count for end in "xy")
        if self.match == SHORTEST or has_keys or not sources.are_plain_indexes:
            return _has_row(self._accepted(evidence)[0], len(evidence))
        accepted = np.zeros(len(evidence), bool)
        for name in sources.graph_names:  # spelling out the paths would take most of a single query's time
            accepted |= sources.searcher(name).connects(evidence.pairs, self._settings(sources, name))
        return accepted

    def requests(self, sources: Sources) -> list[Request]:
        """The searches that it makes besides the ordinary one."""
        names = filter(self.types_in, sources.graph_names if self.match == LISTED else [])
        return [Request.of(name, self._settings(sources, name)) for name in names]

    def witnesses(self, evidence: Evidence) -> pa.Table:
        """The shortest accepted path of each pair that has one."""
        return _shortest(self._accepted(self._thinned(evidence))[0])

    def predict(self, evidence: Evidence) -> Predictions:
        """Each pair's label, with its witness, or else with the nearest path and what blocks that."""
        evidence = self._thinned(evidence)
        accepted, statuses = self._accepted(evidence)
        labels = _has_row(accepted, len(evidence))
        rejected = np.flatnonzero(~labels)
        # A way round through a required edge would explain nothing.
        rest = evidence.take(rejected).unrestricted().thinned(self.least_blocked)
        nearest = self._nearest(rest)
        reasons, causes = self._reasons(nearest, evidence.sources)
        nearest = _renumbered(nearest, rejected)
        rows = first_rows(to_numpy(nearest["pair"]), len(evidence))
        statuses = statuses.filter(from_numpy(labels[to_numpy(statuses["pair"])]))
        return Predictions(
            labels.astype(int),
            witnesses=pa.concat_tables([_shortest(accepted), nearest]),
            reasons=take_or_null(reasons, rows),
            statuses=pa.concat_tables([statuses, _renumbered(rest.statuses, rejected)]),
            causes=np.append(causes, Cause.SCORED_LOW)[rows],
        )

    def least_blocked(self, found: Found) -> Found:
        """Of a pair's paths in a resource, which may be thousands, the only one that an answer could show."""
        paths = found.paths
        keys = pc.binary_join_element_wise(paths["resource"], pair_keys(paths), scalar("\t"))
        encoded = whole(keys).dictionary_encode()
        if len(encoded.dictionary) == len(paths):
            return found
        types, group, rows = path_types(paths), to_numpy(encoded.indices), np.arange(len(paths))
        rows = _lowest(group, rows, self._blocked_steps(types))
        rows = _lowest(group, rows, types.lengths[rows])
        alphabetical = np.argsort(np.argsort([edge_type for _, edge_type in types.vocabulary]))
        starts = np.searchsorted(types.path, np.arange(len(paths)))
        for position in range(types.lengths.max(initial=0)):
            step = np.minimum(position, types.lengths[rows] - 1).clip(0)
            rows = _lowest(group, rows, alphabetical[types.type[starts[rows] + step]])
        return replace(found, paths=paths.take(from_numpy(rows)))

    def _settings(self, sources: Sources, name: str) -> SearchSettings:
        settings = sources.by_name[name].search_settings
        return replace(
            settings, max_length=self.max_length(name), edge_types=self.types_in(name), witness_only=True
        )

    def _thinned(self, evidence: Evidence) -> Evidence:
        reads_all_paths = self.match == SHORTEST or len(evidence.sources.graph_names) < len(
            evidence.sources.by_name
        )
        return evidence.thinned(self.least_blocked) if reads_all_paths else evidence

    def _blocked_steps(self, types: PathTypes) -> np.ndarray:
        blocked = types.count(self._unlisted(types))
        return blocked * ~types.synonymous if self.match == SHORTEST else blocked

    def _accepted(self, evidence: Evidence) -> tuple[pa.Table, pa.Table]:
        """Accepted paths, and the statuses of the searches behind them."""
        sources = evidence.sources
        if self.match == SHORTEST:
            return self._accepted_as_stored(evidence), evidence.statuses
        searches = [sources.search(own.name, evidence.pairs, own.settings) for own in self.requests(sources)]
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
        accepted = pa.concat_tables(paths)
        for name, limit in self._limits.items():  # a path from a key meets the limit that it would by name
            too_long = to_numpy(pc.equal(accepted["resource"], scalar(name))) & (
                length_by_name(accepted) > limit
            )
            accepted = accepted.filter(from_numpy(~too_long))
        return accepted, statuses[0]

    @property
    def _limits(self) -> dict[str, int]:
        return {name: limit for name, limit in self.max_lengths.items() if limit < GENEROUS_LENGTH}

    def _accepted_as_stored(self, evidence: Evidence) -> pa.Table:
        accepted = [evidence.paths.filter(from_numpy(self._blocked_steps(evidence.types) == 0))]
        layers = evidence.found.layers
        for name in layers["resource"].unique().to_pylist():
            own = accepted_in_layers(evidence.sources, name, layers, self.types_in(name))
            accepted.append(evidence.numbered(own))
        return pa.concat_tables(accepted)

    def max_length(self, name: str) -> int:
        """The most steps of a listed path in the named graph."""
        return self.max_lengths.get(name, GENEROUS_LENGTH)

    def _unlisted(self, types: PathTypes) -> np.ndarray:
        unlisted = [self.types.isdisjoint([(r, t), (EVERY_RESOURCE, t)]) for r, t in types.vocabulary]
        return np.array(unlisted, bool)

    def _nearest(self, evidence: Evidence) -> pa.Table:
        """Each pair's path with the fewest unlisted steps."""
        if len(evidence.sources.by_name) == 1:  # thinning has left one a pair
            return evidence.paths
        return first_of_each_pair(evidence.paths, self._blocked_steps(evidence.types), evidence.types.lengths)

    def _reasons(self, paths: pa.Table, sources: Sources) -> tuple[pa.Array, np.ndarray]:
        """Why each path is not accepted: in words, and as a `Cause`."""
        types = path_types(paths)
        readable = [readable_type(step, sources.type_names(name)) for name, step in types.vocabulary]
        names = strings(readable).dictionary_encode()
        blocking = self._unlisted(types)[types.type]
        path, name = types.path[blocking], to_numpy(names.indices)[types.type[blocking]]
        firsts = np.sort(np.unique(path * len(readable) + name, return_index=True)[1])
        counts = np.bincount(path[firsts], minlength=len(paths))
        offsets = from_numpy(np.concatenate([[0], counts.cumsum()]).astype(np.int32))
        blockers = pa.ListArray.from_arrays(offsets, names.dictionary.take(from_numpy(name[firsts])))
        reasons = pc.binary_join_element_wise(
            scalar("blocked by"), pc.binary_join(blockers, scalar(" & ")), scalar(" ")
        )
        causes = np.where(counts > 1, Cause.SEVERAL_TYPES_SHORT, Cause.ONE_TYPE_SHORT)
        unblocked = paths.select(["resource", "steps"]).filter(from_numpy(counts == 0)).to_pylist()
        others = [self._unblocked_reason(sources, own["resource"], own["steps"]) for own in unblocked]
        causes[counts == 0] = [cause for cause, _ in others]
        return pc.replace_with_mask(
            reasons, from_numpy(counts == 0), strings([text for _, text in others])
        ), causes

    def _unblocked_reason(self, sources: Sources, name: str, steps: list[str]) -> tuple[Cause, str]:
        required = sources.by_name[name].settings.get("require")
        if required is None or any(split_step(step)[0] in required for step in steps):
            return Cause.TOO_LONG, f"too long: the model allows {self.max_length(name)} steps in {name}"
        names = " or ".join(sources.type_names(name).get(key, key) for key in required)
        return Cause.NONE_REQUIRED, f"no required step: {names or f'{name} has none'}"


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
