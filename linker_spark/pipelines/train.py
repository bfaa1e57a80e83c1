"""`train`: labelled pairs and their paths in, a model out."""

from collections.abc import Sequence
from typing import Any

from linker_spark.evidence.sources import open_sources
from linker_spark.graph.store import Graph
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Place
from linker_spark.models.registry import DEFAULT_METHOD
from linker_spark.models.trained import MODEL, TrainedModel
from linker_spark.models.training import train_model, with_overrides
from linker_spark.pairs.datasets import Dataset
from linker_spark.pairs.files import read_pairs


def train(
    paths: Sequence[Place],
    dataset: Dataset,
    output: Place,
    *,
    graphs: Sequence[Place | Graph] = (),
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    overrides: Place | None = None,
    overwrite: bool = False,
    **options: Any,
) -> TrainedModel:
    files = dataset.train, dataset.val
    fixed = read_pairs(overrides, labelled=True) if overrides else None
    settings = {"method": method, "seed": seed}
    with write_output(output, MODEL, inputs={}, settings=settings, overwrite=overwrite) as out:
        sources = open_sources(paths=paths, graphs=graphs, scratch=out.scratch)
        trained = train_model(method, *files, sources, seed=seed, **options)
        trained = with_overrides(trained, fixed) if fixed else trained
        trained.write(out)
        out.details["resources"] = {resource.name: resource.fingerprint for resource in sources.resources}
    return trained
