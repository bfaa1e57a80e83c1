"""Where paths come from: paths folders, or searches of the graphs and corpora themselves."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.arrays import from_numpy, scalar, strings, to_numpy
from linker_spark.errors import LinkerError
from linker_spark.evidence.paths import pair_keys, restrict
from linker_spark.graph.store import BUNDLED_WORDNET, Graph, open_graph
from linker_spark.io.provenance import CORPUS, GRAPH, Resource, refuse_repeated_names
from linker_spark.io.storage import Location, Place
from linker_spark.log import log
from linker_spark.runtime.engine import choose_engine
from linker_spark.runtime.spark import in_threads
from linker_spark.search.settings import NOTHING_FOUND, Found, SearchSettings, Thinning, keep_all
from linker_spark.search.stored import StoredPaths

if TYPE_CHECKING:
    from linker_spark.pairs.files import PairFile
    from linker_spark.search.searcher import Searcher

_GRAPH_SETTINGS = ("max_length", "exact_terms")
_OWN_SETTINGS = (
    "word_forms",
    "require",
    "excluded",
)  # a model's own ways to search; no stored paths follow them


@dataclass(frozen=True)
class Source:
    """A resource, the settings by which it is searched, and the folder that holds its paths if one does."""

    resource: Resource
    settings: dict[str, Any]
    stored: StoredPaths | None = None

    @property
    def search_settings(self) -> SearchSettings:
        return SearchSettings(**self.settings)


@dataclass(frozen=True)
class Request:
    """A search of one graph that a model makes besides the ordinary one."""

    name: str
    settings: SearchSettings

    @classmethod
    def of(cls, name: str, settings: SearchSettings) -> "Request":
        return cls(name, replace(settings, require=settings.require and tuple(settings.require)))


ORDINARY = Request("", SearchSettings())  # every resource, by its own settings


class Sources:
    """The resources behind one model.

    `scratch` is a folder that executors share. Without one, whoever asks for paths searches for them
    itself: with a graph's index, whatever the `strategy`, and with no JVM.
    """

    def __init__(
        self, sources: Sequence[Source], scratch: Location | None = None, strategy: str = "auto"
    ) -> None:
        refuse_repeated_names(source.resource for source in sources)
        self.by_name = {s.resource.name: s for s in sorted(sources, key=lambda source: source.resource.name)}
        self.scratch, self.strategy = scratch, strategy
        self._graphs: dict[str, Graph] = {}
        self._fetched: dict[Request, Found] = {}

    def __getstate__(self) -> dict[str, Any]:
        """An executor cannot start Spark jobs, and has the bundled graph in a folder of its own."""
        graphs = {name: graph for name, graph in self._graphs.items() if not graph.is_bundled}
        return vars(self) | {"scratch": None, "_graphs": graphs}

    @property
    def resources(self) -> list[Resource]:
        return [source.resource for source in self.by_name.values()]

    @property
    def graph_names(self) -> list[str]:
        return [resource.name for resource in self.resources if resource.kind == GRAPH]

    @property
    def are_plain_indexes(self) -> bool:
        """Whether every search is one `searcher`'s, in this process."""
        graphs = self.graph_names
        return (
            len(graphs) == len(self.by_name) and not self._fetched and not any(map(self.needs_joins, graphs))
        )

    def needs_joins(self, name: str) -> bool:
        """Whether the named graph is searched by Spark's joins, and not with its index."""
        from linker_spark.search.choice import needs_joins  # imports numba

        is_free = self.scratch is not None and "require" not in self.by_name[name].settings
        return is_free and needs_joins(self.graph(name), self.strategy)

    def searched_by(self, options: Mapping[str, Any]) -> "Sources":
        """With those of a method's options that change how graphs are searched, if it was given any.

        `excluded_types` maps a graph's name to the marked edge types that its paths must go around.
        """
        by_graph = {"excluded": options.get("excluded_types") or {}}
        if options.get("word_forms"):
            by_graph["word_forms"] = dict.fromkeys(self.graph_names, options["word_forms"])
        if options.get("require"):
            from linker_spark.search.kernel.required import required_keys

            graphs = [self.graph(name) for name in self.graph_names]
            by_graph["require"] = required_keys(graphs, options["require"])
        changed = {}
        for name in self.graph_names:
            if own := {setting: values[name] for setting, values in by_graph.items() if name in values}:
                changed[name] = Source(self.by_name[name].resource, self.by_name[name].settings | own)
        return (
            Sources(list((self.by_name | changed).values()), self.scratch, self.strategy) if changed else self
        )

    def for_tasks(self) -> "Sources":
        """The same resources, with each graph that is at hand opened where executors can read it."""
        from linker_spark.search.dispatch import reachable_graph

        shared = copy(self)  # which has no scratch
        for name in self.graph_names:
            if self.has_graph(name) and not (graph := self.graph(name)).is_bundled:
                shared._graphs[name] = reachable_graph(graph, self.scratch) if self.scratch else graph
        return shared

    def with_fetched(self, fetched: Mapping["Request", Found]) -> "Sources":
        """The same resources, for a batch of pairs whose paths came with them."""
        given = copy(self)
        given._graphs, given._fetched = self._graphs, dict(fetched)
        return given

    def unrestricted(self) -> "Sources":
        """The same resources, with no edge type required of a path."""
        if not any("require" in source.settings for source in self.by_name.values()):
            return self
        freed = copy(self)
        freed.scratch, freed._graphs = self.scratch, self._graphs
        freed.by_name = {
            name: replace(source, settings={k: v for k, v in source.settings.items() if k != "require"})
            for name, source in self.by_name.items()
        }
        return freed

    def relations(self, name: str) -> pa.Table | None:
        """The graph's `edge_types` table; None for a corpus, or if only the graph's paths are at hand."""
        return self.graph(name).edge_types if self.has_graph(name) else None

    def has_graph(self, name: str) -> bool:
        """Whether the named resource is a graph that is where it was recorded."""
        try:
            return name in self.graph_names and bool(self.graph(name))
        except LinkerError:
            return False

    def graph(self, name: str) -> Graph:
        if name not in self._graphs:
            resource = self.by_name[name].resource
            try:
                graph = open_graph(resource.place)
            except LinkerError as error:
                raise LinkerError(f"The graph '{name}' is missing: {error} Pass it with --graph.") from None
            if graph.fingerprint != resource.fingerprint:
                raise LinkerError(
                    f"The graph '{name}' at {resource.place} has changed since it was recorded. "
                    "Extract paths and train again, or pass it with --graph to use it as it is now."
                )
            self._graphs[name] = graph
        return self._graphs[name]

    def searcher(self, name: str) -> "Searcher":
        from linker_spark.search.searcher import shared_searcher

        return shared_searcher(self.graph(name))

    def type_names(self, name: str) -> dict[str, str]:
        """Readable names of the resource's edge types, by key."""
        source = self.by_name[name]
        if source.stored or source.resource.kind != GRAPH:
            return source.resource.type_names
        return self.graph(name).resource.type_names

    def search(
        self, name: str, pairs: pa.Table, settings: SearchSettings, thin: Thinning = keep_all
    ) -> Found:
        """A new search of one graph."""
        if not len(pairs):
            return NOTHING_FOUND
        if (request := Request.of(name, settings)) in self._fetched:
            return thin(restrict(self._fetched[request], pair_keys(pairs)))
        if self.scratch is None:
            return self.searcher(name).search(pairs, settings, thin)
        from linker_spark.search.dispatch import search_graph

        return search_graph(self.graph(name), pairs, settings, self.scratch, self.strategy, thin)

    def chosen_concepts(self, name: str, x: str) -> set[str]:
        """The keys of the only concepts that x stands for in the named graph. Empty means all of its own."""
        return set()

    def searches_quickly(self, pairs: int) -> bool:
        """Whether a search for so many pairs is cheap enough to repeat, in each of the graphs."""
        from linker_spark.search.choice import is_quick

        return self.scratch is None or all(
            is_quick(self.graph(name), pairs) and not self.needs_joins(name) for name in self.graph_names
        )

    def find(self, pairs: pa.Table, thin: Thinning = keep_all) -> Found:
        """The pairs' paths in every resource: read where they are stored, and otherwise searched."""
        keys = pair_keys(pairs)
        readers = (
            [lambda: self._fetched[ORDINARY]] if ORDINARY in self._fetched else list(self.stored_parts())
        )
        # Thinned paths are few enough for executors to send back.
        run = choose_engine(0).run if self.scratch and thin is not keep_all else in_threads
        parts = run(lambda read: thin(restrict(read(), keys)), readers)
        stored = Found.concat([NOTHING_FOUND, *parts])
        pieces = [stored]
        for name, source in self.by_name.items():
            rest = pairs.filter(from_numpy(~was_asked(keys, stored.pairs, name))) if parts else pairs
            if source.resource.kind == GRAPH:
                pieces.append(self.search(name, rest, source.search_settings, thin))
            elif len(rest):
                from linker_spark.text.corpus.lookup import find_text_paths

                pieces.append(thin(find_text_paths(source.resource, rest, source.settings, self.scratch)))
        return Found.concat(pieces)

    def stored_parts(self) -> Iterator[Callable[[], Found]]:
        """A function, which an executor can call, for each part of each paths folder."""
        for stored in self._folders():
            names = [name for name, source in self.by_name.items() if source.stored is stored]
            yield from (partial(_read_part, stored, part, names) for part in stored.parts)

    def require_asked(self, file: "PairFile") -> None:
        """A pair that a paths folder lacks would look like a pair without paths."""
        keys = pair_keys(pa.Table.from_arrays([file.x, file.y], ["x", "y"]))
        for stored in self._folders():
            schema = pa.schema([(column, pa.string()) for column in ("x", "y", "resource")])
            fetched = self._fetched.get(ORDINARY)
            asked = fetched.pairs if fetched else (stored.folder / "pairs").read_table(schema)
            for resource in stored.resources:
                absent = np.flatnonzero(~was_asked(keys, asked, resource.name)).tolist()
                if absent and resource.name in self.by_name:
                    row = absent[0]
                    raise LinkerError(
                        f"{file.where(row)}: {stored.folder} was never asked about "
                        f"({file.x[row]}, {file.y[row]}). "
                        "Extract the paths again with this file among --pairs."
                    )

    def _folders(self) -> list[StoredPaths]:
        return list(dict.fromkeys(source.stored for source in self.by_name.values() if source.stored))


