"""A table of documents: a row each, with the text in one column and the user's own data in the others."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from arcloop.document import Document
from arcloop.formats.options import column_key
from arcloop.formats.records.spans import label_of, tags_among, with_spans
from arcloop.formats.sources.source import Source
from arcloop.formats.tables import columns
from arcloop.formats.tables.rows import filled_width
from arcloop.formats.tables.sheets import Table, cell_in, tables_in
from arcloop.formats.tables.spans import Layout, layout_of, span_in
from arcloop.problems.problem import Refusal
from arcloop.problems.tables import ColumnProblem, TableProblem

_SPANS_IN_CELL = re.compile(
    r"""["'](?:start|start_offset|begin)["']: ?\d|[\[(]\d+, ?\d+, ?["']|["']B-\w+["']|\bO B-\w"""
)


def read_table(source: Source) -> Iterator[Document]:
    """A workbook's sheets are read one after another."""
    tables, book = tables_in(source)
    layouts = [layout_of(table.samples) for table in tables]
    for table, layout in zip(tables, layouts, strict=True):
        if layout and not layout.text and layout.document:
            raise TableProblem.TEXTS_ABSENT.error(name=table.samples[layout.document][0])
        if not layout.text if layout else _holds_annotations(table.samples):
            raise TableProblem.HOLDS_ANNOTATIONS.error()
    chosen = _with_texts([table for table, layout in zip(tables, layouts, strict=True) if not layout], source)
    for table, text_name in chosen:
        named = table if len(chosen) > 1 else replace(table, stem=source.file.stem)
        yield from _documents(named, text_name, is_text_file=book is None)
    for table, layout in zip(tables, layouts, strict=True):
        yield from _annotated_documents(table, layout) if layout else ()
    for problem in book.problems if book else ():
        source.warn(problem)


def _annotated_documents(table: Table, layout: Layout) -> Iterator[Document]:
    """Of a table with a row for each mention, which repeats the whole text."""
    source = table.source
    grouped: dict[tuple[str, str], tuple[dict[str, str], list[dict[str, Any]]]] = {}
    is_lossy = False
    for number, cells in table.cells():
        own = {name: cells[name] for name in (layout.document, *layout.unread) if name}
        first, spans = grouped.setdefault((cells.get(layout.document or "", ""), cells[layout.text or ""]), (own, []))
        spans += span_in(number, cells, layout)
        is_lossy |= own != first
    if is_lossy:
        source.warn(TableProblem.FIRST_ROWS_COLUMNS.at(columns=layout.unread))
    tags = tags_among({label_of(span) for _, spans in grouped.values() for span in spans})
    for ordinal, ((id_, text), (own, spans)) in enumerate(grouped.items(), 1):
        is_named = id_ and not source.options.drops(layout.document or "")
        name = columns.name_from_id(id_) if is_named else f"{table.stem}-{ordinal:05}"
        document, faults = with_spans(source.document(text, name, own), spans, tags=tags)
        for fault in faults:
            source.warn(fault)
        if text:
            yield document


def _with_texts(tables: list[Table], source: Source) -> list[tuple[Table, str]]:
    """The sheets that hold documents, each with its text column. A cover or a list of codes is only noted."""
    chosen, refusals = [], []
    for table in tables:
        try:
            chosen.append((table, columns.text_column(table.samples, source.options)))
        except Refusal as error:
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
        raise ColumnProblem.SHEETS_DIFFER.error(columns=listed)
    for table in tables:
        if all(table is not other for other, _ in chosen):
            has_prose = len(table.names) > 1 and any(map(columns.is_prose, table.samples.values()))
            problem = TableProblem.SHEET_LEFT_OUT.at(columns=table.names)
            if has_prose and not source.options.text_column:
                table.source.warn(problem)
            else:
                table.source.note(problem.cause)
    return chosen


def _documents(table: Table, text_name: str, *, is_text_file: bool) -> Iterator[Document]:
    source, stem, header, names = table.source, table.stem, table.header, table.names
    if header is None:
        source.note("it has no header, so its columns are called column 1, column 2 and so on.")
    elif len(names) == 1 and not columns.is_likely_text_heading(text_name):
        source.note(f"row {header.number} is taken for the header, not for a document.")
    elif not columns.is_text_heading(text_name, source.options):
        source.note(f"the text is taken from the column {text_name}.")
    id_name = columns.id_column(names, source.options)
    unused = {name for name, cells in table.samples.items() if name.startswith("column ") and not any(cells)}
    for ordinal, row in enumerate(table.rows(), 1):
        cells = {name: cell_in(row, place) for place, name in enumerate(names)}
        beyond = {f"column {place + 1}": cell_in(row, place) for place in range(len(names), filled_width(row))}
        if row.fault:
            source.warn(row.fault, row.number)
        elif beyond and is_text_file and header and len(row.cells) > len(header.cells):
            source.warn(TableProblem.EXTRA_CELLS.at().skipping(), row.number)  # its text may be cut short
            continue
        elif beyond:
            source.warn(TableProblem.EXTRA_CELLS.at(), row.number)
        if not (text := cells.pop(text_name)):
            source.warn(TableProblem.NO_TEXT.at(column=text_name).skipping(), row.number)
            continue
        if header and text == text_name and len(names) > 1:  # the second row of a header whose cells are merged
            continue
        metadata = {name: value for name, value in (cells | beyond).items() if value or name not in unused}
        name = columns.name_from_id(cells.get(id_name or "", "")) or f"{stem}-{ordinal:05}"
        yield source.document(text, name, metadata)


def _holds_annotations(samples: dict[str, list[str]]) -> bool:
    """A word and its tag in each row, or spans or tags inside a cell, as in Label Studio's CSV export."""
    names = set(map(column_key, samples))
    if {"word", "token"} & names and {"tag", "label", "ner"} & names:
        return True
    return any(_SPANS_IN_CELL.search(cell) for cells in samples.values() for cell in cells)
