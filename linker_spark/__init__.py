"""Learn whether a relation holds between two terms, and show the path that proves it."""

import importlib
from typing import Any

from linker_spark.caches import redirect_library_caches

redirect_library_caches()

# Loaded on first use, so that `linker --help` and `Predictor` import no Spark.
_MODULES = {
    "LinkerClassifier": "inference.spark_ml",
    "LinkerError": "errors",
    "LinkerModel": "inference.spark_ml",
    "NewsColumns": "text.paraphrases.settings",
    "Predictor": "inference.predictor",
    "ReadSettings": "readers.settings",
    "build_graph": "pipelines.build_graph",
    "command": "cli.python",
    "evaluate": "api",
    "expand": "pipelines.expand",
    "extract_text_paths": "pipelines.extract_text_paths",
    "find_paths": "api",
    "from_graphframe": "graph.frames",
    "get_spark": "runtime.spark",
    "harvest_is_a": "pipelines.extract_text_paths",
    "link_graphs": "pipelines.link_graphs",
    "load_model": "models.trained",
    "mine_paraphrases": "pipelines.mine_paraphrases",
    "open_dataset": "pairs.datasets",
    "predict": "api",
    "read_paths": "api",
    "reproduce": "experiments.reproduce",
    "run": "pipelines.run",
    "to_graphframe": "graph.frames",
    "train": "api",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
