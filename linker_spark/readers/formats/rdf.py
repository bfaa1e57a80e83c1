"""Anyone's own RDF: data, a SKOS thesaurus or an OWL ontology. A node's key is its IRI, or its OBO id.

What one statement says is taken here. What takes several is noted for `ontology`.
"""

from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.readers import ontology
from linker_spark.readers.columns import distinct, map_distinct, map_where, passes
from linker_spark.readers.labels import LABELLED, OTHER_LANGUAGE, take_labels
from linker_spark.readers.reader import Inputs, Job
from linker_spark.readers.settings import ReadSettings, defaults, matches
from linker_spark.readers.sink import Sink
from linker_spark.readers.statements import OBO, Statements, shorten, statements_job

EXPECTS = "N-Triples, N-Quads, Turtle, TriG, JSON-LD or RDF/XML"
refine = ontology.refine

_BLANK = ontology.BLANK
_SKOLEMISED = r"^.*/\.well-known/genid/"


def plan(inputs: Inputs, settings: ReadSettings) -> list[Job]:
    """A job for each file, in whichever syntax it is."""
    return [
        statements_job(file, partial(take, number), turtle=file.name.endswith((".ttl", ".trig")) or None)
        for number, file in enumerate(inputs.files)
    ]


def take(file_number: int, statements: Statements, sink: Sink) -> None:
    """Adds a batch of statements' terms, edges and notes."""
    node_key, own = partial(_node_key, file_number), defaults("rdf")
    tags = f"{sink.settings.language}(-[a-z0-9-]+)?"
    labelled = take_labels(statements, sink, node_key, tags)
    sink.notes(labelled, LABELLED)
    _note_texts(statements, node_key, tags, sink)

    src, type, dst = statements.links(node_key)
    read = {
        *own["labels"],
        *own["definitions"],
        *ontology.CARDINALITIES,
        ontology.LITERAL_FORM,
        "owl:deprecated",
    }
    others = statements.where(lambda key: key not in read)
    sink.skip("statement whose value is no node", len(others) - passes(type, read.__contains__).false_count)
    sink.notes(ontology.sites(distinct(src, dst, type, labelled)), ontology.SITE)
    _note_links(src, type, dst, sink)

    # A vocabulary's own classes, such as owl:Class, would join everything.
    well_known = pc.if_else(
        pc.match_substring_regex(dst, r"^https?://([\w-]+\.)?(w3|schema)\.org\b"), dst, ""
    )
    wanted = passes(well_known, lambda iri: not sink.settings.leaves_out("classes", shorten(iri)))
    sink.skip("statement that something is an owl:Class or the like", wanted.false_count)
    src, type, dst = (column.filter(wanted) for column in (src, type, dst))
    turned = passes(type, own["inverses"].__contains__)
    type = map_distinct(type, lambda key: own["inverses"].get(key, key))
    ontology.add_links(pc.if_else(turned, dst, src), type, pc.if_else(turned, src, dst), sink)


def _node_key(file_number: int, iris: pa.Array) -> pa.Array:
    # Two files' blank nodes differ even if they are spelled alike.
    keys = pc.replace_substring_regex(iris, f"^{_BLANK}", f"{_BLANK}{file_number}.")
    keys = pc.replace_substring_regex(keys, _SKOLEMISED, _BLANK)
    return map_where(keys, pc.match_substring(keys, OBO), shorten)


def _note_texts(statements: Statements, node_key: partial[pa.Array], tags: str, sink: Sink) -> None:
    forms = statements.where(ontology.LITERAL_FORM)
    labels, texts = forms.texts(node_key, tags)
    sink.notes(labels, ontology.LITERAL_FORM, texts)
    sink.skip(OTHER_LANGUAGE, len(forms) - len(labels))
    sink.languages(forms.some_languages())
    restrictions, counts = statements.where(ontology.CARDINALITIES.__contains__).texts(node_key)
    sink.notes(restrictions.filter(pc.not_equal(counts, "0")), ontology.AT_LEAST_ONE)
    nodes, flags = statements.where("owl:deprecated").texts(node_key)
    _hide_obsolete(nodes.filter(pc.is_in(pc.ascii_lower(flags), pa.array(["true", "1"]))), sink)


def _note_links(src: pa.Array, type: pa.Array, dst: pa.Array, sink: Sink) -> None:
    def among(keys: tuple[str, ...]) -> pa.Array:
        return pc.is_in(type, pa.array(keys))

    own, from_blank = defaults("rdf"), pc.starts_with(src, _BLANK)
    in_expression, xl_labels = among(ontology.EXPRESSION_PARTS), among(tuple(ontology.XL_LABELS))
    axioms = pc.and_(
        among(ontology.AXIOMS),
        pc.or_(pc.starts_with(dst, _BLANK), pc.and_(from_blank, among((ontology.EQUIVALENT,)))),
    )
    noted = pc.or_(pc.or_(in_expression, xl_labels), axioms)
    sink.notes(src.filter(noted), type.filter(noted), dst.filter(noted))

    typed = among(("rdf:type", ontology.SUBCLASS))
    nodes, is_member = src.filter(typed), pc.equal(type.filter(typed), "rdf:type")
    classes = map_distinct(dst.filter(typed), shorten)

    def members(patterns: list[str]) -> pa.Array:
        return distinct(nodes.filter(pc.and_(is_member, passes(classes, lambda key: matches(key, patterns)))))

    _hide_obsolete(nodes.filter(pc.is_in(classes, pa.array(own["obsolete"]))), sink)
    sink.notes(members(["owl:AnnotationProperty"]), ontology.ANNOTATION)
    sink.notes(members(own["defined"]), ontology.DEFINED)
    if "vocabulary" not in sink.settings.include:
        parts = src.filter(
            pc.and_(from_blank, pc.or_(in_expression, among(("owl:annotatedSource", "owl:inverseOf"))))
        )
        sink.notes(distinct(members(own["bookkeeping"]), parts, dst.filter(xl_labels)), ontology.HIDDEN)


def _hide_obsolete(nodes: pa.Array, sink: Sink) -> None:
    if "obsolete" not in sink.settings.include:
        sink.notes(nodes, ontology.OBSOLETE)
