"""The cells of an Excel workbook as Excel shows them. Sheets are read as a stream."""

import datetime
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from arcloop.formats.sources import limits
from arcloop.formats.sources.markup import Element
from arcloop.formats.sources.office import Package, is_on, setting
from arcloop.formats.sources.typography import UNKNOWN, in_font, lowered, raised, resolved
from arcloop.formats.tables.number_formats import shown_number, shown_text
from arcloop.problems.documents import Markup, Office
from arcloop.problems.problem import Kind, Problem

_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})""")
_HIDDEN = re.compile(rb"""\shidden=["'](?:1|true)""")
_LAST_ROW = re.compile(rb'<(?:\w+:)?dimension ref="\w+:[A-Z]+(\d{1,7})')
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")  # as Excel writes a control character, such as _x000D_
_ASIAN_DATES = frozenset([*range(27, 37), *range(50, 59)])  # built-in formats that differ by country


class _Style(NamedTuple):
    number_format: str = ""
    is_date: bool = False
    font: str = ""
    is_struck: bool = False


class Workbook:
    """`problems` names what the rows lack. It is complete once they have been read."""

    def __init__(self, data: bytes, packed_size: int) -> None:
        self._package = package = Package(data, packed_size, "an Excel workbook", limits.MAX_WORKBOOK)
        self._met: dict[Kind, None] = {}  # in the order in which they were met
        self._n_characters = self._n_unknown = 0
        with package.refusing_damage():
            root, links = package.xml(package.main), package.links(package.main)
            listed = root.findall("{*}sheets/{*}sheet")
            is_shown = {sheet.get("name", ""): sheet.get("state", "visible") == "visible" for sheet in listed}
            named = ((sheet.get("name", ""), links[setting(sheet, "id")]) for sheet in listed)
            self.sheets = {name: link.part for name, link in named if link.kind == "worksheet" and is_shown[name]}
            self._hidden = [name for name in is_shown if not is_shown[name]]
            if not self.sheets:
                raise ValueError
            self._is_1904 = setting(root.find("{*}workbookPr"), "date1904") in ("1", "true")
            self._styles = [style for part in package.linked(package.main, "styles") for style in self._styles_in(part)]
            self._strings: list[str] = []
            for part in package.linked(package.main, "sharedStrings"):
                all(package.chunks(part))  # only so that it counts against the limits
                self._strings += map(self._rich_text, package.stream(part, "si"))

    @property
    def problems(self) -> Iterator[Problem]:
        """Each kind of content that is not in the rows."""
        yield from (kind.at() for kind in self._met)
        if self._hidden:
            yield Office.HIDDEN_SHEETS.at(names=self._hidden)
        if self._n_unknown:
            yield Markup.UNKNOWN_SIGNS.at(count=self._n_unknown)

    def _note(self, kind: Kind, holds: object = True) -> None:
        if holds:
            self._met[kind] = None

    def _styles_in(self, part: str) -> Iterator[_Style]:
        from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format

        root = self._package.xml(part)
        own = {int(item.get("numFmtId", 0)): item.get("formatCode", "") for item in root.iterfind("{*}numFmts/*")}
        fonts = dict(enumerate(map(_font, root.iterfind("{*}fonts/*"))))
        for style in root.iterfind("{*}cellXfs/*"):
            number = int(style.get("numFmtId", 0))
            code = own.get(number) or BUILTIN_FORMATS.get(number, "")
            is_date = is_date_format(code) if code else number in _ASIAN_DATES
            yield _Style(code, is_date, *fonts.get(int(style.get("fontId", 0)), ("", False)))

    def survey(self, part: str) -> tuple[int, dict[int, dict[int, int]]]:
        """A sheet's declared number of rows, and its merged cells: from a first row and a column to the last row.

        The file lists those after the rows. This pass also holds the sheet to the limits, before any of it is parsed.
        """
        merged: dict[int, dict[int, int]] = defaultdict(dict)
        n_rows, tail = 0, b""
        with self._package.refusing_damage():
            self._note(Office.CELL_COMMENTS, self._package.linked(part, "comments"))
            for chunk in self._package.chunks(part):
                if not tail and (declared := _LAST_ROW.search(chunk)):
                    n_rows = int(declared[1])
                for letters, first, last in _MERGED.findall(tail + chunk) if b"mergeCell" in tail + chunk else ():
                    merged[int(first)][_column(letters.decode())] = int(last)
                self._note(Office.HIDDEN_CELLS, b"hidden=" in tail + chunk and _HIDDEN.search(tail + chunk))
                tail = chunk[-100:]
        return n_rows, merged

    def rows(self, part: str, merged: dict[int, dict[int, int]]) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not empty, after its number. A cell that spans several rows stands in each."""
        spanning: dict[int, tuple[int, str]] = {}  # from a column to the last row of its merged cell, and its text
        number = n_cells = 0
        with self._package.refusing_damage():
            for row in self._package.stream(part, "row"):
                number = int(row.get("r") or number + 1)
                limits.require_count(number, limits.MAX_ROWS, "rows in a sheet")
                if not (cells := self._cells(row)):
                    continue
                spanning = {column: span for column, span in spanning.items() if span[0] >= number}
                cells = {column: text for column, (_, text) in spanning.items()} | cells
                spanning |= {c: (last, cells[c]) for c, last in merged.get(number, {}).items() if c in cells}
                n_cells += max(cells) + 1
                self._n_characters += sum(map(len, cells.values()))  # one stored text may stand in any number of cells
                limits.require_count(n_cells, limits.MAX_CELLS, "cells in a sheet")
                limits.require_size(self._n_characters, limits.MAX_ARCHIVE, self._package.size)
                yield number, [cells.get(column, "") for column in range(max(cells) + 1)]

    def _cells(self, row: Element) -> dict[int, str]:
        limits.require_count(len(row), limits.MAX_COLUMNS, "cells in a row")
        cells, column = {}, -1
        for cell in row:
            column = _column(address.rstrip("0123456789")) if (address := cell.get("r")) else column + 1
            if len(cell) and (text := self._text(cell)).strip():
                cells[column] = text
        return cells

    def _text(self, cell: Element) -> str:
        """A formula gives the value that was saved with it."""
        place, kind = int(cell.get("s") or 0), cell.get("t", "n")
        style = self._styles[place] if place < len(self._styles) else _Style()
        value = cell.findtext("{*}v")
        self._note(Office.STRUCK_CELLS, style.is_struck)  # which as often means "done" as "wrong"
        if kind == "inlineStr":
            text = "".join(map(self._rich_text, cell.iterchildren("{*}is")))
        elif not value:
            self._note(Office.UNSAVED_FORMULAS, kind != "str" and cell.find("{*}f") is not None)  # a text may be empty
            return ""
        elif kind == "e":
            self._note(Office.FAILED_FORMULAS)
            return ""
        elif kind == "n":
            return self._number(value, style)
        elif kind == "b":
            return "FALSE" if value == "0" else "TRUE"
        elif kind == "d":
            return value.removesuffix("Z").replace("T", " ").removesuffix(" 00:00:00")
        else:
            text = self._strings[int(value)] if kind == "s" else _unescaped(value)
        text = shown_text(in_font(text, style.font), style.number_format)
        self._n_unknown += text.count(UNKNOWN)
        return text

    def _rich_text(self, item: Element) -> str:
        """A text whose runs may be raised, struck out, or in a font of their own."""
        parts = [_unescaped(item.findtext("{*}t") or "")]
        for run in item.iterchildren("{*}r"):
            if is_on(run.find("{*}rPr/{*}strike")):
                self._note(Markup.STRUCK_OUT)
                continue
            text = in_font(_unescaped(run.findtext("{*}t") or ""), setting(run.find("{*}rPr/{*}rFont")))
            shift = setting(run.find("{*}rPr/{*}vertAlign"))
            parts.append(raised(text) if shift == "superscript" else lowered(text) if shift == "subscript" else text)
        return resolved("".join(parts))

    def _number(self, written: str, style: _Style) -> str:
        """Dates are written as in ISO 8601, whatever their format, since 01/02 could be read in two ways."""
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

        if not math.isfinite(value := float(written)) or (len(written) > 15 and written.isdigit()):
            return written
        if not style.is_date:
            return shown_number(value, style.number_format)
        try:
            is_duration = bool(re.search(r"\[[hms]+\]", style.number_format))
            moment = from_excel(value, MAC_EPOCH if self._is_1904 else WINDOWS_EPOCH, is_duration)
        except (OverflowError, ValueError):
            return written
        return str(moment).removesuffix(" 00:00:00") if isinstance(moment, datetime.datetime) else str(moment)


@cache
def _column(letters: str) -> int:
    """From 0 for A."""
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), text) if "_x0" in text else text


def _font(font: Element) -> tuple[str, bool]:
    """Its name, and whether it strikes out."""
    return setting(font.find("{*}name")), is_on(font.find("{*}strike"))
