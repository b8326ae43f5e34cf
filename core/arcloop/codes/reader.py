"""Reading a terminology from a CSV, TSV or XLSX file: the code, its name, then any synonyms. Or a term list."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from arcloop.codes.term_list import PATTERN_FILES, is_numbered_code, listed_rows, pattern_rows
from arcloop.codes.terminology import MAX_CODE_LENGTH, Listed, Terminology, listed_system
from arcloop.codes.terms import MAX_TERM_LENGTH
from arcloop.formats.tables.rows import N_TITLE_ROWS, Row, read_rows
from arcloop.packs.known import all_packs, heading_of
from arcloop.problems.problem import Problem, Refusal
from arcloop.problems.terminology import TerminologyProblem
from arcloop.system.sampling import even_sample
from arcloop.text.labels import brat_name
from arcloop.text.words import fold

_N_SAMPLED_ROWS = 2000  # by which a column is judged
_DAY, _MONTH = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])"
# What a spreadsheet makes of a code such as 8140/3, or of one with many digits.
_CONVERTED = re.compile(
    rf"(?:\d{{4}}-(?:0[1-9]|1[0-2])-[0-3]\d|\d{{4}}/{_MONTH}/{_DAY}|{_DAY}([-/.]){_DAY}\1\d{{4}}|{_DAY}/{_DAY}/\d\d)"
    r"(?:[ T]\d\d?:\d\d.*)?|\d(?:[.,]\d+)?[Ee]\+\d+"
)
_WITH_MONTH = re.compile(r"(\d\d?[-/. ]+)?([^\W\d_]{3,5})\.?([-/ ](?:\d\d|\d{4}))?")  # mar-40, 1-Mar, 01 mar. 8140
_BETWEEN_SYNONYMS = "|"


@dataclass(frozen=True)
class _Columns:
    """Where the code stands, and the mention label if there is one. Other columns hold terms, unless they are notes."""

    code: int = 0
    label: int | None = None
    name: int | None = None  # where a header says so; otherwise the first term is the name
    notes: frozenset[int] = frozenset()


def read_terminology(path: Path, encoding: str | None = None) -> Terminology:
    """The terminology in the file. Rows that repeat a code add synonyms, and what is left out is in `problems`.

    A file is read again only once it has changed, so every request of a project may ask for it.
    """
    if not path.is_file():
        raise TerminologyProblem.NO_FILE.error(str(path))
    status = path.stat()
    return _read(path, encoding, (status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size))


def _table(path: Path, encoding: str | None) -> tuple[_Columns, Sequence[Row]]:
    if path.suffix.lower() in PATTERN_FILES:
        return _Columns(label=1), pattern_rows(path, encoding)
    if (listed := listed_rows(rows := read_rows(path, encoding))) is not None:
        return _Columns(label=1), listed
    columns, body = _below_header(rows)
    return replace(columns, notes=columns.notes | _repetitive_columns(body, columns)), body


@lru_cache(maxsize=4)
def _read(path: Path, encoding: str | None, _stamp: tuple[int, ...]) -> Terminology:
    columns, rows = _table(path, encoding)
    entries = _Entries(columns, _speller([code for row in rows if (code := row.cell(columns.code))]))
    problems = [problem.within(str(path), row.number) for row in rows for problem in entries.add(row)]
    is_empty = not entries.terms and not entries.phrases
    if is_empty and problems and not entries.n_unfit:
        raise Refusal(problems[0])
    if is_empty or entries.n_unfit > len(rows) / 2:
        raise TerminologyProblem.NO_TERMINOLOGY.error(str(path), first=problems[0] if problems else "It has none.")
    problems += [TerminologyProblem.NOTES.at(str(path), column=place + 1) for place in sorted(columns.notes)]
    listed = (Listed(phrase, label) for phrase, (label, _) in entries.phrases.items())
    return Terminology({code: list(own) for code, own in entries.terms.items()}, entries.labels, problems, listed)


class _Entries:
    """What the rows have given so far. `n_unfit` counts those that suggest that the file is no terminology at all."""

    def __init__(self, columns: _Columns, spelt: Callable[[str], str]) -> None:
        self._columns, self._spelt = columns, spelt
        self.terms: dict[str, dict[str, None]] = {}  # by code
        self.labels: dict[str, str] = {}  # by code
        self.phrases: dict[str, tuple[str, int]] = {}  # each one's label and row
        self.n_unfit = 0

    def add(self, row: Row) -> list[Problem]:
        """Take in a row, if it can be used, and say what is wrong with it."""
        columns = self._columns
        code, label, terms = row.cell(columns.code), brat_name(row.cell(columns.label)), _terms(row, columns)
        code = code if any(map(str.isalnum, code)) else ""
        if fault := _fault(code, terms, label if columns.label is not None else None) if row.cells else row.fault:
            self.n_unfit += fault.kind not in (TerminologyProblem.CONVERTED_CODE, TerminologyProblem.NO_PLAIN_PATTERN)
            return [fault]
        problems = [row.fault] if row.fault else []
        if code:
            self.terms.setdefault(code := self._spelt(code), {}).update(dict.fromkeys(terms))
            if label:
                self.labels[code] = label
        for phrase in terms if label else ():
            first_label, first_row = self.phrases.setdefault(phrase, (label, row.number))
            if first_label.casefold() != label.casefold():
                problems.append(TerminologyProblem.TWO_LABELS.at(row=first_row))
        return problems


def _speller(codes: Sequence[str]) -> Callable[[str], str]:
    """Gives a code of a known system one spelling: the standard if the list mostly has that, or else its first."""
    system = listed_system(codes)
    is_standard = 2 * sum(map(system.is_possible, codes)) > len(codes)
    spellings: dict[str, str] = {}

    def spelt(code: str) -> str:
        standard = system.standard(code)
        return spellings.setdefault(standard, standard if is_standard else code) if standard else code

    return spelt


def _below_header(rows: Sequence[Row]) -> tuple[_Columns, Sequence[Row]]:
    """The columns, and the rows that are neither title nor header."""
    top = rows[:N_TITLE_ROWS]
    has_names = any(len(row.cells) > 1 for row in top)
    for place, row in enumerate(top):
        if has_names and len(row.cells) == 1 and not is_numbered_code(row.cells[0]):
            continue  # a title
        if columns := _header_columns(row):
            # Each sheet of a workbook repeats the header.
            return columns, [other for other in rows[place + 1 :] if other.cells != row.cells]
        return _guessed_columns(rows[place:])
    return _Columns(), rows


def _header_columns(row: Row) -> _Columns | None:
    """The columns that this row names, if it is a header."""
    headings = [fold(cell).replace("_", " ") for cell in row.cells]
    if is_numbered_code(row.cells[0]) and not heading_of("system").match(headings[0]):
        return None
    code = next((place for place, heading in enumerate(headings) if _heads_codes(heading)), None)
    label = next((place for place, heading in enumerate(headings) if heading_of("label").fullmatch(heading)), None)
    if code is None:
        return None
    others = {
        place: text for place, text in enumerate(headings) if place != code and not heading_of("synonym").search(text)
    }
    name = next((place for place, heading in others.items() if heading_of("name").search(heading)), None)
    notes = frozenset(
        place for place, heading in others.items() if place != name and heading_of("note").search(heading)
    )
    # Beside the code, "label" is what many terminologies call the name.
    return _Columns(code, label if label and label > 1 else None, name, notes)


def _heads_codes(heading: str) -> bool:
    return bool(heading_of("code").search(heading) or heading_of("system").search(heading))


def _repetitive_columns(rows: Sequence[Row], columns: _Columns) -> set[int]:
    """Those after the name whose average cell stands beside three codes or more, as a chapter's title does."""
    codes_by_cell: dict[int, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in even_sample(rows, _N_SAMPLED_ROWS):
        for place in _term_columns(row, columns)[1:]:
            if row.cells[place]:
                codes_by_cell[place][row.cells[place]].add(row.cell(columns.code))
    return {place for place, cells in codes_by_cell.items() if sum(map(len, cells.values())) >= 3 * len(cells)}


def _term_columns(row: Row, columns: _Columns) -> list[int]:
    """The name's comes first."""
    places = (place for place in range(len(row.cells)) if place not in (columns.code, columns.label, *columns.notes))
    return sorted(places, key=lambda place: place != columns.name)


def _guessed_columns(rows: Sequence[Row]) -> tuple[_Columns, Sequence[Row]]:
    """Without a known heading, the codes are in the first of two columns whose cells mostly look like codes."""
    for column in (0, 1):
        if 2 * sum(is_numbered_code(row.cell(column)) for row in rows) > len(rows):
            has_header = not any(map(str.isdigit, rows[0].cell(column)))
            return _Columns(column), rows[has_header:]
    return _Columns(), rows


def _terms(row: Row, columns: _Columns) -> list[str]:
    cells = (unicodedata.normalize("NFC", row.cells[place]) for place in _term_columns(row, columns))
    return [" ".join(term.split()) for cell in cells for term in cell.split(_BETWEEN_SYNONYMS) if term.strip()]


def _fault(code: str, terms: Sequence[str], label: str | None) -> Problem | None:
    """`label` is None if the table has no column for it."""
    if not code and not (label and terms):
        lacking = TerminologyProblem.NO_PHRASE if label else TerminologyProblem.NO_LABEL
        return (TerminologyProblem.NO_CODE if label is None else lacking).at()
    if len(code) > MAX_CODE_LENGTH or not code.isprintable():
        return TerminologyProblem.LONG_CODE.at(limit=MAX_CODE_LENGTH)
    if _was_converted(code):
        return TerminologyProblem.CONVERTED_CODE.at()
    if " " in code and not terms:
        return TerminologyProblem.ONLY_WORDS.at()
    if any(len(term) > MAX_TERM_LENGTH for term in terms):
        return TerminologyProblem.LONG_TERM.at(limit=MAX_TERM_LENGTH)
    return None


def _was_converted(code: str) -> bool:
    """Spreadsheets write no month in capitals, so DEC-10 is a code."""
    if (date := _WITH_MONTH.fullmatch(code)) and (date[1] or date[3]) and not date[2].isupper():
        return any(fold(date[2]).startswith(pack.months) for pack in all_packs())
    return bool(_CONVERTED.fullmatch(code))
