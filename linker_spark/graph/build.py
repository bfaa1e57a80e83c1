"""`build-graph`: a dump in, a stored and indexed graph out."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from linker_spark.arrays import whole
from linker_spark.errors import LinkerError
from linker_spark.graph.assemble import NoEdgesError, assemble
from linker_spark.graph.store import Graph, open_graph
from linker_spark.io.outputs import Output, write_output
from linker_spark.io.provenance import GRAPH
from linker_spark.io.storage import Place, listed, locate
from linker_spark.log import log
from linker_spark.readers.files import find_files
from linker_spark.readers.formats import wordnet
from linker_spark.readers.reader import Inputs
from linker_spark.readers.settings import ReadSettings
from linker_spark.readers.staging import no_edges, stage
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import get_spark, run_tasks
from linker_spark.terms import normalise

REJECTS = "rejected.jsonl"


def build_graph(
    inputs: Place | Sequence[Place],
    output: Place,
    settings: ReadSettings | str,
    *,
    labels: Place | Sequence[Place] = (),
    names: Place | Sequence[Place] = (),
    name: str | None = None,
    index: bool = True,
    overwrite: bool = False,
) -> Graph:
    """`settings` may be just the name of a format."""
    settings = ReadSettings(settings) if isinstance(settings, str) else settings
    inputs, labels, names = map(listed, (inputs, labels, names))
    if (labels or names) and settings.format != "triples":
        raise LinkerError(f"--labels and --names go with --format triples, not {settings.format}.")
    progress = Progress()
    found = Inputs(find_files(inputs), find_files(labels), find_files(names))
    places = {"input": inputs, "labels": labels, "names": names}
    record = {flag: [str(locate(place)) for place in given] for flag, given in places.items() if given}
    with write_graph(output, record, asdict(settings), name=name, index=index, overwrite=overwrite) as graph:
        staged = stage(found, settings, graph.scratch, progress)
        try:
            assemble(staged.facts(get_spark(), progress), graph, progress)
        except NoEdgesError:
            raise no_edges(staged) from None
        graph.counts["records"] = staged.records
        graph.rejected.update(staged.rejected.most_common())
        graph.details["skipped"] = dict(staged.skipped.most_common())
        if staged.samples:
            (graph.folder / REJECTS).write_text("".join(json.dumps(bad) + "\n" for bad in staged.samples))
        if settings.format == "wordnet":
            (graph.folder / "exceptions" / "part-00000.parquet").write_table(wordnet.read_exceptions(found))
    built = open_graph(locate(output))
    if settings.format == "triples":
        _report_twins(built, ids_are_terms=not labels)
    return built


def _report_twins(graph: Graph, *, ids_are_terms: bool) -> None:
    """Typed by hand, `Mammal` and `mammal` are likely one thing. As ids they may well be two."""
    counts, keys = graph.manifest["counts"], graph.edge_types["key"]
    twins = {
        "ids": (counts["concepts"] - counts["terms"]) * ids_are_terms,
        "predicates": len(keys) - len(normalise(whole(keys)).unique()),
    }
    for what, count in twins.items():
        if count > 0:
            log.warning(
                "%d of the %s differ from another only in case or spacing, and stay apart.", count, what
            )


@contextmanager
def write_graph(
    place: Place,
    inputs: dict[str, Any],
    settings: dict[str, Any],
    *,
    name: str | None,
    index: bool,
    overwrite: bool,
) -> Iterator[Output]:
    """An output for a graph's tables, which is named and indexed when they are written."""
    name = locate(place).name if name is None else name
    if not name.strip() or not name.isprintable():
        raise LinkerError(f"{name!r} cannot name a graph. Choose another --name.")
    with write_output(place, GRAPH, inputs=inputs, settings=settings, overwrite=overwrite) as output:
        output.details["name"] = name
        yield output
        output.scratch.delete()
        if index:
            started = time.monotonic()
            run_tasks(_write_index, [Graph(output.folder, {**output.details, "counts": output.counts})])
            output.details["index_seconds"] = round(time.monotonic() - started, 1)
            log.info("wrote the index in %.1f s", output.details["index_seconds"])


def _write_index(graph: Graph) -> None:
    from linker_spark.graph.index_writer import write_index

    write_index(graph, graph.folder / "index")
