"""Finding the table in a sheet or a text file: its separator, any title above it, and its header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

from arcloop.formats.sources.office import OFFICE_STARTS
from arcloop.formats.sources.source import Source
from arcloop.formats.tables import columns
from arcloop.formats.tables.rows import N_TITLE_ROWS, Row, Sheet, filled_width, read_separated, sheets_of
from arcloop.formats.tables.workbook import Workbook

_N_SAMPLED_ROWS = 500
_N_SAMPLED_CHARACTERS = 20_000
_MAX_HEADING_WORDS = 8
_NO_SEPARATOR = "\x1f"  # which no text holds
FRAGMENTS = re.compile(r"\d+ \d+(?:;\d+ \d+)*")  # a mention's offsets in one cell, as BRAT writes them
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/-]+")


@dataclass(frozen=True, kw_only=True)
class Table:
    """A sheet whose header has been found. `top` and `rest` are the rows below it."""

    source: Source
    stem: str
    header: Row | None
    names: list[str]
    top: list[Row]
    rest: Iterator[Row]

    @cached_property
    def samples(self) -> dict[str, list[str]]:
        """From each column to its first cells."""
        return {name: [cell_in(row, place) for row in self.top] for place, name in enumerate(self.names)}

    def rows(self) -> Iterator[Row]:
        """All of them, once. A printed report repeats its header on each page."""
        return (row for row in chain(self.top, self.rest) if self.header is None or row.cells != self.header.cells)

    def cells(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each of the `rows` by the columns' names, after its number."""
        for row in self.rows():
            yield row.number, {name: cell_in(row, place) for place, name in enumerate(self.names)}


def tables_in(source: Source) -> tuple[list[Table], Workbook | None]:
    """CSV, TSV or a workbook's sheets, whatever the file's name says; and the workbook, if it is one."""
    book = None
    if source.file.suffix in (".xlsx", ".xlsm") or next(source.quiet().chunks(), b"").startswith(OFFICE_STARTS):
        sheets = list(sheets_of(book := Workbook(source.whole(), source.file.packed_size)))
    else:
        sheets = [Sheet("", read_separated(source.texts(), _only_separator(source)))]
    filled = [(sheet, top) for sheet in sheets if (top := list(islice(sheet.rows, _N_SAMPLED_ROWS)))]
    tables = []
    for sheet, top in filled:
        own, stem = source, source.file.stem
        if len(filled) > 1:
            own = replace(source, file=replace(source.file, place=f"{source.place}[{sheet.name}]"))
            stem = f"{stem}-{columns.name_from_id(sheet.name)}"
        tables.append(_table(own, stem, top, _watched(sheet, source)))
    return [table for table in tables if table.top], book


def _watched(sheet: Sheet, source: Source) -> Iterator[Row]:
    """A workbook's bytes are all read at the start, so its progress is counted in rows."""
    for row in sheet.rows:
        if sheet.n_rows:
            source.progress(min(1.0, row.number / sheet.n_rows))
        yield row


def _only_separator(source: Source) -> str | None:
    """In a table whose one column is the text, a comma is a part of the text."""
    lines = [
        line.strip('" ') for line in next(source.quiet().pieces())[:_N_SAMPLED_CHARACTERS].splitlines() if line.strip()
    ]
    if not lines or re.search(r"[\t;|,]", lines[0]):
        return None
    if columns.is_text_heading(lines[0], source.options):
        return _NO_SEPARATOR
    # "Informe" may be a title too, but then the header follows, whose cells are parted without a space.
    has_header_below = any(re.search(r"\t|[;|,]\S", line) for line in lines[1:N_TITLE_ROWS])
    return None if has_header_below else _NO_SEPARATOR


def _table(source: Source, stem: str, top: list[Row], rest: Iterator[Row]) -> Table:
    header, n_above = _header(top, source)
    if n_above:
        source.note(f"{n_above} row(s) above the table are taken for its title.")
    body = top[n_above + (header is not None) :]
    if not body:
        source.note("it has no rows below its header.")
    names = _names(header.cells[: filled_width(header)] if header else [""] * max(map(filled_width, body)))
    return Table(source=source, stem=stem, header=header, names=names, top=body, rest=rest)


def cell_in(row: Row, place: int) -> str:
    """Stripped, with plain line breaks, and empty past the row's end."""
    return re.sub(r"\r\n?", "\n", row.cell(place)).strip()


def _header(rows: Sequence[Row], source: Source) -> tuple[Row | None, int]:
    """The header if there is one, and the number of rows above the table."""
    top = rows[:N_TITLE_ROWS]
    n_filled = [sum(bool(cell.strip()) for cell in row.cells) for row in rows]
    usual = max(Counter(n_filled).items(), key=lambda pair: (pair[1], pair[0]))[0]
    for place, row in enumerate(top):
        if n_filled[place] >= min(2, usual) and any(columns.is_text_heading(c, source.options) for c in row.cells):
            return row, place
    wide = [place for place in range(len(top)) if n_filled[place] >= usual or n_filled[place] > max(2, usual / 2)]
    headers = [place for place in wide[:3] if _reads_as_header(top[place], rows[place + 1 : place + 6])]
    named = [place for place in headers if any(map(columns.is_likely_text_heading, top[place].cells))]
    # A title as wide as the table is told from its first row only by a header that names the text.
    if place_of_header := named[:1] or [place for place in headers if place == wide[0]]:
        return top[place_of_header[0]], place_of_header[0]
    return None, wide[0] if wide else 0


def _shape(cell: str) -> str:
    """B24-117 and C07-2 have one shape."""
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", cell))


def _reads_as_header(row: Row, below: Sequence[Row]) -> bool:
    """Not if it has numbers, a sentence, or a code like those below it."""
    for place in range(len(row.cells)):
        shape = _shape(cell_in(row, place))
        if "9" in shape and below and all(_shape(cell_in(other, place)) == shape for other in below):
            return False
    cells = [cell.strip() for cell in row.cells if cell.strip()]
    n_numbers = sum(bool(_NUMBER_OR_DATE.fullmatch(cell)) for cell in cells)
    has_sentence = any(len(cell.split()) > _MAX_HEADING_WORDS or re.search(r"\s\w{4,}\.\Z", cell) for cell in cells)
    has_offsets = any(FRAGMENTS.fullmatch(cell) for cell in cells)
    return 4 * n_numbers < len(cells) and not has_sentence and not has_offsets


def _names(headings: Sequence[str]) -> list[str]:
    """A name for every column, each different."""
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = " ".join(heading.split()) or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)
