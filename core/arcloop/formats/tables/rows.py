"""The rows of a CSV, TSV or XLSX file as users save it, with every cell as text."""

import csv
import datetime
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from arcloop.errors import FormatError
from arcloop.formats.sources import limits
from arcloop.formats.sources.text import decode

_SEPARATORS = "\t;|,"  # the earlier wins a tie, since prose holds commas more often than the others
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\s*\Z', re.IGNORECASE)  # Excel's hint, on the first line
_N_SAMPLED_ROWS = 200


class Row(NamedTuple):
    """A row that is not empty. `number` is its line in a text file, or its row in a sheet."""

    number: int
    cells: list[str]
    fault: str = ""  # why the cells may not be what the user meant


@dataclass(frozen=True)
class Sheet:
    """A text file is one sheet without a name."""

    name: str
    rows: list[Row]


def read_rows(path: Path) -> list[Row]:
    """The rows of every sheet, with any title and header. Cells are stripped; empty ones at the end are dropped."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise FormatError(f"{path}: cannot be read ({error.strerror}).") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or path.suffix.lower() == ".xlsx":
        rows = [row for sheet in read_workbook(data, str(path)) for row in sheet.rows]
    else:
        rows = read_separated(decode(data, str(path)))
    return [row._replace(cells=[cell.strip() for cell in row.cells[: filled_width(row)]]) for row in rows]


def filled_width(row: Row) -> int:
    """The number of cells up to the last that is not blank."""
    return max((place for place, cell in enumerate(row.cells, 1) if cell.strip()), default=0)


def read_separated(content: str, separator: str | None = None) -> list[Row]:
    """The rows of CSV or TSV. Unless it is given, the separator is the one that makes the most regular table."""
    csv.field_size_limit(limits.MAX_UNPACKED)
    lines = list(io.StringIO(content, newline=""))
    if lines and (declared := _DECLARED_SEPARATOR.match(lines[0])):
        separator, lines[0] = declared[1], "\n"
    return list(_parse(lines, separator or max(_SEPARATORS, key=lambda candidate: _regularity(lines, candidate))))


def _regularity(lines: list[str], separator: str) -> float:
    """High if the separator parts most rows, and into the same number of cells."""
    rows = list(islice(_parse(lines, separator), _N_SAMPLED_ROWS))
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    n_stray_quotes = sum(bool(row.fault) for row in rows)
    return (widths.total() + max(widths.values(), default=0) - n_stray_quotes / 2) / max(1, len(rows))


def _parse(lines: list[str], separator: str) -> Iterator[Row]:
    """A quotation mark that CSV's rules cannot explain is taken literally, so that it swallows no other row."""
    start = 0
    while start < len(lines):
        rest = (lines[place] for place in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, strict=True, skipinitialspace=separator != "\t")
        try:
            cells, fault, n_lines = next(reader), "", reader.line_num
        except csv.Error:
            cells, n_lines = lines[start].rstrip("\r\n").split(separator), 1
            fault = "" if separator == "\t" else "a quotation mark is not closed, or not doubled; it is kept as text."
        if any(cell.strip() for cell in cells):
            yield Row(start + 1, cells, fault)
        start += n_lines


def read_workbook(data: bytes, place: str) -> list[Sheet]:
    """The sheets that have a row. A formula gives the value that was saved with it."""
    from openpyxl import load_workbook

    limits.require_small_office_file(data, place, limits.MAX_WORKBOOK)
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and validation rules, which are not read
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            sheets = [Sheet(sheet.title, list(_sheet_rows(sheet, place))) for sheet in book.worksheets]
    except FormatError:
        raise
    except Exception as error:  # openpyxl has no error class for a damaged file
        raise FormatError(f"{place}: it is not an Excel workbook, or is damaged ({type(error).__name__}).") from error
    return [sheet for sheet in sheets if sheet.rows]


def _sheet_rows(sheet: Any, place: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs declare a wrong size, which would cut rows off
    n_cells = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        n_cells += len(cells) or 1
        if n_cells > limits.MAX_CELLS:
            raise FormatError(f"{place}: a sheet has more than {limits.MAX_CELLS:,} cells, which is the limit.")
        texts = ["" if cell.value is None else _cell_text(cell.value, cell.number_format or "") for cell in cells]
        if any(text.strip() for text in texts):
            yield Row(number, texts)


def _cell_text(value: object, number_format: str) -> str:
    """Dates are written as in ISO 8601, and a number keeps the leading zeros that its format shows."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, int | float):
        digits = str(value) if isinstance(value, int) else f"{value:.15g}"
        return digits.zfill(len(number_format)) if set(number_format) == {"0"} else digits
    # Excel writes a control character, such as the CR of a CRLF, as _x000D_.
    return re.sub(r"_x(00[01][0-9A-Fa-f])_", lambda escape: chr(int(escape[1], 16)), str(value))
