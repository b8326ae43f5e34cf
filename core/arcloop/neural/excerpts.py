"""Reading a text in excerpts: memory then depends on the window and not the text, and no arc joins two sections."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from arcloop.document import Document, Mention, Relation, Span, reading_order
from arcloop.text.words import Window, windows

SIZE = 24_000  # characters
_MARGIN_SHARE = 8  # one part in so many is context on each side, which is further than arcs reach
_ROOMY = 150  # labels times members, up to which a whole SIZE takes little memory


def excerpt_size(n_labels: int, n_members: int) -> int:
    """The characters that are read at a time. A CRF keeps several numbers for each word and label."""
    return SIZE // math.ceil(max(1, n_labels * n_members) / _ROOMY)


def excerpt_windows(length: int, section_starts: Sequence[int], size: int = SIZE) -> list[Window]:
    """Windows whose kept parts tile a text of that length. Most texts are one window."""
    cuts = [0, *section_starts, length]
    found = [
        Window(*(start + place for place in window))
        for start, end in pairwise(cuts)
        for window in windows(end - start, size, size // _MARGIN_SHARE)
    ]
    return found or [Window(0, 0, 0, 0)]


def _moved(mention: Mention, shift: int) -> Mention:
    return replace(mention, fragments=tuple(Span(start + shift, end + shift) for start, end in mention.fragments))


def excerpts(document: Document, cut: Sequence[Window]) -> list[Document]:
    """Each window's text, with the mentions that lie wholly inside it."""
    if len(cut) == 1:
        return [document]
    mentions = sorted(document.mentions, key=reading_order)
    starts = [mention.start for mention in mentions]
    return [
        Document(text=document.text[start:end]).annotated(
            _moved(mention, -start)
            for mention in mentions[bisect_left(starts, start) : bisect_left(starts, end)]
            if mention.end <= end
        )
        for start, end, _, _ in cut
    ]


def joined(document: Document, cut: Sequence[Window], found: Sequence[Document], given: Iterable[Mention]) -> Document:
    """The document with its excerpts' annotations, and with any `given` mention that no excerpt held.

    A mention counts in the window that keeps its start, and an arc in the one that keeps its source's.
    """
    if len(cut) == 1:
        return found[0]
    mentions = {mention: mention for mention in given}
    arcs: list[Relation] = []
    for window, excerpt in zip(cut, found, strict=True):
        moved = {mention: _moved(mention, window.start) for mention in excerpt.mentions}
        kept = {mention: mention for mention in moved.values() if window.keep_start <= mention.start < window.keep_end}
        mentions |= kept
        arcs += [
            replace(arc, source=moved[arc.source], target=moved[arc.target])
            for arc in excerpt.relations
            if moved[arc.source] in kept
        ]
    return document.annotated(
        mentions.values(),
        (replace(a, source=mentions[a.source], target=mentions[a.target]) for a in arcs if a.target in mentions),
    )
