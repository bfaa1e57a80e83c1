"""RDF's second pass: OWL's class expressions become edges, SKOS-XL's labels terms, and bookkeeping goes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.io.storage import Location
from linker_spark.readers import joins
from linker_spark.readers.columns import distinct, map_distinct, map_where, passes
from linker_spark.readers.facts import (
    ALIAS,
    LABEL,
    LAST_RESORT,
    MAIN_LABEL,
    NOTES,
    OTHER_LABEL,
    Facts,
)
from linker_spark.readers.labels import (
    LABELLED,
    LOCAL_NAME,
    add_split_words,
    drop_spare_local_names,
    split_camel_case,
)
from linker_spark.readers.reader import SecondPass
from linker_spark.readers.settings import ReadSettings, defaults, matches
from linker_spark.readers.sink import Sink, read_staged
from linker_spark.readers.statements import shorten
from linker_spark.runtime.engine import Rows

BLANK = "_:"
SUBCLASS, EQUIVALENT = "rdfs:subClassOf", "owl:equivalentClass"
AXIOMS = (SUBCLASS, EQUIVALENT, "rdf:type")
EXPRESSION_PARTS = (
    *("owl:onProperty", "owl:someValuesFrom", "owl:hasValue", "owl:onClass"),
    *("owl:intersectionOf", "owl:unionOf", "owl:complementOf", "owl:oneOf", "rdf:first", "rdf:rest"),
)
CARDINALITIES = ("owl:minQualifiedCardinality", "owl:qualifiedCardinality")
XL_LABELS = {"skosxl:prefLabel": LABEL, "skosxl:altLabel": ALIAS, "skosxl:hiddenLabel": ALIAS}
LITERAL_FORM = "skosxl:literalForm"
# The other kinds of note.
HIDDEN, OBSOLETE, DEFINED, ANNOTATION, SITE, AT_LEAST_ONE = (
    "hidden",
    "obsolete",
    "defined",
    "annotation",
    "site",
    "some",
)

_SITE = r"^(?P<site>https?://[^/#]+)"
_OBO_ID = r"^[A-Za-z][\w.]*:\d+$"
_DEEPEST_EXPRESSION = 50

Link = tuple[str, str, str]


def add_links(src: pa.Array, type: pa.Array, dst: pa.Array, sink: Sink) -> None:
    """Adds edges, and the names in their keys for the nodes and types that turn out to have no label."""
    sink.edges(src, type, dst)
    kept = passes(type, sink.keeps)
    nodes, types = distinct(src.filter(kept), dst.filter(kept)), distinct(type.filter(kept))
    nodes = nodes.filter(pc.invert(pc.match_substring_regex(nodes, f"^{BLANK}|{_OBO_ID}")))
    sink.labels(nodes, _local_names(nodes), LOCAL_NAME, preference=LAST_RESORT)
    usual = map_distinct(types, defaults("rdf")["names"].get)
    spelled = pc.replace_substring(pc.utf8_lower(_local_names(types)), "_", " ")
    sink.names(
        types,
        pc.coalesce(usual, pc.if_else(pc.match_substring_regex(types, _OBO_ID), types, spelled)),
        LAST_RESORT,
    )


def sites(iris: pa.Array) -> pa.Array:
    """The distinct starts of some IRIs, such as `https://schema.org`."""
    return distinct(pc.extract_regex(iris, _SITE).flatten()[0])


def refine(facts: Facts, second: SecondPass) -> Facts:
    """The facts as the authors of an ontology mean them."""
    engine, folder = second.notes.engine, second.folder / "resolved"
    [(skipped, spellings, annotations)] = engine.run(
        partial(_resolve, second.settings, folder), [second.folder]
    )
    edges, names, notes = (
        _respelled(rows.union(read_staged(engine, folder, table)), spellings)
        for table, rows in (("edges", facts.edges), ("names", facts.names), ("notes", second.notes))
    )
    second = replace(second, notes=notes)
    labels, stated = joins.split(edges, "naming", True)
    links = joins.split(stated, "type", *annotations)[1]
    if "annotations" not in second.settings.include:
        unwanted = [
            key for key in defaults("rdf")["provenance"] if not matches(key, second.settings.keep_properties)
        ]
        provenance, links = joins.split(links, "type", *unwanted)
        links = links.union(joins.having(provenance, "src", second.noted(DEFINED), wanted=False))
    hidden = second.noted(HIDDEN, OBSOLETE)
    links = joins.without_concepts(links, hidden).kept(second.folder / "links")
    skipped["obsolete class"] = joins.count(second.noted(OBSOLETE).aggregate(["key"]))
    skipped["annotation, or statement about an obsolete class or about bookkeeping"] = joins.count(
        stated
    ) - joins.count(links)
    second.skipped.update(+skipped)

    local_names, labels = joins.split(joins.having(labels, "dst", hidden, wanted=False), "type", LOCAL_NAME)
    edges = links.union(labels).union(joins.having(local_names, "dst", joins.ends_of(links)))
    return drop_spare_local_names(Facts(edges, names), second)


def _resolve(
    settings: ReadSettings, folder: Location, staged: Location
) -> tuple[Counter[str], dict[str, str], list[str]]:
    """One task follows the blank nodes, which are a small part of even the largest ontology."""
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for batch in (staged / "notes").read_batches(NOTES.names):
        wanted = pc.invert(pc.is_in(batch["note"], pa.array([LABELLED, HIDDEN, OBSOLETE, DEFINED])))
        for key, note, value in zip(*batch.filter(wanted).to_pydict().values(), strict=True):
            found[note].append((key, value))
    sink = Sink(settings, "The input", folder, 0)
    if links := list(_Expressions(found).links(sink)):
        src, type, dst = map(pa.array, zip(*links, strict=True))
        add_links(src, type, dst, sink)
    _add_xl_labels(found, sink)
    spellings = _one_spelling({site for site, _ in found[SITE]})
    kept = [*defaults("rdf")["relations"], *settings.keep_properties]
    annotations = {
        shorten(_respell(spellings, key))
        for key, _ in found[ANNOTATION]
        if "annotations" not in settings.include
    }
    return sink.close().skipped, spellings, sorted(key for key in annotations if not matches(key, kept))


class _Expressions:
    """OWL's class expressions, by the nodes that stand for them."""

    def __init__(self, found: Mapping[str, list[tuple[str, str]]]) -> None:
        self._axioms = {kind: found[kind] for kind in AXIOMS}
        self._parts = {part: dict(found[part]) for part in (*EXPRESSION_PARTS, AT_LEAST_ONE)}

    def links(self, sink: Sink) -> Iterator[Link]:
        """An edge for each parent and each existential restriction."""
        named = {
            node
            for part in ("intersectionOf", "unionOf", "onProperty")
            for node in self._parts[f"owl:{part}"]
            if not node.startswith(BLANK)
        }
        both_ways = [*self._axioms[EQUIVALENT], *((b, a) for a, b in self._axioms[EQUIVALENT])]
        axioms = self._axioms | {EQUIVALENT: both_ways + [(node, node) for node in named]}
        for kind, pairs in axioms.items():
            for node, expression in pairs:
                if node.startswith(BLANK) and kind != "rdf:type":
                    continue
                links = list(self._implied(node, "rdf:type" if kind == "rdf:type" else SUBCLASS, expression))
                if kind == EQUIVALENT:
                    links += [(own, SUBCLASS, node) for own in self._listed("owl:unionOf", expression)]
                links = [link for link in links if not (link[0].startswith(BLANK) and link[0] != node)]
                links = [
                    link
                    for link in links
                    if not link[2].startswith(BLANK) and shorten(link[2])[:4] not in ("owl:", "xsd:", "rdfs")
                ]
                sink.skip("class expression that states no edge, such as a universal restriction", not links)
                yield from links

    def _implied(self, node: str, parent_type: str, expression: str) -> Iterator[Link]:
        for part in self._conjuncts(expression, is_whole=True):
            if property := self._parts["owl:onProperty"].get(part):
                counted = self._parts["owl:onClass"].get(part) if part in self._parts[AT_LEAST_ONE] else None
                filler = (
                    self._parts["owl:someValuesFrom"].get(part)
                    or self._parts["owl:hasValue"].get(part)
                    or counted
                )
                if filler and not property.startswith(BLANK):
                    yield from ((node, shorten(property), own) for own in self._conjuncts(filler))
            if part != node:
                yield node, parent_type, part

    def _conjuncts(self, expression: str, *, is_whole: bool = False) -> set[str]:
        """The expression, and all that it is an intersection of."""
        parts, latest = {expression}, [expression]
        for depth in range(_DEEPEST_EXPRESSION):
            anonymous = (part for part in latest if part.startswith(BLANK) or (is_whole and not depth))
            latest = [
                own
                for part in anonymous
                for own in self._listed("owl:intersectionOf", part)
                if own not in parts
            ]
            if not latest:
                break
            parts.update(latest)
        return parts

    def _listed(self, operator: str, expression: str) -> list[str]:
        cells: dict[str, None] = {}
        cell = self._parts[operator].get(expression, "")
        while cell in self._parts["rdf:first"] and cell not in cells:
            cells[cell] = None
            cell = self._parts["rdf:rest"].get(cell, "")
        return [self._parts["rdf:first"][cell] for cell in cells]


