"""`profile-graph`: a graph's components, hubs and edge types, and how well it covers some pairs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from linker_spark import schemas
from linker_spark.graph.edge_types import edge_type_counts
from linker_spark.graph.index import Index
from linker_spark.graph.statistics import survey_graphframe, survey_index
from linker_spark.graph.store import Graph
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Place
from linker_spark.io.tables import write_delimited
from linker_spark.runtime.engine import choose_engine
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.progress import Progress
from linker_spark.runtime.spark import reporting
from linker_spark.search.ends import Candidates, encode_queries, nodes_of_queries

PROFILE, PROFILE_FILE = "profile", "profile.json"
CONNECTED, APART = "connected", "not connected"
BYTES_PER_EDGE = 100  # to find the components in memory


def profile_graph(
    graph: Graph,
    output: Place,
    *,
    pairs: pa.Table | None = None,
    overwrite: bool = False,
    reads: Sequence[Place] = (),
) -> dict[str, Any]:
    """Writes the profile, and returns it. `pairs` has normalised `x` and `y`, from the files `reads`."""
    inputs = {"graph": graph.resource.place, "fingerprint": graph.fingerprint}
    with write_output(
        output, PROFILE, inputs=inputs, settings={}, overwrite=overwrite, reads=[graph.folder, *reads]
    ) as out:
        candidates: Candidates
        if isinstance(
            choose_engine(0, bytes_held=BYTES_PER_EDGE * graph.manifest["counts"]["edges"]), InPlace
        ):
            index = Index(graph)
            survey, candidates = survey_index(index), index.candidates
        else:
            from linker_spark.search.lookup import spark_candidates

            with reporting(Progress(), "finding the components"):
                survey, candidates = survey_graphframe(graph, out.scratch), spark_candidates(graph)
        by_size = sorted(survey.components_by_size.items(), reverse=True)
        profile: dict[str, Any] = {
            "graph": graph.name,
            "hubs": survey.hubs,
            "edge_types": edge_type_counts(graph),
            "components": [{"nodes": size, "components": count} for size, count in by_size],
        }
        out.counts |= {key: graph.manifest["counts"][key] for key in ("nodes", "edges")}
        out.counts["components"] = sum(count for _, count in by_size)
        if pairs is not None:
            nodes = nodes_of_queries(encode_queries(pairs).dictionary, candidates)
            statuses = _statuses(pairs, survey.component_of(nodes))
            write_delimited(pairs.append_column("status", [statuses]), out.folder / "pairs.tsv")
            out.counts["pairs"] = profile["pairs"] = dict(Counter(statuses).most_common())
        (out.folder / PROFILE_FILE).write_json(profile)
    return profile


def _statuses(pairs: pa.Table, components: Iterable[tuple[str, int]]) -> list[str]:
    places = defaultdict(set)
    for query, component in components:
        places[query].add(component)

    def status(x: str, y: str) -> str:
        if x not in places:
            return schemas.X_UNKNOWN if y in places else schemas.BOTH_UNKNOWN
        if y not in places:
            return schemas.Y_UNKNOWN
        return CONNECTED if places[x] & places[y] else APART

    return list(map(status, pairs["x"].to_pylist(), pairs["y"].to_pylist()))
