"""From labelled pairs to a trained model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from linker_spark.arrays import from_numpy, to_numpy
from linker_spark.errors import LinkerError
from linker_spark.evidence.sources import Sources
from linker_spark.models.base import BINARY, Model, Training, TrainingRows
from linker_spark.models.examples import class_numbers as class_numbers
from linker_spark.models.examples import held, labels_of
from linker_spark.models.examples import labelled_examples as labelled_examples
from linker_spark.models.registry import find_method, resolve_options
from linker_spark.models.trained import TrainedModel
from linker_spark.models.whitelist.forcing import excluded_steps
from linker_spark.pairs.files import PairFile
from linker_spark.pairs.rows import PARSED, PairRows, all_terms, on_one_engine
from linker_spark.pairs.seen import SeenPairs
from linker_spark.runtime.failures import plain_errors

Labelled = PairRows | PairFile

MAX_CLASSES = 1000
_COUNTS = pa.schema({"class": pa.int64(), "rows": pa.int64()})


def train_model(
    method: str, train: Labelled, val: Labelled | None, sources: Sources, *, seed: int = 0, **options: Any
) -> TrainedModel:
    """Fits one method to the rows. `options` are its flags, such as `beta2=0.5`."""
    model_class = find_method(method)
    with plain_errors():
        training = training_rows(model_class, train, val, sources, seed, options)
        model = model_class.fit_rows(training)
        seen = SeenPairs.of(all_terms(training.splits))
    rows = {"train": int(training.counts[0].sum()), "val": int(training.counts[1:].sum())}
    record = {"options": dict(training.options), "seed": seed, "rows": rows, **training.notes}
    recorded = [replace(source, stored=None) for source in training.sources.by_name.values()]
    return TrainedModel(model, training.classes, recorded, record, seen=seen)


def training_rows(
    method: type[Model],
    train: Labelled,
    val: Labelled | None,
    sources: Sources,
    seed: int,
    options: Mapping[str, Any],
) -> TrainingRows:
    """Checks the options and the labels, and settles how the resources are searched."""
    options = resolve_options(method, options)
    if seed < 0:
        raise LinkerError(f"--seed must not be negative, and is {seed}.")
    if method.needs_paths and not sources.resources:
        raise LinkerError(f"--method {method.method} learns from paths. Pass --paths.")
    given = [train] if val is None or options.get("regularization") is not None else [train, val]
    splits = on_one_engine([as_rows(split) for split in given])
    classes = BINARY if splits[0].is_binary else _classes([held(split) for split in splits])
    if classes != BINARY and not method.many_classes:
        raise LinkerError(
            f"--method {method.method} needs true and false labels, and the dataset has "
            f"{', '.join(classes[:5])}{', ...' * (len(classes) > 5)} ({splits[0].source})."
        )
    counts = np.array([count_classes(split, classes) for split in splits])
    if np.count_nonzero(counts[0]) < 2:
        raise LinkerError(
            f"{splits[0].source}: every training row is labelled '{classes[counts[0].argmax()]}'. "
            "A model needs examples of both kinds."
        )
    return TrainingRows(splits, counts, searched_sources(sources, options), classes, options, seed)


def prepare_training(
    method: type[Model],
    train: Labelled,
    val: Labelled | None,
    sources: Sources,
    seed: int,
    options: Mapping[str, Any],
) -> Training:
    """As `training_rows`, in memory."""
    return training_rows(method, train, val, sources, seed, options).in_memory()


def searched_sources(sources: Sources, options: Mapping[str, Any]) -> Sources:
    """The resources as a model with these options searches them."""
    excluded = excluded_steps(options["exclude"], sources) if options.get("exclude") else {}
    return sources.searched_by({**options, "excluded_types": excluded})


def as_rows(labelled: Labelled) -> PairRows:
    """Pairs as rows, if they are not yet."""
    return PairRows.of(labelled, labelled.where(0)) if isinstance(labelled, PairFile) else labelled


def count_classes(rows: PairRows, classes: list[str]) -> np.ndarray:
    """How many rows each class has. A row of any other class is an error."""
    counts = rows.rows.select(*PARSED.names).map(partial(_count_classes, rows.as_file, classes), _COUNTS)
    table = counts.aggregate(["class"], rows="sum").collect()
    return np.bincount(to_numpy(table["class"]), to_numpy(table["rows"]), len(classes)).astype(np.int64)


def with_overrides(trained: TrainedModel, file: PairFile) -> TrainedModel:
    """The model, with the file's labels fixed for the file's pairs."""
    fixed: dict[tuple[str, str], str] = {}
    pairs = zip(file.x.to_pylist(), file.y.to_pylist(), strict=True)
    for row, (pair, number) in enumerate(zip(pairs, class_numbers(file, trained.classes), strict=True)):
        if fixed.setdefault(pair, trained.classes[number]) != trained.classes[number]:
            raise LinkerError(f"{file.where(row)}: an earlier row overrides this pair with another label.")
    return replace(trained, overrides=trained.overrides | fixed)


def _count_classes(as_file: Callable[[pa.Table], PairFile], classes: list[str], batch: pa.Table) -> pa.Table:
    columns = np.unique(class_numbers(as_file(batch), classes).astype(np.int64), return_counts=True)
    return pa.Table.from_arrays(list(map(from_numpy, columns)), schema=_COUNTS)


def _classes(files: Sequence[PairFile]) -> list[str]:
    spellings = [
        label for file in reversed(files) for label in labels_of(file, binary=False).unique().to_pylist()
    ]
    classes = sorted({label.lower(): label for label in spellings}.values())
    if len(classes) > MAX_CLASSES:
        raise LinkerError(
            f"{files[0].where(0)}: {len(classes):,} different labels is past the limit of {MAX_CLASSES:,}. "
            "Is the label in another column?"
        )
    return classes
