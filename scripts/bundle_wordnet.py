"""Rebuilds linker_spark/data/wordnet from Debian's wordnet-base:

apt-get download wordnet-base && dpkg -x wordnet-base_*.deb unpacked
python scripts/bundle_wordnet.py unpacked/usr/share/wordnet
"""

import argparse
import hashlib
import itertools
import re
import shutil
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from linker_spark import schemas
from linker_spark.io.storage import locate
from linker_spark.pipelines.build_graph import build_graph
from linker_spark.readers.settings import ReadSettings

BUNDLE = Path(__file__).parents[1] / "linker_spark" / "data" / "wordnet"


def renumber(nodes: pa.Table, edges: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Hashed ids cannot be compressed. Ids in the order of the keys can."""
    nodes = nodes.sort_by([("kind", "ascending"), ("key", "ascending")])
    for place, end in enumerate(("src", "dst")):
        edges = edges.set_column(place, end, pc.index_in(edges[end], nodes["id"]).cast(pa.int64()))
    edges = edges.sort_by([(column, "ascending") for column in ("type", "src", "dst")])
    return nodes.set_column(0, "id", pa.array(range(len(nodes)))), edges


def write_tightly(table: pa.Table, folder: Path) -> None:
    folder.mkdir(parents=True)
    options = {"compression": "zstd", "compression_level": 19, "use_dictionary": ["kind", "type", "rank"]}
    deltas = dict.fromkeys({"id", "src", "dst"} & set(table.column_names), "DELTA_BINARY_PACKED")
    deltas |= dict.fromkeys({"key", "name", "term", "folded"} & set(table.column_names), "DELTA_BYTE_ARRAY")
    pq.write_table(table, folder / "part-00000.parquet", column_encoding=deltas, **options)


def read_licence(database: Path) -> str:
    lines = (database / "data.noun").read_text().splitlines()
    notice = itertools.takewhile(lambda line: line.startswith("  "), lines)
    return "".join(re.sub(r"^ +\d+ ", "", line).rstrip() + "\n" for line in notice)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="the folder that holds data.noun")
    database = parser.parse_args().database
    with tempfile.TemporaryDirectory() as scratch:
        graph = build_graph([database], f"{scratch}/wordnet", ReadSettings("wordnet"), index=False)
        nodes, edges = renumber(
            (graph.folder / "nodes").read_table(schemas.NODES),
            (graph.folder / "edges").read_table(schemas.EDGES),
        )
        exceptions = pq.read_table((graph.folder / "exceptions").path)
        tables = {"nodes": nodes, "edges": edges, "edge_types": graph.edge_types, "exceptions": exceptions}
        tables["definitions"] = graph.optional_table("definitions").sort_by("key")
        tables["sense_counts"] = graph.optional_table("sense_counts")
    shutil.rmtree(BUNDLE, ignore_errors=True)
    for name, table in tables.items():
        write_tightly(table, BUNDLE / name)
    (BUNDLE / "LICENSE").write_text(read_licence(database))
    changes = {
        "inputs": {"input": ["WordNet 3.0, from Debian's wordnet-base"]},
        "fingerprint": hashlib.sha256(f"{graph.fingerprint} renumbered".encode()).hexdigest()[:32],
    }
    manifest = {key: value for key, value in graph.manifest.items() if key != "files"}  # they were rewritten
    locate(BUNDLE / "manifest.json").write_json(manifest | changes)


if __name__ == "__main__":
    main()
