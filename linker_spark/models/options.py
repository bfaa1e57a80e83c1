"""A method's settings. Each is a flag of `train` and a keyword of `train_model`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from linker_spark.errors import LinkerError


@dataclass(frozen=True)
class Option:
    """One setting of a method: `min_precision` is `--min-precision`.

    A `bool` is a switch, and a `list` a repeatable flag. Methods may share an option, and
    `dataclasses.replace` gives one of them another default.
    """

    name: str
    help: str
    type: Callable[[Any], Any] = str
    default: Any = None
    choices: tuple[str, ...] | None = None
    between: tuple[float, float] | None = None
    metavar: str | None = None

    @property
    def flag(self) -> str:
        """Its spelling on the command line."""
        return "--" + self.name.replace("_", "-")

    def resolve(self, value: Any) -> Any:
        """The checked value, or the default for None."""
        if value is None:
            return self.default
        value = self.type([value] if self.type is list and isinstance(value, str) else value)
        if self.choices and value not in self.choices:
            raise LinkerError(f"{self.flag} must be one of {', '.join(self.choices)}, not {value}.")
        if self.between and not self.between[0] <= value <= self.between[1]:
            low, high = self.between
            raise LinkerError(f"{self.flag} must be from {low:g} to {high:g}, not {value}.")
        return value


BETA2 = Option(
    "beta2",
    "β² of the F-measure to maximise: below 1 favours precision",
    float,
    0.25,
    between=(0, 1e6),
    metavar="B",
)
MIN_PRECISION = Option(
    "min_precision",
    "instead of --beta2: promise precision P on new pairs, in 9 runs of 10, or refuse",
    float,
    between=(0, 1),
    metavar="P",
)
PREVALENCE = Option(
    "prevalence",
    "the share of true pairs where the model will be used, if it differs from the dataset's",
    float,
    between=(1e-9, math.nextafter(1, 0)),
    metavar="SHARE",
)
REGULARIZATION = Option(
    "regularization",
    "the penalty λ; with it the train file alone is fitted, and without it λ is tuned",
    float,
    between=(0, 1e6),
    metavar="L",
)
VECTORS = Option(
    "vectors",
    "a word2vec or GloVe file, a spaCy model, or a sentence encoder on Hugging Face; A+B joins two",
    default="sentence-transformers/all-MiniLM-L6-v2",
    metavar="NAME_OR_FILE",
)
