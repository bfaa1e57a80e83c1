"""`WN_LOCATED_IN`: those of a wordnet's part edges that join places.

WordNet has one relation for Paris in France and for an engine in a car. The stored graph stays as it is,
and a whitelist that lists this type is given a view of it that has these edges too.
"""

import hashlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.arrays import from_numpy, strings, to_numpy
from linker_spark.graph.store import WITH_PLACES, Graph

LOCATED_IN = "WN_LOCATED_IN"
_PART_OF, _KIND_OF, _INSTANCE_OF = "WN_PART_HOLONYM", "WN_HYPERNYM", "WN_INSTANCE_HYPERNYM"
# Whatever is one of these is a place. WordNet's own "location" also covers hairlines and arrowheads.
_PLACES = {
    "region.n.03": "08630985-n",
    "county.n.01": "08546183-n",
    "belt.n.03": "08509786-n",
    "land.n.04": "09334396-n",
    "geological_formation.n.01": "09287968-n",
    "body_of_water.n.01": "09225146-n",
    "outer_space.n.01": "08500433-n",
}


def with_places(graph: Graph) -> Graph:
    """The graph with `WN_LOCATED_IN`, if it has a wordnet's part edges."""
    keys = graph.edge_types["key"].to_pylist()
    if _PART_OF not in keys or LOCATED_IN in keys:
        return graph
    fingerprint = hashlib.sha256(f"{graph.fingerprint} {_PLACES}".encode()).hexdigest()[:32]
    return Graph(graph.folder, graph.manifest | {"fingerprint": fingerprint, WITH_PLACES: True})


def with_located_in(edge_types: pa.Table) -> pa.Table:
    """The stored edge types, and then `WN_LOCATED_IN`."""
    number, naming = from_numpy(np.array([len(edge_types)], np.int32)), from_numpy(np.array([False]))
    added = [number, strings([LOCATED_IN]), strings(["located in"]), naming]
    return pa.concat_tables([edge_types, pa.Table.from_arrays(added, schema=edge_types.schema)])


def located_in_edges(stored: Graph) -> pa.Table:
    """The part edges that lead into a place, or out of one that has a proper name."""
    keys = stored.edge_types["key"].to_pylist()
    parts, kinds, instances = (
        stored.rows_among("edges", "type", from_numpy(np.flatnonzero([own == key for own in keys])))
        for key in (_PART_OF, _KIND_OF, _INSTANCE_OF)
    )
    roots = (
        stored.rows_among("nodes", column, strings(list(values)))
        for column, values in (("name", _PLACES), ("key", _PLACES.values()))
    )
    places = np.unique(to_numpy(pa.concat_tables(roots)["id"]))
    lower, upper = (to_numpy(pa.concat_tables([kinds, instances])[end]) for end in ("src", "dst"))
    while len(more := np.setdiff1d(lower[np.isin(upper, places)], places)):
        places = np.concatenate([places, more])
    named = np.intersect1d(places, to_numpy(instances["src"]))
    edges = parts.filter(
        pc.or_(pc.is_in(parts["dst"], from_numpy(places)), pc.is_in(parts["src"], from_numpy(named)))
    )
    return edges.set_column(
        2, schemas.EDGES.field("type"), from_numpy(np.full(len(edges), len(keys), np.int32))
    )
