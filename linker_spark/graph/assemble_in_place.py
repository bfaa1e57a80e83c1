"""The build step's shuffles for facts that fit in memory. Ids and checksums are the ones that Spark gives."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh64_intdigest

from linker_spark.arrays import to_numpy, whole
from linker_spark.readers.facts import NAMES

Salts = Counter[tuple[bool, str]]  # for each node that lost its id to another, how many times it did
_SPARKS_SEED = 42


def survey_types(edges: pa.Table) -> list[tuple[str, bool]]:
    """Each edge type, and whether it is a naming one."""
    types = edges.group_by("type").aggregate([("naming", "any")])
    return list(zip(types["type"].to_pylist(), types["naming_any"].to_pylist(), strict=True))


def node_rows(edges: pa.Table, names: pa.Table, salts: Salts, id_bits: int) -> pa.Table:
    """What `write_node_part` takes: the names, and a row that declares each end of an edge."""
    ends = pa.concat_tables(
        pa.table([edges[e], edges[f"{e}_is_term"]], ["key", "is_term"]) for e in ("src", "dst")
    )
    ends = ends.group_by(["key", "is_term"]).aggregate([])
    ends = ends.append_column("declares", pa.repeat(True, len(ends)))
    rows = pa.concat_tables([names.cast(NAMES), ends], promote_options="default").combine_chunks()
    ids = node_ids(rows["is_term"], rows["key"], salts, id_bits)
    own_names = (
        pc.if_else(pc.equal(rows["name"], rows["key"]), None, rows["name"]).cast(pa.binary()).to_pylist()
    )
    seeds = [xxh64_intdigest(id.to_bytes(8, "little", signed=True), _SPARKS_SEED) for id in ids.tolist()]
    sums = [
        seed if name is None else xxh64_intdigest(name, seed)
        for seed, name in zip(seeds, own_names, strict=True)
    ]
    return rows.append_column("id", pa.array(ids)).append_column(
        "checksum", pa.array(np.array(sums, np.uint64).view(np.int64))
    )


def edge_rows(edges: pa.Table, types: list[str], salts: Salts, id_bits: int) -> pa.Table:
    """What `write_edge_part` takes."""
    ids = {end: node_ids(edges[f"{end}_is_term"], edges[end], salts, id_bits) for end in ("src", "dst")}
    return pa.table(
        {**ids, "type": pc.index_in(edges["type"], pa.array(types)), "rank": edges["rank"]}
    ).combine_chunks()


def node_ids(is_term: pa.ChunkedArray, keys: pa.ChunkedArray, salts: Salts, id_bits: int) -> np.ndarray:
    """Spark's `xxhash64(is_term, key)`, in which each value's hash seeds the next."""
    hashes = np.zeros(len(keys), np.uint64)
    for kind in (False, True):
        chosen = to_numpy(is_term) == kind
        encoded, seed = whole(keys).filter(chosen).dictionary_encode(), _hash_number(kind, _SPARKS_SEED)
        own = [xxh64_intdigest(key, seed) for key in encoded.dictionary.cast(pa.binary()).to_pylist()]
        for (salted_kind, key), salt in salts.items():
            if salted_kind == kind and (at := encoded.dictionary.index(key).as_py()) >= 0:
                own[at] = _hash_number(salt, own[at])
        hashes[chosen] = np.array(own, np.uint64)[encoded.indices.to_numpy()]
    return hashes.view(np.int64) >> (64 - id_bits)


def _hash_number(number: int, seed: int) -> int:
    return xxh64_intdigest(number.to_bytes(4, "little"), seed)
