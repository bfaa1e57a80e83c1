"""The place under which pipelines saved at format version 1 name their stages' classes."""

from typing import Any

import linker_spark


def __getattr__(name: str) -> Any:
    return getattr(linker_spark, name)
