"""The `extract-paths` job: pairs and graphs in, a paths folder out."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import reduce

import pyarrow as pa

from linker_spark.graph.store import Graph, open_graph
from linker_spark.io.outputs import write_output
from linker_spark.io.provenance import refuse_repeated_names
from linker_spark.io.storage import Place
from linker_spark.pairs.rows import read_pair_rows
from linker_spark.runtime.engine import Rows
from linker_spark.runtime.in_place import InPlace
from linker_spark.search.choice import AUTO, Choice
from linker_spark.search.dispatch import choose_for, run_search
from linker_spark.search.job import PAIR, SearchJob
from linker_spark.search.settings import NOTHING_FOUND, SearchSettings
from linker_spark.search.stored import PATHS, StoredPaths, count_and_fingerprint, describe_parts, write_part

_DEFAULT_SETTINGS = SearchSettings()
# To read a pair and to drop its repeats.
_SECONDS_PER_PAIR, _BYTES_PER_PAIR = 2e-6, 100


def read_terms(places: Sequence[Place]) -> Rows:
    """The pairs of all these files and dataset folders, on one engine."""
    files = [read_pair_rows(place) for place in places]
    size = sum(file.size for file in files)
    terms = (
        file.for_work(size * _SECONDS_PER_PAIR, bytes_held=size * _BYTES_PER_PAIR).terms for file in files
    )
    return reduce(lambda rows, more: rows.union(more), terms)


def extract_paths(
    graphs: Sequence[Place | Graph],
    pairs: pa.Table | Rows,
    output: Place,
    *,
    settings: SearchSettings = _DEFAULT_SETTINGS,
    strategy: str = AUTO,
    overwrite: bool = False,
    reads: Sequence[Place] = (),
) -> StoredPaths:
    """Stores the shortest paths of the pairs in each graph.

    `pairs` has normalised `x` and `y`, and may hold repeats. `reads` are the files that they come from.
    """
    opened = [open_graph(graph) for graph in graphs]
    resources = [graph.resource for graph in opened]
    refuse_repeated_names(resources)
    rows = (InPlace().rows(pairs) if isinstance(pairs, pa.Table) else pairs).select(*PAIR.names)
    count, fingerprint = count_and_fingerprint(rows)
    inputs = {"graphs": [[graph.name, graph.fingerprint] for graph in opened], "pairs": fingerprint}
    recorded = {"max_length": settings.max_length, "exact_terms": settings.exact_terms, "strategy": strategy}
    if settings.edge_types is not None:
        recorded["edge_types"] = sorted(settings.edge_types)
    if settings.excluded:
        recorded["excluded"] = sorted(settings.excluded)
    reads = [*reads, *(graph.folder for graph in opened)]
    with write_output(
        output, PATHS, inputs=inputs, settings=recorded, overwrite=overwrite, resumable=True, reads=reads
    ) as out:
        parts, strategies = {}, {}
        for number, graph in enumerate(opened):
            job = SearchJob(graph, [settings], out.folder, f"part-{number:02}", out.scratch / str(number))
            choice = _lasting_choice(job, strategy)
            parts[graph.name] = run_search(job, rows.aggregate(PAIR.names), count, choice)
            strategies[graph.name] = asdict(choice)
        if not count:  # readers need the columns
            write_part(out.folder, "part", NOTHING_FOUND)
        describe_parts(out, resources, parts)
        out.details["strategies"] = strategies
    return StoredPaths(output)


def _lasting_choice(job: SearchJob, strategy: str) -> Choice:
    """A resumed search must go on as it began, even on another cluster."""
    record = job.scratch / "choice.json"
    if not record.exists():
        record.write_json(asdict(choose_for(job, strategy)))
    return Choice(**record.read_json())
