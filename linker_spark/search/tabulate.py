"""From the kernel's numbers to the stored tables."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from linker_spark import schemas
from linker_spark.arrays import from_numpy, repeated, strings, to_numpy, whole
from linker_spark.search.ends import Ends
from linker_spark.search.kernel.search import Piece
from linker_spark.search.kernel.step_codes import StepCodes
from linker_spark.search.settings import FOUND_TABLES, Found

KeysAndNames = Callable[[np.ndarray], tuple[pa.Array, pa.Array]]

_STATUSES = [schemas.NO_PATH, schemas.X_UNKNOWN, schemas.Y_UNKNOWN, schemas.BOTH_UNKNOWN, schemas.FOUND]
_NUMBERED = dict.fromkeys(("via", "via_names"), pa.list_(pa.int64())) | dict.fromkeys(
    ("src", "dst", "dst_name"), pa.int64()
)
NUMBERED_TABLES = {
    name: pa.schema((field.name, _NUMBERED.get(field.name, field.type)) for field in schema)
    for name, schema in FOUND_TABLES.items()
}
_NO_LAYERS = pa.Table.from_batches([], NUMBERED_TABLES["layers"])


def tabulate(
    piece: Piece, ends: Ends, codes: StepCodes, resource: str, ids: np.ndarray | None = None
) -> Found:
    """The tables with numbers where nodes' keys and names belong: `ids[node]`, or the node's own."""

    def identify(nodes: np.ndarray) -> pa.Array:
        return from_numpy(nodes if ids is None else ids[nodes])

    def table(schema: pa.Schema, pairs: np.ndarray, *columns: pa.Array) -> pa.Table:
        x, y = (ends.queries.take(from_numpy(ends.pairs[pairs, side])) for side in range(2))
        return pa.Table.from_arrays([x, y, repeated(resource, len(pairs)), *columns], schema.names)

    rows = piece.rows
    lengths = piece.lengths[rows.pair - piece.pairs.start]
    steps = _lists(rows.steps, lengths, lambda numbers: codes.written.take(from_numpy(numbers)))
    via = _lists(rows.via, np.maximum(lengths - 1, 0), identify)
    same_concept = from_numpy(
        _is_same_concept(rows.steps, lengths, ends.is_term[ends.pairs[rows.pair]], codes)
    )
    no_sentence = pa.nulls(len(lengths), pa.string())
    paths = table(
        schemas.PATHS, rows.pair, steps, from_numpy(rows.sequences), via, via, same_concept, no_sentence
    )

    asked = np.arange(piece.pairs.start, piece.pairs.stop)
    unknown = (np.diff(ends.offsets) == 0)[ends.pairs[asked]]
    status = np.where(piece.lengths >= 0, len(_STATUSES) - 1, unknown[:, 0] + 2 * unknown[:, 1])
    matched = (ends.matched.take(from_numpy(ends.pairs[asked, side])) for side in range(2))
    layered = from_numpy(np.isin(asked, list(piece.layers)))
    pairs = table(schemas.PAIRS, asked, strings(_STATUSES).take(from_numpy(status)), *matched, layered)

    if not piece.layers:
        return Found(paths, pairs, _NO_LAYERS)
    src, dst, step, depth = np.concatenate(list(piece.layers.values())).T
    owners = np.repeat(np.array(list(piece.layers), int), [len(edges) for edges in piece.layers.values()])
    layer_columns = from_numpy(depth), identify(src), codes.written.take(from_numpy(step))
    layers = table(
        schemas.LAYERS, owners, *layer_columns, identify(dst), identify(dst), from_numpy(codes.naming[step])
    )
    return Found(paths, pairs, layers)


def numbered_nodes(found: Found) -> np.ndarray:
    """The nodes that `name_nodes` will ask about."""
    columns = whole(found.paths["via"]).flatten(), found.layers["src"], found.layers["dst"]
    return np.concatenate([to_numpy(column) for column in columns])


def name_nodes(found: Found, keys_and_names: KeysAndNames) -> Found:
    """The stored tables, from those of `tabulate`."""
    via = whole(found.paths["via"])
    keys, names = (
        pa.ListArray.from_arrays(via.offsets, texts) for texts in keys_and_names(to_numpy(via.values))
    )
    paths = _replace(found.paths, schemas.PATHS, via=keys, via_names=names)
    if not len(found.layers):
        return Found(paths, found.pairs, pa.Table.from_batches([], schemas.LAYERS))
    src_keys, _ = keys_and_names(to_numpy(found.layers["src"]))
    dst_keys, dst_names = keys_and_names(to_numpy(found.layers["dst"]))
    return Found(
        paths,
        found.pairs,
        _replace(found.layers, schemas.LAYERS, src=src_keys, dst=dst_keys, dst_name=dst_names),
    )


def _replace(table: pa.Table, schema: pa.Schema, **columns: pa.Array) -> pa.Table:
    return pa.Table.from_arrays([columns.get(name, table[name]) for name in schema.names], schema=schema)


def _lists(matrix: np.ndarray, lengths: np.ndarray, convert: Callable[[np.ndarray], pa.Array]) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    values = convert(matrix[np.arange(matrix.shape[1]) < lengths[:, None]])
    return pa.ListArray.from_arrays(from_numpy(offsets), values)


def _is_same_concept(
    steps: np.ndarray, lengths: np.ndarray, is_term: np.ndarray, codes: StepCodes
) -> np.ndarray:
    """True where the only steps are those by which the terms name one concept."""
    short = np.flatnonzero((lengths > 0) & (lengths == is_term.sum(axis=1)))
    first, last = steps[short, 0], steps[short, lengths[short] - 1]
    x_names = ~is_term[short, 0] | (codes.naming[first] & (first % 2 == 0))
    y_names = ~is_term[short, 1] | (codes.naming[last] & (last % 2 == 1))
    same = np.zeros(len(lengths), bool)
    same[short] = x_names & y_names
    return same
