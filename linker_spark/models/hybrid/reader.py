"""Vectors of whole pairs, from a model of entailment that reads both terms together."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from linker_spark.errors import LinkerError
from linker_spark.io.storage import locate
from linker_spark.runtime.extras import import_text_extra

# A premise and a hypothesis. Only the states behind the verdict are read, so they serve any relation.
QUESTIONS = ("There is {x}. | There is {y}.", "{X}. | {X} is a {y}.")
_MOST_TOKENS = 48
_TOKENS_AT_ONCE = 2048
_DEPTHS = (2 / 3, 5 / 6, 1)


class Reader:
    """An encoder of two texts, in a folder or on Hugging Face."""

    def __init__(self, name: str) -> None:
        self._torch, library = import_text_extra("torch"), import_text_extra("transformers")
        self.name = locate(name).path if locate(name).is_folder() else name
        self._lock = threading.Lock()
        library.utils.logging.disable_progress_bar()
        library.utils.logging.set_verbosity_error()  # it would list the output layer, which is not loaded
        # Twice as fast where the processor has it, and many times slower where it has not.
        halves = self._torch.cpu.get_capabilities().get("avx512_bf16")
        try:
            self._tokenizer = library.AutoTokenizer.from_pretrained(self.name)
            self._model = library.AutoModel.from_pretrained(self.name).eval()
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise LinkerError(f"--reader: '{name}' did not load: {cause}") from None
        if self._model.config.is_encoder_decoder:
            raise LinkerError(
                f"--reader: '{name}' has a decoder. Name an encoder, such as an NLI cross-encoder."
            )
        self._model.to(self._torch.bfloat16 if halves else self._torch.float32)
        _drop_far_positions(self._model)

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
            tokens = self._tokenizer(*texts, truncation=True, max_length=_MOST_TOKENS)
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
    if model.config.model_type != "deberta-v2" or span < 2 * _MOST_TOKENS:
        return
    distances = model.encoder.rel_embeddings.weight
    distances.data = distances.data[span - _MOST_TOKENS : span + _MOST_TOKENS]
    for layer in model.encoder.layer:
        layer.attention.self.pos_ebd_size = _MOST_TOKENS


load_reader = cache(Reader)
