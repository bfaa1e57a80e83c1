"""Vectors of whole pairs, from a model of entailment that reads both terms together."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.runtime.extras import import_text_extra
from linker_spark.text.versions import Pretrained, versioned_parts

# A premise and a hypothesis. Only the states behind its answer are read, so they serve any relation.
QUESTIONS = ("There is {x}. | There is {y}.", "{X}. | {X} is a {y}.")
MAX_TOKENS = 48
_TOKENS_AT_ONCE = 2048
_DEPTHS = (2 / 3, 5 / 6, 1)


class Reader:
    """An encoder of two texts. Its `name` loads the same version again."""

    def __init__(self, name: str, parts: tuple[Any, Any]) -> None:
        self.name, (self._tokenizer, self._model) = name, parts
        self._torch, self._lock = import_text_extra("torch"), threading.Lock()

    def read(self, pairs: Sequence[tuple[str, str]], question: str) -> np.ndarray:
        """A row for each pair: several layers' states side by side. `{X}` is x as a name, in capitals."""
        texts = [[part.format(x=x, X=x.title(), y=y) for x, y in pairs] for part in question.split(" | ")]
        rows = np.empty((len(pairs), 2 * len(_DEPTHS) * self._model.config.hidden_size), np.float16)
        for batch, tokens in self._batches(texts) if pairs else ():
            rows[batch] = self._states(tokens)
        return rows

    def _batches(self, texts: list[list[str]]) -> Iterator[tuple[list[int], dict[str, Any]]]:
        """Questions of one length go together, so that no work is spent on padding."""
        with self._lock:  # a tokenizer serves one thread at a time
            tokens = self._tokenizer(*texts, truncation=True, max_length=MAX_TOKENS)
        by_length = defaultdict(list)
        for row, own in enumerate(tokens["input_ids"]):
            by_length[len(own)].append(row)
        for length, rows in by_length.items():
            size = _TOKENS_AT_ONCE // length
            for batch in (rows[start : start + size] for start in range(0, len(rows), size)):
                yield (
                    batch,
                    {name: self._torch.tensor([own[row] for row in batch]) for name, own in tokens.items()},
                )

    def _states(self, tokens: dict[str, Any]) -> np.ndarray:
        torch = self._torch
        with torch.inference_mode():
            layers = self._model(**tokens, output_hidden_states=True).hidden_states
        chosen = (layers[round(depth * (len(layers) - 1))].float() for depth in _DEPTHS)
        units = [torch.nn.functional.normalize(states, dim=-1) for states in chosen]
        return torch.cat([view for states in units for view in (states[:, 0], states.mean(dim=1))], 1).numpy()


def _drop_far_positions(model: Any) -> None:
    """DeBERTa scores every token against 512 distances, which is two thirds of its work on a short text."""
    span = getattr(model.config, "position_buckets", 0)
    if model.config.model_type != "deberta-v2" or span < 2 * MAX_TOKENS:
        return
    distances = model.encoder.rel_embeddings.weight
    distances.data = distances.data[span - MAX_TOKENS : span + MAX_TOKENS]
    for layer in model.encoder.layer:
        layer.attention.self.pos_ebd_size = MAX_TOKENS


def _load_tokenizer_and_model(name: str, revision: str | None) -> tuple[Any, Any]:
    torch, library = import_text_extra("torch"), import_text_extra("transformers")
    library.utils.logging.disable_progress_bar()
    library.utils.logging.set_verbosity_error()  # it would list the output layer, which is not loaded
    tokenizer = library.AutoTokenizer.from_pretrained(name, revision=revision)
    model = library.AutoModel.from_pretrained(name, revision=revision).eval()
    if model.config.is_encoder_decoder:
        raise LinkerError(f"--reader: '{name}' has a decoder. Name an encoder, such as an NLI cross-encoder.")
    # Twice as fast where the processor has it, and many times slower where it has not.
    model.to(torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32)
    _drop_far_positions(model)
    return tokenizer, model


_MODELS = Pretrained(_load_tokenizer_and_model, "--reader: '{}' did not load")
_reader = cache(Reader)


def load_reader(name: str) -> Reader:
    """Opens a reader in a folder or on Hugging Face. Given a `Reader.name`, it loads that version."""
    stored = versioned_parts(name)
    return _reader(*(_MODELS.get(*stored[0]) if stored else _MODELS.get(name, None)))
