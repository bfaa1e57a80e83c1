"""`--method hybrid`: graph paths, text paths, term vectors and a reader of pairs, weighed together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence
from linker_spark.evidence.sources import Sources
from linker_spark.io.provenance import Resource
from linker_spark.io.storage import Location
from linker_spark.log import log
from linker_spark.models.base import BINARY, Model, Predictions, Training
from linker_spark.models.options import BETA2, MIN_PRECISION, PREVALENCE, VECTORS, Option
from linker_spark.models.scores import f_beta, threshold_counts
from linker_spark.models.thresholds import choose_threshold
from linker_spark.models.tuning import false_weight, held_out_summary, without_repeats
from linker_spark.models.unseen_terms import NOT_SCORED, note_unseen_terms, score_note
from linker_spark.runtime.extras import MissingExtraError

if TYPE_CHECKING:
    from linker_spark.models.hybrid.classifier import Classifier, HeldOut

NONE = "none"
DEFAULT_VECTORS = "sentence-transformers/all-mpnet-base-v2"
DEFAULT_READER = "cross-encoder/nli-deberta-v3-base"
MAX_PAIRS = 250_000
READER = Option(
    "reader",
    f"an NLI model that reads both terms together, or {NONE} (default: {DEFAULT_READER})",
    metavar="NAME_OR_DIR",
)
_DESCRIBED_PATHS = 3


@dataclass(frozen=True)
class Hybrid(Model):
    """a probability from all the evidence at hand: graph paths, text paths and vectors"""

    method = "hybrid"
    options = (replace(BETA2, default=1.0), MIN_PRECISION, PREVALENCE, replace(VECTORS, default=None), READER)
    many_classes = True
    needs_paths = False
    pairs_per_task = 10_000

    classifier: "Classifier"
    threshold: float | None  # of the probability of true; None for many classes
    top_paths: list[dict[str, Any]]

    @classmethod
    def fit(cls, training: Training) -> Self:
        binary = training.classes == BINARY
        if not binary and any(training.options[name] is not None for name in ("min_precision", "prevalence")):
            raise LinkerError("--min-precision and --prevalence need true and false labels.")
        training = without_repeats(training)
        classifier, held_out = _fit_once(training)
        left_out, unseen, threshold = held_out.pairs, held_out.terms, None
        if binary:
            weight = false_weight(training)
            left_out, unseen = (own[:, 1] / (own @ [weight, 1]) for own in held_out)
            classifier, threshold = classifier.with_odds_divided(weight), _threshold(training, left_out)
            predicted = unseen >= threshold
        else:
            training.notes["left_out"] = score_note(
                training, training.examples.labels, left_out.argmax(axis=1)
            )
            predicted = unseen.argmax(axis=1)
        note_unseen_terms(training, np.where(np.isnan(held_out.terms[:, 0]), NOT_SCORED, predicted))
        return cls(classifier, threshold, _top_paths(classifier, training))

    def predict(self, evidence: Evidence) -> Predictions:
        from linker_spark.models.hybrid.predictions import predict

        return predict(self.classifier, self.threshold, evidence)

    def check(self, sources: Sources) -> None:
        for name in sources.graph_names:
            sources.graph(name)  # stored paths are only the shortest, so the graph itself is needed

    def save(self, folder: Location) -> dict[str, Any]:
        from linker_spark.models.hybrid.stored import write_classifier

        write_classifier(self.classifier, folder)
        return {"threshold": self.threshold, "top_paths": self.top_paths}

    @classmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self:
        from linker_spark.models.hybrid.stored import read_classifier

        return cls(read_classifier(folder), parameters["threshold"], parameters["top_paths"])

    def describe(self, resources: Sequence[Resource]) -> list[str]:
        cut = "" if self.threshold is None else f", true from a probability of {self.threshold:.3f}"
        best: dict[str, list[str]] = {}
        for row in self.top_paths:
            best.setdefault(f"{row['class']} in {row['resource']}", []).append(row["path"])
        return [
            f"A hybrid of {', '.join(self.classifier.evidence_names)}{cut}",
            *(f"  {name}: {'; '.join(paths[:_DESCRIBED_PATHS])}" for name, paths in best.items()),
        ]

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        return {"Top paths of each class": self.top_paths} if self.top_paths else {}


def _fit_once(training: Training) -> tuple["Classifier", "HeldOut"]:
    """The classifier, which is shared by all options that move only the threshold."""
    from linker_spark.models.hybrid import reader
    from linker_spark.models.hybrid.classifier import Classifier
    from linker_spark.text.vectors import load_vectors

    examples, options = training.examples, training.options
    if (pairs := len(np.unique(examples.pair))) > MAX_PAIRS:
        raise LinkerError(
            f"--method hybrid learns from at most {MAX_PAIRS:,} pairs, not {pairs:,}. Use a sample."
        )
    names = (
        _available("term vectors", options["vectors"], DEFAULT_VECTORS, load_vectors),
        _available("a reader", options["reader"], DEFAULT_READER, reader.load_reader),
    )
    if not any(names) and not examples.evidence.sources.resources:
        raise LinkerError(
            "--method hybrid has no evidence. Pass --paths, --graph or --vectors, "
            "or install the text extra: pip install '.[text]'"
        )
    key = "hybrid", names, training.seed, examples.pair.tobytes(), examples.labels.tobytes()
    if key not in examples.evidence.derived:
        examples.evidence.derived[key] = Classifier.fit(examples, training.classes, *names, training.seed)
    return examples.evidence.derived[key]


def _available(what: str, given: str | None, default: str, load: Callable[[str], Any]) -> str | None:
    """What was asked for must load. The default is left out if the text extra is not installed."""
    if given is not None:
        return None if given == NONE else load(given).name
    try:
        return load(default).name
    except MissingExtraError:
        log.info("Learning without %s, for the text extra is not installed.", what)
        return None


def _threshold(training: Training, probabilities: np.ndarray) -> float:
    if training.options["min_precision"] is not None:
        return choose_threshold(training, probabilities)
    labels, beta2 = training.examples.labels, training.options["beta2"]
    levels, true, false = threshold_counts(probabilities, labels)
    # For calibrated probabilities this is the best cut, and it is steadier than the peak of a sample's F.
    highest = f_beta(true, false * false_weight(training), labels.sum(), beta2).max()
    threshold = min(float(highest / (1 + beta2)), float(levels[0]))
    accepted = probabilities >= threshold
    training.notes["cross_validated"] = held_out_summary(training, accepted @ labels, accepted @ (1 - labels))
    return threshold


def _top_paths(classifier: "Classifier", training: Training) -> list[dict[str, Any]]:
    from linker_spark.models.hybrid.inputs import PathInputs

    shown = {1: BINARY[1]} if training.classes == BINARY else dict(enumerate(training.classes))
    type_names = training.examples.evidence.sources.type_names
    of_resources = zip(
        classifier.resources, classifier.feature_lift, classifier.regression.inputs, strict=False
    )
    return [
        {"class": name, "resource": encoding.name, **row}
        for encoding, lift, inputs in of_resources
        if isinstance(inputs, PathInputs)
        for label, name in shown.items()
        for row in lift.top_paths(inputs, label, type_names(encoding.name))
    ]
