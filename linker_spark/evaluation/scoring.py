"""A model's answers to labelled pairs that fit in memory: a paper's test file, or a report's sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from linker_spark.arrays import first_rows, from_numpy, to_numpy
from linker_spark.evidence.paths import Evidence, Examples, distinct
from linker_spark.inference.answers import Answer
from linker_spark.inference.predictor import Predictor
from linker_spark.inference.transform import CAUSE, PREDICTED, TRUTH
from linker_spark.models.scores import classification_scores
from linker_spark.models.training import class_numbers
from linker_spark.pairs.files import PairFile
from linker_spark.pairs.rows import PairRows


@dataclass(frozen=True)
class Evaluation:
    """Labelled rows beside their answers."""

    predictor: Predictor
    file: PairFile
    examples: Examples
    table: pa.Table  # for each pair of the evidence: the columns that `predict` adds, `class` and `cause`

    @classmethod
    def of(cls, predictor: Predictor, pairs: PairRows, rows: pa.Table) -> "Evaluation":
        """From some of the rows that `answered` gave."""
        file, names = pairs.as_file(rows), predictor.schema.names
        own = file.rows.num_columns - len(names)
        answers = pa.Table.from_arrays(
            [*file.rows.columns[own:], rows[PREDICTED], rows[CAUSE]], [*names, "class", "cause"]
        )
        asked, pair = distinct(file.x, file.y)
        examples = Examples(Evidence(asked, predictor.sources), pair, to_numpy(rows[TRUTH]))
        return cls(predictor, file, examples, answers.take(from_numpy(first_rows(pair, len(asked)))))

    @cached_property
    def answers(self) -> list[Answer]:
        """One for each pair of the evidence."""
        return [Answer(**row) for row in self.table.select(self.predictor.schema.names).to_pylist()]

    @cached_property
    def predicted(self) -> np.ndarray:
        """Each row's predicted class."""
        return to_numpy(self.table["class"])[self.examples.pair]

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """Scores by row, as the papers count."""
        return classification_scores(self.examples.labels, self.predicted, self.predictor.trained.classes)

    def answer(self, row: int) -> Answer:
        return self.answers[self.examples.pair[row]]

    def terms(self, row: int) -> tuple[str, str]:
        """A row's x and y, as the user spelled them."""
        return self._spellings[row]

    @cached_property
    def _spellings(self) -> list[tuple[str, str]]:
        file = self.file
        is_compound = len(set(file.term_columns)) == 1
        x, y = (file.x, file.y) if is_compound else (file.rows[column] for column in file.term_columns)
        return list(zip(map(str, x.to_pylist()), map(str, y.to_pylist()), strict=True))


def evaluate(predictor: Predictor, file: PairFile) -> Evaluation:
    """Answers every row of the file in this process."""
    predictor.sources.require_asked(file)
    pairs, pair = distinct(file.x, file.y)
    examples = Examples(
        Evidence(pairs, predictor.sources), pair, class_numbers(file, predictor.trained.classes)
    )
    return Evaluation(predictor, file, examples, predictor.answer(examples.evidence))
