"""Reading a term list: phrases with their labels, in a table or as Prodigy's patterns. A code is optional.

Either becomes rows of a terminology: the code, the label, and then the phrases.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from arcloop.formats.tables.rows import Row
from arcloop.packs.known import all_packs
from arcloop.problems.files import Files
from arcloop.problems.problem import Refusal
from arcloop.problems.terminology import TerminologyProblem
from arcloop.system.json_input import parse_json
from arcloop.text.decoding import decode
from arcloop.text.words import fold

N_TITLE_ROWS = 20  # how far down a header is looked for
PATTERN_FILES = (".jsonl", ".json", ".ndjson")
_WORD_KEYS = {"lower", "text", "orth", "norm"}  # those of a token's keys that give its very word


@cache
def heading_of(content: str) -> re.Pattern[str]:
    """The word that heads a column of this content, in any pack's language."""
    words = "|".join(pack.headings[content] for pack in all_packs() if content in pack.headings)
    return re.compile(rf"\b(?:{words})\b")


def is_numbered_code(cell: str) -> bool:
    """Whether it is one word with a digit."""
    return " " not in cell and any(map(str.isdigit, cell))


def _headed_columns(row: Row) -> list[int | None] | None:
    """The places of the code, the label and the phrases, if the row heads a term list."""
    texts = [fold(cell).replace("_", " ") for cell in row.cells]

    def first(*contents: str, besides: Sequence[int | None] = ()) -> int | None:
        found = (at for content in contents for at, text in enumerate(texts) if heading_of(content).search(text))
        return next((place for place in found if place not in besides), None)

    label = first("label", "kind")
    code = first("code", "system", besides=[label])
    phrase = first("phrase", "name", besides=[label, code])
    if label is None or phrase is None:
        return None
    if code is not None and heading_of("row").fullmatch(texts[code]) and heading_of("phrase").search(texts[phrase]):
        code = first("code", "system", besides=[label, code])
    # After a code, "label" is what many terminologies call the name, and "type" is a note.
    is_plain = heading_of("label").search(texts[label]) and heading_of("phrase").search(texts[phrase])
    if code is not None and code < phrase and not is_plain:
        return None
    synonyms = (at for at, text in enumerate(texts) if heading_of("synonym").search(text) and at != phrase)
    return [code, label, phrase, *synonyms]


def _is_headless_list(rows: Sequence[Row]) -> bool:
    """Whether the first column holds phrases and the second labels, which repeat or are in capitals."""
    pairs = [row.cells[:2] for row in rows if len(row.cells) > 1]
    if not pairs or any(heading_of(content).search(fold(pairs[0][0])) for content in ("code", "system")):
        return False
    phrases, labels = zip(*pairs, strict=True)
    if 2 * sum(is_numbered_code(cell) or cell.isupper() for cell in phrases) > len(pairs):
        return False
    are_labels = all(map(str.isupper, filter(None, labels))) or 2 * len(set(labels)) <= len(labels)
    return are_labels and 2 * sum(map(is_numbered_code, labels)) <= len(labels)


def listed_rows(rows: Sequence[Row]) -> list[Row] | None:
    """None unless the table is a term list. Its other columns are passed over."""
    top = next((at for at, row in enumerate(rows[:N_TITLE_ROWS]) if len(row.cells) > 1), 0)
    if rows and (columns := _headed_columns(rows[top])):
        body = [row for row in rows[top + 1 :] if row.cells != rows[top].cells]
    elif _is_headless_list(rows):
        columns, body = [2, 1, 0], list(rows[top:])
    else:
        return None
    return [
        row._replace(cells=["" if at is None or at >= len(row.cells) else row.cells[at] for at in columns])
        for row in body
    ]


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


def pattern_rows(path: Path, encoding: str | None) -> Iterator[Row]:
    """One JSON object in each line, or one list of them. A row without cells has only a fault."""
    try:
        text = decode(path.read_bytes(), str(path), encoding)
    except OSError as error:
        raise Files.UNREADABLE.error(str(path), reason=error.strerror) from error
    if text.lstrip().startswith("["):
        try:
            yield from (_pattern_row(number, record) for number, record in enumerate(parse_json(text), 1))
        except Refusal as refusal:
            raise Refusal(refusal.problem.within(str(path))) from None
        return
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        try:
            yield from [_pattern_row(number, parse_json(line))] if line.strip() else ()
        except Refusal:
            yield Row(number, [], TerminologyProblem.NO_PATTERN.at())
