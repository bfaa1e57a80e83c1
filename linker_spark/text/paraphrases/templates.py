"""Predicates written with their slots, as in `{a0} buy {a1}`."""

from collections.abc import Iterable


def template_of(words: Iterable[str]) -> str:
    """These words between the two slots."""
    return " ".join(["{a0}", *words, "{a1}"])


def predicate_of(template: str) -> str:
    """The words between the slots."""
    return (
        template.removeprefix("{a0}").removeprefix("{a1}").removesuffix("{a1}").removesuffix("{a0}").strip()
    )


def exchanged(template: str) -> str:
    """The template with its slots the other way round."""
    return f"{{a1}} {predicate_of(template)} {{a0}}"


def is_exchanged(template: str) -> bool:
    """Whether its slots are the other way round."""
    return template.startswith("{a1}")
