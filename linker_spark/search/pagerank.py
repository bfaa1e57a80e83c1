"""Personalised PageRank by local pushes, whose cost depends on the precision and not on the graph's size."""

import numpy as np
from numba import njit

from linker_spark.graph.adjacency import Adjacency


@njit(cache=True, nogil=True)
def personalised_rank(
    graph: Adjacency,
    seeds: np.ndarray,
    sinks: np.ndarray,
    wanted: np.ndarray,
    damping: float,
    precision: float,
) -> np.ndarray:
    """How much of a walk from the seeds arrives at each wanted node. A walk ends at a sink.

    A node passes on what it holds once that exceeds `precision` for each of its edges.
    """
    offsets, neighbours, _ = graph
    arrived = np.zeros(len(offsets) - 1, np.float32)
    passed = np.zeros(len(offsets) - 1, np.float32)
    for node in sinks:
        passed[node] = np.inf
    queue = [np.int64(node) for node in seeds]
    for node in queue:
        arrived[node] += 1 / len(seeds)
    done = 0
    while done < len(queue):
        node = queue[done]
        done += 1
        held, degree = arrived[node] - passed[node], offsets[node + 1] - offsets[node]
        if degree == 0 or held < precision * degree:
            continue
        passed[node] = arrived[node]
        for neighbour in neighbours[offsets[node] : offsets[node + 1]]:
            threshold = passed[neighbour] + precision * (offsets[neighbour + 1] - offsets[neighbour])
            was_below = arrived[neighbour] < threshold
            arrived[neighbour] += damping * held / degree
            if was_below and arrived[neighbour] >= threshold:
                queue.append(np.int64(neighbour))
    return np.array([arrived[node] for node in wanted])
