"""A paths folder. It is cut into parts, and a pair's rows for one resource all lie in one part."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, to_numpy, whole
from linker_spark.io.outputs import Output, read_manifest
from linker_spark.io.provenance import Resource
from linker_spark.io.storage import Location, Place, locate
from linker_spark.runtime.engine import Rows
from linker_spark.runtime.spark import in_threads
from linker_spark.search.settings import FOUND_TABLES, NOTHING_FOUND, Found, Thinning, keep_all

PATHS = "paths"
_SUFFIX = ".parquet"
_DIGEST = pa.schema([("rows", pa.int64()), ("hash_sum", pa.int64())])


@dataclass(frozen=True)
class Part:
    """What a task reports of a part that it wrote, so that the driver need not read it."""

    name: str
    search: int
    statuses: dict[str, int]
    paths: int

    @classmethod
    def of(cls, found: Found, name: str, search: int = 0) -> "Part":
        """The counts of these results."""
        counts = found.pairs["status"].value_counts().to_pylist()
        return cls(name, search, {entry["values"]: entry["counts"] for entry in counts}, len(found.paths))


class StoredPaths:
    """A finished paths folder, opened for reading."""

    def __init__(self, place: Place) -> None:
        self.folder = locate(place)
        self.manifest = read_manifest(self.folder, PATHS)
        self.resources = [Resource(**resource) for resource in self.manifest["resources"]]

    @cached_property
    def parts(self) -> list[str]:
        """The names of its parts."""
        return part_names(self.folder)

    def read(self, part: str) -> Found:
        """One part."""
        return read_part(self.folder, part)

    def read_all(self) -> Found:
        """Every part, in memory."""
        return read_parts(self.folder)

    def summary(self) -> str:
        """The counts, as a command prints them."""
        counts = self.manifest["counts"]
        lines = [
            f"{resource}: " + ", ".join(f"{pairs:,} {status}" for status, pairs in statuses.items())
            for resource, statuses in counts["pairs"].items()
        ]
        return "\n".join([*lines, f"Wrote {counts['paths']:,} paths to {self.folder}"])


def write_part(folder: Location, name: str, found: Found) -> None:
    """Writes a file of that name for each of the three tables."""
    for table in FOUND_TABLES:
        (folder / table / f"{name}{_SUFFIX}").write_table(getattr(found, table))


def part_names(folder: Location) -> list[str]:
    """The parts that a folder holds, in order."""
    return [file.name.removesuffix(_SUFFIX) for file in (folder / "pairs").files()]


def read_part(folder: Location, name: str, tables: Mapping[str, pa.Schema] = FOUND_TABLES) -> Found:
    """What `write_part` wrote."""
    return Found(*((folder / table / f"{name}{_SUFFIX}").read_table(tables[table]) for table in tables))


def read_parts(folder: Location, thin: Thinning = keep_all) -> Found:
    """All of a folder's parts, each thinned as it is read."""
    parts = in_threads(lambda name: thin(read_part(folder, name)), part_names(folder))
    return Found.concat([NOTHING_FOUND, *parts])


def describe_parts(
    output: Output, resources: Sequence[Resource], parts: Mapping[str, Sequence[Part]]
) -> None:
    """Records the resources in the manifest, with the pairs and paths that the tasks counted."""
    statuses = {name: sum((Counter(part.statuses) for part in own), Counter()) for name, own in parts.items()}
    output.counts |= {
        "pairs": {name: dict(sorted(found.items())) for name, found in statuses.items()},
        "paths": sum(part.paths for own in parts.values() for part in own),
    }
    output.details["resources"] = [asdict(resource) for resource in resources]


def pair_hashes(pairs: pa.Table) -> np.ndarray:
    """A uint64 for each row's `x` and `y`, the same in every process."""
    from linker_spark.graph.dictionary import hash_prefixes  # imports numba

    mixed = np.zeros(len(pairs), np.uint64)
    for end in "xy":
        mixed = (mixed ^ hash_prefixes(whole(pairs[end])) >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return mixed


def count_and_fingerprint(pairs: Rows) -> tuple[int, str]:
    """How many rows there are, and a fingerprint that tells them from others, in any order."""
    digests = pairs.map(_digest, _DIGEST).collect()
    return int(to_numpy(digests["rows"]).sum()), _fingerprint(digests)


def _digest(pairs: pa.Table) -> pa.Table:
    totals = np.array([len(pairs)]), pair_hashes(pairs).sum(keepdims=True).view(np.int64)
    return pa.Table.from_arrays(list(map(from_numpy, totals)), schema=_DIGEST)


def _fingerprint(digests: pa.Table) -> str:
    totals = [int(to_numpy(column).view(np.uint64).sum()) for column in digests.columns]
    return hashlib.sha256(repr(totals).encode()).hexdigest()[:16]
