"""One group's task in a round: settle the pairs that it can, and ask for what the others need."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, to_numpy
from linker_spark.graph.adjacency import distinct
from linker_spark.search.joins.exchange import write_requests
from linker_spark.search.joins.nodes import UNNAMED, in_larger_pieces, read_ends, resolve_terms
from linker_spark.search.joins.planner import SPENT_ITEMS, Plan, plan_pairs
from linker_spark.search.joins.scan import HUBS, REQUESTS, edges_of
from linker_spark.search.joins.subgraph import Subgraph
from linker_spark.search.joins.workspace import (
    COVERED,
    EDGE,
    HELD,
    IN,
    OUT,
    RULED_OUT,
    SEARCH,
    GroupState,
    Report,
    Workspace,
)
from linker_spark.search.kernel.frontiers import X, Y, make_balls
from linker_spark.search.kernel.search import Kernel, Queries
from linker_spark.search.settings import Found
from linker_spark.search.stored import write_part
from linker_spark.search.tabulate import numbered_nodes, tabulate


def start(work: Workspace, group: int, candidates: pa.Table) -> Report:
    """Round 0, in which a group has the nodes of its terms and no edges."""
    work.job.check_shared()
    pairs = resolve_terms(work, group, candidates)
    state = GroupState(pairs, np.empty(0, HELD), np.empty(0, EDGE), np.empty(0, np.int64))
    return _GroupRound(work, 0, group, state).run()


def advance(work: Workspace, number: int, group: int, answers: pa.Table) -> Report:
    """A later round, with the edges that the group asked for."""
    work.job.check_shared()
    state = GroupState.read(work.round(number) / "states" / str(group))
    state = state._replace(edges=np.concatenate([state.edges, edges_of(answers)]))
    return _GroupRound(work, number, group, state).run()


class _GroupRound:
    def __init__(self, work: Workspace, number: int, group: int, state: GroupState) -> None:
        self.work, self.number, self.group, self.state = work, number, group, state
        self.ends = ends = read_ends(work, group)
        self.graph = Subgraph(state.edges, [ends.nodes, state.held["node"]], len(work.job.graph.edge_types))
        end_nodes, self.held_nodes = self.graph.other_nodes
        self.queries = Queries(ends.offsets, end_nodes, ends.is_term, ends.pairs)
        self.kernel = Kernel(self.graph.adjacency, len(work.codes.written))
        self.balls = make_balls(len(self.graph.ids)), make_balls(len(self.graph.ids))
        self.hubs = work.folder("hubs.parquet").read_table(HUBS)
        self.spent = np.zeros(SPENT_ITEMS, np.int64)
        # What the next round starts from, gathered from each search.
        self.open_pairs: list[np.ndarray] = []
        self.held: list[np.ndarray] = []
        self.requests: list[pa.Table] = []
        self.kept_halves = np.zeros(len(self.graph.ids), np.uint8)

    def run(self) -> Report:
        work, unnamed = self.work, self.state.unnamed
        searches = np.unique(self.state.pairs[:, SEARCH]).tolist()
        results = (found for search in searches for found in self._advance(search))
        for piece, found in enumerate(in_larger_pieces(results)):
            write_part(work.folder("settled") / str(self.group), f"{self.number:05}-{piece:04}", found)
            unnamed = distinct(np.concatenate([unnamed, numbered_nodes(found)]))
        pairs, folder = np.concatenate(self.open_pairs), work.round(self.number + 1)
        if not len(pairs):
            requests = pa.Table.from_arrays([from_numpy(unnamed)], schema=UNNAMED)
            return Report(0, write_requests(work.folder("unnamed"), self.group, requests))
        state = GroupState(pairs, np.concatenate(self.held), self.graph.edges(self.kept_halves), unnamed)
        state.write(folder / "states" / str(self.group))
        requests = pa.concat_tables(self.requests)
        return Report(len(pairs), write_requests(folder / "requests", self.group, requests))

    def _advance(self, search: int) -> Iterator[Found]:
        """Plans and searches in turn, until each pair is settled, has asked for edges, or must wait."""
        pairs, plan = self.state.pairs[self.state.pairs[:, SEARCH] == search], self._empty_plan(search)
        edge_filter = self.kernel.edge_filter(self.work.rules[search].allowed)
        is_open, rows = np.ones(len(pairs), bool), np.arange(len(pairs))
        ready = rows[pairs[:, COVERED] > pairs[:, RULED_OUT]]
        while len(rows):
            yield from self._search(search, pairs, ready, is_open)
            rows = rows[is_open[rows]]
            planned = pairs[rows]
            is_ready = plan_pairs(
                self.graph.adjacency, edge_filter, self.queries, planned, self.balls, plan, self.work.limits
            )
            pairs[rows] = planned
            rows = ready = rows[is_ready]
        self.open_pairs.append(pairs[is_open])
        self._note_requests(search, plan)

    def _search(
        self, search: int, pairs: np.ndarray, rows: np.ndarray, is_open: np.ndarray
    ) -> Iterator[Found]:
        """Searches those rows as far as they are covered, and yields the results that are final."""
        ends, covered = replace(self.ends, pairs=pairs[rows, :2].astype(np.int32)), pairs[rows, COVERED]
        pairs[rows, RULED_OUT] = covered
        is_last = covered == self.work.job.searches[search].max_length
        queries = self.queries._replace(pairs=ends.pairs)
        for piece in self.kernel.search(queries, self.work.rules[search], covered):
            own = slice(piece.pairs.start, piece.pairs.stop)
            is_final = is_last[own] | (piece.lengths >= 0)
            is_open[rows[own][is_final]] = False
            if is_final.any():
                found = tabulate(piece, ends, self.work.codes, str(search), self.graph.ids)
                yield replace(found, pairs=found.pairs.filter(from_numpy(is_final)))

    def _empty_plan(self, search: int) -> Plan:
        ids, counts = self.graph.ids, self.work.job.graph.manifest["counts"]
        held, own = np.zeros(len(ids), np.uint8), self.state.held["search"] == search
        held[self.held_nodes[own]] = self.state.held["halves"][own]
        average = counts["edges"] // counts["nodes"] + 1
        edges_in = np.full((2, len(ids)), average)
        hubs = self.hubs.filter(from_numpy(to_numpy(self.hubs["search"]) == search))
        _, nodes, rows = np.intersect1d(ids, to_numpy(hubs["node"]), True, return_indices=True)
        for side, column in ((X, "left"), (Y, "right")):
            edges_in[side, nodes] += to_numpy(hubs[column])[rows]
        return Plan(
            held,
            edges_in,
            average,
            counts["nodes"],
            self.work.job.searches[search].max_length,
            np.zeros(len(ids), np.uint8),
            np.zeros((2, len(ids)), np.int64),
            np.zeros(len(ids), bool),
            self.spent,
        )

    def _note_requests(self, search: int, plan: Plan) -> None:
        wanted, kept = plan.wanted, plan.held * plan.kept
        if np.isin(self.work.sides[search], (0b00, 0b11)).all():  # a list is the same from either side
            wanted = ((wanted | wanted >> 1) & (OUT | IN)) * np.uint8(0b11)
        self.kept_halves |= kept
        nodes = np.flatnonzero(kept | wanted)
        held = np.full(len(nodes), search), self.graph.ids[nodes], (kept | wanted)[nodes]
        self.held.append(np.rec.fromarrays(held, HELD))
        nodes = np.flatnonzero(wanted | plan.lanes[X] | plan.lanes[Y])
        columns = np.full(len(nodes), search), self.graph.ids[nodes], wanted[nodes], *plan.lanes[:, nodes]
        self.requests.append(pa.Table.from_arrays(list(map(from_numpy, columns)), schema=REQUESTS))
