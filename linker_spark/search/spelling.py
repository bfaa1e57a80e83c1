"""Suggestions for a term that a graph does not know."""

import numpy as np
import pyarrow as pa
from rapidfuzz import process
from rapidfuzz.distance import OSA

from linker_spark.arrays import from_numpy

MAX_SUGGESTIONS = 5


def near_spellings(term: str, known: pa.LargeStringArray) -> list[str]:
    """Known terms within an edit or two that start or end as this one does, nearest first."""
    encoded = term.encode()
    if not encoded:
        return []
    edits = 1 if len(term) <= 4 else 2
    offsets, data = np.frombuffer(known.buffers()[1], np.int64), np.frombuffer(known.buffers()[2], np.uint8)
    sizes = np.diff(offsets)
    rows = np.flatnonzero((sizes >= max(1, len(encoded) - edits)) & (sizes <= len(encoded) + edits))
    rows = rows[(data[offsets[rows]] == encoded[0]) | (data[offsets[rows + 1] - 1] == encoded[-1])]
    choices = known.take(from_numpy(rows)).to_pylist()
    near = process.extract(term, choices, scorer=OSA.distance, score_cutoff=edits, limit=None)
    ranked = sorted({(distance, choice[0] != term[0], choice) for choice, distance, _ in near})
    return [choice for _, _, choice in ranked[:MAX_SUGGESTIONS]]
