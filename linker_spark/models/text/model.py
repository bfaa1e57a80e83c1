"""The methods for paths from text, and the baselines that show what the paths add."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from linker_spark.evidence.paths import Evidence
from linker_spark.io.provenance import Resource
from linker_spark.io.storage import Location
from linker_spark.models.base import Model, Predictions, Training
from linker_spark.models.options import BETA2, MIN_PRECISION, PREVALENCE, VECTORS, Option
from linker_spark.models.text.scoring import Scorer, ScoringModel, require_corpus
from linker_spark.runtime.extras import import_text_extra
from linker_spark.text.corpus.hearst import IS_A_PATHS

MIN_PATH_COUNT = Option(
    "min_path_count",
    "ignore a path that the training pairs have in fewer than N sentences",
    int,
    1,
    between=(1, 10**9),
    metavar="N",
)
GENERALISE = Option("generalise", "add each path's variants with nodes cut to a tag or to *", bool, False)
PATHS_ONLY = Option("paths_only", "leave out the terms' vectors", bool, False)
NEGATION = Option("negation", "for antonyms: mark terms with a negating prefix", bool, False)
COMPOUNDS = Option("compounds", "for noun compounds: add the vector of the phrase 'x y'", bool, False)
EPOCHS = Option("epochs", "passes over the training pairs", int, 12, between=(1, 10_000), metavar="N")

_THRESHOLD = (replace(BETA2, default=1.0), MIN_PRECISION, PREVALENCE)
_NETWORK = (*_THRESHOLD, replace(VECTORS, default=f"en_core_web_lg+{VECTORS.default}"), EPOCHS)


class Hearst(Model):
    """true if a sentence matches one of Hearst's is-a patterns; it learns nothing"""

    method = "hearst"

    @classmethod
    def fit(cls, training: Training) -> Self:
        require_corpus(training, cls.method)
        return cls()

    def predict(self, evidence: Evidence) -> Predictions:
        from linker_spark.models.text.bags import PathBags

        bags = PathBags.of(evidence)
        matches = bags.only(np.array([path in IS_A_PATHS for path in bags.paths], bool))
        labels = (matches.counts.sum(axis=1) > 0).astype(np.int64)
        unmatched = (bags.counts.sum(axis=1) > 0) & (labels == 0)
        reasons = ["no sentence matches a pattern" if has_paths else None for has_paths in unmatched]
        witnesses = matches.witnesses(np.ones((len(matches.paths), 2)), labels)
        return Predictions(labels, witnesses=witnesses, reasons=reasons)

    def save(self, folder: Location) -> dict[str, Any]:
        return {}

    @classmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self:
        return cls()

    def describe(self, resources: Sequence[Resource]) -> list[str]:
        return list(IS_A_PATHS.values())


class SnowMethod(ScoringModel):
    """logistic regression with a feature for each dependency path"""

    method = "snow"
    options = (*_THRESHOLD, replace(MIN_PATH_COUNT, default=2), GENERALISE)

    @classmethod
    def scorer_class(cls) -> type[Scorer]:
        from linker_spark.models.text.snow import Snow

        return Snow


class _NetworkMethod(ScoringModel):
    inputs: ClassVar[list[str]]

    @classmethod
    def scorer_class(cls) -> type[Scorer]:
        return import_text_extra("linker_spark.models.text.network").Network

    @classmethod
    def scorer_options(cls, training: Training) -> dict[str, Any]:
        options = training.options
        inputs = [*cls.inputs, *["phrase"] * options.get("compounds", False)]
        inputs = ["paths"] if options.get("paths_only") else inputs
        return {**options, "inputs": inputs + ["negation"] * options.get("negation", False)}

    @classmethod
    def memorises_terms(cls, training: Training) -> bool:
        return not training.options.get("paths_only")


class LexNet(_NetworkMethod):
    """an LSTM over dependency paths, integrated with the terms' vectors"""

    method = "lexnet"
    options = (*_NETWORK, MIN_PATH_COUNT, PATHS_ONLY, NEGATION, COMPOUNDS)
    inputs: ClassVar = ["paths", "x", "y"]


class HypeNet(LexNet):
    """lexnet, under the name that it has for two classes"""

    method = "hypenet"
    many_classes = False


class TermsOnly(_NetworkMethod):
    """lexnet without paths"""

    method = "terms-only"
    options = (*_NETWORK, NEGATION, COMPOUNDS)
    needs_paths = False
    inputs: ClassVar = ["x", "y"]


class YOnly(_NetworkMethod):
    """lexnet on y's vector alone: its score is what memorising typical terms earns"""

    method = "y-only"
    options = _NETWORK
    needs_paths = False
    inputs: ClassVar = ["y"]


class Compositional(_NetworkMethod):
    """lexnet on one vector composed for the phrase 'x y': the baseline for noun compounds"""

    method = "compositional"
    options = _NETWORK
    needs_paths = False
    inputs: ClassVar = ["phrase"]
