"""One module for each `kind` of experiment, with `run(experiment, workbench) -> Result`.

`experiment` is its table in the experiments file. See docs/reproduce.md.
"""

from dataclasses import dataclass, field
from typing import Any

from linker_spark.evaluation.curves import Curves


@dataclass
class Result:
    rows: list[dict[str, Any]] = field(default_factory=list)  # our figures beside the published ones
    charts: dict[str, Curves] = field(default_factory=dict)  # by title
    skipped: list[str] = field(default_factory=list)  # what was left out, and why