def open_sources(
    *,
    paths: Sequence[Place | StoredPaths] = (),
    graphs: Sequence[Place | Graph] = (),
    corpus: Sequence[Place] = (),
    recorded: Sequence[Source] | None = None,
    scratch: Location | None = None,
    strategy: str = "auto",
) -> Sources:
    """The given resources, or with `recorded` a model's own, of which the given ones replace their namesakes.

    A graph that is also in `paths` says where that graph is now.
    """
    stored = [source for place in paths for source in _stored_sources(place)]
    given = {source.resource.name: source for source in stored}
    refuse_repeated_names(source.resource for source in stored)
    opened = [open_graph(place).resource for place in graphs]
    refuse_repeated_names(opened)
    for resource in [*opened, *_corpora(corpus, recorded or [])]:
        given[resource.name] = _placed(resource, given.get(resource.name))
    if recorded is None:
        return Sources(list(given.values()), scratch, strategy)
    known = {source.resource.name: source for source in recorded}
    for name, source in given.items():
        if name not in known:
            raise LinkerError(
                f"The model knows no resource named '{name}'; it was trained on {', '.join(known) or 'none'}."
            )
        known[name] = _replacement(source, known[name])
    return Sources(list(known.values()), scratch, strategy)


def default_sources(scratch: Location | None = None) -> Sources:
    return open_sources(graphs=[BUNDLED_WORDNET], scratch=scratch)


