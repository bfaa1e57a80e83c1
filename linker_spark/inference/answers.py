"""What is said of a pair: as the columns that `predict` adds, and as the object that `explain` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.arrays import (
    first_rows,
    from_numpy,
    only_where,
    optional_strings,
    scalar,
    strings,
    take_or_null,
    to_numpy,
)
from linker_spark.evidence.paths import Evidence, positions
from linker_spark.evidence.wording import readable_paths
from linker_spark.models.base import Predictions
from linker_spark.models.causes import Cause
from linker_spark.models.trained import TrainedModel

_TEXT, _TEXTS = pa.string(), pa.list_(pa.string())
_STATUSES = [schemas.NO_PATH, schemas.X_UNKNOWN, schemas.Y_UNKNOWN, schemas.BOTH_UNKNOWN, schemas.FOUND]
_NO_PATH, _X_UNKNOWN, _Y_UNKNOWN, _BOTH_UNKNOWN, _FOUND = range(len(_STATUSES))
_NO_WITNESSES = pa.Table.from_batches([], schemas.PATHS.append(pa.field("pair", pa.int32())))
_NO_STATUSES = pa.Table.from_batches([], schemas.PAIRS.append(pa.field("pair", pa.int32())))


@dataclass
class Answer:
    """What is said of one pair. The fields up to `y_matched` are the columns that `predict` adds."""

    prediction: bool | str
    score: float | None = None  # the probability of true, or of the predicted class among many
    resource: str | None = None
    path: str | None = None  # the witness, readable
    steps: list[str] | None = None
    via: list[str] | None = None
    reason: str | None = None
    nearest_path: str | None = None  # for a false pair, the path that came closest
    x_matched: str | None = None  # what stood in for x, if a fallback was used
    y_matched: str | None = None
    unknown: list[str] = field(default_factory=list)  # terms that no resource has
    senses: str | None = None  # the concepts of x that its sentence chose


@dataclass(frozen=True)
class Explanation:
    """One pair's answer, which prints as `linker explain` does."""

    x: str
    y: str
    answer: Answer
    suggestions: dict[str, list[str]]  # near spellings of each unknown term

    @property
    def prediction(self) -> bool | str:
        return self.answer.prediction

    def to_dict(self) -> dict[str, Any]:
        """The object of `explain --json`."""
        return {"x": self.x, "y": self.y, **asdict(self.answer), "suggestions": self.suggestions}

    def __str__(self) -> str:
        answer = self.answer
        said = ("no", "yes")[answer.prediction] if isinstance(answer.prediction, bool) else answer.prediction
        score = "" if answer.score is None else f" (score {answer.score:.2f})"
        notes = [
            answer.senses and f"in this sentence, '{self.x}' is {answer.senses}",
            answer.path and f"{answer.resource}: {answer.path}",
            answer.reason,
            answer.nearest_path and f"nearest in {answer.resource}: {answer.nearest_path}",
            answer.x_matched and f"'{self.x}' was read as '{answer.x_matched}'",
            answer.y_matched and f"'{self.y}' was read as '{answer.y_matched}'",
            *(f"for '{term}', did you mean: {', '.join(near)}?" for term, near in self.suggestions.items()),
        ]
        return "\n  ".join([f"{self.x} -> {self.y}: {said}{score}", *filter(None, notes)])


def answer_schema(trained: TrainedModel) -> pa.Schema:
    """The columns that `predict` adds."""
    return pa.schema(
        {"prediction": pa.bool_() if trained.is_binary else _TEXT, "score": pa.float64()}
        | {"resource": _TEXT, "path": _TEXT, "steps": _TEXTS, "via": _TEXTS}
        | dict.fromkeys(("reason", "nearest_path", "x_matched", "y_matched"), _TEXT)
    )