def _add_xl_labels(found: Mapping[str, list[tuple[str, str]]], sink: Sink) -> None:
    forms = dict(found[LITERAL_FORM])
    for predicate, type in XL_LABELS.items():
        if rows := [(concept, forms[label]) for concept, label in found[predicate] if label in forms]:
            keys, texts = map(pa.array, zip(*rows, strict=True))
            sink.labels(keys, texts, type, preference=MAIN_LABEL if type == LABEL else OTHER_LABEL)
            add_split_words(keys, texts, sink)
            if type == LABEL:
                sink.notes(keys, LABELLED)


def _one_spelling(sites: set[str]) -> dict[str, str]:
    """For a site that the input spells in several ways, with `https` or `www`, the one spelling to use."""
    first: dict[str, str] = {}
    chosen = {
        site: first.setdefault(re.sub(r"^https?://(www\.)?", "", site.lower()), site)
        for site in sorted(sites)
    }
    return {site: spelling for site, spelling in chosen.items() if site != spelling}


def _respell(spellings: Mapping[str, str], key: str) -> str:
    return re.sub(_SITE, lambda site: spellings.get(site[0], site[0]), key)


def _respelled(rows: Rows, spellings: Mapping[str, str]) -> Rows:
    def respell(table: pa.Table) -> pa.Table:
        table = table.combine_chunks()
        for name in {"src", "type", "dst", "key"}.intersection(table.column_names):
            keys = table[name].chunk(0)
            other = pc.is_in(pc.extract_regex(keys, _SITE).flatten()[0], pa.array(list(spellings)))
            table = table.set_column(
                table.column_names.index(name), name, map_where(keys, other, partial(_respell, spellings))
            )
        return table

    return rows.map(respell, rows.schema, 1 << 18) if spellings else rows


def _local_names(iris: pa.Array) -> pa.Array:
    names = pc.replace_substring_regex(pc.ascii_rtrim(iris, "/#"), r"^.*[/#:]", "")
    return split_camel_case(map_where(names, pc.match_substring(names, "%"), unquote))