def _stored_sources(place: Place | StoredPaths) -> Iterator[Source]:
    stored = place if isinstance(place, StoredPaths) else StoredPaths(place)
    settings = stored.manifest["settings"]
    for resource in stored.resources:
        own = {name: settings[name] for name in _GRAPH_SETTINGS} if resource.kind == GRAPH else settings
        yield Source(resource, own, stored)


def _corpora(places: Sequence[Place], recorded: Sequence[Source]) -> list[Resource]:
    if not places:
        return []
    from linker_spark.text.corpus.lookup import open_corpus

    names = [source.resource.name for source in recorded if source.resource.kind == CORPUS]
    if len(names) != 1:
        raise LinkerError(
            f"--corpus stands in for a model's one corpus, and this model has {len(names)}. Use --paths."
        )
    return [open_corpus(places, names[0])]


def _placed(resource: Resource, stored: Source | None) -> Source:
    if stored is None:
        return Source(resource, {name: getattr(SearchSettings, name) for name in _GRAPH_SETTINGS})
    if stored.resource.fingerprint != resource.fingerprint:
        raise LinkerError(
            f"The paths of '{resource.name}' were not extracted from {resource.place} as it is now. "
            "Extract them again."
        )
    return replace(stored, resource=resource)


def _replacement(given: Source, recorded: Source) -> Source:
    name = given.resource.name
    if given.resource.kind != recorded.resource.kind:
        raise LinkerError(f"The model's '{name}' is a {recorded.resource.kind}, not a {given.resource.kind}.")
    if not recorded.settings.keys().isdisjoint(_OWN_SETTINGS):
        given = replace(given, stored=None)
    for setting, value in recorded.settings.items():
        if given.stored and given.settings.get(setting) != value:
            raise LinkerError(
                f"{given.stored.folder} was extracted with {setting}={given.settings.get(setting)}, "
                f"and the model's paths with {value}. Extract them again with the model's setting."
            )
    if given.resource.fingerprint != recorded.resource.fingerprint:
        log.warning("'%s' is not the version that the model was trained on.", name)
    return replace(given, settings=recorded.settings)


def was_asked(keys: pa.Array, statuses: pa.Table, name: str) -> np.ndarray:
    """Which of the pairs have a status in the named resource."""
    own = statuses.filter(pc.equal(statuses["resource"], scalar(name)))
    return to_numpy(pc.is_in(keys, pair_keys(own)))


def _read_part(stored: StoredPaths, part: str, names: list[str]) -> Found:
    return stored.read(part).filter(lambda table: pc.is_in(table["resource"], strings(names)))
