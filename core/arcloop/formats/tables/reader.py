"""A table of documents: a row each, with the text in one column and the user's own data in the others."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats.options import column_key
from arcloop.formats.sources.source import Source
from arcloop.formats.tables import columns
from arcloop.formats.tables.rows import (
    WORKBOOK_STARTS,
    Row,
    Sheet,
    filled_width,
    read_separated,
    read_workbook,
    unread_in_workbook,
)

_N_SAMPLED_ROWS, _N_TITLE_ROWS = 500, 20
_MAX_HEADING_WORDS = 8
_NO_SEPARATOR = "\x1f"  # which no text holds
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/-]+")
_SPANS_IN_CELL = re.compile(
    r"""["'](?:start|start_offset|begin)["']: ?\d|[\[(]\d+, ?\d+, ?["']|["']B-\w+["']|\bO B-\w"""
)
_OFFSET_COLUMNS = (
    {"start", "end"},
    {"begin", "end"},
    {"off0", "off1"},
    {"start_span", "end_span"},
    {"start_offset", "end_offset"},
)


@dataclass(frozen=True, kw_only=True)
class _Table:
    """A sheet whose header has been found. `top` and `rest` are the rows below it."""

    source: Source
    stem: str
    header: Row | None
    names: list[str]
    top: list[Row]
    rest: Iterator[Row]

    @cached_property
    def samples(self) -> dict[str, list[str]]:
        return {name: [_cell(row, place) for row in self.top] for place, name in enumerate(self.names)}


def read_table(source: Source) -> Iterator[Document]:
    """CSV, TSV or a workbook, whatever the file's name says. A workbook's sheets are read one after another."""
    if source.file.suffix in (".xlsx", ".xlsm") or next(source.chunks(), b"").startswith(WORKBOOK_STARTS):
        data = source.whole()
        sheets = read_workbook(data, source.place)
        for cause in unread_in_workbook(data, source.place):
            source.warn(cause)
    else:
        sheets = [Sheet("", read_separated(source.texts(), source.place, _only_separator(source)))]
    filled = [(sheet, top) for sheet in sheets if (top := list(islice(sheet.rows, _N_SAMPLED_ROWS)))]
    tables = []
    for sheet, top in filled:
        own, stem = source, source.file.stem
        if len(filled) > 1:
            own = replace(source, file=replace(source.file, place=f"{source.place}[{sheet.name}]"))
            stem = f"{stem}-{columns.name_from_id(sheet.name)}"
        tables.append(_table(own, stem, top, _watched(sheet, source)))
    if any(_holds_annotations(table.samples) for table in tables):
        cause = "it holds annotations, which are not read from a table. Bring them as BRAT, JSON Lines or CoNLL."
        raise FormatError(f"{source.place}: {cause}")
    try:
        chosen = _with_texts([table for table in tables if table.top], source)
        for table, text_name in chosen:
            yield from _documents(table if len(chosen) > 1 else replace(table, stem=source.file.stem), text_name)
    except columns.AmbiguousColumns as error:
        raise FormatError(f"{source.place}: {error}") from error


def _watched(sheet: Sheet, source: Source) -> Iterator[Row]:
    """A workbook's bytes are all read at the start, so its progress is counted in rows."""
    for row in sheet.rows:
        if sheet.n_rows:
            source.progress(min(1.0, row.number / sheet.n_rows))
        yield row


def _with_texts(tables: list[_Table], source: Source) -> list[tuple[_Table, str]]:
    """The sheets that hold documents, each with its text column. A cover or a list of codes is only noted."""
    chosen, refusals = [], []
    for table in tables:
        try:
            chosen.append((table, columns.text_column(table.samples, source.options)))
        except columns.AmbiguousColumns as error:
            refusals.append((table, error))
    if any(table.header and len(table.names) > 1 for table in tables):
        chosen = [
            (table, name)
            for table, name in chosen
            if len(table.names) > 1 or columns.is_text_heading(name, source.options)
        ]
    if refusals and not chosen:
        raise refusals[0][1]
    if len({column_key(name) for _, name in chosen}) > 1:
        listed = "; ".join(", ".join(table.names) for table, _ in chosen)
        raise columns.AmbiguousColumns(
            f"its sheets have different columns. Give --text-column. The columns are: {listed}."
        )
    for table in tables:
        if all(table is not other for other, _ in chosen):
            has_prose = len(table.names) > 1 and any(map(columns.is_prose, table.samples.values()))
            report = table.source.warn if has_prose and not source.options.text_column else table.source.note
            report(f"the sheet has no clear text column, and is left out. Its columns are: {', '.join(table.names)}.")
    return chosen


