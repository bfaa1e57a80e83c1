"""The network of HypeNET and LexNET (Shwartz, Goldberg and Dagan, 2016; Shwartz and Dagan, 2016)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from linker_spark.models.text.inputs import NEGATION_STATES, TermInputs
from linker_spark.models.text.spec import NEGATION, NetworkSpec

LEMMA_WIDTH = 50
_FIELD_WIDTHS = (LEMMA_WIDTH, 4, 5, 1, 1)  # lemma, tag, label, direction, negation
_PATH_WIDTH = 60
_BAG_WIDTH = _PATH_WIDTH + 2
_HIDDEN_WIDTH = 384
_CORRECTION_WIDTH = 32
_WORD_DROPOUT = 0.2
_CORRECTION_DROPOUT = 0.3
_INPUT_DROPOUT = 0.25
_HIDDEN_DROPOUT = 0.4


class PathEncoder(nn.Module):
    """An LSTM over a path's nodes, and the classifier of a pair by its paths alone."""

    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        sizes = [*map(len, spec.node_fields), NEGATION_STATES]
        self.fields = nn.ModuleList(nn.Embedding(n + 1, w) for n, w in zip(sizes, _FIELD_WIDTHS, strict=True))
        self.lstm = nn.LSTM(sum(_FIELD_WIDTHS), _PATH_WIDTH, num_layers=2, batch_first=True)
        self.classify = nn.Linear(_BAG_WIDTH, spec.classes)

    def forward(self, nodes: Tensor, lengths: Tensor) -> Tensor:
        if self.training:
            nodes = nodes * (torch.rand(nodes.shape, device=nodes.device) >= _WORD_DROPOUT)
        outputs, _ = self.lstm(torch.cat([field(nodes[..., i]) for i, field in enumerate(self.fields)], -1))
        return outputs[torch.arange(len(nodes)), lengths - 1]


def bag_vectors(mean: Tensor, totals: Tensor) -> Tensor:
    """The mean of a pair's path vectors, with what a mean forgets: whether there were any, and how many."""
    return torch.column_stack([mean, totals > 0, totals.log1p() / 3])


class PairClassifier(nn.Module):
    """One hidden layer over the terms' vectors."""

    centre: Tensor
    spread: Tensor

    def __init__(self, spec: NetworkSpec, vector_width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(vector_width))
        self.register_buffer("spread", torch.ones(()))
        # Fine-tuning in few dimensions: a term that training never saw keeps its pretrained vector.
        self.corrections = nn.Embedding(len(spec.terms) + 1, _CORRECTION_WIDTH, padding_idx=0)
        nn.init.zeros_(self.corrections.weight)
        self.widen = nn.Linear(_CORRECTION_WIDTH, vector_width, bias=False)

        self._compares = len(spec.term_inputs) > 1
        self._reads_negation = NEGATION in spec.inputs
        width = vector_width * (len(spec.term_inputs) + self._compares)
        self.from_vectors = nn.Sequential(_Dropout(_INPUT_DROPOUT), nn.Linear(width, _HIDDEN_WIDTH))
        signs = 1 + 2 * NEGATION_STATES * self._reads_negation
        self.from_signs = nn.Linear(signs, _HIDDEN_WIDTH, bias=False)
        self.classify = nn.Sequential(
            nn.GELU(), _Dropout(_HIDDEN_DROPOUT), nn.Linear(_HIDDEN_WIDTH, spec.classes)
        )

    def forward(self, terms: TermInputs, pairs: Tensor) -> Tensor:
        texts = terms.of_pair[pairs]
        numbers = terms.numbers[texts]
        if self.training:
            numbers = numbers * (torch.rand(numbers.shape, device=numbers.device) >= _CORRECTION_DROPOUT)
        corrections = self.widen(self.corrections(numbers))
        pretrained = ((terms.vectors[texts] - self.centre) / self.spread).to(corrections.dtype)
        vectors = list((pretrained + corrections).unbind(1))
        signs = [pretrained.new_zeros(len(pairs), 1)]
        if self._compares:
            vectors.append(vectors[0] * vectors[1] / 2)
            signs = [(pretrained[:, 0] * pretrained[:, 1]).mean(1, keepdim=True) * 10]
        if self._reads_negation:
            signs.append(functional.one_hot(terms.negations[pairs], NEGATION_STATES).flatten(1) * 5)
        return self.classify(self.from_vectors(torch.cat(vectors, 1)) + self.from_signs(torch.cat(signs, 1)))


class _Dropout(nn.Module):
    """Draws whole masks from a pool: on a CPU, fresh random numbers cost more than the layer itself."""

    _POOL = 4096

    def __init__(self, share: float) -> None:
        super().__init__()
        self._share = share
        self._masks: Tensor | None = None

    def forward(self, values: Tensor) -> Tensor:
        if not self.training:
            return values
        if self._masks is None:
            kept = torch.rand(self._POOL, values.shape[1], device=values.device) >= self._share
            self._masks = (kept / (1 - self._share)).to(values.dtype)
        return values * self._masks[torch.randint(self._POOL, (len(values),), device=values.device)]
