"""A classifier on disk: JSON for its names and sizes, and one NumPy archive, with no pickle, for the rest."""

import io
import zipfile
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from scipy import sparse

from linker_spark.errors import LinkerError
from linker_spark.io.storage import Location
from linker_spark.models.hybrid import inputs
from linker_spark.models.hybrid.calibration import Calibration
from linker_spark.models.hybrid.chains import ChainModel, Links
from linker_spark.models.hybrid.classifier import Classifier
from linker_spark.models.hybrid.feature_lift import FeatureLift
from linker_spark.models.hybrid.partitions import Partition
from linker_spark.models.hybrid.regression import Block, Regression

STRUCTURE_FILE, ARRAYS_FILE = "hybrid.json", "hybrid.npz"
# These names, and the classes' fields, are the stored format.
_KINDS: dict[str, Any] = {
    "classifier": Classifier,
    "scale": inputs.Scale,
    "links": Links,
    "chains": ChainModel,
    "path encoding": inputs.PathEncoding,
    "term encoding": inputs.TermEncoding,
    "reading encoding": inputs.ReadingEncoding,
    "paths": inputs.PathInputs,
    "terms": inputs.TermInputs,
    "readings": inputs.ReadingInputs,
    "feature_lift": FeatureLift,
    "regression": Regression,
    "partition": Partition,
    "block": Block,
    "calibration": Calibration,
}
_RENAMED = {"leanings": "feature_lift"}  # as earlier releases stored it


def write_classifier(classifier: Classifier, folder: Location) -> None:
    """Writes the classifier's two files into a model folder."""
    arrays: dict[str, Any] = {}
    kinds = {cls: kind for kind, cls in _KINDS.items()}

    def described(value: Any, place: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[place] = value
            return {"kind": "array", "name": place}
        if isinstance(value, sparse.csr_array):
            parts = described([value.data, value.indices, value.indptr], place)
            return {"kind": "sparse rows", "parts": parts, "shape": list(map(int, value.shape))}
        if is_dataclass(value):
            own = {f.name: described(getattr(value, f.name), f"{place}.{f.name}") for f in fields(value)}
            return {"kind": kinds[type(value)], **own}
        if isinstance(value, list):
            return [described(item, f"{place}.{number}") for number, item in enumerate(value)]
        return value

    (folder / STRUCTURE_FILE).write_json(described(classifier, "hybrid"))
    archive = io.BytesIO()
    np.savez(archive, **arrays)
    with (folder / ARRAYS_FILE).create() as stream:
        stream.write(archive.getbuffer())


def read_classifier(folder: Location) -> Classifier:
    """Reads what `write_classifier` wrote."""

    def restored(value: Any) -> Any:
        if isinstance(value, list):
            return [restored(item) for item in value]
        if not isinstance(value, dict):
            return value
        own = {_present_name(name): restored(item) for name, item in value.items() if name != "kind"}
        if value["kind"] == "array":
            return arrays[own["name"]]
        if value["kind"] == "sparse rows":
            rows = sparse.csr_array(tuple(own["parts"]), tuple(own["shape"]))
            rows.check_format()
            return rows
        return _KINDS[_present_name(value["kind"])](**own)

    try:
        arrays = np.load(io.BytesIO((folder / ARRAYS_FILE).read_bytes()))
        return restored((folder / STRUCTURE_FILE).read_json())
    except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile) as error:
        raise LinkerError(
            f"{folder}: {ARRAYS_FILE} or {STRUCTURE_FILE} is missing or damaged ({error})."
        ) from None


def _present_name(stored: str) -> str:
    return _RENAMED.get(stored, stored)
