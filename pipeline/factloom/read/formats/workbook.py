"""XLSX workbooks, with a document for each row of each visible sheet."""

import io
import re
import warnings
from typing import Any

from factloom.errors import UnreadableError
from factloom.read.field_dates import optional_date
from factloom.read.limits import has_member
from factloom.read.parts import BadPart, File, Format, Part, Parts, Table
from factloom.read.rows import documents_of, under_header


def read_workbook(file: File) -> Parts:
    tables, saved = _sheets(file)
    parts: list[Part | BadPart] = []
    refusals = []
    for title, _, rows, *_ in tables:
        try:
            # Rows of the first sheet keep their ids when another is added.
            parts += documents_of(rows, file.options, f"{title}/" if parts else "")
        except UnreadableError as error:
            refusals.append(BadPart(f"sheet {title}", str(error)))
    return [*(part._replace(saved=saved) if isinstance(part, Part) else part for part in parts), *refusals]


def _sheets(file: File) -> tuple[list[Table], str | None]:
    """Return the visible sheets, and the date in the workbook's properties."""
    import openpyxl

    with warnings.catch_warnings():
        # It warns of styles and extensions that it would lose on saving, which is not done here.
        warnings.simplefilter("ignore")
        book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True)
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible" and file.wants(sheet.title)]
        tables = [under_header(_lines(sheet), file.options)._replace(name=sheet.title) for sheet in shown]
    return tables, optional_date(book.properties.created)


def _lines(sheet: Any) -> list[tuple[str, list[Any]]]:
    # Some programs write a wrong size for the sheet, which would cut it short.
    sheet.reset_dimensions()
    return [
        (f"sheet {sheet.title}, row {number}", list(map(_shown, row)))
        for number, row in enumerate(sheet.iter_rows(), 1)
    ]


def _shown(cell: Any) -> Any:
    """A number that is shown as 007 was typed as an id."""
    is_padded = isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format or "")
    return str(cell.value).zfill(len(cell.number_format)) if is_padded else cell.value


FORMAT = Format(read_workbook, (".xlsx", ".xlsm"), has_member("xl/workbook.xml"), tables=lambda file: _sheets(file)[0])
