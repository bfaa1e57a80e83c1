"""A model applied to pairs, each answer with its path or with the reason that there is none."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from linker_spark import schemas
from linker_spark.arrays import strings
from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence, distinct
from linker_spark.evidence.sources import default_sources, open_sources
from linker_spark.evidence.wording import readable_paths
from linker_spark.graph.store import Graph
from linker_spark.io.storage import Location, Place
from linker_spark.models.base import Verdicts
from linker_spark.models.trained import TrainedModel, load_model
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import run_tasks
from linker_spark.search.stored import StoredPaths
from linker_spark.terms import normalise_queries

if TYPE_CHECKING:
    from linker_spark.pairs.files import PairFile

OVERRIDDEN = "overridden"
UNKNOWN_TERM = "unknown term"
_PAIRS_AT_ONCE = 200_000
_MOST_READS = 10
_MOST_SUGGESTIONS = 5
_UNKNOWN = {"x": (schemas.X_UNKNOWN, schemas.BOTH_UNKNOWN), "y": (schemas.Y_UNKNOWN, schemas.BOTH_UNKNOWN)}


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
    x: str
    y: str
    answer: Answer
    suggestions: dict[str, list[str]]  # near spellings of each unknown term

    @property
    def prediction(self) -> bool | str:
        return self.answer.prediction

    def to_dict(self) -> dict[str, Any]:
        return {"x": self.x, "y": self.y, **asdict(self.answer), "suggestions": self.suggestions}

    def __str__(self) -> str:
        answer = self.answer
        verdict = (
            ("no", "yes")[answer.prediction] if isinstance(answer.prediction, bool) else answer.prediction
        )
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
        return "\n  ".join([f"{self.x} -> {self.y}: {verdict}{score}", *filter(None, notes)])


class Predictor:
    """Safe to share between threads. It starts no JVM unless it is given `scratch` and a large input.

    `graphs`, `paths` and `corpus` replace the resources of the same names that the model recorded.
    """

    def __init__(
        self,
        model: Place | TrainedModel,
        *,
        graphs: Sequence[Place | Graph] = (),
        paths: Sequence[Place | StoredPaths] = (),
        corpus: Sequence[Place] = (),
        match: str | None = None,
        scratch: Location | None = None,
    ) -> None:
        self.trained = load_model(model).with_match(match)
        recorded = self.trained.sources
        self.sources = open_sources(
            paths=paths, graphs=graphs, corpus=corpus, recorded=recorded, scratch=scratch
        )
        if recorded is None and not self.sources.resources:
            self.sources = default_sources(scratch)
        for name in self.sources.graph_names:
            if not self.sources.by_name[name].stored:
                self.sources.graph(name)  # a missing graph is refused even if no pair would need it
        self.trained.model.check(self.sources)

    @property
    def schema(self) -> pa.Schema:
        """The columns that `predict` adds."""
        text, texts = pa.string(), pa.list_(pa.string())
        prediction = pa.bool_() if self.trained.is_binary else text
        return pa.schema(
            {"prediction": prediction, "score": pa.float64(), "resource": text, "path": text}
            | {"steps": texts, "via": texts, "reason": text, "nearest_path": text}
            | {"x_matched": text, "y_matched": text}
        )

    def holds(self, x: str, y: str) -> bool:
        """The verdict alone, which is the quickest to get."""
        if not self.trained.is_binary:
            raise LinkerError("This model has more than two classes. Use explain.")
        terms = normalise_queries(strings([x, y]))
        if fixed := self.trained.overrides.get(tuple(terms.to_pylist())):
            return bool(self.trained.classes.index(fixed))
        pair = pa.Table.from_arrays([terms[:1], terms[1:]], ["x", "y"])
        return bool(self.trained.model.classify(Evidence(pair, self.sources))[0])

    def explain(self, x: str, y: str, context: str | None = None) -> Explanation:
        """With `context`, a sentence that uses x, the search starts only from the concepts that fit it."""
        terms = normalise_queries(strings([x, y]))
        if "" in terms.to_pylist():
            raise LinkerError("A term is empty.")
        if context:
            [answer] = self._answers_in_context(terms[:1], terms[1:], [context])
        else:
            pair = pa.Table.from_arrays([terms[:1], terms[1:]], ["x", "y"])
            [answer] = self.answers(Evidence(pair, self.sources))
        near = {term: self._near_spellings(term) for term in answer.unknown}
        return Explanation(x, y, answer, {term: spellings for term, spellings in near.items() if spellings})

    def predict(self, file: "PairFile", context_column: str | None = None) -> pa.Table:
        """Every row of the file, with `schema`'s columns. A name that is taken gets `linker_` first."""
        if context_column is None:
            return beside(file.rows, self.predict_terms(file.x, file.y))
        answers = self._answers_in_context(file.x, file.y, file.column(context_column).to_pylist())
        senses = pa.array([answer.senses for answer in answers], pa.string())
        return beside(file.rows, self.tabulate(answers).append_column("senses", senses))

    def predict_terms(self, x: pa.Array, y: pa.Array) -> pa.Table:
        """A row of `schema` for each pair of normalised terms."""
        pairs, pair_of_row = distinct(x, y)
        tables, progress = [self.tabulate([])], Progress()
        rereads = any(source.stored for source in self.sources.by_name.values())  # once for each batch
        size = max(_PAIRS_AT_ONCE, len(pairs) // _MOST_READS + 1 if rereads else 0)
        for start in range(0, len(pairs), size):
            if start:
                progress.report(f"{start:,} of {len(pairs):,} pairs predicted")
            tables.append(self.tabulate(self.answers(Evidence(pairs.slice(start, size), self.sources))))
        return pa.concat_tables(tables).take(pair_of_row)

    def tabulate(self, answers: Sequence[Answer]) -> pa.Table:
        return pa.Table.from_pylist([vars(answer) for answer in answers], self.schema)

    def answers(self, evidence: Evidence) -> list[Answer]:
        model, size = self.trained.model, self.trained.model.pairs_per_task
        if self.sources.scratch is None or size is None or len(evidence) <= size:
            return _answer(self.trained, evidence, model.predict(evidence))
        _ = evidence.found  # fetched once, here, and handed out with the pairs
        shares = [
            evidence.take(rows)
            for rows in np.split(np.arange(len(evidence)), range(size, len(evidence), size))
        ]
        verdicts = run_tasks(model.predict, shares)
        return [
            a
            for share, said in zip(shares, verdicts, strict=True)
            for a in _answer(self.trained, share, said)
        ]

    def _answers_in_context(self, x: pa.Array, y: pa.Array, sentences: list[str | None]) -> list[Answer]:
        from linker_spark.inference.context.narrowed import batches

        if not self.sources.graph_names:
            raise LinkerError("A context chooses among a graph's concepts, and this model uses no graph.")
        xs, answers = x.to_pylist(), {}
        for batch in batches(self.sources, xs, sentences):
            pairs, pair_of_row = distinct(x.take(batch.rows), y.take(batch.rows))
            own = self.answers(Evidence(pairs, batch.sources))
            for row, pair in zip(batch.rows, pair_of_row, strict=True):
                answers[row] = replace(own[pair], senses=batch.sources.sense_names(xs[row]))
        return [answers[row] for row in range(len(xs))]

    def _near_spellings(self, term: str) -> list[str]:
        searchers = map(self.sources.searcher, self.sources.graph_names)
        spellings = dict.fromkeys(near for searcher in searchers for near in searcher.near_spellings(term))
        return list(spellings)[:_MOST_SUGGESTIONS]


def added_names(taken: Sequence[str], names: Sequence[str]) -> list[str]:
    """The names of new columns, changed so that none hides one of the user's."""
    lowered = {name.lower() for name in taken}
    added = []
    for name in names:
        while name in lowered:
            name = f"linker_{name}"
        added.append(name)
    return added


def beside(rows: pa.Table, answers: pa.Table) -> pa.Table:
    names = [*rows.column_names, *added_names(rows.column_names, answers.column_names)]
    return pa.Table.from_arrays([*rows.columns, *answers.columns], names)


def _answer(trained: TrainedModel, evidence: Evidence, verdicts: Verdicts) -> list[Answer]:
    values = trained.values
    answers = [Answer(values[label]) for label in verdicts.labels.tolist()]
    if verdicts.probabilities is not None:
        shown = 1 if trained.is_binary else verdicts.labels
        for answer, score in zip(
            answers, verdicts.probabilities[np.arange(len(answers)), shown], strict=True
        ):
            answer.score = float(score)
    for answer, reason in zip(answers, verdicts.reasons or (), strict=False):
        answer.reason = reason
    if verdicts.witnesses is not None:
        readable = readable_paths(verdicts.witnesses, evidence.sources.type_names).to_pylist()
        shown_columns = verdicts.witnesses.select(["pair", "resource", "steps", "via_names"])
        for path, text in zip(shown_columns.to_pylist(), readable, strict=True):
            _show_path(answers[path["pair"]], path, text)
    if trained.model.needs_paths or verdicts.statuses is not None:
        statuses = defaultdict(list)
        for status in (evidence.statuses if verdicts.statuses is None else verdicts.statuses).to_pylist():
            statuses[status["pair"]].append(status)
        for pair, own in statuses.items():
            _show_statuses(answers[pair], own)
    if trained.overrides:
        for pair, terms in enumerate(zip(*evidence.pairs.to_pydict().values(), strict=True)):
            if terms in trained.overrides:
                answers[pair] = Answer(
                    values[trained.classes.index(trained.overrides[terms])], reason=OVERRIDDEN
                )
    return answers


def _show_path(answer: Answer, path: dict[str, Any], readable: str) -> None:
    answer.resource = path["resource"]
    if answer.prediction is False:
        answer.nearest_path = readable
    else:
        answer.path, answer.steps, answer.via = readable, path["steps"], path["via_names"]


def _show_statuses(answer: Answer, statuses: list[dict[str, Any]]) -> None:
    """Fills in what the searches say of the pair's terms."""
    for status in statuses:
        if answer.resource in (None, status["resource"]):
            answer.x_matched = answer.x_matched or status["x_matched"]
            answer.y_matched = answer.y_matched or status["y_matched"]
    if answer.resource or any(status["status"] == schemas.FOUND for status in statuses):
        return
    unknown = (
        statuses[0][end] for end, kinds in _UNKNOWN.items() if all(s["status"] in kinds for s in statuses)
    )
    answer.unknown = list(dict.fromkeys(unknown))
    if answer.unknown:
        missing = f"{UNKNOWN_TERM}: {', '.join(answer.unknown)}"
    elif any(status["status"] == schemas.NO_PATH for status in statuses):
        missing = schemas.NO_PATH
    else:
        missing = f"{UNKNOWN_TERM}: no one resource has both"
    answer.reason = answer.reason or missing
