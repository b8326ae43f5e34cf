"""The rows of a CSV, TSV or XLSX file as users save it, with every cell as text."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, NamedTuple

from arcloop.errors import FormatError
from arcloop.formats.sources import limits
from arcloop.formats.sources.text import decode

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of a zip, and of Office's older format
_SEPARATORS = "\t;|,"  # the earlier wins a tie, since prose holds commas more often than the others
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\s*\Z', re.IGNORECASE)  # Excel's hint, on the first line
_N_SAMPLED_ROWS, _N_SAMPLED_LINES = 200, 2000
_MAX_LINES_IN_ROW, _MAX_FAULTS = 20_000, 1000  # together they bound the cost of marks that are never closed
_UNSAVED_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*</f>(<v ?/>|<v></v>)?</c>')  # "str" may be empty
_OPEN_QUOTE = "a quotation mark is not closed; it is kept as text."
_STRAY_QUOTE = "a quotation mark is not closed, or not doubled; it is kept as text."


class Row(NamedTuple):
    """A row that is not empty. `number` is its line in a text file, or its row in a sheet."""

    number: int
    cells: list[str]
    fault: str = ""  # why the cells may not be what the user meant


class Sheet(NamedTuple):
    """A text file is one sheet without a name."""

    name: str
    rows: Iterator[Row]
    n_rows: int = 0  # as a workbook declares it, for showing progress


def read_rows(path: Path) -> list[Row]:
    """The rows of every sheet, with any title and header. Cells are stripped; empty ones at the end are dropped."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise FormatError(f"{path}: cannot be read ({error.strerror}).") from error
    if data.startswith(WORKBOOK_STARTS) or path.suffix.lower() == ".xlsx":
        rows = [row for sheet in read_workbook(data, str(path)) for row in sheet.rows]
    else:
        rows = list(read_separated([decode(data, str(path))], str(path)))
    return [row._replace(cells=[cell.strip() for cell in row.cells[: filled_width(row)]]) for row in rows]


def filled_width(row: Row) -> int:
    """The number of cells up to the last that is not blank."""
    return max((place for place, cell in enumerate(row.cells, 1) if cell.strip()), default=0)


def read_separated(blocks: Iterable[str], place: str, separator: str | None = None) -> Iterator[Row]:
    """The rows of CSV or TSV, from blocks of whole lines.

    Unless it is given, the separator is the one that makes the most regular table.
    """
    csv.field_size_limit(limits.MAX_LINE)
    lines = (line for block in blocks for line in io.StringIO(block, newline=""))
    sample = list(islice(lines, _N_SAMPLED_LINES))
    if sample and (declared := _DECLARED_SEPARATOR.match(sample[0])):
        separator, sample[0] = declared[1], "\n"
    separator = separator or max(_SEPARATORS, key=lambda candidate: _regularity(sample, candidate))
    n_faults = 0
    for row in _parse(chain(sample, lines), separator):
        n_faults += row.fault == _OPEN_QUOTE
        if n_faults > _MAX_FAULTS:
            raise FormatError(
                f"{place}:{row.number}: over {_MAX_FAULTS} quotation marks are not closed. Save it as CSV again."
            )
        yield row


def _regularity(lines: list[str], separator: str) -> float:
    """High if the separator parts most rows, and into the same number of cells."""
    rows = list(islice(_parse(iter(lines), separator), _N_SAMPLED_ROWS))
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    n_stray_quotes = sum(bool(row.fault) for row in rows)
    return (widths.total() + max(widths.values(), default=0) - n_stray_quotes / 2) / max(1, len(rows))


def _parse(lines: Iterator[str], separator: str) -> Iterator[Row]:
    """A quotation mark that CSV's rules cannot explain is taken literally, so that it swallows no other row."""
    again: deque[str] = deque()  # lines that such a mark had swallowed
    taken: list[str] = []

    def lines_of_row() -> Iterator[str]:
        while len(taken) < _MAX_LINES_IN_ROW and (line := again.popleft() if again else next(lines, "")):
            taken.append(line)
            yield line

    number = 1
    while True:
        taken.clear()
        reader = csv.reader(lines_of_row(), delimiter=separator, strict=True, skipinitialspace=separator != "\t")
        try:
            cells, fault = next(reader, None), ""
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            fault = _OPEN_QUOTE if len(taken) > 1 else _STRAY_QUOTE
            del taken[1:]
            cells, fault = taken[0].rstrip("\r\n").split(separator), "" if separator == "\t" else fault
        if cells is None:
            return
        if any(cell.strip() for cell in cells):
            yield Row(number, cells, fault)
        number += len(taken)


def read_workbook(data: bytes, place: str) -> list[Sheet]:
    """The sheets, whose rows are read as they are asked for. A formula gives the value that was saved with it."""
    from openpyxl import load_workbook

    limits.require_small_office_file(data, place, limits.MAX_WORKBOOK)
    with _reading_workbook(place):
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        return [Sheet(sheet.title, _sheet_rows(sheet, place), sheet.max_row or 0) for sheet in book.worksheets]


def unread_in_workbook(data: bytes, place: str) -> Iterator[str]:
    """A sentence for each kind of content that the rows of `read_workbook` lack."""
    with _reading_workbook(place), zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if any(re.fullmatch(r"xl/(comments/)?comments?\d*\.xml", name) for name in names):
            yield "its cells' comments are left out."
        for name in (name for name in names if name.startswith("xl/worksheets/")):
            with archive.open(name) as sheet:
                if any(_UNSAVED_FORMULA.search(block) for block in iter(partial(sheet.read, 2**20), b"")):
                    yield "formulas that were saved without a value are read as empty. Open it in Excel and save it."
                    return


@contextmanager
def _reading_workbook(place: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and validation rules, which are not read
            yield
    except Exception as error:  # openpyxl has no error class for a damaged file
        raise FormatError(f"{place}: it is not an Excel workbook, or is damaged ({type(error).__name__}).") from error


def _sheet_rows(sheet: Any, place: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs declare a wrong size, which would cut rows off
    rows = sheet.iter_rows()
    n_cells = 0
    for number in count(1):
        with _reading_workbook(place):
            if (cells := next(rows, None)) is None:
                return
            texts = ["" if cell.value is None else _cell_text(cell.value, cell.number_format or "") for cell in cells]
        n_cells += len(cells)
        if n_cells > limits.MAX_CELLS or number > limits.MAX_ROWS:
            raise FormatError(
                f"{place}: a sheet has more than {limits.MAX_CELLS:,} cells or {limits.MAX_ROWS:,} rows, "
                "which is the limit."
            )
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
