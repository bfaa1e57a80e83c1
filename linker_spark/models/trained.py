"""A model with all that is needed to use it, and its stored form: `model.json` in a model folder."""

from dataclasses import dataclass, field, replace
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.evidence.sources import Source
from linker_spark.io.outputs import FORMAT_VERSION, Output, read_manifest, write_output
from linker_spark.io.provenance import Resource
from linker_spark.io.storage import Location, Place, locate
from linker_spark.models.base import BINARY, Model
from linker_spark.models.registry import find_method
from linker_spark.models.tuning import describe_scores
from linker_spark.models.whitelist.files import WHITELIST_FILE, read_whitelist, ready_made
from linker_spark.models.whitelist.model import Whitelist
from linker_spark.pairs.seen import SeenPairs

MODEL = "model"
MODEL_FILE = "model.json"


@dataclass(frozen=True)
class TrainedModel:
    model: Model
    classes: list[str]
    sources: list[Source] | None  # None for a plain whitelist, which holds in whatever it is given
    training: dict[str, Any] = field(default_factory=dict)  # options, seed, row counts and the method's notes
    overrides: dict[tuple[str, str], str] = field(default_factory=dict)  # pairs whose label is fixed
    seen: SeenPairs | None = field(default=None, compare=False)  # the pairs that it was trained on

    @property
    def is_binary(self) -> bool:
        return self.classes == BINARY

    @property
    def values(self) -> list[bool] | list[str]:
        """The classes as predictions show them."""
        return [False, True] if self.is_binary else self.classes

    def with_match(self, match: str | None) -> "TrainedModel":
        return replace(self, model=self.model.with_match(match)) if match else self

    def describe(self) -> list[str]:
        lines = self.model.describe([source.resource for source in self.sources or []])
        for source in self.sources or []:
            name, settings = source.resource.name, source.settings
            if "require" in settings:
                keys = " or ".join(settings["require"]) or "a type that it lacks"
                lines.append(f"A path in {name} must use {keys}")
            if "word_forms" in settings:
                lines.append(f"A term that {name} lacks is read as its {settings['word_forms']} form")
        if "cross_validated" in self.training:
            lines.append(f"Cross-validated {describe_scores(self.training['cross_validated'])}")
        return lines

    def save(self, place: Place, *, overwrite: bool = False) -> None:
        with write_output(place, MODEL, inputs={}, settings={}, overwrite=overwrite) as output:
            self.write(output)

    def write(self, output: Output) -> None:
        resources = [
            {name: getattr(source.resource, name) for name in ("name", "kind", "place", "fingerprint")}
            | {"search": source.settings}
            for source in self.sources or []
        ]
        output.counts |= self.training.get("rows", {})
        if self.seen:
            self.seen.save(output.folder)
        (output.folder / MODEL_FILE).write_json(
            {
                "format_version": FORMAT_VERSION,
                "method": self.model.method,
                "classes": self.classes,
                "parameters": self.model.save(output.folder),
                "resources": None if self.sources is None else resources,
                "training": self.training,
                "overrides": [{"x": x, "y": y, "label": label} for (x, y), label in self.overrides.items()],
            }
        )


def load_model(place: Place | TrainedModel) -> TrainedModel:
    """A model folder, its `model.json`, a plain whitelist file, or the name of a ready-made whitelist."""
    if isinstance(place, TrainedModel):
        return place
    location = locate(place)
    if not location.exists():
        if str(place) not in ready_made():
            raise LinkerError(
                f"{location} does not exist, and is not a ready-made whitelist ({', '.join(ready_made())})."
            )
        location = ready_made()[str(place)]
    if location.is_folder():
        if read_manifest(location)["kind"] == "run":
            location /= MODEL
        read_manifest(location, MODEL)
        return _read_model(location / MODEL_FILE)
    if location.name.endswith(".json"):
        return _read_model(location)
    if location.name == WHITELIST_FILE and (location.parent / MODEL_FILE).exists():
        return _read_model(location.parent / MODEL_FILE)
    if not (types := read_whitelist(location)):
        raise LinkerError(f"{location} lists no edge types.")
    return TrainedModel(Whitelist(types), BINARY, None)


def _read_model(file: Location) -> TrainedModel:
    stored = file.read_json()
    try:
        if stored["format_version"] > FORMAT_VERSION:
            raise LinkerError(f"{file} has format version {stored['format_version']}. Upgrade linker-spark.")
        sources = stored["resources"] and [
            Source(Resource(r["name"], r["kind"], r["place"], r["fingerprint"]), r["search"])
            for r in stored["resources"]
        ]
        return TrainedModel(
            find_method(stored["method"]).load(stored["parameters"], file.parent),
            stored["classes"],
            sources,
            stored["training"],
            {(entry["x"], entry["y"]): entry["label"] for entry in stored["overrides"]},
            SeenPairs.load(file.parent),
        )
    except (KeyError, TypeError, AttributeError) as error:
        raise LinkerError(f"{file} is not a model as `train` writes it ({error!r}).") from None
