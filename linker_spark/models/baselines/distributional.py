"""The paper's corpus-based baselines: logistic regression on the vectors of x and y."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pyarrow as pa

from linker_spark.arrays import to_numpy, whole
from linker_spark.evidence.paths import Evidence
from linker_spark.models.base import Training
from linker_spark.models.options import VECTORS
from linker_spark.models.smooth_f import SMOOTH_F_OPTIONS, Design, LinearDesign, SmoothFModel
from linker_spark.text.vectors import load_vectors


class _OnVectors(SmoothFModel):
    options = (*SMOOTH_F_OPTIONS, VECTORS)
    needs_paths = False
    memorises_terms = True
    penalties = (1e-4, 1e-5, 1e-6)

    @staticmethod
    @abstractmethod
    def combine(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The features of pairs, from the vectors of their terms."""

    @classmethod
    def choose_settings(cls, training: Training) -> dict[str, Any]:
        return {"vectors": load_vectors(training.options["vectors"]).name}

    @classmethod
    def build_design(cls, settings: dict[str, Any], evidence: Evidence) -> Design:
        terms = pa.concat_arrays([whole(evidence.pairs[end]) for end in "xy"]).dictionary_encode()
        vectors = load_vectors(settings["vectors"]).embed(terms.dictionary.to_pylist())
        x, y = np.split(to_numpy(terms.indices), 2)
        return LinearDesign(cls.combine(vectors[x], vectors[y]))


class Concatenation(_OnVectors):
    """logistic regression on the two terms' vectors side by side"""

    method = "concat"

    @staticmethod
    def combine(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.hstack([x, y])


class Difference(_OnVectors):
    """logistic regression on y's vector less x's"""

    method = "diff"

    @staticmethod
    def combine(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return y - x


class DotProduct(_OnVectors):
    """logistic regression on the dot product of the two vectors"""

    method = "dot"

    @staticmethod
    def combine(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (x * y).sum(axis=1, keepdims=True)
