"""Reading a terminology from a CSV, TSV or XLSX file: the code, its name, then any synonyms."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from arcloop.codes.icdo import parse_morphology, typed_morphology
from arcloop.codes.terminology import Terminology
from arcloop.errors import FormatError
from arcloop.formats.tables.rows import Row, read_rows
from arcloop.problems.untyped import untyped
from arcloop.text.words import fold

MAX_CODE_LENGTH, MAX_TERM_LENGTH = 64, 500
_N_TITLE_ROWS = 20  # how far down a header is looked for
_N_SAMPLED_ROWS = 2000  # by which a column is judged
_CODE_HEADING = re.compile(r"\b(codes?|codigos?|cod|id|cui|sctid|conceptid|icd|icdo|cie|cieo|ecie)\b")
_LABEL_HEADING = re.compile(r"label|etiqueta")
_NAME_HEADING = re.compile(r"\b(name|nombre|descrip\w+|term|termino|title|titulo|literal)\b")
_SYNONYM_HEADING = re.compile(r"s[iy]non[iy]m|alias|abb?revia")
_NOTE_HEADING = re.compile(r"\b(not[ae]s?|comm?ent\w*|observa\w+|remarks?|date|fecha|status|estado)\b")
_BETWEEN_SYNONYMS = "|"


@dataclass(frozen=True)
class _Columns:
    """Where the code stands, and the mention label if there is one. Other columns hold terms, unless they are notes."""

    code: int = 0
    label: int | None = None
    name: int | None = None  # where a header says so; otherwise the first term is the name
    notes: frozenset[int] = frozenset()


def read_terminology(path: Path) -> Terminology:
    """The terminology in the file. Rows that repeat a code add synonyms, and what is left out is in `problems`.

    A file is read again only once it has changed, so every request of a project may ask for it.
    """
    if not path.is_file():
        raise FormatError(f"The terminology {path} is not a file. Give a CSV, TSV or XLSX file.")
    status = path.stat()
    return _read(path, (status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _read(path: Path, _stamp: tuple[int, ...]) -> Terminology:
    columns, rows = _below_header(read_rows(path))
    is_icdo = 2 * sum(bool(parse_morphology(_cell(row, columns.code))) for row in rows) > len(rows)
    terms: dict[str, dict[str, None]] = {}
    labels: dict[str, str] = {}
    columns = replace(columns, notes=columns.notes | _repetitive_columns(rows, columns))
    problems = []
    for row in rows:
        place = f"{path}:{row.number}"
        code, own = _cell(row, columns.code), _terms(row, columns)
        if is_icdo and not parse_morphology(code):
            code = str(typed_morphology(code) or code)
        if fault := _fault(code, own):
            problems.append(untyped(place, f"{fault}, so the row is left out."))
            continue
        if row.fault:
            problems.append(untyped(place, row.fault))
        terms.setdefault(code, {}).update(dict.fromkeys(own))
        if label := _cell(row, columns.label):
            labels[code] = label
    if not terms or len(problems) > len(rows) / 2:
        first = f" {problems[0]}" if problems else ""
        raise FormatError(f"{path} is not a terminology: each row needs a code, then its name and any synonyms.{first}")
    problems += [
        untyped(str(path), f"column {place + 1} holds notes or categories and not synonyms, so it is left out.")
        for place in sorted(columns.notes)
    ]
    return Terminology({code: list(own) for code, own in terms.items()}, labels, problems)


def _below_header(rows: Sequence[Row]) -> tuple[_Columns, Sequence[Row]]:
    """The columns, and the rows that are neither title nor header."""
    top = rows[:_N_TITLE_ROWS]
    has_names = any(len(row.cells) > 1 for row in top)
    for place, row in enumerate(top):
        if has_names and len(row.cells) == 1 and not _is_numbered_code(row.cells[0]):
            continue  # a title
        if columns := _header_columns(row):
            # Each sheet of a workbook repeats the header.
            return columns, [other for other in rows[place + 1 :] if other.cells != row.cells]
        return _guessed_columns(rows[place:])
    return _Columns(), rows


def _header_columns(row: Row) -> _Columns | None:
    """The columns that this row names, if it is a header."""
    headings = [heading.replace("_", " ") for heading in _folded(row)]
    if _is_numbered_code(row.cells[0]) and not re.match(r"(icd|e?cie)\b", headings[0]):
        return None
    code = next((place for place, heading in enumerate(headings) if _CODE_HEADING.search(heading)), None)
    label = next((place for place, heading in enumerate(headings) if _LABEL_HEADING.fullmatch(heading)), None)
    if code is None:
        return None
    others = {place: text for place, text in enumerate(headings) if place != code and not _SYNONYM_HEADING.search(text)}
    name = next((place for place, heading in others.items() if _NAME_HEADING.search(heading)), None)
    notes = frozenset(place for place, heading in others.items() if place != name and _NOTE_HEADING.search(heading))
    # Beside the code, "label" is what many terminologies call the name.
    return _Columns(code, label if label and label > 1 else None, name, notes)


def _repetitive_columns(rows: Sequence[Row], columns: _Columns) -> set[int]:
    """Those after the name whose average cell stands beside three codes or more, as a chapter's title does."""
    codes_by_cell: dict[int, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in rows[:: len(rows) // _N_SAMPLED_ROWS + 1]:
        for place in _term_columns(row, columns)[1:]:
            if row.cells[place]:
                codes_by_cell[place][row.cells[place]].add(_cell(row, columns.code))
    return {place for place, cells in codes_by_cell.items() if sum(map(len, cells.values())) >= 3 * len(cells)}


def _term_columns(row: Row, columns: _Columns) -> list[int]:
    """The name's comes first."""
    places = (place for place in range(len(row.cells)) if place not in (columns.code, columns.label, *columns.notes))
    return sorted(places, key=lambda place: place != columns.name)


def _guessed_columns(rows: Sequence[Row]) -> tuple[_Columns, Sequence[Row]]:
    """Without a known heading, the codes are in the first of two columns whose cells mostly look like codes."""
    for column in (0, 1):
        if 2 * sum(_is_numbered_code(_cell(row, column)) for row in rows) > len(rows):
            has_header = not any(map(str.isdigit, _cell(rows[0], column)))
            return _Columns(column), rows[has_header:]
    return _Columns(), rows


def _terms(row: Row, columns: _Columns) -> list[str]:
    cells = (unicodedata.normalize("NFC", row.cells[place]) for place in _term_columns(row, columns))
    return [" ".join(term.split()) for cell in cells for term in cell.split(_BETWEEN_SYNONYMS) if term.strip()]


def _fault(code: str, terms: Sequence[str]) -> str | None:
    if not any(map(str.isalnum, code)):
        return "the code is missing"
    if len(code) > MAX_CODE_LENGTH or not code.isprintable():
        return f"the code has a line break or more than {MAX_CODE_LENGTH} characters"
    if _is_words(code) and not terms:
        return "the only cell is not a code"
    if any(len(term) > MAX_TERM_LENGTH for term in terms):
        return f"a term has more than {MAX_TERM_LENGTH} characters"
    return None


def _cell(row: Row, column: int | None) -> str:
    return row.cells[column] if column is not None and column < len(row.cells) else ""


def _folded(row: Row) -> list[str]:
    return [fold(cell) for cell in row.cells]


def _is_words(cell: str) -> bool:
    return " " in cell


def _is_numbered_code(cell: str) -> bool:
    return not _is_words(cell) and any(map(str.isdigit, cell))
