"""Times both search strategies beside the floor and beside other engines.

    python benchmarks/search.py --work FOLDER --data DATA [--only STRATEGY] [SECTION...]

DATA holds `graphs/linker-wordnet`, `graphs/wikidata-sample` and the LinKeR datasets under `pairs/`. Graphs
are built in FOLDER once, and kept; `freebase` needs 25 GB there.
"""

import argparse
import time
from functools import cached_property
from pathlib import Path

import numpy as np
import peers
import pyarrow as pa
import pyarrow.compute as pc
from generate_graph import generate
from harness import LINKER, job, peak_memory, time_command, time_floor

from linker_spark.graph.store import Graph, open_graph
from linker_spark.io.storage import locate
from linker_spark.pairs.files import distinct_pairs, read_pairs
from linker_spark.search.searcher import Searcher
from linker_spark.search.settings import FOUND_TABLES, SearchSettings
from linker_spark.search.stored import StoredPaths

DATASETS = ("kotlerman2010", "turney2014", "levy2014", "proper2015")
ENTITIES = {"small": 1_000_000, "large": 10_000_000, "freebase": 27_100_000}  # at 6.5 edges each
MANY_PAIRS = 1_000_000
PATIENCE = 30  # seconds, with GraphFrames


class Case:
    def __init__(self, name: str, graph: Path, pair_files: list[Path]) -> None:
        self.name, self.graph, self.pair_files = name, open_graph(graph), pair_files
        self.pairs = distinct_pairs([read_pairs(file) for file in pair_files])

    def sample(self, size: int) -> pa.Table:
        return self.pairs.take(
            np.random.default_rng(0).choice(len(self.pairs), min(size, len(self.pairs)), replace=False)
        )


