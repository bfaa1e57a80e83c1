"""A paths folder. It is cut into parts, and a pair's rows for one resource all lie in one part."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import whole
from linker_spark.graph.dictionary import text_buffers
from linker_spark.io.outputs import Output, read_manifest
from linker_spark.io.provenance import Resource
from linker_spark.io.storage import Location, Place, locate
from linker_spark.runtime.spark import in_threads
from linker_spark.search.settings import FOUND_TABLES, NOTHING_FOUND, Found, Thinning, keep_all

PATHS = "paths"
_SUFFIX = ".parquet"


class StoredPaths:
    def __init__(self, place: Place) -> None:
        self.folder = locate(place)
        self.manifest = read_manifest(self.folder, PATHS)
        self.resources = [Resource(**resource) for resource in self.manifest["resources"]]

    @cached_property
    def parts(self) -> list[str]:
        return part_names(self.folder)

    def read(self, part: str) -> Found:
        return read_part(self.folder, part)

    def read_all(self) -> Found:
        return read_parts(self.folder)

    def summary(self) -> str:
        counts = self.manifest["counts"]
        lines = [
            f"{resource}: " + ", ".join(f"{pairs:,} {status}" for status, pairs in statuses.items())
            for resource, statuses in counts["pairs"].items()
        ]
        return "\n".join([*lines, f"Wrote {counts['paths']:,} paths to {self.folder}"])


def write_part(folder: Location, name: str, found: Found) -> None:
    for table in FOUND_TABLES:
        (folder / table / f"{name}{_SUFFIX}").write_table(getattr(found, table))


def part_names(folder: Location) -> list[str]:
    return [file.name.removesuffix(_SUFFIX) for file in (folder / "pairs").files()]


def read_part(folder: Location, name: str) -> Found:
    files = {table: folder / table / f"{name}{_SUFFIX}" for table in FOUND_TABLES}
    return Found(*(files[table].read_table(schema) for table, schema in FOUND_TABLES.items()))


def read_parts(folder: Location, thin: Thinning = keep_all) -> Found:
    parts = in_threads(lambda name: thin(read_part(folder, name)), part_names(folder))
    return Found.concat([NOTHING_FOUND, *parts])


def describe(output: Output, resources: Sequence[Resource]) -> None:
    """Records the resources in the manifest, with the pairs of each status and the number of paths."""
    statuses: dict[str, Counter[str]] = {resource.name: Counter() for resource in resources}
    for batch in (output.folder / "pairs").read_batches(["resource", "status"]):
        for name in batch["resource"].unique():
            for entry in batch["status"].filter(pc.equal(batch["resource"], name)).value_counts().to_pylist():
                statuses[name.as_py()][entry["values"]] += entry["counts"]
    paths = sum(len(batch) for batch in (output.folder / "paths").read_batches(["count"]))
    output.counts |= {
        "pairs": {name: dict(sorted(found.items())) for name, found in statuses.items()},
        "paths": paths,
    }
    output.details["resources"] = [asdict(resource) for resource in resources]


def pairs_fingerprint(pairs: pa.Table) -> str:
    digest = hashlib.sha256()
    for end in "xy":
        for buffer in text_buffers(whole(pairs[end])):
            digest.update(buffer.data)
    return digest.hexdigest()[:16]
