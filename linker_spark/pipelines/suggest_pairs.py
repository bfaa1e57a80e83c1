"""`suggest-pairs`: unlabelled pairs in, those that are most worth labelling out."""

from collections.abc import Sequence

import pyarrow as pa

from linker_spark.arrays import strings
from linker_spark.evidence.sources import open_sources
from linker_spark.graph.store import BUNDLED_WORDNET
from linker_spark.inference.answers import beside
from linker_spark.inference.suggestion import MAX_CANDIDATES, suggest
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Place
from linker_spark.io.tables import write_delimited
from linker_spark.pairs.files import read_pairs
from linker_spark.pairs.rows import X, Y, read_pair_rows
from linker_spark.pairs.sampling import draw_pairs

SUGGESTIONS = "suggestions"


def suggest_pairs(
    pairs: Place,
    output: Place,
    *,
    count: int,
    labelled: Sequence[Place] = (),
    paths: Sequence[Place] = (),
    graphs: Sequence[Place] = (),
    seed: int = 0,
    overwrite: bool = False,
) -> int:
    """Writes `suggestions.tsv`: the chosen rows, an empty label, and a path. Returns how many."""
    offered, known = read_pair_rows(pairs), [read_pairs(place, labelled=True) for place in labelled]
    with write_output(
        output,
        SUGGESTIONS,
        inputs={"pairs": str(pairs)},
        settings={"count": count, "seed": seed},
        overwrite=overwrite,
        reads=[pairs, *labelled, *paths, *graphs],
    ) as out:
        sources = open_sources(
            paths=paths, graphs=graphs or [BUNDLED_WORDNET] * (not paths), scratch=out.scratch
        )
        if offered.size <= MAX_CANDIDATES:
            pool = offered.in_memory()
        else:
            pool = offered.as_file(draw_pairs(offered.rows, (X, Y), MAX_CANDIDATES, abs(seed)))
        rows, shown = suggest(pool, known, sources, count, seed)
        terms = pool.rows.select(list(dict.fromkeys(pool.term_columns))).take(rows)
        added = pa.table({"label": strings([""] * len(rows)), "path": shown})
        write_delimited(beside(terms, added), out.folder / f"{SUGGESTIONS}.tsv")
        out.counts["rows"] = len(rows)
    return len(rows)
