"""A model applied to a batch of pairs, each answer with its path or with the reason that there is none."""

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, optional_strings, strings
from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence, distinct
from linker_spark.evidence.sources import Sources, open_sources
from linker_spark.graph.store import BUNDLED_WORDNET, Graph
from linker_spark.inference.answers import Explanation, answer_schema, as_objects, beside, tabulate_answers
from linker_spark.inference.overrides import Overrides
from linker_spark.io.storage import Location, Place
from linker_spark.models.trained import TrainedModel, load_model
from linker_spark.models.whitelist.files import sources_for
from linker_spark.search.stored import StoredPaths
from linker_spark.terms import normalise_queries

if TYPE_CHECKING:
    from linker_spark.pairs.files import PairFile

MAX_SUGGESTIONS = 5
_PAIRS_AT_ONCE = 5_000  # of which a model may hold every path
_THINNED_PAIRS_AT_ONCE = 50_000


class Predictor:
    """Answers pairs in this process. It is safe to share between threads, and starts no JVM.

    `graphs`, `paths` and `corpus` replace the resources of the same names that the model recorded, and
    `overrides` is a file of labelled pairs whose answers are fixed. `scratch` and `strategy` are for jobs.
    """

    def __init__(
        self,
        model: Place | TrainedModel,
        *,
        graphs: Sequence[Place | Graph] = (),
        paths: Sequence[Place | StoredPaths] = (),
        corpus: Sequence[Place] = (),
        match: str | None = None,
        overrides: Place | None = None,
        scratch: Location | None = None,
        strategy: str = "auto",
    ) -> None:
        trained = load_model(model).with_match(match)
        if overrides:
            from linker_spark.models.training import with_overrides
            from linker_spark.pairs.files import read_pairs

            trained = with_overrides(trained, read_pairs(overrides, labelled=True))
        if trained.sources is None and not (graphs or paths):
            graphs = [BUNDLED_WORDNET]
        self.trained = trained
        self.matcher = trained.model.matcher
        self.sources = open_sources(
            paths=paths,
            graphs=graphs,
            corpus=corpus,
            recorded=trained.sources,
            scratch=scratch,
            strategy=strategy,
        )
        if self.matcher:
            self.sources = Sources(sources_for(self.matcher.types, self.sources), scratch, strategy)
        for name in self.sources.graph_names:
            if not self.sources.by_name[name].stored:
                self.sources.graph(name)  # a missing graph is refused even if no pair would need it
        trained.model.check(self.sources)
        fixed = {pair: trained.classes.index(label) for pair, label in trained.overrides.items()}
        self.overrides = Overrides(fixed, self.sources)

    @property
    def schema(self) -> pa.Schema:
        """The columns that `predict` adds."""
        return answer_schema(self.trained)

    @property
    def batch_size(self) -> int:
        """How many pairs to answer at once, so that memory does not grow with their paths."""
        if self.matcher or not self.sources.graph_names:
            return self.trained.model.pairs_per_task or _THINNED_PAIRS_AT_ONCE
        return _PAIRS_AT_ONCE

    def holds(self, x: str, y: str) -> bool:
        """Whether the relation holds, with no path or reason, which is the quickest to get."""
        if not self.trained.is_binary:
            raise LinkerError("This model has more than two classes. Use explain.")
        pair = _one_pair(x, y)
        [fixed] = self.overrides.classes(pair)
        return bool(fixed if fixed >= 0 else self.trained.model.classify(Evidence(pair, self.sources))[0])

    def explain(self, x: str, y: str, context: str | None = None) -> Explanation:
        """With `context`, a sentence that uses x, the search starts only from the concepts that fit it."""
        pair = _one_pair(x, y)
        if context:
            [answer] = as_objects(self.answer_rows(pair["x"].chunk(0), pair["y"].chunk(0), [context]))
        else:
            [answer] = as_objects(self.answer(Evidence(pair, self.sources)))
        near = {term: self._near_spellings(term) for term in answer.unknown}
        return Explanation(x, y, answer, {term: spellings for term, spellings in near.items() if spellings})

    def predict(self, file: "PairFile", context_column: str | None = None) -> pa.Table:
        """Every row of the file, with `schema`'s columns. A name that is taken gets `linker_` first."""
        if context_column is None:
            return beside(file.rows, self.predict_terms(file.x, file.y))
        answers = self.answer_rows(file.x, file.y, file.column(context_column).to_pylist())
        return beside(file.rows, answers.select([*self.schema.names, "senses"]))

    def predict_terms(self, x: pa.Array, y: pa.Array) -> pa.Table:
        """A row of `schema` for each pair of normalised terms."""
        return self.answer_rows(x, y).select(self.schema.names)

    def answer_rows(self, x: pa.Array, y: pa.Array, sentences: list[str | None] | None = None) -> pa.Table:
        """As `answer`, for rows that may repeat. With a sentence for each, `senses` is added."""
        if sentences is not None:
            return self._answer_in_context(x, y, sentences)
        pairs, pair_of_row = distinct(x, y)
        size = self.batch_size
        if any(
            source.stored for source in self.sources.by_name.values()
        ):  # each batch reads the whole folder
            size = max(size, len(pairs) // 10 + 1)
        starts = range(0, max(len(pairs), 1), size)
        answers = [self.answer(Evidence(pairs.slice(start, size), self.sources)) for start in starts]
        return pa.concat_tables(answers).take(from_numpy(pair_of_row))

    def answer(self, evidence: Evidence) -> pa.Table:
        """The rows of `tabulate_answers`, one for each of the distinct pairs."""
        fixed = self.overrides.classes(evidence.pairs)
        return tabulate_answers(self.trained, evidence, self.trained.model.predict(evidence), fixed)

    def reading(self, sources: Sources) -> "Predictor":
        """The same model over another view of its resources, such as a task's."""
        other = copy(self)
        other.sources, other.overrides = sources, copy(self.overrides)
        other.overrides.sources = sources
        return other

    def _answer_in_context(self, x: pa.Array, y: pa.Array, sentences: list[str | None]) -> pa.Table:
        from linker_spark.inference.context.narrowed import batches

        if not self.sources.graph_names:
            raise LinkerError("A context chooses among a graph's concepts, and this model uses no graph.")
        xs, rows = x.to_pylist(), []
        tables = [self.answer_rows(x[:0], y[:0]).append_column("senses", strings([]))] if not xs else []
        for batch in batches(self.sources, xs, sentences):
            own = from_numpy(np.array(batch.rows))
            senses = optional_strings([batch.sources.sense_names(xs[row]) for row in batch.rows])
            answers = self.reading(batch.sources).answer_rows(x.take(own), y.take(own))
            tables.append(answers.append_column("senses", senses))
            rows += batch.rows
        return pa.concat_tables(tables).take(from_numpy(np.argsort(rows)))

    def _near_spellings(self, term: str) -> list[str]:
        searchers = map(self.sources.searcher, filter(self.sources.has_graph, self.sources.graph_names))
        spellings = dict.fromkeys(near for searcher in searchers for near in searcher.near_spellings(term))
        return list(spellings)[:MAX_SUGGESTIONS]


def _one_pair(x: str, y: str) -> pa.Table:
    for name, term in (("x", x), ("y", y)):
        if not isinstance(term, str):
            raise LinkerError(f"The term {name} must be text, not {term!r}.")
    try:
        terms = normalise_queries(strings([x, y]))
    except UnicodeEncodeError:
        raise LinkerError(f"A term is not valid Unicode: {x!a}, {y!a}.") from None
    if "" in terms.to_pylist():
        raise LinkerError("A term is empty.")
    return pa.Table.from_arrays([terms[:1], terms[1:]], ["x", "y"])
