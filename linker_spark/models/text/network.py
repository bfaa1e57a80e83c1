"""Trains and applies the network, in the two stages of Shwartz and Waterson (2018).

The paths are learned first and alone, because beside the terms' vectors, which are quick to memorise,
the LSTM gets too little gradient to learn from.
"""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

from linker_spark.errors import LinkerError
from linker_spark.models.evidence import Evidence, Examples
from linker_spark.models.text.descent import descend, loss
from linker_spark.models.text.inputs import DEVICE, PathInputs, TermInputs, tensor
from linker_spark.models.text.layers import LEMMA_WIDTH, PairClassifier, PathEncoder, bag_vectors
from linker_spark.models.text.layout import PATHS, Layout
from linker_spark.models.text.scoring import Scorer, Scores
from linker_spark.storage import Location
from linker_spark.vectors import load_vectors

_WEIGHTS_FILE, _LAYOUT_FILE = "weights.safetensors", "layout.json"
_PAIRS = "pairs"
_PATHS_A_PAIR = 8  # drawn anew for each batch
_PATH_EPOCHS = 6
_PATH_RATE = 8e-3
_PAIR_RATE = 2e-3
_AT_ONCE = 2048


@dataclass(frozen=True)
class Network(Scorer):
    layout: Layout
    weights: dict[str, np.ndarray] = field(repr=False)

    @classmethod
    def fit(cls, train: Examples, val: Examples, classes: int, options: dict[str, Any], seed: int) -> Self:
        vectors = load_vectors(options["vectors"]).name
        layout = Layout.of(train, options["inputs"], classes, vectors, options.get("min_path_count", 1))
        random, modules, bags = np.random.default_rng(seed), nn.ModuleDict(), None
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            if PATHS in layout.inputs:
                paths = PathInputs(train.evidence, layout)
                modules[PATHS] = encoder = _fit_paths(layout, paths, train, val, random)
                bags = _bags(_encode(encoder, paths), paths)
            if layout.term_inputs:
                modules[_PAIRS] = _fit_pairs(layout, bags, train, options["epochs"], random)
        return cls(layout, {name: value.cpu().numpy() for name, value in modules.state_dict().items()})

    @torch.no_grad()
    def score(self, evidence: Evidence) -> Scores:
        modules, scores, bags = self._modules, Scores(np.empty(0)), None
        if PATHS in modules:
            encoder, paths = modules[PATHS], PathInputs(evidence, self.layout)
            readings = _encode(encoder, paths)
            bags = _bags(readings, paths)
            first = tensor(np.unique(paths.path, return_index=True)[1])  # the reading with least negation
            alone = bag_vectors(readings[first], readings.new_ones(len(first)))
            by_pair, by_path = (_probabilities(encoder.classify(rows)) for rows in (bags, alone))
            scores = Scores(by_pair, paths.bags, by_path)
        if _PAIRS in modules:
            classifier, terms = modules[_PAIRS], TermInputs(evidence, self.layout)
            if terms.vectors.shape[1] != len(classifier.centre):
                raise LinkerError(
                    f"{self.layout.vectors} no longer holds the vectors that the model was trained on."
                )
            batches = torch.arange(len(evidence), device=DEVICE).split(_AT_ONCE)
            logits = torch.cat([classifier(terms, bags, pairs) for pairs in batches])
            scores = replace(scores, pairs=_probabilities(logits))
        return scores

    def save(self, folder: Location) -> dict[str, Any]:
        with (folder / _WEIGHTS_FILE).create() as stream:
            stream.write(safetensors.numpy.save(self.weights))
        (folder / _LAYOUT_FILE).write_json(asdict(self.layout))
        return {}

    @classmethod
    def load(cls, parameters: dict[str, Any], folder: Location) -> Self:
        try:
            weights = safetensors.numpy.load((folder / _WEIGHTS_FILE).read_bytes())
        except safetensors.SafetensorError as error:
            raise LinkerError(f"{folder / _WEIGHTS_FILE} is damaged: {error}.") from None
        return cls(Layout(**(folder / _LAYOUT_FILE).read_json()), weights)

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.layout, self.weights)  # each executor builds the modules on its own device

    @cached_property
    def _modules(self) -> Any:
        modules = nn.ModuleDict()
        if PATHS in self.layout.inputs:
            modules[PATHS] = PathEncoder(self.layout)
        if self.layout.term_inputs:
            modules[_PAIRS] = PairClassifier(self.layout, len(self.weights[f"{_PAIRS}.centre"]))
        modules.load_state_dict({name: torch.tensor(value) for name, value in self.weights.items()})
        return modules.to(DEVICE).eval()


