"""The folder that a graph is written to."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.graph.store import Graph
from linker_spark.io.outputs import Output, write_output
from linker_spark.io.provenance import GRAPH
from linker_spark.io.storage import Place, locate
from linker_spark.log import log
from linker_spark.runtime.engine import choose_engine

_INDEX_SECONDS_PER_EDGE = 1e-6


@contextmanager
def write_graph(
    place: Place,
    inputs: dict[str, Any],
    settings: dict[str, Any],
    *,
    name: str | None,
    index: bool,
    overwrite: bool,
    reads: Iterable[Place] = (),
) -> Iterator[Output]:
    """An output for a graph's tables, which is named and indexed when they are written."""
    name = locate(place).name if name is None else name
    if not name.strip() or not name.isprintable():
        raise LinkerError(f"{name!r} cannot name a graph. Choose another --name.")
    with write_output(
        place, GRAPH, inputs=inputs, settings=settings, overwrite=overwrite, reads=reads
    ) as output:
        output.details["name"] = name
        yield output
        output.scratch.delete()
        if index:
            started = time.monotonic()
            engine = choose_engine(output.counts["edges"] * _INDEX_SECONDS_PER_EDGE, holds_gil=True)
            engine.run(_write_index, [Graph(output.folder, {**output.details, "counts": output.counts})])
            output.details["index_seconds"] = round(time.monotonic() - started, 1)
            log.info("wrote the index in %.1f s", output.details["index_seconds"])


def _write_index(graph: Graph) -> None:
    from linker_spark.graph.index_writer import write_index

    write_index(graph, graph.folder / "index")
