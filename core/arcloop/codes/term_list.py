"""Reading a term list: phrases with their labels, in a table or as Prodigy's patterns. A code is optional.

Either becomes rows of a terminology: the code, the label, and then the phrases.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from arcloop.formats.tables.rows import N_TITLE_ROWS, Row
from arcloop.packs.known import heading_of
from arcloop.problems.files import reading
from arcloop.problems.problem import Refusal
from arcloop.problems.terminology import TerminologyProblem
from arcloop.system.json_input import parse_json
from arcloop.text.decoding import decode
from arcloop.text.words import fold

PATTERN_FILES = (".jsonl", ".json", ".ndjson")
_WORD_KEYS = {"lower", "text", "orth", "norm"}  # those of a token's keys that give its very word


def is_numbered_code(cell: str) -> bool:
    """Whether it is one word with a digit."""
    return " " not in cell and any(map(str.isdigit, cell))


def _column(rows: Sequence[Row], place: int) -> list[str]:
    return [cell for row in rows if (cell := row.cell(place))]


def _are_labels(cells: Sequence[str]) -> bool:
    """Labels repeat or are in capitals, and are no codes."""
    is_few = all(map(str.isupper, cells)) or 2 * len(set(cells)) <= len(cells)
    return bool(cells) and is_few and 2 * sum(map(is_numbered_code, cells)) <= len(cells)


def _counts_rows(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and any(cells == [str(first + n) for n in range(len(cells))] for first in (0, 1))


def _headed_columns(header: Row, body: Sequence[Row]) -> list[int | None] | None:
    """The places of the code, the label and the phrases, if the row heads a term list."""
    texts = [fold(cell).replace("_", " ") for cell in header.cells]

    def heads(content: str, place: int) -> bool:
        return bool(heading_of(content).search(texts[place]))

    def first(*contents: str, besides: Sequence[int | None] = ()) -> int | None:
        found = (at for content in contents for at in range(len(texts)) if heads(content, at))
        return next((place for place in found if place not in besides), None)

    label = first("label", "kind")
    numbering = [at for at, text in enumerate(texts) if text == "id" and _counts_rows(_column(body, at))]
    code = first("code", "system", besides=[label, *numbering])
    phrase = first("phrase", "name", besides=[label, code])
    if label is None or phrase is None:
        return None
    if code is not None and heads("name", phrase):
        # In a terminology, a "label" beside the code is the name, and a "type" is a note.
        is_placed = label < 2 if heads("label", label) else label < code and heads("phrase", phrase)
        if not is_placed or not _are_labels(_column(body, label)):
            return None
    return [code, label, phrase, *(at for at in range(len(texts)) if heads("synonym", at) and at != phrase)]


def _is_headless_list(rows: Sequence[Row]) -> bool:
    """Whether the first column holds phrases, and the second labels."""
    headings = (fold(cell) for row in rows[:1] for cell in row.cells[:2])
    if any(heading_of(content).search(text) for text in headings for content in ("code", "system")):
        return False
    phrases = _column(rows, 0)
    n_codes = sum(is_numbered_code(cell) or cell.isupper() for cell in phrases)
    return 2 * n_codes <= len(phrases) and _are_labels(_column(rows, 1))


def listed_rows(rows: Sequence[Row]) -> list[Row] | None:
    """None unless the table is a term list. Its other columns are passed over."""
    if not rows:
        return None
    top = next((at for at, row in enumerate(rows[:N_TITLE_ROWS]) if len(row.cells) > 1), 0)
    body = [row for row in rows[top + 1 :] if row.cells != rows[top].cells]
    if not (columns := _headed_columns(rows[top], body)):
        columns, body = [2, 1, 0], list(rows[top:])
        if not _is_headless_list(body):
            return None
    return [row._replace(cells=[row.cell(at) for at in columns]) for row in body]


def _phrase(pattern: object) -> str | None:
    """A string, or tokens that each give one word."""
    if not isinstance(pattern, list):
        return pattern if isinstance(pattern, str) else None
    words = []
    for token in pattern:
        key, word = next(iter(token.items())) if isinstance(token, dict) and len(token) == 1 else ("", None)
        if key.lower() not in _WORD_KEYS or not isinstance(word, str):
            return None
        words.append(word)
    return " ".join(words)


def _pattern_row(number: int, record: object) -> Row:
    if not isinstance(record, dict) or "pattern" not in record:
        return Row(number, [], TerminologyProblem.NO_PATTERN.at())
    if (phrase := _phrase(record["pattern"])) is None:
        return Row(number, [], TerminologyProblem.NO_PLAIN_PATTERN.at())
    return Row(number, ["", label.strip() if isinstance(label := record.get("label"), str) else "", phrase])


def _pattern_line(number: int, line: str) -> Row:
    try:
        return _pattern_row(number, parse_json(line))
    except Refusal:
        return Row(number, [], TerminologyProblem.NO_PATTERN.at())


def pattern_rows(path: Path, encoding: str | None) -> list[Row]:
    """One JSON object in each line, or one list of them. A row without cells has only a fault."""
    with reading(str(path)):
        text = decode(path.read_bytes(), encoding=encoding)
        if text.lstrip().startswith("["):
            return [_pattern_row(number, record) for number, record in enumerate(parse_json(text), 1)]
    return [_pattern_line(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text), 1) if line.strip()]
