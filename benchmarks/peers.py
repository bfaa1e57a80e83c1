"""Other engines on the same stored graph and pairs. Each returns seconds a pair, loading left out."""

import json
import tempfile
import threading
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from linker_spark.graph.frames import load_graphframes
from linker_spark.graph.index import Index
from linker_spark.graph.store import Graph
from linker_spark.runtime.spark import get_spark
from linker_spark.search.ends import find_ends


def known_node_pairs(graph: Graph, pairs: pa.Table) -> list[tuple[int, int]]:
    """Numbered as in the index. Peers take only nodes, so a pair with an unknown term costs them nothing."""
    ends = find_ends(pairs, Index(graph).candidates, exact_terms=True)
    known = (np.diff(ends.offsets) > 0)[ends.pairs].all(axis=1)
    return [(x, y) for x, y in ends.nodes[ends.offsets[ends.pairs[known]]].tolist() if x != y]


def _forward_edges(graph: Graph) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    offsets, neighbours, steps = Index(graph).adjacency
    forward = steps % 2 == 0
    src = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    return len(offsets) - 1, src[forward], neighbours[forward].astype(np.int64), steps[forward] // 2


def networkit_distance(graph: Graph, pairs: pa.Table) -> float:
    """Bidirectional breadth-first search: the distance alone."""
    import networkit

    nodes, src, dst, _ = _forward_edges(graph)
    peer = networkit.GraphFromCoo((src.astype(np.uint64), dst.astype(np.uint64)), n=nodes)
    node_pairs = known_node_pairs(graph, pairs)
    timings = []
    for _ in range(3):
        started = time.thread_time()
        for x, y in node_pairs:  # a reused search object gives wrong distances
            networkit.distance.BidirectionalBFS(peer, x, y, storePred=False).run()
        timings.append(time.thread_time() - started)
    return min(timings) / len(pairs)


def ladybug_all_shortest(graph: Graph, pairs: pa.Table) -> float:
    """`ALL SHORTEST` on every core, grouped into typed paths."""
    import ladybug

    nodes, src, dst, types = _forward_edges(graph)
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(pa.table({"id": np.arange(nodes)}), f"{folder}/nodes.parquet")
        pq.write_table(pa.table({"src": src, "dst": dst, "type": types}), f"{folder}/edges.parquet")
        connection = ladybug.Connection(ladybug.Database(f"{folder}/db"))
        connection.execute("CREATE NODE TABLE N(id INT64 PRIMARY KEY)")
        connection.execute("CREATE REL TABLE E(FROM N TO N, type INT32)")
        connection.execute(f"COPY N FROM '{folder}/nodes.parquet'")
        connection.execute(f"COPY E FROM '{folder}/edges.parquet'")
        node_pairs = known_node_pairs(graph, pairs)
        started = time.perf_counter()
        for x, y in node_pairs:
            connection.execute(
                f"MATCH (x:N {{id: {x}}})-[p:E* ALL SHORTEST 1..8]-(y:N {{id: {y}}}) "
                "RETURN properties(rels(p), 'type'), count(*)"
            ).get_all()
        return (time.perf_counter() - started) / len(pairs)


def graphframes_bfs(graph: Graph, pairs: pa.Table, patience: float) -> tuple[float, bool]:
    """One `bfs` call a pair, for at most `patience` seconds. Also tells whether it was cut short."""
    spark = get_spark()
    spark.conf.set("spark.sql.shuffle.partitions", str(spark.sparkContext.defaultParallelism))
    edges = graph.read(spark, "edges").select("src", "dst", "type")
    both_ways = edges.union(edges.select("dst", "src", "type")).cache()
    nodes = graph.read(spark, "nodes").select("id", "term").cache()
    both_ways.count(), nodes.count()
    frame = load_graphframes(spark)(nodes, both_ways)
    timer = threading.Timer(patience, spark.stop)
    timer.start()
    started, begun = time.perf_counter(), 0
    try:
        for pair in pairs.to_pylist():
            begun += 1
            frame.bfs(*(f"term = {json.dumps(pair[end])}" for end in "xy"), maxPathLength=8).count()
    except Exception:  # stopping Spark breaks a call wherever it has come to
        if time.perf_counter() - started < patience:
            raise
        return patience / begun, True
    finally:
        timer.cancel()
        timer.join()
        spark.stop()
    return (time.perf_counter() - started) / begun, False
