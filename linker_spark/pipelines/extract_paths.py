"""The `extract-paths` job: pairs and graphs in, a paths folder out."""

from collections.abc import Sequence
from dataclasses import asdict

import pyarrow as pa

from linker_spark.graph.store import Graph, open_graph
from linker_spark.io.outputs import write_output
from linker_spark.io.provenance import refuse_repeated_names
from linker_spark.io.storage import Place
from linker_spark.search.choice import AUTO, Choice, choose
from linker_spark.search.dispatch import run_search
from linker_spark.search.job import SearchJob
from linker_spark.search.settings import SearchSettings
from linker_spark.search.stored import PATHS, StoredPaths, describe, pairs_fingerprint

_DEFAULT_SETTINGS = SearchSettings()


def extract_paths(
    graphs: Sequence[Place | Graph],
    pairs: pa.Table,
    output: Place,
    *,
    settings: SearchSettings = _DEFAULT_SETTINGS,
    strategy: str = AUTO,
    overwrite: bool = False,
) -> StoredPaths:
    """Searches each graph apart. `pairs` has distinct, normalised `x` and `y`."""
    opened = [open_graph(graph) for graph in graphs]
    resources = [graph.resource for graph in opened]
    refuse_repeated_names(resources)
    pairs = pairs.sort_by([("y", "ascending"), ("x", "ascending")])  # neighbours share lists
    inputs = {
        "graphs": [[graph.name, graph.fingerprint] for graph in opened],
        "pairs": pairs_fingerprint(pairs),
    }
    recorded = {"max_length": settings.max_length, "exact_terms": settings.exact_terms, "strategy": strategy}
    if settings.edge_types is not None:
        recorded["edge_types"] = sorted(settings.edge_types)
    with write_output(
        output, PATHS, inputs=inputs, settings=recorded, overwrite=overwrite, resumable=True
    ) as out:
        strategies = {}
        for number, graph in enumerate(opened):
            job = SearchJob(graph, settings, out.folder, f"part-{number:02}", out.scratch / str(number))
            choice = _lasting_choice(job, len(pairs), strategy)
            run_search(job, pairs, choice)
            strategies[graph.name] = {"strategy": choice.strategy, "reason": choice.reason}
        describe(out, resources)
        out.details["strategies"] = strategies
    return StoredPaths(output)


def _lasting_choice(job: SearchJob, pairs: int, strategy: str) -> Choice:
    """A resumed search must go on as it began, even on another cluster."""
    record = job.scratch / "choice.json"
    if not record.exists():
        record.write_json(asdict(choose(job.graph, pairs, strategy)))
    return Choice(**record.read_json())