def tabulate_answers(
    trained: TrainedModel, evidence: Evidence, predictions: Predictions, fixed: np.ndarray
) -> pa.Table:
    """A row for each pair: `answer_schema`, and then its `class` number, its `cause` and its `unknown` terms.

    `fixed` is the class that an override gives each pair, or -1.
    """
    count, is_free = len(evidence), fixed < 0
    labels = np.where(is_free, predictions.labels, fixed)
    classes = from_numpy(np.array([False, True])) if trained.is_binary else strings(trained.classes)
    scores = pa.nulls(count, pa.float64())
    if predictions.probabilities is not None:
        own = predictions.probabilities[np.arange(count), 1 if trained.is_binary else predictions.labels]
        scores = only_where(is_free, from_numpy(own.astype(float)))

    witnesses = _NO_WITNESSES if predictions.witnesses is None else predictions.witnesses
    shown = np.where(is_free, first_rows(to_numpy(witnesses["pair"]), count), -1)
    is_denied = (labels == 0) & trained.is_binary
    proof, nearest = np.where(is_denied, -1, shown), np.where(is_denied, shown, -1)
    readable, resources = (
        readable_paths(witnesses, evidence.sources.type_names),
        take_or_null(witnesses["resource"], shown),
    )

    statuses = predictions.statuses
    if statuses is None:
        statuses = evidence.statuses if trained.model.needs_paths else _NO_STATUSES
    missing, causes, unknown = _what_is_missing(evidence.pairs, statuses, is_free & (shown < 0))
    given = predictions.reasons
    reasons = given if isinstance(given, pa.Array) else optional_strings(given or [None] * count)
    causes = np.where(to_numpy(reasons.is_valid()), predictions.causes, causes)

    columns = [
        classes.take(from_numpy(labels)),
        scores,
        resources,
        take_or_null(readable, proof),
        take_or_null(witnesses["steps"], proof).cast(_TEXTS),
        take_or_null(witnesses["via_names"], proof).cast(_TEXTS),
        pc.if_else(from_numpy(is_free), pc.coalesce(reasons, missing), scalar("overridden")),
        take_or_null(readable, nearest),
        *(_stand_ins(statuses, end, resources, is_free) for end in "xy"),
        from_numpy(labels.astype(np.int32)),
        from_numpy(np.where(is_free, causes, Cause.OVERRIDDEN).astype(np.int32)),
        unknown,
    ]
    return pa.Table.from_arrays(columns, [*answer_schema(trained).names, "class", "cause", "unknown"])


def as_objects(answers: pa.Table) -> list[Answer]:
    """The rows of `tabulate_answers`, for the few pairs that a person reads."""
    return [Answer(**row) for row in answers.drop_columns(["class", "cause"]).to_pylist()]


def added_names(taken: list[str], names: list[str]) -> list[str]:
    """The names of new columns, changed so that none hides one of the user's."""
    lowered = {name.lower() for name in taken}
    added = []
    for name in names:
        while name in lowered:
            name = f"linker_{name}"
        added.append(name)
    return added


def beside(rows: pa.Table, answers: pa.Table) -> pa.Table:
    """The user's columns and then ours."""
    names = [*rows.column_names, *added_names(rows.column_names, answers.column_names)]
    return pa.Table.from_arrays([*rows.columns, *answers.columns], names)


def _stand_ins(statuses: pa.Table, end: str, resources: pa.Array, wanted: np.ndarray) -> pa.Array:
    """What one end was read as: in the resource whose path is shown, or without one, in any."""
    statuses = statuses.filter(statuses[f"{end}_matched"].is_valid())
    pair = to_numpy(statuses["pair"])
    shown = pc.coalesce(resources.take(from_numpy(pair)), statuses["resource"])
    counts = to_numpy(pc.equal(shown, statuses["resource"])) & wanted[pair]
    return take_or_null(statuses[f"{end}_matched"], first_rows(pair, len(wanted), counts))


def _what_is_missing(
    pairs: pa.Table, statuses: pa.Table, wanted: np.ndarray
) -> tuple[pa.Array, np.ndarray, pa.Array]:
    """For the wanted pairs that no search found a path of: the reason, the `Cause`, and the unknown terms."""
    tally = np.zeros((len(pairs), len(_STATUSES)), bool)
    tally[to_numpy(statuses["pair"]), positions(statuses["status"], strings(_STATUSES))] = True
    lacks_path = wanted & tally.any(axis=1) & ~tally[:, _FOUND]
    lacks_term = lacks_path & ~tally[:, _NO_PATH]
    x_unknown, y_unknown = lacks_term & ~tally[:, _Y_UNKNOWN], lacks_term & ~tally[:, _X_UNKNOWN]
    y_unknown &= ~(x_unknown & to_numpy(pc.equal(pairs["x"], pairs["y"])))

    row, end = np.nonzero(np.column_stack([x_unknown, y_unknown]))
    terms = pa.chunked_array([*pairs["x"].chunks, *pairs["y"].chunks], _TEXT)
    offsets = from_numpy(np.searchsorted(row, np.arange(len(pairs) + 1)).astype(np.int32))
    unknown = pa.ListArray.from_arrays(offsets, take_or_null(terms, end * len(pairs) + row))
    named = pc.if_else(
        from_numpy(x_unknown | y_unknown),
        pc.binary_join(unknown, scalar(", ")),
        scalar("no one resource has both"),
    )
    unknown_term = pc.binary_join_element_wise(scalar("unknown term"), named, scalar(": "))
    reasons = only_where(
        lacks_path, pc.if_else(from_numpy(lacks_term), unknown_term, scalar(schemas.NO_PATH))
    )
    return reasons, np.select([lacks_term, lacks_path], [Cause.UNKNOWN_TERM, Cause.NO_PATH]), unknown
