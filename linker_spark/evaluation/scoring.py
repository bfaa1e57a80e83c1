"""A model's answers to labelled pairs, and their scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from linker_spark.evidence.paths import Examples
from linker_spark.inference.predictor import Answer, Predictor, beside
from linker_spark.models.scores import classification_scores
from linker_spark.models.training import labelled_examples
from linker_spark.pairs.files import PairFile


@dataclass(frozen=True)
class Evaluation:
    predictor: Predictor
    file: PairFile
    examples: Examples
    answers: list[Answer]  # one for each pair of the evidence

    @cached_property
    def predicted(self) -> np.ndarray:
        """Each row's predicted class."""
        trained = self.predictor.trained
        numbers = {value: number for number, value in enumerate(trained.values)}
        return np.array([numbers[answer.prediction] for answer in self.answers])[self.examples.pair]

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return classification_scores(self.examples.labels, self.predicted, self.predictor.trained.classes)

    @property
    def predictions(self) -> pa.Table:
        return beside(self.file.rows, self.predictor.tabulate(self.answers).take(self.examples.pair))

    def answer(self, row: int) -> Answer:
        return self.answers[self.examples.pair[row]]

    def terms(self, row: int) -> tuple[str, str]:
        """As the user spelled them."""
        if len(set(self.file.term_columns)) == 1:  # a column of compounds
            return self.file.x[row].as_py(), self.file.y[row].as_py()
        x, y = (str(self.file.rows[column][row].as_py()) for column in self.file.term_columns)
        return x, y


def evaluate(predictor: Predictor, file: PairFile) -> Evaluation:
    examples = labelled_examples([file], predictor.sources, predictor.trained.classes)
    return Evaluation(predictor, file, examples, predictor.answers(examples.evidence))


def describe_metrics(metrics: dict[str, Any]) -> str:
    return "precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f} on {rows:,} rows".format(**metrics)
