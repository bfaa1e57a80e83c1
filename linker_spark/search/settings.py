"""What a search is asked for, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from linker_spark import schemas
from linker_spark.arrays import whole
from linker_spark.errors import LinkerError

LONGEST_PATH = 32
MAX_PATH_TYPES = 10_000
WRITTEN, BASE, HEAD = "written", "base", "head"
FOUND_TABLES = {"paths": schemas.PATHS, "pairs": schemas.PAIRS, "layers": schemas.LAYERS}


@dataclass(frozen=True)
class SearchSettings:
    """Which paths a search looks for, and how it reads terms."""

    max_length: int = 8
    exact_terms: bool = False
    # Only paths made of these marked edge types, SAME_TERM and SAME_CONCEPT among them; None is all.
    edge_types: frozenset[str] | None = None
    # One path for each pair, the first in order of its steps' keys, and no layered graphs.
    witness_only: bool = False
    # Further fallbacks for an unknown term: BASE drops an inflection, and HEAD a phrase's modifiers too.
    word_forms: str = WRITTEN
    # Only paths that use an edge type with one of these keys. Such a search always reads the index.
    require: Sequence[str] | None = None
    # Marked edge types that paths go around, as if the graph lacked them. A list will do.
    excluded: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        object.__setattr__(self, "excluded", frozenset(self.excluded))
        if not 1 <= self.max_length <= LONGEST_PATH:
            raise LinkerError(f"--max-length must be from 1 to {LONGEST_PATH}, not {self.max_length}.")


@dataclass(frozen=True)
class Found:
    """The three tables of a paths folder, for some pairs."""

    paths: pa.Table
    pairs: pa.Table
    layers: pa.Table

    def filter(self, wanted: Callable[[pa.Table], pa.Array | pa.ChunkedArray]) -> "Found":
        """The wanted rows of each table. One whose rows are all wanted is not copied."""
        tables = [getattr(self, name) for name in FOUND_TABLES]
        masks = (whole(wanted(table)) for table in tables)
        return Found(
            *(own.filter(mask) if mask.false_count else own for own, mask in zip(tables, masks, strict=True))
        )

    @staticmethod
    def concat(parts: Sequence["Found"]) -> "Found":
        """The rows of all the parts, of which there must be one."""
        return Found(*(pa.concat_tables(getattr(part, name) for part in parts) for name in FOUND_TABLES))


NOTHING_FOUND = Found(*(pa.Table.from_batches([], schema) for schema in FOUND_TABLES.values()))

# Applied to each piece of a large result, so that the whole is never held. A piece has whole pairs.
Thinning = Callable[[Found], Found]


def keep_all(found: Found) -> Found:
    """The thinning that drops nothing."""
    return found