class Benchmark:
    def __init__(self, work: Path, data: Path, only: str | None) -> None:
        self.work, self.data, self.only = work, data, only

    @cached_property
    def floor(self) -> float:
        seconds = time_floor(runs=3)
        print(f"floor: {seconds:.1f} s")
        return seconds

    def paper(self) -> None:
        case = self._wordnet()
        self._both_strategies(case)
        self._report(
            case, "linker, auto", time_command([LINKER, "extract-paths", *self._flags(case, "auto")])
        )
        self._peers(case, ladybug_pairs=300)

    def million(self) -> None:
        self._time(self._random_pairs("WordNet", self._wordnet().graph, MANY_PAIRS), self.only or "broadcast")

    def wikidata(self) -> None:
        source = self.data / "graphs" / "wikidata-sample"
        flags = [
            "--format",
            "triples",
            "--input",
            source / "edges.tsv.gz",
            "--labels",
            source / "labels.tsv.gz",
        ]
        graph = (
            source if (source / "manifest.json").exists() else self._built(self.work / source.name, *flags)
        )
        self._both_strategies(self._random_pairs("Wikidata sample", open_graph(graph), MANY_PAIRS // 10))

    def hubs(self) -> None:
        case = self._generated("hubs", ENTITIES["small"])
        self._both_strategies(case)
        self._peers(case, ladybug_pairs=20)

    def chains(self) -> None:
        case = self._generated("chains", ENTITIES["small"])
        self._both_strategies(case)
        self._peers(case, ladybug_pairs=20)

    def large(self) -> None:
        self._both_strategies(self._generated("hubs", ENTITIES["large"]))

    def freebase(self) -> None:
        case = self._generated("hubs", ENTITIES["freebase"])
        self._both_strategies(case)
        if self.only:
            return
        flags = ["--paths", self.work / "broadcast", "--dataset", *case.pair_files]
        seconds = time_command([*job("train"), *flags, "--output", self.work / "model", "--overwrite"])
        self._report(case, "train", seconds)

    def _built(self, graph: Path, *flags: object) -> Path:
        if not (graph / "manifest.json").exists():
            seconds = time_command([LINKER, "build-graph", *flags, "--output", graph])
            print(f"{graph}, build-graph: {seconds:.0f} s")
        return graph

    def _random_pairs(self, name: str, graph: Graph, count: int) -> Case:
        nodes = (graph.folder / "nodes").read_table(pa.schema([("term", pa.string())]))["term"]
        terms = nodes.filter(pc.invert(pc.match_substring_regex(nodes, r"^syn\d+$"))).sort()
        xs, ys = np.random.default_rng(0).integers(0, len(terms), (2, count))
        file = self.work / "random.parquet"
        locate(file).write_table(pa.table({"x": terms.take(xs), "y": terms.take(ys)}))
        return Case(f"{name}, {count:,} random pairs", graph.folder, [file])

    def _wordnet(self) -> Case:
        source = self.data / "graphs" / "linker-wordnet"
        graph = self._built(self.work / source.name, "--format", "linker", "--input", source)
        return Case("WordNet, the paper's pairs", graph, [self.data / "pairs" / name for name in DATASETS])

    def _generated(self, shape: str, entities: int) -> Case:
        folder = self.work / f"{shape}-{entities // 1_000_000}m"
        if not (folder / "pairs.tsv").exists():
            generate(shape, entities, folder)
        inputs = ["--format", "triples", "--input", folder / "triples", "--labels", folder / "labels"]
        edges = open_graph(self._built(folder / "graph", *inputs)).manifest["counts"]["edges"]
        return Case(f"{shape}, {edges / 1e6:.1f} million edges", folder / "graph", [folder / "pairs.tsv"])

    def _flags(self, case: Case, strategy: str) -> list[object]:
        inputs = ["--graph", case.graph.folder, "--pairs", *case.pair_files]
        return [*inputs, "--strategy", strategy, "--output", self.work / strategy, "--overwrite"]

    def _time(self, case: Case, strategy: str) -> None:
        heap = ["--driver-memory", "4g"] if strategy == "joins" else []
        with peak_memory() as peak:
            seconds = time_command([*job("extract_paths", *heap), *self._flags(case, strategy)])
        self._report(case, f"{strategy} ({peak[0] / 1e9:.1f} GB)", seconds)

    def _both_strategies(self, case: Case) -> None:
        if self.only:
            self._time(case, self.only)
            return
        self._time(case, "broadcast")
        self._time(case, "joins")
        by_broadcast, by_joins = (StoredPaths(self.work / name).read_all() for name in ("broadcast", "joins"))
        for table in FOUND_TABLES:
            assert _as_text(getattr(by_broadcast, table)) == _as_text(getattr(by_joins, table)), table
        print(f"{case.name}: both give the same {len(by_joins.paths):,} paths")

    def _peers(self, case: Case, ladybug_pairs: int) -> None:
        if self.only:
            return
        searcher, timings = Searcher(case.graph), []
        for _ in range(3):
            started = time.thread_time()
            searcher.search(case.pairs, SearchSettings(exact_terms=True))
            timings.append(time.thread_time() - started)
        bfs, cut_short = peers.graphframes_bfs(case.graph, case.sample(3), PATIENCE)
        for engine, seconds in {
            "our kernel, one thread": min(timings) / len(case.pairs),
            "NetworKit, distance only": peers.networkit_distance(case.graph, case.pairs),
            "Ladybug": peers.ladybug_all_shortest(case.graph, case.sample(ladybug_pairs)),
            "GraphFrames" + ", stopped unfinished" * cut_short: bfs,
        }.items():
            print(
                f"{case.name}, {engine}: {1000 * seconds:,.3f} ms a pair, {seconds * len(case.pairs):,.2f} s"
            )

    def _report(self, case: Case, what: str, seconds: float) -> None:
        print(f"{case.name}, {what}: {seconds:.1f} s, {seconds / self.floor:.2f} x the floor", flush=True)


def _as_text(table: pa.Table) -> pa.ChunkedArray:
    columns = [
        pc.binary_join(c, "|") if pa.types.is_list(c.type) else c.cast(pa.string()) for c in table.columns
    ]
    return pc.binary_join_element_wise(*columns, "\t", null_handling="replace").sort()


def main() -> None:
    sections = ["paper", "million", "wikidata", "hubs", "chains", "large", "freebase"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", choices=["broadcast", "joins"], help="time this strategy, and no peer")
    parser.add_argument("sections", nargs="*", default=sections, help=", ".join(sections))
    args = parser.parse_args()
    benchmark = Benchmark(args.work, args.data, args.only)
    for section in args.sections:
        getattr(benchmark, section)()


if __name__ == "__main__":
    main()
