"""The edge types that `--include` and `--exclude` name."""

from collections.abc import Iterator, Sequence
from itertools import product

from linker_spark.errors import LinkerError
from linker_spark.evidence.path_types import EdgeType
from linker_spark.evidence.sources import Sources
from linker_spark.evidence.wording import step_key
from linker_spark.io.storage import locate
from linker_spark.models.whitelist.files import can_occur, read_whitelist, step_keys
from linker_spark.models.whitelist.matching import EVERY_RESOURCE
from linker_spark.steps import backward, forward, marked


def resolve_forcing(
    include: Sequence[str], exclude: Sequence[str], seen: set[EdgeType], sources: Sources
) -> tuple[set[EdgeType], set[EdgeType]]:
    """A bare property is included forwards in mid-path, and excluded wherever and however it is walked."""
    keys = {
        name: step_keys(sources, name) or set(filter(None, (step_key(t) for r, t in seen if r == name)))
        for name in sources.by_name
    }

    def named(resource: str, text: str, every_way: bool) -> Iterator[EdgeType]:
        for name in keys if resource == EVERY_RESOURCE else keys.keys() & {resource}:
            if (name, text) in seen or can_occur(text, keys[name]):
                yield name, text
            names = sources.type_names(name)
            for key in (key for key in keys[name] if text in (key, names.get(key))):
                ways = product((forward, backward), (False, True), (False, True))
                for step, first, last in ways if every_way else [(forward, False, False)]:
                    yield name, marked(step(key), first=first, last=last)

    def resolve(flag: str, items: Sequence[str]) -> set[EdgeType]:
        found: set[EdgeType] = set()
        for item in items:
            resource, _, text = item.rpartition("\t")
            own = set(named(resource, text, flag == "--exclude"))
            if not own and not item.startswith("http") and locate(item).info().is_file:
                lines = read_whitelist(locate(item))
                own = resolve(flag, ["\t".join(line) for line in sorted(lines)])
            if not own:
                raise LinkerError(
                    f"{flag} '{item.strip()}' names no edge type in {', '.join(keys)}, and no file."
                )
            found |= own
        return found

    included, excluded = resolve("--include", include), resolve("--exclude", exclude)
    if both := sorted(included & excluded):
        raise LinkerError(f"{both[0][1]} is named by both --include and --exclude.")
    return included, excluded
