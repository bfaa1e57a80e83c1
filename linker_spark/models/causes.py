"""Why a pair was not accepted, as a code. An answer's `reason` says the same in words."""

from enum import IntEnum


class Cause(IntEnum):
    """Evaluation counts the misses by these."""

    SCORED_LOW = 0
    UNKNOWN_TERM = 1
    NO_PATH = 2
    ONE_TYPE_SHORT = 3
    SEVERAL_TYPES_SHORT = 4
    TOO_LONG = 5
    NONE_REQUIRED = 6
    OVERRIDDEN = 7

    @property
    def heading(self) -> str:
        """What `metrics.json` and the report call it."""
        return _HEADINGS[self]


_HEADINGS = {
    Cause.SCORED_LOW: "Scored too low",
    Cause.UNKNOWN_TERM: "Not covered: a term is unknown",
    Cause.NO_PATH: "No path joins the terms",
    Cause.ONE_TYPE_SHORT: "A path needs one unlisted type",
    Cause.SEVERAL_TYPES_SHORT: "Every path needs several unlisted types",
    Cause.TOO_LONG: "A listed path is too long",
    Cause.NONE_REQUIRED: "A listed path has no required step",
    Cause.OVERRIDDEN: "Overridden",
}
