"""Trains and applies the network.

Its two halves are trained apart, and their sum is weighed on validation. Trained together, the terms'
half memorises the training pairs before the LSTM has learned; trained on top of the LSTM, it trusts
paths that the LSTM has memorised.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import safetensors.numpy
import torch
from scipy.special import log_softmax, softmax
from torch import Tensor, nn

from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence, Examples
from linker_spark.io.storage import Location
from linker_spark.models.text.bags import PathBags
from linker_spark.models.text.descent import descend
from linker_spark.models.text.inputs import DEVICE, PathInputs, TermInputs, tensor
from linker_spark.models.text.layers import LEMMA_WIDTH, PairClassifier, PathEncoder, bag_vectors
from linker_spark.models.text.scoring import Scorer, Scores
from linker_spark.models.text.spec import PATHS, NetworkSpec
from linker_spark.text.vectors import load_vectors

_WEIGHTS_FILE, _SPEC_FILE = "weights.safetensors", "layout.json"
_PAIRS = "pairs"
_PATHS_A_PAIR = 16  # drawn anew for each batch
_PATH_RATE = 8e-3
_PAIR_RATE = 2e-3
_PATH_WEIGHTS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0)
_SHARPNESS = (0.3, 0.5, 0.7, 0.85, 1, 1.2, 1.5, 2)
_AT_ONCE = 2048


@dataclass(frozen=True)
class Network(Scorer):
    """A trained network's spec and weights, as plain arrays."""

    spec: NetworkSpec
    weights: dict[str, np.ndarray] = field(repr=False)
    log_prior: list[float]  # both halves have learned it, and it must count once
    path_weight: float = 1.0

    @classmethod
    def fit(cls, train: Examples, val: Examples, classes: int, options: dict[str, Any], seed: int) -> Self:
        vectors = load_vectors(options["vectors"]).name
        spec = NetworkSpec.of(train, options["inputs"], classes, vectors, options.get("min_path_count", 1))
        modules = nn.ModuleDict()
        if PATHS in spec.inputs:
            with _seeded(seed) as random:
                modules[PATHS] = _fit_paths(spec, train, options["epochs"], random)
        if spec.term_inputs:
            with _seeded(seed) as random:
                modules[_PAIRS] = _fit_pairs(spec, train, options["epochs"], random)
        weights = {name: value.cpu().numpy() for name, value in modules.state_dict().items()}
        network = cls(spec, weights, np.log(np.bincount(train.labels, minlength=classes) + 1).tolist())
        return replace(network, path_weight=network._best_path_weight(val)) if len(modules) > 1 else network

    def score(self, evidence: Evidence) -> Scores:
        if PATHS not in self.spec.inputs:
            return Scores(softmax(self._term_logits(evidence), axis=1))
        logits, bags, alone = self._path_logits(evidence)
        if self.spec.term_inputs:
            logits = self._term_logits(evidence) + self.path_weight * (logits - self.log_prior)
        return Scores(softmax(logits, axis=1), bags, softmax(alone, axis=1))

    def _best_path_weight(self, val: Examples) -> float:
        pairs, row = np.unique(val.pair, return_inverse=True)
        evidence = val.evidence.take(pairs)
        terms, paths = self._term_logits(evidence)[row], self._path_logits(evidence)[0][row] - self.log_prior

        def loss(weight: float) -> float:
            """At the best temperature, or the paths would be used merely to sharpen the other half."""
            logits, right = terms + weight * paths, (np.arange(len(val)), val.labels)
            return min(-log_softmax(logits * scale, axis=1)[right].mean() for scale in _SHARPNESS)

        return min(_PATH_WEIGHTS, key=loss)

    @torch.no_grad()
    def _path_logits(self, evidence: Evidence) -> tuple[np.ndarray, PathBags, np.ndarray]:
        """For each pair, and for each of the bags' paths as if it were a pair's only one."""
        encoder, paths = self._modules[PATHS], PathInputs(evidence, self.spec)
        readings = _encode(encoder, paths)
        mean = paths.counts @ readings.cpu().numpy() / np.maximum(paths.totals, 1)[:, None]
        first = tensor(np.unique(paths.path, return_index=True)[1])  # the reading with least negation
        by_pair = encoder.classify(bag_vectors(tensor(mean), tensor(paths.totals)))
        alone = encoder.classify(bag_vectors(readings[first], readings.new_ones(len(first))))
        return by_pair.double().cpu().numpy(), paths.bags, alone.double().cpu().numpy()

    @torch.no_grad()
    def _term_logits(self, evidence: Evidence) -> np.ndarray:
        classifier, terms = self._modules[_PAIRS], TermInputs(evidence, self.spec)
        if terms.vectors.shape[1] != len(classifier.centre):
            raise LinkerError(
                f"{self.spec.vectors} no longer holds the vectors that the model was trained on."
            )
        batches = torch.arange(len(evidence), device=DEVICE).split(_AT_ONCE)
        return torch.cat([classifier(terms, pairs) for pairs in batches]).double().cpu().numpy()

    def save(self, folder: Location) -> dict[str, Any]:
        with (folder / _WEIGHTS_FILE).create() as stream:
            stream.write(safetensors.numpy.save(self.weights))
        (folder / _SPEC_FILE).write_json(asdict(self.spec))
        return {"log_prior": self.log_prior, "path_weight": self.path_weight}

    @classmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self:
        try:
            weights = safetensors.numpy.load((folder / _WEIGHTS_FILE).read_bytes())
        except safetensors.SafetensorError as error:
            raise LinkerError(f"{folder / _WEIGHTS_FILE} is damaged: {error}.") from None
        return cls(
            NetworkSpec(**(folder / _SPEC_FILE).read_json()),
            weights,
            parameters["log_prior"],
            parameters["path_weight"],
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Each executor builds the modules on its own device."""
        return Network, (self.spec, self.weights, self.log_prior, self.path_weight)

    @cached_property
    def _modules(self) -> Any:
        modules = nn.ModuleDict()
        if PATHS in self.spec.inputs:
            modules[PATHS] = PathEncoder(self.spec)
        if self.spec.term_inputs:
            modules[_PAIRS] = PairClassifier(self.spec, len(self.weights[f"{_PAIRS}.centre"]))
        modules.load_state_dict({name: torch.tensor(value) for name, value in self.weights.items()})
        return modules.to(DEVICE).eval()


@contextmanager
def _seeded(seed: int) -> Iterator[np.random.Generator]:
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)


def _fit_paths(spec: NetworkSpec, train: Examples, epochs: int, random: np.random.Generator) -> PathEncoder:
    paths = PathInputs(train.evidence, spec)
    joined = train.take(np.flatnonzero(paths.totals[train.pair]))
    if not len(joined):
        raise LinkerError("No training pair has a path. Add text, or use --method terms-only.")
    encoder = PathEncoder(spec).to(DEVICE)
    lemmas = _principal_components(load_vectors(spec.vectors).embed(spec.node_fields[0]), LEMMA_WIDTH)
    encoder.get_parameter("fields.0.weight").data[1:, : lemmas.shape[1]] = tensor(lemmas)

    def logits_of(pairs: np.ndarray) -> Tensor:
        drawn = paths.sample(pairs, _PATHS_A_PAIR, random)
        distinct, places = torch.unique(tensor(drawn).long(), return_inverse=True)
        vectors = encoder(paths.nodes[distinct], paths.lengths[distinct])  # each path once in a batch
        mean = nn.functional.embedding(places, vectors.float()).mean(1)
        return encoder.classify(bag_vectors(mean, tensor(paths.totals[pairs])))

    descend(
        encoder,
        logits_of,
        joined,
        name="paths",
        epochs=epochs,
        batch_size=64,
        rate=_PATH_RATE,
        random=random,
    )
    _fit_pathless(encoder, train.labels[paths.totals[train.pair] == 0], spec.classes)
    return encoder


@torch.no_grad()
def _fit_pathless(encoder: PathEncoder, labels: np.ndarray, classes: int) -> None:
    """Pairs without paths all look alike, so their classes' shares are the best fit, and need no descent."""
    shares = tensor(np.log(np.bincount(labels, minlength=classes) + 1, dtype=np.float32))
    has_paths = encoder.classify.weight[:, -2]
    has_paths += encoder.classify.bias - shares
    encoder.classify.bias[:] = shares


def _fit_pairs(
    spec: NetworkSpec, train: Examples, epochs: int, random: np.random.Generator
) -> PairClassifier:
    terms = TermInputs(train.evidence, spec)
    known = terms.vectors[terms.of_pair[tensor(train.pair)].unique()]
    if not known.any():
        raise LinkerError(f"{spec.vectors} has a vector for none of the training terms.")
    classifier = PairClassifier(spec, known.shape[1]).to(DEVICE)
    classifier.centre = known.mean(0)
    classifier.spread = (known - classifier.centre).std(correction=0).clamp(min=1e-6)
    descend(
        classifier,
        lambda pairs: classifier(terms, tensor(pairs)),
        train,
        name="pairs",
        epochs=epochs,
        batch_size=256,
        rate=_PAIR_RATE,
        random=random,
    )
    return classifier


@torch.no_grad()
def _encode(encoder: PathEncoder, paths: PathInputs) -> Tensor:
    """A vector for each reading."""
    if not len(paths.nodes):
        return torch.zeros(0, encoder.lstm.hidden_size, device=DEVICE)
    batches = zip(paths.nodes.split(_AT_ONCE), paths.lengths.split(_AT_ONCE), strict=True)
    return torch.cat([encoder(nodes, lengths) for nodes, lengths in batches])


def _principal_components(vectors: np.ndarray, most: int) -> np.ndarray:
    centred = vectors - vectors.sum(axis=0) / max(1, len(vectors))
    components = centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -most - 1 : -1]
    return components / max(np.sqrt(np.square(components).sum() / max(1, components.size)), 1e-6)
