"""From labelled pair files to a trained model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from linker_spark.arrays import strings
from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import Evidence, Examples, distinct, positions
from linker_spark.evidence.sources import Sources
from linker_spark.models.base import BINARY, Model, Training
from linker_spark.models.registry import find_method, resolve_options
from linker_spark.models.trained import TrainedModel
from linker_spark.pairs.files import PairFile

MOST_CLASSES = 1000


def train_model(
    method: str, train: PairFile, val: PairFile | None, sources: Sources, *, seed: int = 0, **options: Any
) -> TrainedModel:
    """`options` are the method's flags, such as `beta2=0.5`."""
    model_class = find_method(method)
    training = prepare_training(model_class, train, val, sources, seed, options)
    model = model_class.fit(training)
    rows = {"train": training.train_rows, "val": len(training.examples) - training.train_rows}
    record = {"options": dict(training.options), "seed": seed, "rows": rows, **training.notes}
    searched = training.examples.evidence.sources
    recorded = [replace(source, stored=None) for source in searched.by_name.values()]
    return TrainedModel(model, training.classes, recorded, record)


def prepare_training(
    method: type[Model],
    train: PairFile,
    val: PairFile | None,
    sources: Sources,
    seed: int,
    options: dict[str, Any],
) -> Training:
    options = resolve_options(method, options)
    if seed < 0:
        raise LinkerError(f"--seed must not be negative, and is {seed}.")
    if method.needs_paths and not sources.resources:
        raise LinkerError(f"--method {method.method} learns from paths. Pass --paths.")
    files = [train] if val is None or options.get("regularization") is not None else [train, val]
    classes = _classes(files)
    if classes != BINARY and not method.many_classes:
        raise LinkerError(
            f"--method {method.method} needs true and false labels, and the dataset has "
            f"{', '.join(classes[:5])}{', ...' * (len(classes) > 5)} ({train.where(0)})."
        )
    examples = labelled_examples(files, sources.searched_by(options), classes)
    if len(np.unique(examples.labels[: len(train)])) < 2:
        raise LinkerError(
            f"{train.where(0)}: every training row is labelled '{classes[examples.labels[0]]}'. "
            "A model needs examples of both kinds."
        )
    return Training(examples, len(train), classes, options, seed)


def labelled_examples(files: Sequence[PairFile], sources: Sources, classes: list[str]) -> Examples:
    for file in files:
        sources.require_asked(file)
    labels = np.concatenate([class_numbers(file, classes) for file in files])
    pairs, pair = distinct(pa.concat_arrays([f.x for f in files]), pa.concat_arrays([f.y for f in files]))
    return Examples(Evidence(pairs, sources), pair, labels)


def class_numbers(file: PairFile, classes: list[str]) -> np.ndarray:
    written = _labels(file, classes == BINARY).dictionary_encode()
    spellings = strings([label.lower() for label in written.dictionary.to_pylist()])
    numbers = positions(spellings, strings([label.lower() for label in classes]))[written.indices.to_numpy()]
    if (numbers < 0).any():
        row = int(numbers.argmin())
        raise LinkerError(
            f"{file.where(row)}: the label '{written[row]}' is none of the model's: {', '.join(classes)}."
        )
    return numbers


def with_overrides(trained: TrainedModel, file: PairFile) -> TrainedModel:
    """The model, with the file's labels fixed for the file's pairs."""
    fixed: dict[tuple[str, str], str] = {}
    pairs = zip(file.x.to_pylist(), file.y.to_pylist(), strict=True)
    for row, (pair, number) in enumerate(zip(pairs, class_numbers(file, trained.classes), strict=True)):
        if fixed.setdefault(pair, trained.classes[number]) != trained.classes[number]:
            raise LinkerError(f"{file.where(row)}: an earlier row overrides this pair with another label.")
    return replace(trained, overrides=trained.overrides | fixed)


def _labels(file: PairFile, binary: bool) -> pa.Array:
    if file.written_labels is None:
        raise LinkerError(f"{file.where(0)}: the pairs have no labels.")
    return file.labels if binary else file.written_labels


def _classes(files: Sequence[PairFile]) -> list[str]:
    if files[0].is_binary:
        return BINARY
    spellings = [label for file in reversed(files) for label in _labels(file, False).unique().to_pylist()]
    classes = sorted({label.lower(): label for label in spellings}.values())
    if len(classes) > MOST_CLASSES:
        raise LinkerError(
            f"{files[0].where(0)}: {len(classes):,} different labels is past the limit of {MOST_CLASSES:,}. "
            "Is the label in another column?"
        )
    return classes
