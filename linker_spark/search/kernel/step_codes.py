"""A graph's steps as numbers, and a filter on marked edge types as bits."""

import numpy as np
import pyarrow as pa

from linker_spark import steps
from linker_spark.arrays import strings, to_numpy

# A step's role is the sum of these, and 0 in mid-path. Bit `role` of its entry in a filter allows it there.
FIRST, LAST = 1, 2
ANYWHERE = 0b1111


class StepCodes:
    """Each step's number is twice its edge type's, plus 1 against the edge."""

    def __init__(self, edge_types: pa.Table) -> None:
        keys = edge_types["key"].to_pylist()
        written = [step for key in keys for step in (steps.forward(key), steps.backward(key))]
        self.written = strings(written)
        self.naming = to_numpy(edge_types["naming"]).repeat(2)
        self._codes = {step: code for code, step in enumerate(written)}

    def allowed(self, edge_types: frozenset[str] | None) -> np.ndarray:
        """For each step, the roles in which these marked edge types hold it. None is all of them."""
        if edge_types is None:
            return np.full(len(self._codes), ANYWHERE, np.uint8)
        bits = np.zeros(len(self._codes), np.uint8)
        for edge_type in edge_types:
            code = self._codes.get(edge_type.removeprefix(steps.FIRST_MARK).removesuffix(steps.LAST_MARK))
            if code is not None:
                role = FIRST * edge_type.startswith(steps.FIRST_MARK) + LAST * edge_type.endswith(
                    steps.LAST_MARK
                )
                bits[code] |= 1 << role
        return bits
