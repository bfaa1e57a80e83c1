"""One group's task in a round: settle the pairs that it can, and ask for what the others need."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, to_numpy
from linker_spark.graph.adjacency import distinct
from linker_spark.search.ends import CANDIDATES, find_ends
from linker_spark.search.joins import layout as tables
from linker_spark.search.joins.layout import EXPAND, KINDS, Layout
from linker_spark.search.joins.planner import WAITING, Plan, plan_round
from linker_spark.search.joins.subgraph import Subgraph
from linker_spark.search.kernel.edge_filter import make_usable
from linker_spark.search.kernel.frontiers import X, Y, make_balls
from linker_spark.search.kernel.search import Kernel, Queries, make_rules
from linker_spark.search.kernel.step_codes import StepCodes
from linker_spark.search.stored import write_part
from linker_spark.search.tabulate import numbered_nodes, tabulate


@dataclass(frozen=True)
class Report:
    group: int
    open_pairs: int
    requests: list[int]  # rows of each kind


def advance(layout: Layout, number: int, group: int) -> Report:
    layout.job.check_shared()
    return _GroupRound(layout, number, group).run()


class _GroupRound:
    def __init__(self, layout: Layout, number: int, group: int) -> None:
        self.layout, self.number, self.group = layout, number, group
        self.settings = layout.job.searches[0]
        self.codes = StepCodes(layout.job.graph.edge_types)
        self.rules = make_rules(self.codes, self.settings)
        self.pairs = self._read("open", tables.OPEN_PAIRS)
        candidates = layout.shared("candidates").read_table(CANDIDATES)
        self.ends = find_ends(
            self.pairs, lambda _: candidates, self.settings.exact_terms, self.settings.word_forms
        )

        complete = self._read("complete", tables.COMPLETE)
        fetched = (layout.round(number) / "fetched" / f"group={group}").read_table(tables.LIST_ENTRIES)
        entries = pa.concat_tables([self._read("lists", tables.LIST_ENTRIES), fetched])
        complete_ids = to_numpy(complete["node"])
        self.graph = Subgraph(entries, [self.ends.nodes, complete_ids], len(layout.job.graph.edge_types))
        self.complete = np.zeros(len(self.graph.ids), np.uint8)
        self.complete[self.graph.number(complete_ids)] = to_numpy(complete["sides"])
        self.queries = Queries(
            self.ends.offsets, self.graph.number(self.ends.nodes), self.ends.is_term, self.ends.pairs
        )
        self.kernel = Kernel(self.graph.adjacency, len(self.codes.written))
        self.pieces = 0

    def run(self) -> Report:
        covered, ruled_out = to_numpy(self.pairs["covered"]), to_numpy(self.pairs["ruled_out"])
        covered[self.ends.pairs[:, X] == self.ends.pairs[:, Y]] = self.settings.max_length
        is_open = np.ones(len(self.pairs), bool)
        is_open[self._settle(np.flatnonzero(covered > ruled_out), covered)] = False
        rows = np.flatnonzero(is_open)

        plan = self._plan(rows, np.maximum(covered, ruled_out)[rows])
        self._settle(rows[plan.decidable], np.full(len(self.pairs), self.settings.max_length))
        waiting = self.pairs.take(from_numpy(rows)).select(["x", "y", "bit"])
        for name, values in (("ruled_out", plan.ruled_out), ("covered", plan.covered)):
            waiting = waiting.append_column(name, from_numpy(values))
        waiting = waiting.filter(from_numpy(~plan.decidable))
        self._write("open", waiting)
        self._write_held(plan)
        return Report(self.group, len(waiting), self._write_requests(plan))

    def _settle(self, rows: np.ndarray, covered: np.ndarray) -> np.ndarray:
        """Searches these pairs, stores the results that are final, and returns their rows."""
        ends = replace(self.ends, pairs=self.ends.pairs[rows])
        is_final = covered[rows] == self.settings.max_length
        for piece in self.kernel.search(self.queries._replace(pairs=ends.pairs), self.rules, covered[rows]):
            final = is_final[piece.pairs.start : piece.pairs.stop]
            final |= piece.lengths >= 0
            if final.any():
                found = tabulate(piece, ends, self.codes, self.layout.job.graph.name, self.graph.ids)
                name = f"{self.number:03}-{self.pieces:04}"
                settled = replace(found, pairs=found.pairs.filter(from_numpy(final)))
                write_part(self.layout.shared("settled") / str(self.group), name, settled)
                unnamed = pa.Table.from_arrays([from_numpy(distinct(numbered_nodes(found)))], ["id"])
                (self.layout.shared("unnamed") / f"group={self.group}" / f"{name}.parquet").write_table(
                    unnamed
                )
                self.pieces += 1
        return rows[is_final]

    def _plan(self, rows: np.ndarray, ruled_out: np.ndarray) -> Plan:
        nodes, limits = len(self.graph.ids), self.layout.limits
        plan = Plan(
            self.complete,
            self._estimates(),
            to_numpy(self.pairs["bit"])[rows],
            ruled_out,
            np.full(len(rows), WAITING),
            np.zeros(len(rows), bool),
            np.zeros((KINDS, 2, nodes), np.int64),
            np.zeros(nodes, bool),
        )
        queries = self.queries._replace(pairs=self.queries.pairs[rows])
        usable = make_usable(self.graph.adjacency, self.rules.allowed)
        plan_round(
            self.graph.adjacency, usable, queries, self.rules, make_balls(nodes), make_balls(nodes), plan,
            self.settings.max_length, limits.cheap_frontier, limits.per_group,
        )  # fmt: skip
        return plan

    def _estimates(self) -> np.ndarray:
        counts = self.layout.job.graph.manifest["counts"]
        estimates = np.full((2, len(self.graph.ids)), 2 * counts["edges"] // counts["nodes"] + 1)
        hubs = self.layout.shared("hubs").read_table(tables.HUBS)
        _, held, rows = np.intersect1d(self.graph.ids, to_numpy(hubs["node"]), True, return_indices=True)
        for side, column in ((X, "left"), (Y, "right")):
            estimates[side, held] += to_numpy(hubs[column])[rows]
        return estimates

    def _write_held(self, plan: Plan) -> None:
        """What the next round starts with, once the requests are answered."""
        sides = self.complete * plan.kept
        for side in (X, Y):
            # Without a filter, a list is the same from either side.
            sides[plan.wanted[EXPAND, side] != 0] |= 0b11 if self.rules.allowed.all() else 1 << side
        held = np.flatnonzero(sides)
        columns = [from_numpy(self.graph.ids[held]), from_numpy(sides[held])]
        self._write("complete", pa.Table.from_arrays(columns, schema=tables.COMPLETE))
        self._write("lists", self.graph.lists(plan.kept))

    def _write_requests(self, plan: Plan) -> list[int]:
        kinds, nodes = np.nonzero(plan.wanted[:, X] | plan.wanted[:, Y])
        words = np.full(len(nodes), self.layout.word_and_first_bit(self.group)[0])
        columns = (
            kinds,
            words,
            self.graph.ids[nodes],
            plan.wanted[kinds, X, nodes],
            plan.wanted[kinds, Y, nodes],
        )
        self._write("requests", pa.Table.from_arrays(list(map(from_numpy, columns)), schema=tables.REQUESTS))
        return np.bincount(kinds, minlength=KINDS).tolist()

    def _read(self, table: str, schema: pa.Schema) -> pa.Table:
        return self.layout.of_group(self.number, table, self.group).read_table(schema)

    def _write(self, table: str, rows: pa.Table) -> None:
        self.layout.of_group(self.number + 1, table, self.group).write_table(rows)
