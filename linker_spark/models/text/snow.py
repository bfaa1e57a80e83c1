"""Logistic regression with a feature for each path (Snow, Jurafsky and Ng, 2004)."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.special import softmax

from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence, Examples
from linker_spark.io.storage import Location
from linker_spark.models.scores import classification_scores
from linker_spark.models.text.bags import PathBags
from linker_spark.models.text.scoring import Scorer, Scores
from linker_spark.runtime.extras import import_text_extra
from linker_spark.text.corpus.nodes import HEARST, Steps, X, Y, read_node

MAX_FEATURES = 100_000
MAX_NODES_TO_GENERALISE = 4
_INVERSE_PENALTIES = (0.3, 3, 30)
_FILE = "features.parquet"
_SCHEMA = pa.schema([("feature", pa.string()), ("weights", pa.list_(pa.float32()))])


def features_of(steps: Steps, generalise: bool) -> Iterable[str]:
    """A path's features: itself, or after PATTY each variant with nodes kept, cut to a tag, or made `*`."""
    nodes = [read_node(step) for step in steps]
    if not generalise or len(nodes) - 2 > MAX_NODES_TO_GENERALISE or nodes[0].label == HEARST:
        return ["\t".join(steps)]
    choices = [
        [step] if n.lemma in (X, Y) else [step, n.tag, "*"] for step, n in zip(steps, nodes, strict=True)
    ]
    return map("\t".join, product(*choices))


@dataclass(frozen=True)
class Snow(Scorer):
    """A weight for each path feature and class."""

    generalise: bool
    features: dict[str, int]
    weights: np.ndarray  # features × classes
    bias: np.ndarray

    @classmethod
    def fit(cls, train: Examples, val: Examples, classes: int, options: dict[str, Any], seed: int) -> Self:
        bags, generalise, least = (
            PathBags.of(train.evidence),
            options["generalise"],
            options["min_path_count"],
        )
        features: dict[str, int] = {}
        for path in np.unique(bags.counts_in(train).indices).tolist():
            for feature in features_of(bags.paths[path], generalise):
                features.setdefault(feature, len(features))
        counts = bags.counts @ _features_of_paths(bags, features, generalise)
        kept = np.flatnonzero(counts[np.unique(train.pair)].sum(axis=0) >= least)
        if not len(kept):
            raise LinkerError(
                f"No path joins the training pairs {least} times. Lower --min-path-count, or add text."
            )
        values = counts[:, kept].log1p()
        if len(kept) > MAX_FEATURES:
            telling, _ = import_text_extra("sklearn.feature_selection").chi2(values[train.pair], train.labels)
            best = np.sort(np.argsort(-telling, kind="stable")[:MAX_FEATURES])
            kept, values = kept[best], values[:, best]

        def validated(fitted: tuple[np.ndarray, np.ndarray]) -> float:
            predicted = (values[val.pair] @ fitted[0] + fitted[1]).argmax(axis=1)
            return classification_scores(val.labels, predicted, list(map(str, range(classes))))["f1"]

        fits = (_regress(values[train.pair], train.labels, classes, c) for c in _INVERSE_PENALTIES)
        names = list(features)
        return cls(
            generalise, {names[old]: new for new, old in enumerate(kept.tolist())}, *max(fits, key=validated)
        )

    def score(self, evidence: Evidence) -> Scores:
        bags = PathBags.of(evidence)
        of_paths = _features_of_paths(bags, self.features, self.generalise)
        pairs, paths = (
            softmax(counts.log1p() @ self.weights + self.bias, axis=1)
            for counts in (bags.counts @ of_paths, of_paths)
        )
        return Scores(pairs, bags, paths)

    def save(self, folder: Location) -> dict[str, Any]:
        (folder / _FILE).write_table(pa.table([list(self.features), list(self.weights)], schema=_SCHEMA))
        return {"generalise": self.generalise, "bias": self.bias.tolist()}

    @classmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self:
        table = (folder / _FILE).read_table(_SCHEMA)
        features = {feature: i for i, feature in enumerate(table["feature"].to_pylist())}
        weights = np.stack(table["weights"].to_numpy())
        return cls(parameters["generalise"], features, weights, np.array(parameters["bias"]))


def _features_of_paths(bags: PathBags, features: dict[str, int], generalise: bool) -> sparse.csr_array:
    own = [[features[f] for f in features_of(steps, generalise) if f in features] for steps in bags.paths]
    columns = np.fromiter((column for row in own for column in row), np.int32)
    starts = np.cumsum([0, *map(len, own)])
    return sparse.csr_array(
        (np.ones(len(columns), np.float32), columns, starts), shape=(len(own), len(features))
    )


def _regress(
    values: sparse.csr_array, labels: np.ndarray, classes: int, c: float
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and a bias for every class, even one that only the validation file has."""
    regression = import_text_extra("sklearn.linear_model").LogisticRegression(C=c, max_iter=1000)
    regression.fit(values, labels)
    weights, bias = np.zeros((values.shape[1], classes), np.float32), np.full(classes, -1e4)
    bias[regression.classes_] = 0
    fitted = regression.classes_[-len(regression.coef_) :]  # of two classes, only the second has weights
    weights[:, fitted], bias[fitted] = regression.coef_.T, regression.intercept_
    return weights, bias
