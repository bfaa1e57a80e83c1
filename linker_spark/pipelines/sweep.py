"""`sweep`: a dataset in, a precision-recall curve for each method out."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from linker_spark.evaluation import curves as curve
from linker_spark.evaluation.curves import Curves
from linker_spark.evaluation.pages import render_page
from linker_spark.evidence.sources import open_sources
from linker_spark.graph.store import Graph
from linker_spark.io.outputs import read_manifest, write_output
from linker_spark.io.storage import Place, locate
from linker_spark.io.tables import write_delimited
from linker_spark.models.whitelist.model import MATCH
from linker_spark.pairs.datasets import Dataset
from linker_spark.pipelines.evaluate import REPORT_FILE
from linker_spark.pipelines.train import places_read
from linker_spark.search.choice import AUTO

SWEEP = "sweep"
CURVES_FILE = "curves.json"


def sweep_to_folder(
    methods: Mapping[str, dict[str, Any]],
    dataset: Dataset,
    output: Place,
    *,
    title: str,
    paths: Sequence[Place] = (),
    graphs: Sequence[Place | Graph] = (),
    seed: int = 0,
    strategy: str = AUTO,
    overwrite: bool = False,
) -> Curves:
    """One curve for each method, given with its options, and the manual baselines."""
    settings = {"methods": methods, "seed": seed}
    reads = [place for own in methods.values() for place in places_read(dataset, paths, graphs, own)]
    with write_output(
        output, SWEEP, inputs={"dataset": title}, settings=settings, overwrite=overwrite, reads=reads
    ) as out:
        sources = open_sources(paths=paths, graphs=graphs, scratch=out.scratch, strategy=strategy)
        curves = {
            name: curve.sweep(name, dataset, sources, seed=seed, **own) for name, own in methods.items()
        }
        match = next((own["match"] for own in methods.values() if "match" in own), MATCH.default)
        curves |= curve.dataset_baselines(dataset, sources, match)
        rows = curve.curve_rows(curves)
        (out.folder / CURVES_FILE).write_json(curves)
        write_delimited(pa.Table.from_pylist(rows), out.folder / "curves.tsv")
        page = render_page("evaluation/sweep.html", title, curves=curves, rows=[row.values() for row in rows])
        (out.folder / REPORT_FILE).write_text(page)
    return curves


def read_curves(place: Place) -> Curves:
    read_manifest(place, SWEEP)
    return (locate(place) / CURVES_FILE).read_json()
