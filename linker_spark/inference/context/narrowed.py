"""Sources in which some terms start only from chosen concepts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from typing import Any

import pyarrow as pa

from linker_spark import schemas, steps
from linker_spark.evidence.sources import Sources
from linker_spark.inference.context.senses import Sense, choose_senses
from linker_spark.io.provenance import GRAPH
from linker_spark.search.settings import FOUND_TABLES, Found, SearchSettings, Thinning, keep_all
from linker_spark.terms import CONCEPT_PREFIX

Reading = tuple[tuple[Sense, ...], ...]  # a term's chosen concepts in each graph; none means all
Row = dict[str, Any]
_PAIR = pa.schema({"x": pa.string(), "y": pa.string()})


@dataclass(frozen=True)
class Batch:
    """Rows in which each x has one reading."""

    rows: list[int]
    sources: "Narrowed"


def batches(sources: Sources, xs: Sequence[str], sentences: Sequence[str | None]) -> Iterator[Batch]:
    @cache
    def read(x: str, sentence: str) -> Reading:
        return tuple(
            choose_senses(sources.searcher(name), x, sentence, sources.by_name[name].search_settings)
            if sentence
            else ()
            for name in sources.graph_names
        )

    numbers: dict[str, dict[Reading, int]] = defaultdict(dict)
    rows: dict[int, list[int]] = defaultdict(list)
    readings: dict[int, dict[str, Reading]] = defaultdict(dict)
    for row, (x, sentence) in enumerate(zip(xs, sentences, strict=True)):
        reading = read(x, sentence or "")
        number = numbers[x].setdefault(reading, len(numbers[x]))
        rows[number].append(row)
        readings[number][x] = reading
    return (Batch(rows[number], Narrowed(sources, readings[number])) for number in rows)


class Narrowed(Sources):
    def __init__(self, sources: Sources, readings: dict[str, Reading]) -> None:
        # Stored paths start from every concept of a term, so graphs are searched anew.
        own = [replace(s, stored=None) if s.resource.kind == GRAPH else s for s in sources.by_name.values()]
        super().__init__(own, sources.scratch)
        self._readings = readings

    @property
    def are_plain_indexes(self) -> bool:
        return False

    def sense_names(self, x: str) -> str | None:
        return " | ".join(sense.name for senses in self._readings[x] for sense in senses) or None

    def chosen_concepts(self, name: str, x: str) -> set[str]:
        return {sense.key for sense in self._readings[x][self.graph_names.index(name)]}

    def search(
        self, name: str, pairs: pa.Table, settings: SearchSettings, thin: Thinning = keep_all
    ) -> Found:
        """Searches from each chosen concept, and puts the term's own step in front."""
        graph, plain, starts = self.graph_names.index(name), [], {}
        for pair in pairs.to_pylist():
            senses = self._readings[pair["x"]][graph]
            if senses and settings.max_length > 1 and pair["y"] not in (pair["x"], *map(_query, senses)):
                starts[pair["x"], pair["y"]] = senses
            else:
                plain.append(pair)
        asked = sorted({(_query(sense), y) for (_, y), senses in starts.items() for sense in senses})
        shorter = replace(settings, max_length=max(1, settings.max_length - 1))
        onward = super().search(
            name, pa.Table.from_pylist([{"x": x, "y": y} for x, y in asked], _PAIR), shorter
        )
        paths, statuses, layers = (_by_pair(getattr(onward, table)) for table in FOUND_TABLES)

        rows: dict[str, list[Row]] = {table: [] for table in FOUND_TABLES}
        for (x, y), senses in starts.items():
            own = [
                (sense, path)
                for sense in senses
                for path in _extended(x, sense, paths[_query(sense), y], settings)
            ]
            length = min((len(path["steps"]) for _, path in own), default=0)
            shortest = [(sense, path) for sense, path in own if len(path["steps"]) == length]
            rows["paths"] += _merged([path for _, path in shortest])[: 1 if settings.witness_only else None]
            edges = [
                edge for sense in dict(shortest) for edge in _deepened(x, sense, layers[_query(sense), y])
            ]
            rows["layers"] += edges
            [status] = statuses[_query(senses[0]), y]
            outcome = schemas.FOUND if own else status["status"].replace(schemas.FOUND, schemas.NO_PATH)
            rows["pairs"].append(
                status | {"x": x, "status": outcome, "x_matched": senses[0].matched, "layered": bool(edges)}
            )
        narrowed = Found(
            *(pa.Table.from_pylist(rows[table], schema) for table, schema in FOUND_TABLES.items())
        )
        return thin(
            Found.concat([super().search(name, pa.Table.from_pylist(plain, _PAIR), settings), narrowed])
        )


def _query(sense: Sense) -> str:
    return CONCEPT_PREFIX + sense.key


def _by_pair(table: pa.Table) -> dict[tuple[str, str], list[Row]]:
    rows = defaultdict(list)
    for row in table.to_pylist():
        rows[row["x"], row["y"]].append(row)
    return rows


def _extended(x: str, sense: Sense, paths: list[Row], settings: SearchSettings) -> Iterator[Row]:
    for step, path in product(sense.steps, paths):
        is_listed = settings.edge_types is None or steps.FIRST_MARK + step in settings.edge_types
        # A path back through the term would start from its other concepts after all.
        if is_listed and (sense.matched or x) not in path["via"]:
            front = {"steps": step, "via": sense.key, "via_names": sense.name}
            yield path | {"x": x} | {column: [first, *path[column]] for column, first in front.items()}


def _deepened(x: str, sense: Sense, edges: list[Row]) -> Iterator[Row]:
    first = {"x": x, "depth": 0, "src": x, "dst": sense.key, "dst_name": sense.name, "naming": True}
    yield from (edge | first | {"step": step} for edge in edges[:1] for step in sense.steps)
    yield from (edge | {"x": x, "depth": edge["depth"] + 1} for edge in edges)


def _merged(paths: list[Row]) -> list[Row]:
    """One row for each sequence of steps."""
    merged: dict[tuple[str, ...], Row] = {}
    for path in sorted(paths, key=lambda path: (path["steps"], path["via"])):
        row = merged.setdefault(tuple(path["steps"]), path | {"count": 0})
        row["count"] = min(row["count"] + path["count"], 2**63 - 1)
    return list(merged.values())
