"""The rows of a CSV, TSV or XLSX file as users save it, with every cell as text."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, starmap
from pathlib import Path
from typing import NamedTuple

from arcloop.formats.sources import limits
from arcloop.formats.sources.office import OFFICE_STARTS
from arcloop.formats.sources.typography import in_font
from arcloop.formats.tables.workbook import Workbook
from arcloop.problems.files import reading
from arcloop.problems.problem import Place, Problem
from arcloop.problems.tables import TableProblem
from arcloop.text.decoding import decode

N_TITLE_ROWS = 20  # how far down a header is looked for
_SEPARATORS = "\t;|,"  # the earlier wins a tie, since prose holds commas more often than the others
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\s*\Z', re.IGNORECASE)  # Excel's hint, on the first line
_N_SAMPLED_ROWS, _N_SAMPLED_LINES = 200, 2000
_MAX_SEPARATORS = 1_000_000  # in a line; those inside a text count too
_MAX_LINES_IN_ROW, _MAX_FAULTS = 20_000, 1000  # together they bound the cost of marks that are never closed


class Row(NamedTuple):
    """A row that is not empty. `number` is its line in a text file, or its row in a sheet."""

    number: int
    cells: list[str]
    fault: Problem | None = None  # why the cells may not be what the user meant

    def cell(self, column: int | None) -> str:
        """Empty past the row's end, and for a column that the table lacks."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class Sheet(NamedTuple):
    """A text file is one sheet without a name."""

    name: str
    rows: Iterator[Row]
    n_rows: int = 0  # as a workbook declares it, for showing progress


def read_rows(path: Path, encoding: str | None = None) -> list[Row]:
    """The rows of every sheet, with any title and header. Cells are stripped; empty ones at the end are dropped."""
    with reading(str(path)):
        data = path.read_bytes()
        if data.startswith(OFFICE_STARTS) or path.suffix.lower() == ".xlsx":
            rows = [row for sheet in sheets_of(Workbook(data, len(data))) for row in sheet.rows]
        else:
            rows = list(read_separated([decode(data, encoding=encoding)]))
    return [row._replace(cells=[cell.strip() for cell in row.cells[: filled_width(row)]]) for row in rows]


def filled_width(row: Row) -> int:
    """The number of cells up to the last that is not blank."""
    return max((place for place, cell in enumerate(row.cells, 1) if cell.strip()), default=0)


def read_separated(blocks: Iterable[str], separator: str | None = None) -> Iterator[Row]:
    """The rows of CSV or TSV, from blocks of whole lines.

    Unless it is given, the separator is the one that makes the most regular table.
    """
    csv.field_size_limit(limits.MAX_LINE)
    lines = (line for block in blocks for line in io.StringIO(in_font(block), newline=""))
    sample = list(islice(lines, _N_SAMPLED_LINES))
    if sample and (declared := _DECLARED_SEPARATOR.match(sample[0])):
        separator, sample[0] = declared[1], "\n"
    separator = separator or max(_SEPARATORS, key=lambda candidate: _regularity(sample, candidate))
    n_faults = 0
    for row in _parse(chain(sample, lines), separator):
        n_faults += row.fault is not None and row.fault.kind is TableProblem.OPEN_QUOTE
        if n_faults > _MAX_FAULTS:
            raise TableProblem.MANY_OPEN_QUOTES.error(Place(line=row.number), limit=_MAX_FAULTS)
        limits.require_count(len(row.cells), limits.MAX_COLUMNS, "cells in a row")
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
            limits.require_count(line.count(separator), _MAX_SEPARATORS, "cells in a row")
            yield line

    number = 1
    while True:
        taken.clear()
        reader = csv.reader(lines_of_row(), delimiter=separator, strict=True, skipinitialspace=separator != "\t")
        try:
            cells, fault = next(reader, None), None
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            fault = (TableProblem.OPEN_QUOTE if len(taken) > 1 else TableProblem.STRAY_QUOTE).at()
            del taken[1:]
            cells, fault = taken[0].rstrip("\r\n").split(separator), None if separator == "\t" else fault
        if cells is None:
            return
        if any(cell.strip() for cell in cells):
            yield Row(number, cells, fault)
        number += len(taken)


def sheets_of(book: Workbook) -> Iterator[Sheet]:
    """Their rows are read as they are asked for."""
    for name, part in book.sheets.items():
        n_rows, merged = book.survey(part)
        yield Sheet(name, starmap(Row, book.rows(part, merged)), n_rows)
