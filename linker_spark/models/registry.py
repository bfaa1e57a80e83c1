"""The methods that `--method` can name."""

import importlib
import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.models.base import Model

DEFAULT_METHOD = "whitelist"
# Every subclass of `Model` in these modules that sets `method` is one.
_MODULES = (
    *(f"{family}.model" for family in ("whitelist", "hybrid", "text")),
    *(f"baselines.{name}" for name in ("distributional", "manual", "resnik", "weighted")),
)


@cache
def all_methods() -> dict[str, type[Model]]:
    found = {}
    for name in _MODULES:
        module = importlib.import_module(f"{__package__}.{name}")
        for _, member in inspect.getmembers(module, inspect.isclass):
            if issubclass(member, Model) and "method" in vars(member):
                found[member.method] = member
    return dict(sorted(found.items()))


def find_method(name: str) -> type[Model]:
    if name not in all_methods():
        raise LinkerError(f"There is no method '{name}'. Choose from {', '.join(all_methods())}.")
    return all_methods()[name]


def resolve_options(method: type[Model], given: Mapping[str, Any]) -> dict[str, Any]:
    """The method's options with their defaults filled in. None stands for "not given"."""
    given = {name: value for name, value in given.items() if value is not None}
    if strangers := sorted(given.keys() - {option.name for option in method.options}):
        takes = ", ".join(option.flag for option in method.options) or "no options"
        raise LinkerError(
            f"--{strangers[0].replace('_', '-')} does not apply to --method {method.method}, "
            f"which takes {takes}."
        )
    if {"beta2", "min_precision"} <= given.keys():
        raise LinkerError("Give either --beta2 or --min-precision, not both.")
    return {option.name: option.resolve(given.get(option.name)) for option in method.options}
