"""Writing the tables of mentions, arcs and documents as CSV, TSV or a workbook. No cell ever becomes a formula."""

import csv
import re
import zipfile
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from arcloop.document import Document
from arcloop.formats.options import WriteOptions
from arcloop.formats.sources import limits
from arcloop.formats.tables.mentions import Cell, OutputTable, tables_of
from arcloop.problems.output import Output
from arcloop.problems.problem import Problem

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_MAX_CELL = 32_767  # characters, in Excel
_NO_DATE = datetime(1980, 1, 1)  # the earliest that a zip can hold
_WIDE_COLUMNS = {"mention": 45, "source": 40, "target": 40, "text": 100, "label": 26, "document": 22}


def write_separated(documents: Iterable[Document], path: Path, options: WriteOptions) -> None:
    """Write the mentions to `path`, and the arcs and documents beside it, as X.arcs.csv and X.documents.csv."""
    with tables_of(documents, options) as tables:
        for table in tables:
            own = path if table is tables[0] else path.with_suffix(f".{table.name}{path.suffix}")
            # Without the byte-order mark, Excel would not read the file as UTF-8.
            with own.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
                writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
                writer.writerows([_inert(cell) for cell in row] for row in table.rows)


def _inert(cell: Cell) -> Cell:
    """An apostrophe tells a spreadsheet that what follows is text."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell


def write_workbook(documents: Iterable[Document], path: Path, options: WriteOptions) -> None:
    """A sheet for each table. A text too long for a cell goes on in the cells to its right."""
    from openpyxl import Workbook
    from openpyxl.writer.excel import ExcelWriter

    with tables_of(documents, options) as tables:
        book = Workbook(write_only=True)
        book.properties.created = book.properties.modified = _NO_DATE
        try:
            for table in tables:
                _write_sheet(book.create_sheet(table.name), table, options.problems)
        finally:
            with _UndatedZip(path, "w", zipfile.ZIP_DEFLATED) as archive:
                ExcelWriter(book, archive).save()  # which also removes the temporary files that hold the sheets


class _UndatedZip(zipfile.ZipFile):
    """So that the same tables always give the same bytes."""

    def open(self, name: Any, mode: Any = "r", pwd: bytes | None = None, *, force_zip64: bool = False) -> IO[bytes]:
        if isinstance(name, zipfile.ZipInfo):
            name.date_time = _NO_DATE.timetuple()[:6]
        return super().open(name, mode, pwd, force_zip64=force_zip64)


def _write_sheet(sheet: Any, table: OutputTable, problems: list[Problem]) -> None:
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    header = next(table.rows)
    sheet.freeze_panes = "A2"
    for number, name in enumerate(map(str, header), 1):
        sheet.column_dimensions[get_column_letter(number)].width = _WIDE_COLUMNS.get(name, max(12, len(name) + 3))
    headings = [_text_cell(sheet, str(name)) for name in header]
    for heading in headings:
        heading.font = Font(bold=True)
    sheet.append(headings)
    for number, row in enumerate(table.rows, 2):
        if number > limits.MAX_ROWS:
            raise Output.TOO_MANY_ROWS.error(limit=limits.MAX_ROWS, table=table.name)
        *cells, last = [_escaped(cell) for cell in row]
        if any(isinstance(cell, str) and len(cell) > _MAX_CELL for cell in cells):
            problems.append(Output.CELL_CUT.at(str(row[0]), limit=_MAX_CELL))
        cells += re.findall(rf"(?s).{{1,{_MAX_CELL}}}", last) if isinstance(last, str) else [last]
        sheet.append([_text_cell(sheet, str(cell)) if _needs_type(cell) else cell for cell in cells])


def _escaped(cell: Cell) -> Cell:
    """Excel's own spelling of the characters that XML cannot hold."""
    if not isinstance(cell, str):
        return cell
    return _NOT_IN_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", cell.encode(errors="replace").decode())


def _needs_type(cell: Cell) -> bool:
    """openpyxl would take "=…" for a formula and "#N/A" for an error, and Excel does the like when a cell is edited."""
    return isinstance(cell, str) and (cell.startswith(("#", "0")) or bool(_FORMULA_START.match(cell)))


def _text_cell(sheet: Any, text: str) -> Any:
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, str(_escaped(text)))
    cell.data_type, cell.quotePrefix = "s", True
    return cell
