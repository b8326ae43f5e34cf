"""Reading JSON Lines: a document on each line, with the annotations of Arcloop, doccano, Prodigy or ChEMU-Ref."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from arcloop.document import Document
from arcloop.errors import FormatError
from arcloop.formats import chemu
from arcloop.formats.brat.remainder import read_ann, reunited
from arcloop.formats.brat.writer import everything, only_codes
from arcloop.formats.jsonl import from_record, plainly_named
from arcloop.formats.records.other_tools import holds_annotations, read_annotations
from arcloop.formats.sources.source import Source
from arcloop.formats.sources.text import decode
from arcloop.formats.tables import columns
from arcloop.system.json_input import parse_items, parse_json

_OWN_KEYS = ("mentions", "relations", "brat")
_NEVER_TEXT = ("name", "id", "brat", "answer", "_view_id", "_annotator_id", "_session_id")
_COLUMN_HOLDERS = ("meta", "metadata")  # objects whose keys are columns


def is_jsonl(head: str) -> bool:
    """Whether a text starts with a JSON object on one line that has a `text`."""
    first = head.lstrip().partition("\n")[0].rstrip()
    return bool(re.match(r'\{\s*"', first)) and '"text"' in first and not re.search(r'"data"\s*:\s*\{', first)


def read_jsonl(source: Source) -> Iterator[Document]:
    """Holds one line in memory at a time. A line that cannot be read costs that line."""
    if re.match(r"\s*(?:\[\s*\{|\{\s*\n)", source.head()):  # one list, or objects laid out over many lines
        return read_records(_parsed_items(source), source)
    return read_records(_parsed_lines(source), source)


def _parsed_items(source: Source) -> Iterator[tuple[int, Any]]:
    content = decode(source.whole(), source.place)
    try:
        yield from enumerate(parse_items(content), 1)
    except FormatError as error:
        raise FormatError(f"{source.place}: {error}") from error


def _parsed_lines(source: Source) -> Iterator[tuple[int, Any]]:
    lines = (line for block in source.blocks() for line in block.splitlines())
    for number, line in enumerate(lines, 1):
        try:
            if content := decode(line, source.place).strip():
                yield number, parse_json(content)
        except FormatError as error:
            source.warn(source.cause_in(error), number, skipped=True)


def read_records(records: Iterable[tuple[int, Any]], source: Source) -> Iterator[Document]:
    """From parsed JSON objects, each with its number in the file. Keys that are not known become columns."""
    text_key: str | None = None
    for number, record in records:
        try:
            if not isinstance(record, dict):
                raise FormatError("expected a JSON object.")
            if "sentences" in record and "text" not in record:
                yield _chemu_entry(record, number, source)
                continue
            if isinstance(record.get("data"), dict) and "text" not in record:
                raise FormatError("it is a task of Label Studio. Save the tasks as one list, in a .json file.")
            text_key = _text_key(record, text_key, source)
            yield _entry(record, text_key, number, source)
        except FormatError as error:
            source.warn(str(error), number, skipped=True)


def _chemu_entry(record: dict[str, Any], number: int, source: Source) -> Document:
    document, n_dropped = chemu.read_record(record)
    if n_dropped:
        source.warn(f"{n_dropped} relation(s) with an empty end are left out.", number)
    unread = [key for key, value in record.items() if chemu.relation_label(key) not in chemu.RELATIONS and value]
    if not any(chemu.relation_label(key) in chemu.RELATIONS for key in record):
        raise FormatError(f"it has sentences, but is not ChEMU-Ref; its keys are: {', '.join(unread)}.")
    name = document.name or f"{source.file.stem}-{number:05}"
    return replace(document, name=name)


def _text_key(record: dict[str, Any], earlier: str | None, source: Source) -> str:
    if "text" in record and not source.options.text_column:
        return "text"
    if earlier is not None:  # one choice holds for the file, even where another key is longer
        return earlier
    if "tokens" in record and not source.options.text_column:
        raise FormatError("it has tokens, but no text. Bring tokens and their tags as CoNLL.")
    samples = {key: [value] for key, value in record.items() if isinstance(value, str) and key not in _NEVER_TEXT}
    if not samples:
        raise FormatError(f"it has no text. Its keys are: {', '.join(record)}.")
    return columns.text_column(samples, source.options)


def _entry(record: dict[str, Any], text_key: str, number: int, source: Source) -> Document:
    if not isinstance(text := record.get(text_key), str):
        raise FormatError(f"it has no text under the key {text_key}. Name its key with --text-column.")
    is_own = record.get("mentions") is not None or record.get("brat") is not None
    if is_own:
        entry, used = _with_own_annotations(record, text, number, source), set(_OWN_KEYS)
    else:
        found = read_annotations(record, text)
        for fault in dict.fromkeys(found.faults):
            source.warn(fault, number)
        entry, used = found.document or source.document(text), found.used_keys
    metadata = _columns({key: value for key, value in record.items() if key != text_key and key not in used})
    if unread := [key for key, value in metadata.items() if holds_annotations(value) and key in record]:
        source.warn(
            f"the annotations under {', '.join(unread)} are of an unknown form, and travel as a column.", number
        )
        if not entry.mentions and not is_own:
            entry = entry.bare()
    return _named(entry, record, metadata, number, source)


def _with_own_annotations(record: dict[str, Any], text: str, number: int, source: Source) -> Document:
    own = {key: record[key] for key in _OWN_KEYS if record.get(key) is not None}
    document, ann = plainly_named(from_record(own | {"text": text})), own.get("brat")
    if ann is None:
        return document
    if "mentions" not in own:
        document, problems = read_ann(document, ann, f"{source.place}:{number}: brat line")
        source.report.problems += problems
        return document
    # A record that an earlier release wrote has its attributes in `brat` alone.
    shown = everything if any(mention.attributes for mention in document.mentions) else only_codes
    whole, lost = reunited(document, ann, shown)
    for problem in lost:
        source.warn(problem.cause, number)
    return document if any(mention.score is not None for mention in document.mentions) else whole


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


def _named(entry: Document, record: dict[str, Any], metadata: dict[str, Any], number: int, source: Source) -> Document:
    """By --id-column, else by `name`, else by `id`, else by the line."""
    name, is_derived = "", True
    if source.options.id_column:
        values = record | metadata
        value = values[columns.id_column(list(values), source.options) or ""]
        name = "" if value is None else columns.name_from_id(value)
    elif isinstance(record.get("name"), str | int):
        if source.options.drops("name"):
            metadata = metadata | {"name": record["name"]}  # so that it is found, and left out, like any column
        else:
            name, is_derived = str(record["name"]), False
    elif isinstance(record.get("id"), str | int) and not source.options.drops("id"):
        name = str(record["id"])
    return replace(entry, name=name or f"{source.file.stem}-{number:05}", metadata=metadata, is_name_derived=is_derived)
