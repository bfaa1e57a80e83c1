"""What paths and models record about the resources behind them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from linker_spark.errors import LinkerError

GRAPH = "graph"
CORPUS = "corpus"


@dataclass(frozen=True)
class Resource:
    """A graph or a corpus. `dataclasses.asdict` gives its stored form."""

    name: str
    kind: str
    place: str
    fingerprint: str
    type_names: dict[str, str] = field(default_factory=dict, compare=False)  # P106: occupation


def refuse_repeated_names(resources: Iterable[Resource]) -> None:
    for name, count in Counter(resource.name for resource in resources).items():
        if count > 1:
            raise LinkerError(f"Two resources are named '{name}'. Give one another name with --name.")
