"""One graph's share of a search, as both strategies receive it."""

from dataclasses import dataclass

from linker_spark.graph.store import Graph
from linker_spark.io.storage import Location, not_shared
from linker_spark.search.settings import SearchSettings


@dataclass(frozen=True)
class SearchJob:
    """Results go in `folder` as parts whose names start with `prefix`. `scratch` allows resuming."""

    graph: Graph
    settings: SearchSettings
    folder: Location
    prefix: str
    scratch: Location

    def announce(self) -> None:
        (self.scratch / "started").write_text("")

    def check_shared(self) -> None:
        """On an executor: results written to a disk of its own would be lost without a trace."""
        for place in (self.scratch / "started", self.graph.folder):
            if not place.exists():
                raise not_shared(place)
