"""A table with a row for each mention, as DisTEMIST and CodiEsp ship beside their texts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from arcloop.formats.options import column_key
from arcloop.formats.records.spans import OFFSET_KEYS, code_keys
from arcloop.formats.tables.sheets import FRAGMENTS
from arcloop.packs.known import translated_keys

Cells = Mapping[str, str]
_DOCUMENT = (
    "filename",
    "file_name",
    "file",
    "document",
    "doc",
    "doc_id",
    "docid",
    "document_id",
    "articleid",
    "article_id",
    "clinical_case",
    "name",
    "id",
)
_OFFSETS = (*OFFSET_KEYS, ("off0", "off1"), ("start_span", "end_span"))
_POSITION = ("reference_position", "position", "offsets", "offset")
_LABEL = ("label", "type", "entity_type", "entity", "tag")
_WORDS = ("span", "mention", "text_reference")
_IDS = ("mark", "ann_id", "mention_id", "id")
_CODIESP = ("articleid", "label", "code", "text_reference", "reference_position")  # its files have no header
_NUMBER = re.compile(r"\d{1,7}(?:\.\d+)?(?:[eE]\+?0?\d)?")
_NO_CODE = ("no_code", "nomap")
_MAX_VALUES = 20  # in a column that is read as an attribute


class Layout(NamedTuple):
    """The names of a span table's columns. `text` is the one that holds each whole text, if any does."""

    document: str | None
    text: str | None
    offsets: tuple[str, ...]
    label: str | None
    words: str | None
    code: str | None
    attributes: list[str]
    unread: list[str]


def layout_of(samples: Mapping[str, Sequence[str]]) -> Layout | None:
    """From a table's columns and some of their cells. None if its rows are no mentions."""
    names = {re.sub(r"[ -]", "_", column_key(name)): name for name in samples}
    if len(samples) == len(_CODIESP) and any(map(FRAGMENTS.fullmatch, samples.get("column 5", ()))):
        names = dict(zip(_CODIESP, samples, strict=True))

    def take(keys: Iterable[str]) -> str | None:
        return next((names.pop(key) for key in keys if key in names), None)

    def mostly(key: str, pattern: re.Pattern[str]) -> bool:
        cells = list(filter(None, samples[names[key]])) if key in names else []
        return 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) > len(cells)

    translated = zip(translated_keys("start"), translated_keys("end"), strict=True)
    pairs = (pair for pair in (*_OFFSETS, *translated) if all(mostly(key, _NUMBER) for key in pair))
    keys = next(pairs, None) or next(((key,) for key in _POSITION if mostly(key, FRAGMENTS)), ())
    offsets = tuple(names.pop(key) for key in keys)
    label, code = take((*_LABEL, *translated_keys("label"))), take(code_keys())
    if not offsets or not (label or code or "span" in names or "mention" in names):
        return None
    text_keys = ("text", *translated_keys("text"))
    text = take(key for key in text_keys if key in names and _holds_texts(samples, names[key], offsets))
    document, words = take(_DOCUMENT), take((*_WORDS, *text_keys))
    others = [name for key, name in names.items() if key not in _IDS]
    attributes = [name for name in others if not text and _holds_categories(samples[name])]
    return Layout(document, text, offsets, label, words, code, attributes, [n for n in others if n not in attributes])


def _holds_categories(cells: Sequence[str]) -> bool:
    return len(set(cells)) <= _MAX_VALUES and all(len(cell.split()) <= 2 for cell in cells)


def _as_digits(cell: str) -> str:
    """A spreadsheet may write 12 as 12.0 or 1.2E+01."""
    return str(int(float(cell))) if _NUMBER.fullmatch(cell) and float(cell).is_integer() else cell


def _holds_texts(samples: Mapping[str, Sequence[str]], name: str, offsets: tuple[str, ...]) -> bool:
    """Whether the offsets point into the column's cells. Otherwise those are the mentions' own words."""
    rows = zip(samples[name], *(samples[own] for own in offsets), strict=True)
    spans = [(len(text), *map(int, re.findall(r"\d{1,9}", " ".join(map(_as_digits, own))))) for text, *own in rows]
    spans = [span for span in spans if len(span) > 2]
    return 2 * sum(end <= length > end - start for length, start, *_, end in spans) > len(spans)


def spans_by_document(rows: Iterable[tuple[int, Cells]], layout: Layout) -> dict[str, list[dict[str, Any]]]:
    """From each document's name, less any folder or .txt, to its rows in the form of other tools' spans."""
    spans: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for number, cells in rows:
        name = re.sub(r"(?i)\A.*[/\\]|\.(?:txt|ann)\Z", "", cells[layout.document or ""])
        spans[name] += span_in(number, cells, layout)
    return spans


def span_in(number: int, cells: Cells, layout: Layout) -> Iterator[dict[str, Any]]:
    """The row's span, unless it has no offsets at all, as for a document without mentions."""
    if not (offsets := " ".join(_as_digits(cells[name]) for name in layout.offsets).strip()):
        return
    code = cells.get(layout.code or "", "")
    yield {
        "line": number,
        "fragments": [fragment.split() for fragment in offsets.split(";")],
        "label": cells[layout.label] if layout.label else "ENTITY",
        "text": cells.get(layout.words or ""),
        "code": "" if code.lower() in _NO_CODE else code,
        "attributes": {name: cells[name] for name in layout.attributes},
    }
