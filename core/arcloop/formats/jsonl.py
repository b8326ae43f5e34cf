"""Arcloop's own JSON record of a document, and files with one on each line. records/reader.py reads those."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from arcloop.document import FLAG, Document, Mention, Relation, Span, tidy_fragments
from arcloop.formats.brat.remainder import ann_of, pack_remainder, unpack_remainder
from arcloop.formats.options import WriteOptions
from arcloop.problems.records import Record
from arcloop.system.json_input import first_fault
from arcloop.text.labels import brat_name


class _Mention(BaseModel):
    id: str | None = None
    label: str = Field(pattern=r"\S")
    fragments: list[tuple[int, int]] = Field(min_length=1)
    text: str | None = None  # checked against the offsets, if given
    code: str | None = None
    score: float | None = None
    attributes: dict[str, str] = {}
    attribute_scores: dict[str, float] = {}


class _Relation(BaseModel):
    label: str = Field(pattern=r"\S")
    source: int = Field(ge=0)  # a place in `mentions`
    target: int = Field(ge=0)
    score: float | None = None


class _Record(BaseModel):
    text: str
    name: str | int | None = None
    id: str | int | None = None
    mentions: list[_Mention] | None = None
    relations: list[_Relation] = []
    brat: str | None = None
    metadata: dict[str, Any] = {}


def _present(**fields: object) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None and value != {}}


def to_record(document: Document) -> dict[str, Any]:
    """The document as a JSON object, with its attributes, scores and metadata."""
    place = {(mention.id, mention): index for index, mention in enumerate(document.mentions)}
    mentions = [
        _present(
            id=mention.id,
            label=mention.label,
            fragments=mention.fragments,
            text=document.text_of(mention),
            code=mention.code,
            score=mention.score,
            attributes=dict(mention.attributes),
            attribute_scores=dict(mention.attribute_scores),
        )
        for mention in document.mentions
    ]
    relations = [
        _present(
            label=arc.label,
            source=place[arc.source.id, arc.source],
            target=place[arc.target.id, arc.target],
            score=arc.score,
        )
        for arc in document.relations
    ]
    return _present(
        name=document.name, text=document.text, metadata=dict(document.metadata), mentions=mentions, relations=relations
    )


def whole_record(document: Document) -> dict[str, Any]:
    """As a file holds it: without `mentions` if it is unlabelled, and with any BRAT lines, so that events survive."""
    record = to_record(document)
    if not document.is_labelled:
        del record["mentions"], record["relations"]
    elif document.remainder:
        record["brat"] = ann_of(document)
    return record


def from_record(content: object) -> Document:
    """The inverse of `to_record`. Raises FormatError for anything else."""
    return _document(_validated(content))


def plainly_named(document: Document) -> Document:
    """The document as every other part of Arcloop would spell it: mentions trimmed, and no space in a name."""

    def plain(mention: Mention) -> Mention | None:
        if not (fragments := tidy_fragments(document.text, mention.fragments)):
            return None
        values = {brat_name(name): brat_name(value) or FLAG for name, value in mention.attributes.items()}
        code = " ".join((mention.code or "").split()) or None
        return replace(mention, label=brat_name(mention.label), fragments=fragments, attributes=values, code=code)

    mentions = {(mention.id, mention): plain(mention) for mention in document.mentions}
    ends = (
        (arc, mentions[arc.source.id, arc.source], mentions[arc.target.id, arc.target]) for arc in document.relations
    )
    arcs = (
        replace(arc, label=brat_name(arc.label), source=one, target=other) for arc, one, other in ends if one and other
    )
    return document.annotated(filter(None, mentions.values()), arcs)


def pack(document: Document) -> list[Any]:
    """All that a reader gave of the document, as JSON for a `Spool`."""
    return [to_record(document), document.is_labelled, document.is_name_derived, pack_remainder(document)]


def unpack(packed: list[Any]) -> Document:
    """The reverse of `pack`."""
    record, is_labelled, is_name_derived, remainder = packed
    document = replace(from_record(record), is_labelled=is_labelled, is_name_derived=is_name_derived)
    return unpack_remainder(document, remainder)


def _validated(content: object) -> _Record:
    try:
        return _Record.model_validate(content)
    except ValidationError as error:
        raise Record.MALFORMED.error(fault=first_fault(error)) from error


def _document(record: _Record) -> Document:
    mentions = []
    for index, item in enumerate(record.mentions or ()):
        if not all(0 <= start < end <= len(record.text) for start, end in item.fragments):
            raise Record.MENTION_OUTSIDE.error(index=index, length=len(record.text))
        fragments = tuple(Span(*fragment) for fragment in item.fragments)
        if item.text is not None and item.text.split() != " ".join(record.text[a:b] for a, b in fragments).split():
            raise Record.MENTION_MOVED.error(index=index)
        mentions.append(Mention(fragments=fragments, **item.model_dump(exclude={"fragments", "text"})))
    if any(max(arc.source, arc.target) >= len(mentions) for arc in record.relations):
        raise Record.NO_SUCH_MENTION.error(count=len(mentions))
    relations = [
        Relation(label=r.label, source=mentions[r.source], target=mentions[r.target], score=r.score)
        for r in record.relations
    ]
    name = next((str(key) for key in (record.name, record.id) if key is not None), "")
    return Document(name=name, text=record.text, metadata=record.metadata).annotated(mentions, relations)


def write_jsonl(documents: Iterable[Document], path: Path, options: WriteOptions) -> None:
    """A `whole_record` on each line."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for document in documents:
            line = json.dumps(whole_record(document), ensure_ascii=False)
            # Some readers split lines at these too.
            file.write(line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085") + "\n")
