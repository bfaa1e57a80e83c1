"""Resnik's similarity as a classifier: the information in the most specific hypernym that two terms share."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from linker_spark.evidence.paths import Evidence
from linker_spark.io.storage import Location, locate
from linker_spark.models.base import Predictions, Training
from linker_spark.models.baselines.taxonomy import wordnet_taxonomy
from linker_spark.models.options import Option
from linker_spark.models.smooth_f import SMOOTH_F_OPTIONS, Design, LinearDesign, SmoothFModel

_INFORMATION_FILE = "information.parquet"
_INFORMATION = pa.schema({"key": pa.string(), "information": pa.float64()})


class Resnik(SmoothFModel):
    """logistic regression on Resnik's similarity in the bundled WordNet"""

    method = "resnik"
    options = (
        *SMOOTH_F_OPTIONS,
        Option(
            "information_content",
            "WordNet::Similarity's counts for WordNet 3.0 (default: the number of hyponyms of each concept)",
            metavar="FILE",
        ),
    )
    needs_paths = False

    @classmethod
    def choose_settings(cls, training: Training) -> dict[str, Any]:
        counts = training.options["information_content"]
        return {"information": wordnet_taxonomy().information(counts and locate(counts))}

    @classmethod
    def build_design(cls, settings: dict[str, Any], evidence: Evidence) -> Design:
        return _SimilarityDesign(
            *wordnet_taxonomy().most_informative(evidence.pairs, settings["information"])
        )

    def predict(self, evidence: Evidence) -> Predictions:
        design = self.design(self.settings, evidence)
        assert isinstance(design, _SimilarityDesign)
        reasons = [
            f"nearest shared hypernym: {name}" if name else "no shared hypernym" for name in design.names
        ]
        return replace(super().predict(evidence), reasons=reasons)

    def save(self, folder: Location) -> dict[str, Any]:
        columns = [wordnet_taxonomy().keys, self.settings["information"]]
        (folder / _INFORMATION_FILE).write_table(pa.table(columns, schema=_INFORMATION))
        return super().save(folder) | {"settings": {}}

    @classmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self:
        stored = (folder / _INFORMATION_FILE).read_table(_INFORMATION)
        information = wordnet_taxonomy().by_concept(stored["key"], stored["information"])
        return super().load(parameters | {"settings": {"information": information}}, folder)


class _SimilarityDesign(LinearDesign):
    def __init__(self, similarities: np.ndarray, names: list[str | None]) -> None:
        super().__init__(similarities[:, None])
        self.names = names
