"""`train`: labelled pairs and their paths in, a model out."""

from collections.abc import Sequence
from typing import Any

from linker_spark.evidence.sources import open_sources
from linker_spark.graph.store import Graph
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Location, Place
from linker_spark.models.registry import DEFAULT_METHOD
from linker_spark.models.trained import MODEL, TrainedModel
from linker_spark.models.training import Labelled, train_model, with_overrides
from linker_spark.pairs.datasets import Dataset
from linker_spark.pairs.files import PairFile, read_pairs
from linker_spark.search.choice import AUTO
from linker_spark.search.stored import StoredPaths


def learn(
    train: Labelled,
    val: Labelled | None = None,
    *,
    paths: Sequence[Place | StoredPaths] = (),
    graphs: Sequence[Place | Graph] = (),
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    overrides: Place | PairFile | None = None,
    strategy: str = AUTO,
    scratch: Location | None = None,
    **options: Any,
) -> TrainedModel:
    """A model of the labelled rows, in memory. The command and the Python functions all train through this.

    `options` are the method's flags, and `scratch` is a folder that executors can reach.
    """
    fixed = overrides if isinstance(overrides, PairFile | None) else read_pairs(overrides, labelled=True)
    sources = open_sources(paths=paths, graphs=graphs, scratch=scratch, strategy=strategy)
    trained = train_model(method, train, val, sources, seed=seed, **options)
    return with_overrides(trained, fixed) if fixed else trained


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
    """Learns from the dataset's train and validation splits, and writes the model folder."""
    rows = dataset.train_rows, dataset.val_rows
    options |= {"paths": paths, "graphs": graphs, "method": method, "seed": seed, "overrides": overrides}
    with write_output(
        output,
        MODEL,
        inputs={},
        settings={"method": method, "seed": seed},
        overwrite=overwrite,
        reads=[*places_read(dataset, paths, graphs, options), overrides],
    ) as out:
        trained = learn(*rows, scratch=out.scratch, **options)
        trained.write(out)
        out.details["resources"] = {
            own.resource.name: own.resource.fingerprint for own in trained.sources or []
        }
    return trained


def places_read(
    dataset: Dataset, paths: Sequence[Place], graphs: Sequence[Place | Graph], options: dict[str, Any]
) -> list[Place | None]:
    """The files and folders that training may read, of which no output may replace one."""
    named = [*(options.get("include") or []), *(options.get("exclude") or []), options.get("vectors")]
    folders = [graph.folder if isinstance(graph, Graph) else graph for graph in graphs]
    return [dataset.place, *paths, *folders, *named, options.get("information_content")]
