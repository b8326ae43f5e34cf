"""Reading JSON records, a document each: Arcloop's own, or those of the tools in other_tools.py."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from arcloop.document import Document
from arcloop.formats import chemu
from arcloop.formats.records.annotations import Annotations, holds_annotations, is_yes_or_no
from arcloop.formats.records.other_tools import PROBLEMS, unfolded
from arcloop.formats.sources import limits
from arcloop.formats.sources.source import Source
from arcloop.formats.tables import columns
from arcloop.problems.records import Record
from arcloop.system.json_input import parse_json
from arcloop.system.json_stream import JsonStream

Items = Callable[[Source], Iterable[tuple[int, Any]]]  # a file's parsed items, each after its line or number
_NEVER_TEXT = ("name", "id", "brat", "answer", "_view_id", "_annotator_id", "_session_id")
_COLUMN_HOLDERS = ("meta", "metadata")  # objects whose keys are columns


def is_jsonl(head: str) -> bool:
    """Whether a text starts with a JSON object on one line that has a `text`."""
    first = head.lstrip().partition("\n")[0].rstrip()
    return bool(re.match(r'\{\s*"', first)) and '"text"' in first and not re.search(r'"data"\s*:\s*\{', first)


def read_jsonl(source: Source) -> Iterator[Document]:
    """Holds one line in memory at a time. A line that cannot be read costs that line."""
    is_laid_out = re.match(r"\s*(?:\[\s*[{\[]|\{\s*\n)", source.head())  # one list, or objects over many lines
    return read_records(json_items if is_laid_out else _parsed_lines, source)


def _require_few_values(n_values: int, source: Source) -> None:
    limits.require_count(n_values, limits.MAX_VALUES, "values in one record")
    limits.require_sparse(n_values, source.file.packed_size)


def json_items(source: Source) -> Iterator[tuple[int, Any]]:
    """The items of a list, or the values that follow one another, one at a time."""
    n_events = n_bytes = 0

    def count(more: int) -> None:
        nonlocal n_events
        n_events += more
        _require_few_values(n_events, source)

    def chunks() -> Iterator[bytes]:
        nonlocal n_bytes
        for piece in source.pieces():
            n_bytes += len(piece)
            limits.require_size(n_bytes, limits.MAX_UNPACKED)
            yield piece.encode()

    if source.head().strip():
        for item in enumerate(JsonStream(chunks(), count).top_items(), 1):
            n_events = n_bytes = 0
            yield item


def _parsed_lines(source: Source) -> Iterator[tuple[int, Any]]:
    for number, line in source.lines():
        if line.strip():
            with source.skipping(number):
                _require_few_values(sum(map(line.count, ",[{")), source)
                yield number, parse_json(line)


def _records(items: Items, source: Source) -> Iterator[tuple[int, int, Any]]:
    """Each record after its item's number and its own, which differ once an item has held several."""
    n_more = 0
    for number, item in items(source):
        with source.skipping(number):
            for place, record in enumerate(unfolded(item)):
                n_more += place > 0
                yield number, number + n_more, record


def read_records(items: Items, source: Source) -> Iterator[Document]:
    """Keys that are not known become columns."""
    annotations = Annotations(source, lambda: (record for _, _, record in _records(items, source.quiet())))
    text_key: str | None = None
    judged: set[int] = set()  # Prodigy repeats a text for each span that it asks about
    for number, ordinal, record in _records(items, source):
        with source.skipping(number):
            if not isinstance(record, dict):
                raise Record.NO_OBJECT.error()
            if "sentences" in record and "text" not in record:
                document = _chemu_document(record, number, source)
                yield replace(document, name=document.name or source.numbered(ordinal))
                continue
            if isinstance(record.get("data"), dict) and "text" not in record:
                raise Record.IS_TASK.error()
            text_key = _text_key(record, text_key, source)
            document = _document(record, text_key, number, annotations, source)
            if is_yes_or_no(record):
                if hash(document.text) in judged:
                    continue
                judged.add(hash(document.text))
            yield _named(document, record, source.numbered(ordinal), source)
    if annotations.n_empty and annotations.labels:
        source.note(f"{annotations.n_empty} record(s) have an empty list of spans, which is taken to mean no mentions.")
    elif annotations.n_empty:
        source.note("none of its records has a span, so they are read as unlabelled.")


def _chemu_document(record: dict[str, Any], number: int, source: Source) -> Document:
    document, n_dropped = chemu.read_record(record)
    if n_dropped:
        source.warn(Record.EMPTY_ENDS.at(count=n_dropped), number)
    if not any(chemu.relation_label(key) in chemu.RELATIONS for key in record):
        raise Record.NO_CHEMU.error(keys=list(record))
    return document


def _text_key(record: dict[str, Any], earlier: str | None, source: Source) -> str:
    if "text" in record and not source.options.text_column:
        return "text"
    if earlier is not None:  # one choice holds for the file, even where another key is longer
        return earlier
    samples = {key: [value] for key, value in record.items() if isinstance(value, str) and key not in _NEVER_TEXT}
    if not samples or (not source.options.text_column and ("tokens" in record or "result" in record)):
        raise Record.NO_TEXT.error(keys=list(record))
    return columns.text_column(samples, source.options)


def _document(record: dict[str, Any], text_key: str, number: int, annotations: Annotations, source: Source) -> Document:
    if not isinstance(text := record.get(text_key), str):
        raise Record.NO_TEXT_UNDER.error(key=text_key)
    for problem in record.pop(PROBLEMS, ()):
        source.warn(problem, number)
    document, used = annotations.read(source.document(text), record, number)
    metadata = _columns({key: value for key, value in record.items() if key != text_key and key not in used})
    if unread := [key for key, value in metadata.items() if key in record and holds_annotations(value)]:
        source.warn(Record.UNKNOWN_ANNOTATIONS.at(keys=unread), number)
        if not document.mentions and "brat" not in used:
            document = document.bare()
    return replace(document, metadata=metadata)


def _columns(others: dict[str, Any]) -> dict[str, Any]:
    """The keys that travel. doccano writes an empty `Comments` for every document."""
    found = {
        key: value
        for key, value in others.items()
        if (key, value) != ("Comments", []) and key not in ("mentions", "brat")
    }
    if isinstance(found.get("name"), str | int | None):
        found.pop("name", None)
    for holder in _COLUMN_HOLDERS:
        if isinstance(inner := found.get(holder), dict) and not (set(inner) - {holder}) & set(found):
            del found[holder]
            found |= inner
    return found


def _named(document: Document, record: dict[str, Any], by_place: str, source: Source) -> Document:
    """By --id-column, else by `name`, else by `id`, else by its place."""
    name, is_derived, metadata = "", True, dict(document.metadata)
    if isinstance(id_ := record.get("id"), float):  # as pandas writes a column of numbers with a gap
        record = record | {"id": int(id_) if id_.is_integer() else str(id_)}
    if source.options.id_column:
        values = record | metadata
        value = values[columns.id_column(list(values), source.options) or ""]
        name = "" if value is None else columns.name_from_id(value)
    elif isinstance(record.get("name"), str | int):
        if source.options.drops("name"):
            metadata["name"] = record["name"]  # so that it is found, and left out, like any column
        else:
            name, is_derived = str(record["name"]), False
    elif isinstance(record.get("id"), str | int) and not source.options.drops("id"):
        name = str(record["id"])
    return replace(document, name=name or by_place, metadata=metadata, is_name_derived=is_derived)
