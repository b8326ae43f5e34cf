"""Text with stretches picked out, as JSON that a page or a terminal can show: a list of {"text", "mark"}."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import pairwise

from arcloop.document import Document, Mention, Span

Pieces = list[dict[str, str | None]]
_CONTEXT = 70  # characters on each side
_LONGEST_QUOTE = 70


class Mark(StrEnum):
    """Where marks overlap, the earlier of these shows."""

    CHOSEN = "chosen"  # the mention in question, or an arc's source
    TARGET = "target"
    AGREED = "agreed"


_MARKS = tuple(Mark)
_GAP: dict[str, str | None] = {"text": " … ", "mark": None}


def pieces(text: str, marked: Iterable[tuple[Span, Mark]], windows: Sequence[Span]) -> Pieces:
    """These stretches of the text, in order, cut wherever a mark begins or ends. Each gap becomes an ellipsis."""
    changes: dict[int, list[tuple[Mark | None, int]]] = defaultdict(list, {0: [], len(text): []})
    for span, mark in (*marked, *((window, None) for window in windows)):
        changes[span.start].append((mark, 1))
        changes[span.end].append((mark, -1))
    found: Pieces = []
    depth: dict[Mark | None, int] = dict.fromkeys((None, *Mark), 0)
    for start, end in pairwise(sorted(changes)):
        for mark, change in changes[start]:
            depth[mark] += change
        if depth[None]:
            found.append({"text": text[start:end], "mark": next((mark for mark in _MARKS if depth[mark]), None)})
        elif not found or found[-1] is not _GAP:
            found.append(_GAP)
    return found


def _windows(text: str, around: Iterable[Span]) -> list[Span]:
    """The context of each edge, so that the middle of a very long mention is left out."""
    windows: list[Span] = []
    for edge in sorted({edge for span in around for edge in span}):
        first, last = max(0, edge - _CONTEXT), min(len(text), edge + _CONTEXT)
        if first > 0 and (space := text.find(" ", first, edge)) >= 0:  # whole words, where there are spaces
            first = space + 1
        if last < len(text) and (space := text.rfind(" ", edge, last)) >= 0:
            last = space
        if windows and first <= windows[-1].end + _CONTEXT:
            windows[-1] = Span(windows[-1].start, max(last, windows[-1].end))
        else:
            windows.append(Span(first, last))
    return windows


def excerpt(text: str, around: Iterable[Span], marked: Sequence[tuple[Span, Mark]]) -> Pieces:
    """These spans in their context."""
    return pieces(text, marked, _windows(text, around))


def marks(mentions: Iterable[Mention], mark: Mark) -> list[tuple[Span, Mark]]:
    """The mark on every fragment of these mentions."""
    return [(fragment, mark) for mention in mentions for fragment in mention.fragments]


def quoted(document: Document, mention: Mention) -> str:
    """A mention's words in quotation marks, without the middle of a long one."""
    text, longest = document.text, 2 * _LONGEST_QUOTE
    ends = (
        text[a:b] if b - a <= 2 * longest else text[a : a + longest] + text[b - longest : b]
        for a, b in mention.fragments
    )
    words = " ".join(" ".join(ends).split())
    return f"“{words if len(words) <= _LONGEST_QUOTE else f'{words[:40]}…{words[-25:]}'}”"
