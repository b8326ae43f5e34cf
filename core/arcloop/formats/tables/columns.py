"""Which of a table's columns holds the text, and which names the document."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean

from arcloop.formats.options import ReadOptions, column_key
from arcloop.packs.known import heading_of
from arcloop.problems.tables import ColumnProblem

_PROSE_WORDS = 5  # in a cell, on average; a person's name has fewer
_UNSAFE = re.compile(r'[\x00-\x1f<>:"|?*/\\]|\A\.')


def _words(name: str) -> str:
    return re.sub(r"[_-]", " ", column_key(name))


def is_text_heading(name: str, options: ReadOptions) -> bool:
    """Whether this is surely the text column's name."""
    if options.text_column:
        return column_key(name) == column_key(options.text_column)
    return bool(heading_of("text").fullmatch(_words(name)))


def is_likely_text_heading(name: str) -> bool:
    """Whether users commonly give this name to a column of texts."""
    return len(name.split()) <= 3 and any(map(heading_of("prose").fullmatch, _words(name).split()))


def _is_plain_id(name: str) -> bool:
    return bool(heading_of("id").fullmatch(_words(name)))


def _is_document_id(name: str) -> bool:
    """Such as `report_id`, and never a patient's: the id becomes a file's name."""
    beside_id = re.fullmatch(r"(\w+) ?id|id ?(\w+)", _words(name))
    return bool(beside_id and heading_of("document").fullmatch(beside_id[1] or beside_id[2]))


def _named(wanted: str, names: Sequence[str], flag: str) -> str:
    found = [name for name in names if column_key(name) == column_key(wanted)]
    if not found:
        raise ColumnProblem.NO_SUCH_COLUMN.error(name=wanted, flag=flag, columns=list(names))
    return wanted if wanted in found else found[0]


def _n_words(cells: Sequence[str]) -> float:
    return fmean([len(cell.split()) for cell in cells if cell.strip()] or [0])


def is_prose(cells: Sequence[str]) -> bool:
    """Whether a column's cells are long enough to be documents."""
    return _n_words(cells) >= _PROSE_WORDS


def text_column(samples: Mapping[str, Sequence[str]], options: ReadOptions) -> str:
    """From the columns and some of their cells: the one called `text`, or else the only one that holds prose."""
    names = list(samples)
    if options.text_column:
        return _named(options.text_column, names, "--text-column")
    n_words = {name: _n_words(cells) for name, cells in samples.items()}
    likely = [name for name in names if is_likely_text_heading(name) and not _is_document_id(name)]
    choices = (
        [name for name in names if is_text_heading(name, options)],
        [name for name in names if is_prose(samples[name]) or (name in likely and n_words[name] > 1)],
        [name for name in names if n_words[name] > 1 or name in likely],
        names,
    )
    found = next(filter(None, choices), [])
    if len(found) != 1:
        raise ColumnProblem.UNCLEAR_TEXT.error(columns=names)
    return found[0]


def id_column(names: Sequence[str], options: ReadOptions) -> str | None:
    """The column that names the documents: the one called `id`, or like `report_id`. None numbers them instead."""
    if options.id_column:
        if options.drops(options.id_column):
            raise ColumnProblem.ID_DROPPED.error(name=options.id_column)
        return _named(options.id_column, names, "--id-column")
    for is_id in (_is_plain_id, _is_document_id):
        found = [name for name in names if is_id(name) and not options.drops(name)]
        if len(found) > 1:
            raise ColumnProblem.UNCLEAR_ID.error(columns=list(names))
        if found:
            return found[0]
    return None


def name_from_id(value: object) -> str:
    """An id as a file's name. A biopsy's number such as B24/117 is no folder."""
    return _UNSAFE.sub("_", str(value).strip())[:60]
