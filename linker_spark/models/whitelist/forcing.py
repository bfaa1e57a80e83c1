"""The edge types that a whitelist must or must not list."""

from collections.abc import Iterator, Sequence
from itertools import product

from linker_spark.errors import LinkerError
from linker_spark.evidence.path_types import EdgeType
from linker_spark.evidence.sources import Sources
from linker_spark.evidence.wording import step_key
from linker_spark.io.storage import locate
from linker_spark.log import log
from linker_spark.models.whitelist.files import can_occur, read_whitelist, step_keys
from linker_spark.models.whitelist.matching import EVERY_RESOURCE
from linker_spark.steps import backward, forward, marked


def resolve_forcing(
    include: Sequence[str], exclude: Sequence[str], seen: set[EdgeType], sources: Sources
) -> tuple[set[EdgeType], set[EdgeType]]:
    """A bare property is included forwards in mid-path, and excluded wherever and however it is walked."""
    included, excluded = (
        _resolve("--include", include, seen, sources),
        _resolve("--exclude", exclude, seen, sources),
    )
    if both := sorted(included & excluded):
        raise LinkerError(f"{both[0][1]} is named by both --include and --exclude.")
    return included, excluded


def excluded_steps(exclude: Sequence[str], sources: Sources) -> dict[str, list[str]]:
    """For each graph, the marked steps that its searches must go around."""
    steps: dict[str, list[str]] = {}
    for name, edge_type in sorted(_resolve("--exclude", exclude, None, sources)):
        if step_key(edge_type) and sources.relations(name) is not None:
            steps.setdefault(name, []).append(edge_type)
    for name in sources.graph_names:
        if sources.relations(name) is None:
            log.warning(
                "Only the paths of '%s' are at hand, so none can go around --exclude. Pass --graph.", name
            )
    return steps


def _resolve(flag: str, items: Sequence[str], seen: set[EdgeType] | None, sources: Sources) -> set[EdgeType]:
    """Until the types on the paths are `seen`, an item that names nothing may yet name one of them."""
    keys = {
        name: step_keys(sources, name) or set(filter(None, (step_key(t) for r, t in seen or () if r == name)))
        for name in (sources.by_name if items else ())
    }

    def named(resource: str, text: str) -> Iterator[EdgeType]:
        for name in keys if resource == EVERY_RESOURCE else keys.keys() & {resource}:
            if (name, text) in (seen or ()) or can_occur(text, keys[name]):
                yield name, text
            names = sources.type_names(name)
            for key in (key for key in keys[name] if text in (key, names.get(key))):
                ways = product((forward, backward), (False, True), (False, True))
                for step, first, last in ways if flag == "--exclude" else [(forward, False, False)]:
                    yield name, marked(step(key), first=first, last=last)

    def resolve(items: Sequence[str]) -> Iterator[EdgeType]:
        for item in items:
            resource, _, text = item.rpartition("\t")
            own = set(named(resource, text))
            if not own and not item.startswith("http") and locate(item).info().is_file:
                own = set(resolve(["\t".join(line) for line in sorted(read_whitelist(locate(item)))]))
            if not own and seen is not None:
                raise LinkerError(
                    f"{flag} '{item.strip()}' names no edge type in {', '.join(keys)}, and no file."
                )
            yield from own

    return set(resolve(items))
