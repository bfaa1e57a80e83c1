"""Edge types and paths as people read them."""

from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import from_numpy, scalar, strings, to_numpy, whole
from linker_spark.steps import FIRST_MARK, LAST_MARK, SAME_TERM, backward, forward, marked, split_step


def step_key(edge_type: str) -> str | None:
    """None for what is no step of a graph: same term, same concept, or a node of a sentence."""
    key, _ = split_step(edge_type)
    bare = edge_type.removeprefix(FIRST_MARK).removesuffix(LAST_MARK)
    return key if key and bare in (forward(key), backward(key)) else None


def readable_type(edge_type: str, names: Mapping[str, str]) -> str:
    """`-P106->` is `-occupation->`."""
    if edge_type == SAME_TERM:
        return "same term"
    if step_key(edge_type) not in names:
        return edge_type
    key, forwards = split_step(edge_type)
    step = (forward if forwards else backward)(names[key])
    return marked(step, first=edge_type.startswith(FIRST_MARK), last=edge_type.endswith(LAST_MARK))


def readable_paths(paths: pa.Table, type_names: Callable[[str], Mapping[str, str]]) -> pa.Array:
    """Each row of a paths table with its witness: the nodes between the steps, or the sentence."""
    x, y, steps, via, sentence = (whole(paths[name]) for name in ("x", "y", "steps", "via_names", "sentence"))
    lengths = to_numpy(pc.list_value_length(steps))
    path = np.repeat(np.arange(len(lengths)), lengths)
    in_graph = to_numpy(sentence.is_null())[path]

    encoded, resources = steps.flatten().dictionary_encode(), whole(paths["resource"]).dictionary_encode()
    written = encoded.dictionary.to_pylist()
    named = [
        readable_type(step, type_names(name)) for name in resources.dictionary.to_pylist() for step in written
    ]
    codes = to_numpy(resources.indices)[path].astype(np.int64) * len(written) + to_numpy(encoded.indices)

    # Each step leads to the next of the nodes between, and the last one to y.
    between = via.flatten()
    is_inner = in_graph & (np.diff(path, append=-1) == 0)
    nodes = pa.concat_arrays([between, y]).take(
        from_numpy(np.where(is_inner, np.cumsum(is_inner) - 1, len(between) + path))
    )
    space, nothing = scalar(" "), scalar("")
    legs = pc.binary_join_element_wise(strings(named).take(from_numpy(codes)), nodes, space)
    offsets = from_numpy(np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32))
    walks = pc.binary_join_element_wise(
        x, pc.binary_join(pa.ListArray.from_arrays(offsets, legs), space), space
    )
    equal = pc.binary_join_element_wise(x, y, scalar(" = "))
    quoted = pc.binary_join_element_wise(
        pc.binary_join(steps, space), scalar(": “"), sentence, scalar("”"), nothing
    )
    return pc.coalesce(quoted, pc.if_else(from_numpy(lengths == 0), equal, walks))
