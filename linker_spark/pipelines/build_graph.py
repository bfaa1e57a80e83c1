"""`build-graph`: a dump, an ontology or some tables in, and a stored and indexed graph out."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace

from linker_spark.arrays import whole
from linker_spark.errors import LinkerError
from linker_spark.graph.assemble import NoEdgesError, assemble
from linker_spark.graph.build import write_graph
from linker_spark.graph.examples import example_edges
from linker_spark.graph.store import Graph, open_graph
from linker_spark.io.outputs import Output
from linker_spark.io.storage import Place, listed, locate
from linker_spark.log import log
from linker_spark.readers.detection import check_format, detect_format
from linker_spark.readers.facts import ALIAS, STAGED_TABLES
from linker_spark.readers.files import find_files
from linker_spark.readers.formats import wordnet
from linker_spark.readers.labels import LOCAL_NAME, OTHER_LANGUAGE
from linker_spark.readers.reader import Inputs
from linker_spark.readers.settings import AUTO, LOCAL_NAMES, ReadSettings, defaults
from linker_spark.readers.staging import Staged, no_edges, stage
from linker_spark.runtime.progress import Progress
from linker_spark.terms import normalise

REJECTS = "rejected.jsonl"


def build_graph(
    inputs: Place | Sequence[Place],
    output: Place,
    settings: ReadSettings | str = AUTO,
    *,
    labels: Place | Sequence[Place] = (),
    names: Place | Sequence[Place] = (),
    name: str | None = None,
    index: bool = True,
    overwrite: bool = False,
) -> Graph:
    """Reads files into a graph. `settings` may be just a format's name, or be left to the files."""
    settings = ReadSettings(settings) if isinstance(settings, str) else settings
    places = {"input": listed(inputs), "labels": listed(labels), "names": listed(names)}
    progress, found = Progress(), Inputs(*map(find_files, places.values()))
    if settings.format == AUTO:
        settings = replace(settings, format=detect_format(found))
        log.info("Reading the input as --format %s", settings.format)
    if (found.labels or found.names) and settings.format != "triples":
        raise LinkerError(f"--labels and --names go with --format triples, not {settings.format}.")
    check_format(found.files, settings.format)
    record = {flag: [str(locate(place)) for place in given] for flag, given in places.items() if given}
    reads = [file.location for file in (*found.files, *found.labels, *found.names)]
    with write_graph(
        output, record, asdict(settings), name=name, index=index, overwrite=overwrite, reads=reads
    ) as out:
        staged = stage(found, settings, out.scratch, progress)
        try:
            assemble(staged.facts(progress), out, progress)
        except NoEdgesError:
            raise no_edges(staged) from None
        graph = Graph(out.folder, {**out.details, "counts": out.counts})
        _check_terms(graph, staged)
        _record(staged, out)
        out.details["examples"] = example_edges(graph)
        if settings.format == "wordnet":
            (out.folder / "exceptions" / "part-00000.parquet").write_table(wordnet.read_exceptions(found))
        if settings.format == "triples":
            _report_twins(
                graph,
                ids_are_terms=not any("term =" in own or "_name =" in own for own in staged.columns.values()),
            )
    return open_graph(locate(output))


def _check_terms(graph: Graph, staged: Staged) -> None:
    """Refuses a graph that nobody can ask: one with no terms, or with little but ids in their place."""
    settings, by_type = staged.settings, graph.manifest["edges_by_type"]
    if not graph.manifest["counts"]["terms"]:
        raise LinkerError(
            f"The graph would have no terms, so nothing could be asked of it. {staged.advice_on_terms()}"
        )
    if LOCAL_NAMES in settings.include or LOCAL_NAMES not in defaults(settings.format).get("optional", {}):
        return
    naming = graph.edge_types.filter(graph.edge_types["naming"])["key"].to_pylist()
    unlabelled = by_type.get(LOCAL_NAME, 0)
    labels = sum(by_type[key] for key in naming) - unlabelled
    if staged.languages and 2 * staged.skipped[OTHER_LANGUAGE] >= unlabelled > labels:
        cause = f"{unlabelled:,} concepts have no label in the language '{settings.language}'"
        if unlabelled > 10 * labels:
            advice = f"To name them by their keys, pass --include {LOCAL_NAMES}."
            raise LinkerError(f"{cause}. {staged.advice_on_terms()} {advice}")
        log.warning("%s, and go by their keys. %s", cause, staged.advice_on_terms())


def _record(staged: Staged, out: Output) -> None:
    out.counts["records"] = staged.records
    out.rejected.update(staged.rejected.most_common())
    out.details |= {"skipped": dict(staged.skipped.most_common()), "columns": staged.columns}
    if staged.samples:
        (out.folder / REJECTS).write_text("".join(json.dumps(bad) + "\n" for bad in staged.samples))
    if (counts := staged.folder / "sense_counts").size():  # of a wordnet, and so few
        table = counts.read_table(STAGED_TABLES["sense_counts"]).sort_by(
            [("term", "ascending"), ("key", "ascending")]
        )
        (out.folder / "sense_counts" / "part-00000.parquet").write_table(table)


def _report_twins(graph: Graph, *, ids_are_terms: bool) -> None:
    """Typed by hand, `Mammal` and `mammal` are likely one thing. As ids they may well be two."""
    counts, keys, by_type = graph.manifest["counts"], graph.edge_types["key"], graph.manifest["edges_by_type"]
    ids_are_terms &= LOCAL_NAME not in by_type
    twins = {
        "ids": (counts["concepts"] - counts["terms"] + by_type.get(ALIAS, 0)) * ids_are_terms,
        "predicates": len(keys) - len(normalise(whole(keys)).unique()),
    }
    for what, count in twins.items():
        if count > 0:
            log.warning(
                "%d of the %s differ from another only in case or spacing, and stay apart.", count, what
            )
