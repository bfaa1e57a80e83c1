"""The LinKeR paper's datasets and the five graphs, for the learning benchmarks."""

import argparse
from pathlib import Path

from linker_spark.experiments.workbench import Workbench
from linker_spark.graph.store import open_graph
from linker_spark.io.storage import locate
from linker_spark.search.settings import SearchSettings

DATASETS = ("kotlerman2010", "turney2014", "levy2014", "proper2015")
WORDNET = ("linker-wordnet",)
WITH_WIKIDATA = (*WORDNET, "wikidata-sample")
ALL_GRAPHS = (*WITH_WIKIDATA, "freebase-sample", "dbpedia-sample", "yago-sample")


def data_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of pairs/ and graphs/")
    parser.add_argument("--graph", nargs="*", default=[], help="graphs that are built already")
    return parser


def open_workbench(args: argparse.Namespace, scratch: str) -> Workbench:
    built = {graph.name: graph for graph in map(open_graph, args.graph)}
    return Workbench(locate(args.data), locate(scratch), SearchSettings(exact_terms=True), graphs=built)
