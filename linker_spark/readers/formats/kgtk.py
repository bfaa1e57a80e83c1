"""KGTK's tables, where a label is an edge to a text such as `'cheese'@en`, and `|` parts a list."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.readers.columns import distinct, map_where
from linker_spark.readers.facts import ALIAS, LABEL, LAST_RESORT
from linker_spark.readers.labels import LABELLED, LOCAL_NAME, OTHER_LANGUAGE, add_split_words
from linker_spark.readers.roles import find_header, heading_key
from linker_spark.readers.rows import BETWEEN_COLUMNS, Cells, Head
from linker_spark.readers.sink import Sink

_TEXT = r"""^(?:'(?P<tagged>.*)'@(?P<language>[\w-]+)|"(?P<plain>.*)"|(?P<bare>.*))$"""
# Text, a date, a place, a truth value or a quantity. A whole number may be a node.
_VALUE = r"""^(['"^@]|(True|False)$|[+-]\d|\d*\.\d|\d+[\[Q]|.* )"""
_HEADINGS = (
    {"node1", "from", "subject"},
    {"label", "predicate", "relation", "relationship"},
    {"node2", "to", "object"},
)
_ROLES = {
    **dict.fromkeys(("label", "name", "rdfs:label"), "term"),
    **dict.fromkeys(("alias", "aliases"), "synonyms"),
    **dict.fromkeys(("description", "descriptions"), "definition"),
}


def holds_edges(head: Head) -> bool:
    """Whether the file is a KGTK edge file. Its columns may go by other names, if it has KGTK's texts."""
    header = find_header(
        head, lambda cells: all(own.intersection(map(heading_key, cells)) for own in _HEADINGS)
    )
    if header is None:
        return False
    cells = pa.array([cell for row in head.rows for cell in row], pa.string())
    return "node1" in map(heading_key, head.rows[header]) or has_languages(cells)


def has_languages(texts: pa.Array) -> bool:
    """Whether some of the cells are KGTK's texts with a language."""
    quoted = texts.filter(pc.starts_with(texts, "'"))
    return pc.match_substring_regex(quoted, r"'@[\w-]+$").true_count > 0


def take_edges(cells: Cells, sink: Sink) -> None:
    """Adds the edges between nodes, and the labels, aliases and descriptions."""
    src, type, dst = cells["subject"], cells["predicate"], cells["object"]
    for predicate, role in _ROLES.items():
        chosen = pc.equal(type, predicate)
        take_texts(src.filter(chosen), {role: dst.filter(chosen)}, sink)
    for end in ("subject", "object"):
        if f"{end}_name" in cells:
            take_texts(cells[end], {"term": cells[f"{end}_name"]}, sink)
    if "predicate_name" in cells:
        sink.names(*_texts(type, cells["predicate_name"], sink))
    is_other = pc.invert(pc.is_in(type, pa.array(list(_ROLES))))
    is_link = pc.and_not(is_other, pc.match_substring_regex(dst, _VALUE))
    sink.skip("statement whose value is no node", is_other.true_count - is_link.true_count)
    src, type, dst = (column.filter(is_link) for column in (src, type, dst))
    sink.edges(src, type, dst)
    nodes = distinct(src, dst)
    sink.labels(nodes, nodes, LOCAL_NAME, preference=LAST_RESORT)


def take_texts(keys: pa.Array, cells: Cells, sink: Sink) -> None:
    """Adds the `term`, `synonyms` and `definition` of each key, in the chosen language."""
    if "term" in cells:
        named, terms = _texts(keys, cells["term"], sink)
        sink.labels(named, terms, LABEL)
        add_split_words(named, terms, sink)
        sink.notes(distinct(named), LABELLED)
    if "synonyms" in cells:
        sink.labels(*_texts(keys, cells["synonyms"], sink), ALIAS, preference=None)
    if "definition" in cells:
        sink.definitions(*_texts(keys, cells["definition"], sink))


def _texts(keys: pa.Array, cells: pa.Array, sink: Sink) -> tuple[pa.Array, pa.Array]:
    parted = pc.replace_substring_regex(cells, r"([^\\])\|", rf"\1{BETWEEN_COLUMNS}")
    lists = pc.split_pattern(parted, BETWEEN_COLUMNS)
    tagged, language, plain, bare = pc.extract_regex(lists.flatten(), _TEXT).flatten()
    wanted = pc.match_substring_regex(language, rf"^({sink.settings.language}(-.*)?)?$", ignore_case=True)
    sink.skip(OTHER_LANGUAGE, wanted.false_count)
    sink.languages(language.filter(pc.invert(wanted)))
    texts = pc.binary_join_element_wise(tagged, plain, bare, "")
    wanted = pc.and_(wanted, pc.not_equal(texts, ""))
    texts = texts.filter(wanted)
    texts = map_where(texts, pc.match_substring(texts, "\\"), lambda text: re.sub(r"\\(.)", r"\1", text))
    return keys.take(pc.list_parent_indices(lists)).filter(wanted), texts
