"""A document's .ann file, which rides along with it so that events, notes and ids come back byte for byte.

This is how the rest of Arcloop reads and writes BRAT lines. Nothing outside this folder looks into a remainder.
"""

from dataclasses import replace
from typing import Any, NamedTuple

from arcloop.document import Document, Mention, Relation
from arcloop.formats.brat.reader import read_standoff
from arcloop.formats.brat.writer import Shown, write_ann
from arcloop.problems.problem import Problem


class _Remainder(NamedTuple):
    ann: str
    n_unshown: int
    has_faults: bool
    # What the lines were read as. While the document has these very ones, the lines hold without a second look.
    mentions: tuple[Mention, ...]
    relations: tuple[Relation, ...]


def _remainder(document: Document) -> _Remainder | None:
    return document.remainder if isinstance(document.remainder, _Remainder) else None


def read_ann(document: Document, ann: str, place: str = "") -> tuple[Document, list[Problem]]:
    """The document with the annotations of this .ann file in place of its own, and a problem for each faulty line."""
    standoff = read_standoff(document.text, ann, name=document.name, place=place)
    shown = {*standoff.mentions, *standoff.relations, *standoff.values}
    n_unshown = sum(1 for line in standoff.lines if line.raw.strip("\ufeff \t\r") and line.number not in shown)
    mentions, relations = standoff.document.mentions, standoff.document.relations
    remainder = _Remainder(ann, n_unshown, bool(standoff.problems), mentions, relations)
    read = replace(document, mentions=mentions, relations=relations, is_labelled=True, remainder=remainder)
    return read, standoff.problems


def ann_of(document: Document) -> str:
    """The content of the document's .ann file: the one that it came with, as far as that still holds."""
    own = _remainder(document)
    if own and document.mentions is own.mentions and document.relations is own.relations:
        return own.ann
    return write_ann(document, own.ann if own else None)[0]


def reunited(document: Document, original: str, shown: Shown) -> tuple[Document, list[Problem]]:
    """A document that was edited apart from its `original` .ann, with all of that which still holds.

    It gets back the attributes that its editor had not `shown`. Each line that lost what it refers to is a problem.
    """
    ann, lost = write_ann(document, original, shown=shown)
    return read_ann(document, ann)[0], lost


def numbered(document: Document) -> Document:
    """The document with the ids that its mentions have in `ann_of`."""
    if document.remainder:
        return document
    ids: dict[tuple[str | None, Mention], Mention] = {}
    for mention in document.mentions:
        ids.setdefault((mention.id, mention), replace(mention, id=f"T{len(ids) + 1}"))
    arcs = (
        replace(a, source=ids[a.source.id, a.source], target=ids[a.target.id, a.target]) for a in document.relations
    )
    return replace(document, mentions=tuple(ids.values()), relations=tuple(arcs))


def n_unshown_lines(document: Document) -> int:
    """How many of its lines the document does not show, such as events and notes."""
    return own.n_unshown if (own := _remainder(document)) else 0


def notes_of(document: Document) -> dict[str | None, list[str]]:
    """From a mention's id to its annotator's notes, codes aside. They count among the unshown lines."""
    notes: dict[str | None, list[str]] = {}
    if n_unshown_lines(document):
        standoff = read_standoff(document.text, ann_of(document))
        ids = {mention.id for mention in document.mentions}
        for line in standoff.lines:
            if line.kind == "#" and line.number not in standoff.values and line.references[0] in ids:
                notes.setdefault(line.references[0], []).append(line.value.strip())
    return notes


def is_unreadable(document: Document) -> bool:
    """Whether it has no mentions only because its lines are faulty."""
    return bool(not document.mentions and (own := _remainder(document)) and own.has_faults)


def pack_remainder(document: Document) -> list[Any] | None:
    """The remainder as JSON, for a document that waits on disk."""
    return [ann_of(document), own.n_unshown, own.has_faults] if (own := _remainder(document)) else None


def unpack_remainder(document: Document, packed: list[Any] | None) -> Document:
    """The reverse of `pack_remainder`, given a document with the same annotations."""
    if not packed:
        return document
    ann, n_unshown, has_faults = packed
    return replace(document, remainder=_Remainder(ann, n_unshown, has_faults, document.mentions, document.relations))
