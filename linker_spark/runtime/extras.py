"""The libraries and models of the `text` extra, each with the command that installs it."""

from collections.abc import Collection
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from linker_spark.errors import LinkerError

if TYPE_CHECKING:
    from spacy.language import Language


class MissingExtraError(LinkerError):
    """A library of an optional extra is not installed."""


def import_text_extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, from the text extra. In the checkout, run: pip install '.[text]'"
        ) from None


def load_spacy_model(name: str, *, only: Collection[str]) -> "Language":
    """An installed model or a model's folder, without the components that are not in `only`."""
    spacy = import_text_extra("spacy")
    if spacy.util.is_package(name):
        folder = spacy.util.get_package_path(name)
    elif (Path(name) / "config.cfg").exists():
        folder = Path(name)
    elif name.isidentifier():
        raise LinkerError(
            f"The spaCy model {name} is not installed. On each machine, run: python -m spacy download {name}"
        )
    else:
        raise LinkerError(f"{name} is not a spaCy model's folder: it has no config.cfg.")
    meta = spacy.util.get_model_meta(folder)
    components = meta.get("components") or meta.get("pipeline", [])
    return spacy.load(name, exclude=[component for component in components if component not in only])
