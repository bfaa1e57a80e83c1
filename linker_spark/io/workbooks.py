"""Spreadsheets, which unpack to tab-separated text so that every reader of tables takes them."""

import csv
import io
import zipfile
from functools import lru_cache

from linker_spark.errors import LinkerError
from linker_spark.log import log


def is_workbook(archive: zipfile.ZipFile) -> bool:
    """Whether a zip archive is an `.xlsx` or an `.ods` file."""
    names = set(archive.namelist())
    return "xl/workbook.xml" in names or {"mimetype", "content.xml"} <= names


@lru_cache(maxsize=2)  # a table is opened once for its dialect, and again for its rows
def sheet_as_text(workbook: bytes, file: str) -> bytes:
    """The first visible sheet that holds anything."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(workbook))
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [sheet for sheet in map(book.get_sheet_by_name, visible) if sheet.height]
        rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    except CalamineError as error:
        raise LinkerError(f"{file} cannot be read as a spreadsheet ({error}). Save it again.") from None
    if len(sheets) > 1:
        others = ", ".join(repr(sheet.name) for sheet in sheets[1:])
        log.warning("%s: reading the first sheet, %r, and not %s.", file, sheets[0].name, others)
    first_column = (sheets[0].start or (0, 0))[1] if sheets else 0
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        map(_as_shown, row[first_column:]) for row in rows
    )
    return text.getvalue().encode()


def _as_shown(cell: object) -> str:
    """A spreadsheet stores the id 7 as 7.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
