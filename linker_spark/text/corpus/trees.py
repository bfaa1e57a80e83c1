"""A parsed sentence, whichever parser made it."""

from dataclasses import dataclass

NO_HEAD = -1


@dataclass(frozen=True, slots=True)
class Tree:
    """A dependency tree: token i hangs from `heads[i]`. A text of two sentences has two roots."""

    text: str
    words: list[str]
    lemmas: list[str]  # in lower case
    tags: list[str]  # universal parts of speech
    labels: list[str]
    heads: list[int]

    def ancestors(self, token: int) -> list[int]:
        """The token, its head, and so on up to the root."""
        chain = []
        while token != NO_HEAD:
            chain.append(token)
            token = self.heads[token]
        return chain
