"""Draws pairs by their hashes, so that neither the order of rows nor their partitioning changes a sample."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy
from linker_spark.pairs.seen import pair_hashes
from linker_spark.runtime.engine import Rows

_DRAW = pa.field("_linker_draw", pa.int64())


def draw_pairs(
    rows: Rows,
    ends: Sequence[str],
    count: int,
    seed: int = 0,
    postponed: Callable[[pa.Table], np.ndarray] | None = None,
) -> pa.Table:
    """Up to `count` rows in random order. `ends` name x and y. `postponed` rows come after all others."""
    multiplier = np.random.default_rng(seed).integers(2**62) * 2 + 1

    def drawn(batch: pa.Table) -> pa.Table:
        draws = pair_hashes(*(batch[end] for end in ends)) * multiplier >> 2
        return batch.append_column(
            _DRAW, from_numpy(draws + 2**62 * postponed(batch) if postponed else draws)
        )

    return rows.map(drawn, rows.schema.append(_DRAW)).first(count, _DRAW.name).drop_columns(_DRAW.name)
