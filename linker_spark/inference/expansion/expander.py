"""Lists what a whitelist infers for some terms.

A walk from each term proposes pairs, and the matcher behind `predict` decides them, so the two agree.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from linker_spark import steps
from linker_spark.arrays import strings
from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence, distinct
from linker_spark.evidence.sources import Sources
from linker_spark.evidence.wording import readable_paths
from linker_spark.inference.overrides import Overrides
from linker_spark.models.whitelist.matching import SHORTEST, Matcher
from linker_spark.search.reach import reachable_terms
from linker_spark.search.settings import SearchSettings

_TEXTS = pa.list_(pa.string())
INFERRED = pa.schema(
    {
        "x": pa.string(),
        "y": pa.string(),
        "resource": pa.string(),
        "path": pa.string(),
        "steps": _TEXTS,
        "via": _TEXTS,
    }
)
_PAIRS_AT_ONCE = 100_000
_NODES_SAMPLED = 20_000
_TERMS_SAMPLED = 200
_LARGEST_TYPICAL_SHARE = 0.05
_FEW_TERMS = 1000


@dataclass(frozen=True)
class Expander:
    """A whitelist, ready to be walked from one side of its pairs."""

    matcher: Matcher
    sources: Sources
    overrides: Overrides
    side: int  # of the given terms: 0 for x, 1 for y

    def infer(self, given: pa.Array) -> Iterator[pa.Table]:
        """`INFERRED` rows, a table at a time. An overridden pair has no path."""
        proposed = self._proposed(given)
        fixed = self.overrides.classes(proposed)
        forced, proposed = proposed.filter(fixed == 1), proposed.filter(fixed < 0)
        for start in range(0, len(proposed), _PAIRS_AT_ONCE):
            paths = self.matcher.witnesses(Evidence(proposed.slice(start, _PAIRS_AT_ONCE), self.sources))
            readable = readable_paths(paths, self.sources.type_names)
            columns = [
                paths["x"],
                paths["y"],
                paths["resource"],
                readable,
                paths["steps"],
                paths["via_names"],
            ]
            yield pa.table(columns, INFERRED)
        yield pa.Table.from_pylist(forced.to_pylist(), INFERRED)

    def unknown(self, given: pa.Array) -> list[str]:
        """The terms that no graph has."""
        known = np.zeros(len(given), bool)
        for name, source in self.sources.by_name.items():
            asked = pa.Table.from_arrays([given, given], ["x", "y"])
            ends = self.sources.searcher(name).find_ends(asked, source.search_settings)
            known |= (np.diff(ends.offsets) > 0)[ends.pairs[:, 0]]
        return given.filter(~known).to_pylist()

    def typical_reach(self, name: str, rng: np.random.Generator) -> float:
        """How many terms of the graph one of them leads to, on average. Refuses if that is most of them."""
        index = self.sources.searcher(name).index
        count = len(index.adjacency.offsets) - 1
        nodes = rng.choice(count, min(count, _NODES_SAMPLED), replace=False)
        drawn = nodes[index.are_terms(nodes)]
        terms = round(len(drawn) / max(len(nodes), 1) * count)
        sample = index.terms_of(drawn[:_TERMS_SAMPLED]).unique()
        most, reached = max(_FEW_TERMS, _LARGEST_TYPICAL_SHARE * terms), 0
        for owners, _ in reachable_terms(
            self.sources.searcher(name), sample, self.side, self._settings(name)
        ):
            reached += len(owners)
            if reached > most * len(sample):
                raise LinkerError(
                    f"This whitelist joins a typical term of {name} to over {most:,.0f} of its "
                    f"{terms:,} or so terms, so it would list nearly every pair. It probably lists an edge "
                    "type in both directions, or a term's edges in mid-path. Remove those lines."
                )
        return reached / max(len(sample), 1)

    def _proposed(self, given: pa.Array) -> pa.Table:
        own, others = [given], [given]  # equal terms need no graph
        for name in self.sources.graph_names:
            searcher = self.sources.searcher(name)
            for owners, terms in reachable_terms(searcher, given, self.side, self._settings(name)):
                own.append(given.take(owners))
                others.append(terms)
        if self.overrides.fixed:
            partners = self.overrides.partners(given, self.side)
            own.append(strings([term for term, _ in partners]))
            others.append(strings([partner for _, partner in partners]))
        ends = pa.concat_arrays(own), pa.concat_arrays(others)
        return distinct(ends[self.side], ends[1 - self.side])[0]

    def _settings(self, name: str) -> SearchSettings:
        settings, types = self.sources.by_name[name].search_settings, self.matcher.types_in(name)
        if self.matcher.match != SHORTEST:
            return replace(settings, max_length=self.matcher.max_length(name), edge_types=types)
        edge_types = self.sources.graph(name).edge_types
        for key in edge_types["key"].filter(edge_types["naming"]).to_pylist():  # synonyms are always accepted
            types |= {steps.FIRST_MARK + steps.forward(key), steps.backward(key) + steps.LAST_MARK}
        return replace(settings, edge_types=types)
