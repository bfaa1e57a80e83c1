"""How a corpus is read. A paths folder and its models keep these, so that later searches agree."""

from dataclasses import dataclass

from linker_spark.errors import LinkerError

LONGEST_PATH = 16


@dataclass(frozen=True)
class TextSettings:
    spacy_model: str = "en_core_web_sm"
    text_column: str = "text"
    max_length: int = 4  # nodes besides x and y

    def __post_init__(self) -> None:
        if not 0 <= self.max_length <= LONGEST_PATH:
            raise LinkerError(f"--max-length must be from 0 to {LONGEST_PATH}, not {self.max_length}.")
