"""The datasets, graphs and paths of a set of experiments, each prepared once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.evaluation import curves
from linker_spark.evidence.sources import Sources, open_sources
from linker_spark.experiments import GITHUB, downloads
from linker_spark.graph.store import BUNDLED_WORDNET, Graph, open_graph
from linker_spark.io.outputs import MANIFEST
from linker_spark.io.storage import Location
from linker_spark.models.registry import find_method
from linker_spark.pairs.datasets import Dataset, open_dataset
from linker_spark.pairs.files import distinct_pairs
from linker_spark.pipelines.extract_paths import extract_paths
from linker_spark.search.settings import SearchSettings
from linker_spark.search.stored import StoredPaths


class UnavailableError(LinkerError):
    """An experiment lacks something optional. It is skipped, and the results say why."""


@dataclass
class Workbench:
    """`data` holds `pairs/NAME` and `graphs/NAME`, or just `NAME`. Without it, they are downloaded."""

    data: Location | None
    scratch: Location
    search: SearchSettings
    seed: int = 0
    mirror: str = GITHUB
    options: dict[str, Any] = field(default_factory=dict)  # the user's, for every method that takes them
    corpus: Sequence[str] = ()
    graphs: dict[str, Graph] = field(default_factory=dict)  # built already, by name
    _paths: dict[tuple[str, str], StoredPaths] = field(default_factory=dict)
    _curves: dict[str, list[curves.Point]] = field(default_factory=dict)

    def find(self, name: str, kind: str) -> Location:
        """The file or folder of a dataset (kind `pairs`), a graph (`graphs`) or anything else in `data`."""
        if self.data is None and name in downloads.catalogue():
            return downloads.download([name], downloads.default_data_folder(), self.mirror)[0]
        data = self.data or downloads.default_data_folder()
        for place in (data / kind / name, data / name):
            if place.exists():
                return place
        raise UnavailableError(f"{name} is not in the data folder")

    def dataset(self, name: str) -> Dataset:
        return open_dataset(self.find(name, "pairs"), self.seed)

    def graph(self, name: str) -> Graph:
        if name not in self.graphs:
            self.graphs[name] = open_graph(name) if name == BUNDLED_WORDNET else self._build(name)
        return self.graphs[name]

    def sources(self, dataset: str, graphs: Sequence[str]) -> Sources:
        opened = {name: self.graph(name) for name in graphs}
        for name, graph in opened.items():
            if (dataset, name) not in self._paths:
                splits = self.dataset(dataset)
                pairs = distinct_pairs(filter(None, (splits.train, splits.val, splits.test)))
                folder = self.scratch / "paths" / str(len(self._paths))
                self._paths[dataset, name] = extract_paths([graph], pairs, folder, settings=self.search)
        return open_sources(paths=[self._paths[dataset, name] for name in graphs], scratch=self.scratch)

    def method_options(self, method: str, own: dict[str, Any]) -> dict[str, Any]:
        """An experiment's options for a method, under the user's."""
        taken = {option.name for option in find_method(method).options}
        return own | {name: value for name, value in self.options.items() if name in taken}

    def curve(
        self, dataset: str, graphs: Sequence[str], method: str, options: dict[str, Any]
    ) -> list[curves.Point]:
        key = json.dumps([dataset, graphs, method, options], sort_keys=True)
        if key not in self._curves:
            sources, options = self.sources(dataset, graphs), self.method_options(method, options)
            self._curves[key] = curves.sweep(
                method, self.dataset(dataset), sources, seed=self.seed, **options
            )
        return self._curves[key]

    def _build(self, name: str) -> Graph:
        """From a resource folder of the original, or from `edges`, `labels` and `names` triples."""
        from linker_spark.pipelines.build_graph import build_graph
        from linker_spark.readers.settings import ReadSettings

        folder, output = self.find(name, "graphs"), self.scratch / "graphs" / name
        if (folder / MANIFEST).exists():
            return open_graph(folder)
        edges, labels, names = (
            [file for file in folder.files() if file.name.startswith(f"{role}.")]
            for role in ("edges", "labels", "names")
        )
        if not edges:
            return build_graph([folder], output, ReadSettings("linker"))
        return build_graph(edges, output, ReadSettings("triples"), labels=labels, names=names)
