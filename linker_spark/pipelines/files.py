"""What the pipelines that apply a model share about their files."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from linker_spark.arrays import strings
from linker_spark.graph.store import Graph
from linker_spark.io.storage import Location, Place
from linker_spark.io.tables import delimited_bytes
from linker_spark.models.trained import TrainedModel
from linker_spark.runtime.engine import Rows
from linker_spark.search.stored import StoredPaths

TEXT = pa.schema({"text": pa.string()})


def places_read(
    model: Place | TrainedModel, trained: TrainedModel, sources: Mapping[str, Any]
) -> list[Place | None]:
    """The files and folders that a `Predictor` with these keywords reads. No output may replace one."""
    given = [place for role in ("graphs", "paths", "corpus") for place in sources.get(role, ())]
    recorded = [source.resource.place for source in trained.sources or []]
    return [
        None if isinstance(model, TrainedModel) else model,
        sources.get("overrides"),
        *(place.folder if isinstance(place, Graph | StoredPaths) else place for place in given),
        *(place for place in recorded if isinstance(place, str)),
    ]


def write_tsv(rows: Rows, place: Location, *, in_parts: bool) -> None:
    """Writes tab-separated text that is safe to open in a spreadsheet. Each part has the header."""
    header = delimited_bytes(pa.Table.from_batches([], rows.schema), header=True).decode().removesuffix("\n")
    rows.map(_as_lines, TEXT).write_text(place, in_parts=in_parts, header=header)


def _as_lines(batch: pa.Table) -> pa.Table:
    return pa.Table.from_arrays([strings([delimited_bytes(batch, header=False)[:-1].decode()])], schema=TEXT)
