"""How a corpus is read. A paths folder and its models keep these, so that later searches agree."""

from dataclasses import dataclass

from linker_spark.errors import LinkerError

MAX_PATH_LENGTH = 16


@dataclass(frozen=True)
class TextSettings:
    """The parser, the field that holds the text, and the longest path that is kept."""

    spacy_model: str = "en_core_web_sm"
    text_column: str = "text"
    max_length: int = 4  # nodes besides x and y

    def __post_init__(self) -> None:
        if not 0 <= self.max_length <= MAX_PATH_LENGTH:
            raise LinkerError(f"--max-length must be from 0 to {MAX_PATH_LENGTH}, not {self.max_length}.")