def _fit_paths(
    layout: Layout, paths: PathInputs, train: Examples, val: Examples, random: np.random.Generator
) -> PathEncoder:
    joined = train.take(np.flatnonzero(paths.totals[train.pair]))
    if not len(joined):
        raise LinkerError("No training pair has a path. Add text, or use --method terms-only.")
    encoder = PathEncoder(layout).to(DEVICE)
    lemmas = _principal_components(load_vectors(layout.vectors).embed(layout.node_fields[0]), LEMMA_WIDTH)
    encoder.get_parameter("fields.0.weight").data[1:, : lemmas.shape[1]] = tensor(lemmas)

    def logits_of(pairs: np.ndarray, draws: np.random.Generator = random) -> Tensor:
        drawn = paths.sample(pairs, _PATHS_A_PAIR, draws)
        distinct, places = torch.unique(tensor(drawn).long(), return_inverse=True)
        vectors = encoder(paths.nodes[distinct], paths.lengths[distinct])  # each path once in a batch
        mean = nn.functional.embedding(places, vectors.float()).mean(1)
        return encoder.classify(bag_vectors(mean, tensor(paths.totals[pairs])))

    held_out = val.take(np.flatnonzero(paths.totals[val.pair])[:_AT_ONCE])

    @torch.no_grad()
    def validate() -> float:
        return float(loss(logits_of(held_out.pair, np.random.default_rng(0)), held_out.labels))

    descend(
        encoder,
        logits_of,
        joined,
        name="paths",
        epochs=_PATH_EPOCHS,
        batch_size=64,
        rate=_PATH_RATE,
        random=random,
        validate=validate if len(held_out) else None,
    )
    _fit_pathless(encoder, train.labels[paths.totals[train.pair] == 0], layout.classes)
    return encoder


@torch.no_grad()
def _fit_pathless(encoder: PathEncoder, labels: np.ndarray, classes: int) -> None:
    """Pairs without paths all look alike, so their classes' shares are the best fit, and need no descent."""
    shares = tensor(np.log(np.bincount(labels, minlength=classes) + 1, dtype=np.float32))
    has_paths = encoder.classify.weight[:, -2]
    has_paths += encoder.classify.bias - shares
    encoder.classify.bias[:] = shares


def _fit_pairs(
    layout: Layout, bags: Tensor | None, train: Examples, epochs: int, random: np.random.Generator
) -> PairClassifier:
    terms = TermInputs(train.evidence, layout)
    known = terms.vectors[terms.of_pair[tensor(train.pair)].unique()]
    if not known.any():
        raise LinkerError(f"{layout.vectors} has a vector for none of the training terms.")
    classifier = PairClassifier(layout, known.shape[1]).to(DEVICE)
    classifier.centre = known.mean(0)
    classifier.spread = (known - classifier.centre).std(correction=0).clamp(min=1e-6)
    descend(
        classifier,
        lambda pairs: classifier(terms, bags, tensor(pairs)),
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


def _bags(readings: Tensor, paths: PathInputs) -> Tensor:
    mean = paths.counts @ readings.cpu().numpy() / np.maximum(paths.totals, 1)[:, None]
    return bag_vectors(tensor(mean), tensor(paths.totals))


def _probabilities(logits: Tensor) -> np.ndarray:
    return logits.softmax(1).cpu().numpy().astype(np.float64)


def _principal_components(vectors: np.ndarray, most: int) -> np.ndarray:
    centred = vectors - vectors.sum(axis=0) / max(1, len(vectors))
    components = centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -most - 1 : -1]
    return components / max(np.sqrt(np.square(components).sum() / max(1, components.size)), 1e-6)
