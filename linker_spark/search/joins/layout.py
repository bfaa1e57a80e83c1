"""What the driver and the groups pass each other, and where it lies in the scratch folder."""

from dataclasses import dataclass

import pyarrow as pa

from linker_spark.io.storage import Location
from linker_spark.search.job import SearchJob

# What a frontier can ask of the edge table.
EXPAND = 0  # all its edges
TOUCH = 1  # only the edges that reach the opposite frontier
BRIDGE = 2  # also those that reach a neighbour of the opposite frontier
KINDS = 3

WORD_BITS = 64

# `left` and `right` have a bit for each lane that holds the node in an x or a y frontier.
REQUESTS = pa.schema(
    [
        ("kind", pa.int32()),
        ("word", pa.int32()),
        ("node", pa.int64()),
        ("left", pa.int64()),
        ("right", pa.int64()),
    ]
)
LIST_ENTRIES = pa.schema([("node", pa.int64()), ("neighbour", pa.int64()), ("step", pa.int32())])
# The nodes whose lists a group holds whole: bit 0 for walks from x, bit 1 for walks from y.
COMPLETE = pa.schema([("node", pa.int64()), ("sides", pa.uint8())])
# No path is as short as `ruled_out`. Every path up to `covered` is in what the group has fetched.
OPEN_PAIRS = pa.schema(
    [
        ("x", pa.string()),
        ("y", pa.string()),
        ("bit", pa.int64()),
        ("ruled_out", pa.int64()),
        ("covered", pa.int64()),
    ]
)
HUBS = pa.schema([("node", pa.int64()), ("left", pa.int64()), ("right", pa.int64())])
NAMES = pa.schema([("id", pa.int64()), ("key", pa.string()), ("name", pa.string())])


@dataclass(frozen=True)
class Limits:
    """They decide what a search costs, never what it finds. All count list entries."""

    cheap_frontier: int = 20_000  # a dearer one is tested for a meeting before it is expanded
    per_group: int = 8_000_000  # past this, a group's later pairs wait
    sampled: int = 500_000  # to estimate the hubs' degrees


@dataclass(frozen=True)
class Layout:
    """A lane is a share of a group's pairs with a bit of its own in the frontiers' masks."""

    job: SearchJob
    groups: int
    limits: Limits

    @property
    def lanes_per_group(self) -> int:
        return max(1, WORD_BITS // self.groups)

    def word_and_first_bit(self, group: int) -> tuple[int, int]:
        return divmod(group * self.lanes_per_group, WORD_BITS)

    def shared(self, name: str) -> Location:
        return self.job.scratch / name

    def round(self, number: int) -> Location:
        return self.job.scratch / f"round-{number}"

    def of_group(self, number: int, table: str, group: int) -> Location:
        """A table that round `number` starts from."""
        return self.round(number) / table / f"{group}.parquet"
