"""Both strategies against paths that a plain reference search found in real graphs."""

import gzip

import pyarrow.parquet as pq
import pytest

from linker_spark.cli.main import main
from linker_spark.search.stored import StoredPaths

pytestmark = pytest.mark.slow

DATASETS = {
    "linker-wordnet": ["kotlerman2010", "turney2014", "levy2014", "proper2015"],
    "wikidata-sample": ["proper2015"],
}


@pytest.fixture(scope="module", params=DATASETS)
def graph(request, spark, real_data, tmp_path_factory):
    source, folder = real_data / "graphs" / request.param, tmp_path_factory.mktemp("graph") / request.param
    triples = ["triples", "--input", source / "edges.tsv.gz", "--labels", source / "labels.tsv.gz"]
    flags = ["linker", "--input", source] if request.param == "linker-wordnet" else triples
    assert main(["build-graph", "--format", *map(str, flags), "--output", str(folder)]) == 0
    return folder


def test_the_edges_of_a_source_lie_in_one_file_as_joins_need(graph):
    sources = [set(pq.read_table(file)["src"].to_pylist()) for file in (graph / "edges").glob("*.parquet")]
    assert sum(map(len, sources)) == len(set().union(*sources)) > 0


@pytest.mark.parametrize("strategy", ["broadcast", "joins"])
def test_every_path_is_reproduced(graph, real_data, tmp_path, strategy):
    pairs = [str(real_data / "pairs" / name) for name in DATASETS[graph.name]]
    flags = [
        "--graph",
        str(graph),
        "--strategy",
        strategy,
        "--exact-terms",
        "--output",
        str(tmp_path / "paths"),
    ]
    assert main(["extract-paths", "--pairs", *pairs, *flags]) == 0

    paths = StoredPaths(tmp_path / "paths").read_all().paths.to_pylist()
    expected = gzip.decompress((real_data / "expected" / f"{graph.name}-paths.tsv.gz").read_bytes()).decode()
    assert sorted(f"{row['x']}\t{row['y']}\t{' '.join(row['steps'])}" for row in paths) == sorted(
        expected.splitlines()
    )
