"""What the groups keep between rounds, and where it lies in the scratch folder."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linker_spark.io.storage import Location
from linker_spark.search.job import SearchJob
from linker_spark.search.kernel.search import Rules, make_rules
from linker_spark.search.kernel.step_codes import StepCodes

EDGE = np.dtype([("src", np.int64), ("dst", np.int64), ("type", np.int32)])

# A node's list has two halves, its edges out and its edges in. Shifted left by a side, X or Y, these stand
# for as much of that half as a walk from that side may take.
OUT, IN = 0b0001, 0b0100
HELD = np.dtype([("search", np.int32), ("node", np.int64), ("halves", np.uint8)])

# The columns of the open pairs, after the queries of X and Y. No path is as short as RULED_OUT, and the
# group holds every path up to COVERED. From each side, it holds whole lists to the depth DEPTH + side.
SEARCH, RULED_OUT, COVERED, DEPTH = 2, 3, 4, 5
PAIR_COLUMNS = 7


class Limits(NamedTuple):
    """They decide what a search costs, never what it finds."""

    small_frontier: int = 2_000  # in edges; its lists are fetched or read in case they are needed
    dear_frontier: int = 20_000  # in edges; it is tested for a meeting before its lists are fetched
    group_edges: int = 8_000_000  # past this, a group's later pairs wait
    band_requests: int = 4_000_000  # that a task of a scan holds


class GroupState(NamedTuple):
    """What a group starts a round with, beside the edges that it asked for."""

    pairs: np.ndarray
    held: np.ndarray  # of HELD: the lists that are whole once those edges have come
    edges: np.ndarray
    unnamed: np.ndarray  # the nodes on the paths found so far

    @classmethod
    def read(cls, file: Location) -> "GroupState":
        """What `write` wrote."""
        return cls(**np.load(io.BytesIO(file.read_bytes())))

    def write(self, file: Location) -> None:
        """As one file."""
        arrays = io.BytesIO()
        np.savez(arrays, **self._asdict())
        with file.create() as stream:
            stream.write(arrays.getbuffer())


class Report(NamedTuple):
    """A group's word to the driver. With no open pairs, its requests are for names."""

    open_pairs: int
    requests: int


@dataclass(frozen=True)
class Workspace:
    """One search by joins, as each of its tasks receives it."""

    job: SearchJob
    limits: Limits

    @cached_property
    def codes(self) -> StepCodes:
        """The graph's steps as numbers."""
        return StepCodes(self.job.graph.edge_types)

    @cached_property
    def rules(self) -> list[Rules]:
        """Those of each search."""
        return [make_rules(self.codes, search) for search in self.job.searches]

    @cached_property
    def sides(self) -> np.ndarray:
        """For each search and step, bit X or Y if a walk from that side may take it."""
        steps, rows = np.arange(len(self.codes.written)), []
        for rules in self.rules:
            # A term's concepts are needed to tell whether it shares one.
            names = rules.naming & (steps % 2 == 0) & (not rules.same_concept)
            usable = rules.allowed != 0
            rows.append((usable | names) + 2 * (usable[steps ^ 1] | names))
        return np.array(rows, np.uint8)

    def folder(self, name: str) -> Location:
        """For what outlasts a round."""
        return self.job.scratch / name

    def round(self, number: int) -> Location:
        """For the `states` and `requests` that the round starts from."""
        return self.job.scratch / f"round-{number}"