def _only_separator(source: Source) -> str | None:
    """In a table whose one column is the text, a comma is a part of the text."""
    lines = [line.strip('" ') for line in source.head().splitlines() if line.strip()]
    if not lines or re.search(r"[\t;|,]", lines[0]):
        return None
    if columns.is_text_heading(lines[0], source.options):
        return _NO_SEPARATOR
    # "Informe" may be a title too, but then the header follows, whose cells are parted without a space.
    has_header_below = any(re.search(r"\t|[;|,]\S", line) for line in lines[1:_N_TITLE_ROWS])
    return None if has_header_below else _NO_SEPARATOR


def _table(source: Source, stem: str, top: list[Row], rest: Iterator[Row]) -> _Table:
    header, n_above = _header(top, source)
    if n_above:
        source.note(f"{n_above} row(s) above the table are taken for its title.")
    body = top[n_above + (header is not None) :]
    if not body:
        source.note("it has no rows below its header.")
    names = _names(header.cells[: filled_width(header)] if header else [""] * max(map(filled_width, body)))
    return _Table(source=source, stem=stem, header=header, names=names, top=body, rest=rest)


def _documents(table: _Table, text_name: str) -> Iterator[Document]:
    source, stem, header, names = table.source, table.stem, table.header, table.names
    if header is None:
        source.note("it has no header, so its columns are called column 1, column 2 and so on.")
    elif len(names) == 1 and not columns.is_likely_text_heading(text_name):
        source.note(f"row {header.number} is taken for the header, not for a document.")
    elif not columns.is_text_heading(text_name, source.options):
        source.note(f"the text is taken from the column {text_name}.")
    id_name = columns.id_column(names, source.options)
    unused = {name for name, cells in table.samples.items() if name.startswith("column ") and not any(cells)}
    # A printed report repeats its header on each page.
    rows = (row for row in chain(table.top, table.rest) if header is None or row.cells != header.cells)
    for ordinal, row in enumerate(rows, 1):
        cells = {name: _cell(row, place) for place, name in enumerate(names)}
        beyond = {f"column {place + 1}": _cell(row, place) for place in range(len(names), filled_width(row))}
        if row.fault:
            source.warn(row.fault, row.number)
        elif beyond:
            source.warn(
                "the row has more cells than the header. Does a text hold the separator, without quotes?", row.number
            )
        if not (text := cells.pop(text_name)):
            source.warn(f"the row has no text in the column {text_name}.", row.number, skipped=True)
            continue
        metadata = {name: value for name, value in (cells | beyond).items() if value or name not in unused}
        name = columns.name_from_id(cells.get(id_name or "", "")) or f"{stem}-{ordinal:05}"
        yield source.document(text, name, metadata)


def _cell(row: Row, place: int) -> str:
    return re.sub(r"\r\n?", "\n", row.cells[place]).strip() if place < len(row.cells) else ""


def _header(rows: Sequence[Row], source: Source) -> tuple[Row | None, int]:
    """The header if there is one, and the number of rows above the table."""
    top = rows[:_N_TITLE_ROWS]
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
        if (
            "9" in (shape := _shape(_cell(row, place)))
            and below
            and all(_shape(_cell(r, place)) == shape for r in below)
        ):
            return False
    cells = [cell.strip() for cell in row.cells if cell.strip()]
    n_numbers = sum(bool(_NUMBER_OR_DATE.fullmatch(cell)) for cell in cells)
    has_sentence = any(len(cell.split()) > _MAX_HEADING_WORDS or re.search(r"\s\w{4,}\.\Z", cell) for cell in cells)
    return 4 * n_numbers < len(cells) and not has_sentence


def _names(headings: Sequence[str]) -> list[str]:
    """A name for every column, each different."""
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = " ".join(heading.split()) or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def _holds_annotations(samples: dict[str, list[str]]) -> bool:
    """Offsets in columns of their own, or spans or tags inside a cell, as in Label Studio's CSV export."""
    numeric = {column_key(name) for name, cells in samples.items() if all(map(str.isdigit, filter(None, cells)))}
    names = set(map(column_key, samples))
    if any(pair <= numeric for pair in _OFFSET_COLUMNS) and names & {
        "label",
        "mention",
        "span",
        "entity",
        "type",
        "tag",
    }:
        return True
    if {"word", "token"} & names and {"tag", "label", "ner"} & names:
        return True
    return any(_SPANS_IN_CELL.search(cell) for cells in samples.values() for cell in cells)
