"""`reproduce`: runs the experiments of a file, and sets our figures beside the published ones."""

import importlib
import pkgutil
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from linker_spark.errors import LinkerError
from linker_spark.evaluation.pages import render_page
from linker_spark.experiments import GITHUB
from linker_spark.experiments import kinds as experiments
from linker_spark.experiments.kinds import Result
from linker_spark.experiments.workbench import Workbench
from linker_spark.graph.store import open_graph
from linker_spark.io.outputs import write_output
from linker_spark.io.storage import Location, Place, locate
from linker_spark.io.text_files import read_whole
from linker_spark.log import log
from linker_spark.search.settings import SearchSettings

REPRODUCTION = "reproduction"
_LONGEST_PLAN = 1_000_000  # characters
_BUNDLED = Path(__file__).parents[1] / "data" / "experiments"


def reproduce(
    config: Place,
    output: Place,
    *,
    data: Place | None = None,
    only: Sequence[str] = (),
    graphs: Sequence[Place] = (),
    corpus: Sequence[str] = (),
    mirror: str = GITHUB,
    seed: int = 0,
    overwrite: bool = False,
    show: Callable[[str], None] = log.info,
    **options: Any,
) -> dict[str, Result]:
    """`config` is a file or the name of a bundled one. `show` gets each experiment's text as it ends."""
    file = _find(config)
    plan = _read(file, only)
    if data is not None and not locate(data).is_folder():
        raise LinkerError(f"--data: {locate(data)} is not a folder.")
    settings = {"only": list(only), "seed": seed, **options}
    with write_output(
        output,
        REPRODUCTION,
        inputs={"config": file.name},
        settings=settings,
        overwrite=overwrite,
        reads=[file, data, *graphs, *corpus],
    ) as out:
        search = SearchSettings(**plan.get("search", {}))
        built = {graph.name: graph for graph in map(open_graph, graphs)}
        folder = None if data is None else locate(data)
        workbench = Workbench(folder, out.scratch, search, seed, mirror, options, corpus, built)
        results, sections = {}, []
        texts = [f"# {plan['title']}\n\n{_bullets('Departure', plan.get('departures', []))}"]
        show(texts[0])
        for name, experiment in plan["experiments"].items():
            try:
                results[name] = _kind(file, experiment["kind"]).run(experiment, workbench)
            except KeyError as error:
                raise LinkerError(f"{file}: the experiment '{name}' lacks {error}.") from error
            texts.append(_as_text(experiment, results[name]))
            sections.append((experiment, results[name], _grid(results[name])))
            show(texts[-1])
        if not any(result.rows for result in results.values()):
            raise LinkerError("No experiment could run: see what was skipped, above.")
        (out.folder / "results.json").write_json({name: asdict(result) for name, result in results.items()})
        (out.folder / "results.md").write_text("\n".join(texts))
        page = render_page(
            "experiments/report.html", plan["title"], departures=plan.get("departures", []), sections=sections
        )
        (out.folder / "report.html").write_text(page)
    return results


def _find(config: Place) -> Location:
    bundled = {file.stem: file for file in sorted(_BUNDLED.glob("*.toml"))}
    if locate(config).info().is_file:
        return locate(config)
    if str(config) not in bundled:
        raise LinkerError(f"{config} is no file, and none of the bundled experiments: {', '.join(bundled)}.")
    return locate(bundled[str(config)])


def _read(file: Location, only: Sequence[str]) -> dict[str, Any]:
    try:
        plan = tomllib.loads(read_whole(file, _LONGEST_PLAN))
    except (ValueError, RecursionError) as error:
        raise LinkerError(f"{file} is not valid TOML: {error}.") from None
    if "title" not in plan or not isinstance(plan.get("experiments"), dict):
        raise LinkerError(f"{file} needs a title and an [experiments.NAME] table.")
    if strangers := [name for name in only if name not in plan["experiments"]]:
        raise LinkerError(
            f"{file} has no experiment '{strangers[0]}'. It has {', '.join(plan['experiments'])}."
        )
    return plan | {"experiments": {name: plan["experiments"][name] for name in only or plan["experiments"]}}


def _kind(file: Location, kind: str) -> Any:
    kinds = [module.name for module in pkgutil.iter_modules(experiments.__path__)]
    if kind not in kinds:
        raise LinkerError(f"{file}: '{kind}' is no kind of experiment. Choose from {', '.join(kinds)}.")
    return importlib.import_module(f"{experiments.__name__}.{kind}")


def _grid(result: Result) -> tuple[list[str], list[list[Any]]]:
    headings = list(dict.fromkeys(heading for row in result.rows for heading in row))
    return headings, [[row.get(heading) for heading in headings] for row in result.rows]


def _as_text(experiment: dict[str, Any], result: Result) -> str:
    """Markdown that also reads well in a terminal."""
    headings, rows = _grid(result)
    cells = [
        ["-" if v is None else f"{v:.3f}" if isinstance(v, float) else str(v) for v in row] for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(headings, *cells, strict=True)]
    lines = [headings, ["-" * width for width in widths], *cells] if rows else []
    grid = "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)
    notes = _bullets("Departure", experiment.get("departures", [])) + _bullets("Skipped", result.skipped)
    return "\n".join(filter(None, [f"## {experiment['title']}\n", grid, notes]))


def _bullets(heading: str, texts: Sequence[str]) -> str:
    return "".join(f"- {heading}: {text}\n" for text in texts)
