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
from linker_spark.models.unseen_terms import describe_note
from linker_spark.models.whitelist.files import WHITELIST_FILE, read_whitelist, ready_made
from linker_spark.models.whitelist.model import Whitelist
from linker_spark.pairs.seen import SeenPairs

MODEL = "model"
MODEL_FILE = "model.json"
_SCORE_NOTES = {
    "left_out": "Cross-validated",
    "validation": "On validation:",
    "unseen_terms": "On terms that it has not seen:",
}


@dataclass(frozen=True)
class TrainedModel:
    """A model, the resources that it reads, and the record of its training."""

    model: Model
    classes: list[str]
    sources: list[Source] | None  # None for a plain whitelist, which holds in whatever it is given
    training: dict[str, Any] = field(default_factory=dict)  # options, seed, row counts and the method's notes
    overrides: dict[tuple[str, str], str] = field(default_factory=dict)  # pairs whose label is fixed
    seen: SeenPairs | None = field(default=None, compare=False)  # the pairs that it was trained on

    @property
    def is_binary(self) -> bool:
        """Whether it answers yes or no, and not with one of many classes."""
        return self.classes == BINARY

    @property
    def values(self) -> list[bool] | list[str]:
        """The classes as predictions show them."""
        return [False, True] if self.is_binary else self.classes

    def with_match(self, match: str | None) -> "TrainedModel":
        """The same whitelist, matched as `--match` says if that was given."""
        return replace(self, model=self.model.with_match(match)) if match else self

    def describe(self) -> list[str]:
        """Lines that tell a person what was learned, and how well it did in training."""
        lines = self.model.describe([source.resource for source in self.sources or []])
        for source in self.sources or []:
            name, settings = source.resource.name, source.settings
            if "require" in settings:
                keys = " or ".join(settings["require"]) or "a type that it lacks"
                lines.append(f"A path in {name} must use {keys}")
            if "word_forms" in settings:
                lines.append(f"A term that {name} lacks is read as its {settings['word_forms']} form")
        return lines + self._describe_scores()

    def _describe_scores(self) -> list[str]:
        notes, lines = self.training, []
        prevalence = notes.get("options", {}).get("prevalence")
        if "cross_validated" in notes:
            weighting = {"prevalence": prevalence} if prevalence else {}
            lines.append(f"Cross-validated {describe_scores(notes['cross_validated'] | weighting)}")
        for name, heading in _SCORE_NOTES.items():
            if name in notes:
                lines.append(f"{heading} {describe_note(notes[name], has_prevalence=bool(prevalence))}")
        if "guarantee" in notes:
            reweighted = f", reweighted to a prevalence of {prevalence:g}," if prevalence else ""
            lines.append(
                f"As trained, it promises a precision of {notes['guarantee']['precision']:g}{reweighted} "
                "on new pairs drawn like the labelled ones, in 9 runs of 10"
            )
        return lines

    def save(self, place: Place, *, overwrite: bool = False) -> None:
        """Writes a model folder."""
        with write_output(place, MODEL, inputs={}, settings={}, overwrite=overwrite) as output:
            self.write(output)

    def write(self, output: Output) -> None:
        """Writes the model's files into an output that is already open."""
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
