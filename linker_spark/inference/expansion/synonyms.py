"""One-way synonyms, in the format that Solr, Elasticsearch and OpenSearch load."""

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.terms import names_concept


def synonym_lines(given: pa.ChunkedArray, inferred: pa.ChunkedArray) -> pa.ChunkedArray:
    """`cat => cat, animal, feline`. A rule replaces its left side, so that is repeated on the right."""
    usable = pc.and_(pc.and_(_is_searchable(given), _is_searchable(inferred)), pc.not_equal(given, inferred))
    rules = pa.table({"given": _escaped(given), "inferred": _escaped(inferred)}).filter(usable)
    grouped = rules.group_by("given", use_threads=False).aggregate([("inferred", "list")]).sort_by("given")
    term, others = grouped["given"], pc.binary_join(grouped["inferred_list"], ", ")
    return pc.binary_join_element_wise(term, " => ", term, ", ", others, "")


def _is_searchable(terms: pa.ChunkedArray) -> pa.ChunkedArray:
    """An engine refuses the whole file if its analyser reduces a term to nothing."""
    return pc.and_not(pc.match_substring_regex(terms, r"[\pL\pN]"), names_concept(terms))


def _escaped(terms: pa.ChunkedArray) -> pa.ChunkedArray:
    encoded = terms.combine_chunks().dictionary_encode()
    return pc.replace_substring_regex(encoded.dictionary, r"[\\,=#]", r"\\\0").take(encoded.indices)
