"""Brings each labelled pair together with its paths, in a shard."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark import schemas
from linker_spark.arrays import from_numpy, scalar, to_numpy, whole
from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import distinct, pair_keys
from linker_spark.models.base import TrainingRows
from linker_spark.models.whitelist.encoding import Encoder
from linker_spark.models.whitelist.matching import LISTED, SHORTEST
from linker_spark.models.whitelist.partitions import Partitions, open_partitions
from linker_spark.models.whitelist.searches import PATH, Graphs, Reader
from linker_spark.models.whitelist.shard import Shard, Unasked
from linker_spark.pairs.files import FALSE, PairFile
from linker_spark.pairs.rows import PARSED, ROW
from linker_spark.runtime.engine import Engine, Rows, choose_engine
from linker_spark.runtime.in_place import InPlace
from linker_spark.runtime.spark import local_cores
from linker_spark.search.choice import search_seconds

PAIRS_PER_SHARD = 50_000
PATHS_PER_SHARD = 500_000
_SEARCH_SECONDS_PER_SHARD = 20
_SECONDS_PER_PAIR = 5e-5  # of one core, apart from searching
_SEARCHES_PER_PAIR = 5  # under `listed`, counted in searches for its shortest paths
_BYTES_PER_PAIR, _BYTES_PER_PATH = 600, 400

# One shuffle carries four kinds of row: a labelled one has a `column` of `Shard.rows`, a path has `steps`,
# an edge of a layered graph has a `depth`, and a row with only a `resource` says that it was asked there.
_MIXED = pa.unify_schemas([PATH, schemas.LAYERS, pa.schema({"column": pa.int8(), "row": pa.int64()})])


@dataclass(frozen=True)
class Loaded:
    """The shards, whose `rows` count the true and false rows of the first split, and then of the second."""

    partitions: Partitions
    engine: Engine
    graphs: Graphs
    threads: int  # that each shard's searches may use


def load_shards(training: TrainingRows, encoder: Encoder) -> Loaded:
    """Reads the stored paths and searches the other graphs, on the engine that suits so much work."""
    sources, listed = training.sources, encoder.match == LISTED
    stored = {name: source.stored for name, source in sources.by_name.items() if source.stored}
    searched = [name for name in sources.graph_names if listed or name not in stored]
    rows = sum(split.size for split in training.splits)
    paths = sum(folder.manifest["counts"]["paths"] for folder in set(stored.values()))
    searching = sum(search_seconds(sources.graph(name), rows) for name in searched)
    searching *= _SEARCHES_PER_PAIR if listed else 1
    seconds, size = rows * _SECONDS_PER_PAIR + searching, rows * _BYTES_PER_PAIR + paths * _BYTES_PER_PATH
    engine = _engine(training.options.get("fitness"), seconds, size)
    count = math.ceil(
        max(rows / PAIRS_PER_SHARD, paths / PATHS_PER_SHARD, searching / _SEARCH_SECONDS_PER_SHARD)
    )

    graphs, mixed = Graphs(sources, searched, engine), _labelled_rows(training, engine)
    partitions = open_partitions(engine, count)
    try:
        readers = list(sources.stored_parts())
        for name in set(graphs.joined) - stored.keys():
            readers += graphs.search_by_joins(name, mixed.aggregate(["x", "y"]), [graphs.settings(name)])
        if readers:
            mixed = mixed.union(engine.generate(partial(_found_rows, encoder.match), readers, _MIXED))
        partitions.receive(mixed, partial(_shard, encoder, graphs, list(stored)))
        if stored and (unasked := partitions.total(lambda shard: shard.unasked, _earliest)):
            (name, split, row, x, y), counts = unasked
            raise LinkerError(
                f"{training.splits[split].where(row)}: {stored[name].folder} was never asked about "
                f"({x}, {y}), one of {counts[name]:,} such rows. "
                "Extract the paths again with this file among --pairs."
            )
    except BaseException:
        partitions.close()
        graphs.close()
        raise
    return Loaded(
        partitions, engine, graphs, engine.threads if isinstance(engine, InPlace) and count == 1 else 1
    )


def _engine(fitness: str | None, core_seconds: float, bytes_held: float) -> Engine:
    if fitness == "local":
        return InPlace(local_cores() or 1)
    return choose_engine(math.inf if fitness == "spark" else core_seconds, bytes_held=bytes_held)


def _labelled_rows(training: TrainingRows, engine: Engine) -> Rows:
    each = []
    for number, split in enumerate(training.splits):
        rows = split.read(engine).select(*PARSED.names).map(partial(_labelled, split.as_file, number), _MIXED)
        # A DataFrame stays on Spark whatever is asked, unless training is to hold it in place.
        each.append(engine.rows(rows.collect()) if type(rows.engine) is not type(engine) else rows)
    return each[0].union(each[1]) if len(each) > 1 else each[0]


def _labelled(as_file: Callable[[pa.Table], PairFile], split: int, batch: pa.Table) -> pa.Table:
    file = as_file(batch)
    column = (2 * split + to_numpy(pc.equal(file.labels, scalar(FALSE)))).astype(np.int8)
    return _widened(
        pa.Table.from_arrays([file.x, file.y, from_numpy(column), batch[ROW]], ["x", "y", "column", "row"])
    )


def _found_rows(match: str, read: Reader) -> Iterator[pa.Table]:
    found = read()
    yield _widened(found.paths.select(PATH.names))
    yield _widened(found.pairs.select(["x", "y", "resource"]))
    if match == SHORTEST:
        yield _widened(found.layers)


def _widened(table: pa.Table) -> pa.Table:
    own = table.column_names
    columns = [
        table[field.name] if field.name in own else pa.nulls(len(table), field.type) for field in _MIXED
    ]
    return pa.Table.from_arrays(columns, schema=_MIXED)


def _shard(encoder: Encoder, graphs: Graphs, stored: Sequence[str], _: None, mixed: pa.Table) -> Shard:
    def having(column: str, names: Sequence[str]) -> pa.Table:
        return mixed.select(names).filter(mixed[column].is_valid())

    labelled = having("column", ["x", "y", "column", "row"])
    pairs, pair = distinct(whole(labelled["x"]), whole(labelled["y"]))
    keys, rows = pair_keys(pairs), np.zeros((len(pairs), 4), np.int32)
    np.add.at(rows, (pair, to_numpy(labelled["column"])), 1)

    layers = [having("depth", schemas.LAYERS.names)]
    layers[0] = layers[0].filter(pc.is_in(pair_keys(layers[0]), keys))

    def searched() -> Iterator[pa.Table]:
        for name in graphs.indexed if len(pairs) else ():
            if name not in stored:
                for found in graphs.sources.searcher(name).search_in_pieces(pairs, graphs.settings(name)):
                    layers.append(found.layers.slice(0, None if encoder.match == SHORTEST else 0))
                    yield found.paths

    pieces = (encoder.encode(paths, keys) for paths in chain([having("steps", PATH.names)], searched()))
    shard = Shard.of(pairs, rows, pieces, layers[0])
    asked = mixed.select(["x", "y", "resource"]).filter(mixed["steps"].is_null())
    unasked: Unasked = None
    for name in stored:
        own = asked.filter(pc.equal(asked["resource"], scalar(name)))
        unasked = _earliest(unasked, _lacking(name, labelled, own))
    return replace(shard, layers=pa.concat_tables(layers), unasked=unasked)


def _lacking(name: str, labelled: pa.Table, asked: pa.Table) -> Unasked:
    lacking = labelled.filter(pc.invert(pc.is_in(pair_keys(labelled), pair_keys(asked))))
    if not len(lacking):
        return None
    split, row = to_numpy(lacking["column"]) // 2, to_numpy(lacking["row"])
    first = int(np.lexsort((row, split))[0])
    x, y = (lacking[end][first].as_py() for end in "xy")
    return (name, int(split[first]), int(row[first]), x, y), Counter({name: len(lacking)})


def _earliest(one: Unasked, other: Unasked) -> Unasked:
    return (min(one[0], other[0]), one[1] + other[1]) if one and other else one or other
