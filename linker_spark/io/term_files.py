"""Lists of terms: one to a line, or a table's column that is headed `term`."""

import pyarrow as pa
import pyarrow.compute as pc

from linker_spark.errors import LinkerError
from linker_spark.io.headings import Columns, find_header, match_headings
from linker_spark.io.storage import Place, existing
from linker_spark.io.tables import check_size, read_records, unescaped, unquoted
from linker_spark.io.text_files import read_lines
from linker_spark.log import log
from linker_spark.terms import normalise_queries

_COLUMNS: Columns = {"term": ("term", "terms")}


def read_terms(place: Place) -> pa.Array:
    """The normalised terms of a file. Without a header, a comma is part of its term."""
    file = existing(place)
    check_size(file)
    # A spreadsheet may add empty cells to a row, and quotes one that holds a comma.
    stripped = ((number, line.strip().strip(",;")) for number, line in read_lines(file))
    lines = {number: line for number, line in stripped if line}
    header = find_header(lines, _COLUMNS, required="term")
    start = header.line if header else 0
    if header:
        log.info("%s: taking line %d for a header", file, start)
    if header and header.width > 1:
        records = read_records(file)
        headings = records[records.lines == start].cells.flatten().to_pylist()
        terms = records[records.lines > start].column(match_headings(headings, _COLUMNS)["term"])
    else:
        if number := next((number for number, line in lines.items() if "\t" in line), 0):
            raise LinkerError(f"{file}, line {number}: of several columns, one must be headed 'term'.")
        terms = pa.array([unquoted(line) for number, line in lines.items() if number > start], pa.string())
    normalised = normalise_queries(unescaped(terms))
    filled = pc.not_equal(normalised, "")
    if not filled.true_count:
        raise LinkerError(f"{file} holds no terms.")
    return normalised.filter(filled)
