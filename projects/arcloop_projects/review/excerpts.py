"""Text with stretches picked out, as JSON that a page or a terminal can show: a list of {"text", "mark"}."""

from collections import Counter, defaultdict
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


def pieces(text: str, marked: Iterable[tuple[Span, Mark]], within: Span) -> Pieces:
    """The text `within`, cut wherever a mark begins or ends."""
    changes: dict[int, Counter[Mark]] = defaultdict(Counter, {within.start: Counter(), within.end: Counter()})
    for span, mark in marked:
        if span.overlaps(within):
            changes[max(span.start, within.start)][mark] += 1
            changes[min(span.end, within.end)][mark] -= 1
    found: Pieces = []
    depth: Counter[Mark] = Counter()
    cuts = sorted(changes)
    for start, end in pairwise(cuts):
        depth.update(changes[start])
        found.append({"text": text[start:end], "mark": next((mark for mark in Mark if depth[mark]), None)})
    return found


def _windows(text: str, around: Iterable[Span]) -> list[Span]:
    windows: list[Span] = []
    for start, end in sorted(around):
        first, last = max(0, start - _CONTEXT), min(len(text), end + _CONTEXT)
        if first > 0 and (space := text.find(" ", first, start)) >= 0:  # whole words, where there are spaces
            first = space + 1
        if last < len(text) and (space := text.rfind(" ", end, last)) >= 0:
            last = space
        if windows and first <= windows[-1].end:
            windows[-1] = Span(windows[-1].start, max(last, windows[-1].end))
        else:
            windows.append(Span(first, last))
    return windows


def excerpt(text: str, around: Iterable[Span], marked: Sequence[tuple[Span, Mark]]) -> Pieces:
    """These spans in their context. What is left out before, between and after them becomes an ellipsis."""
    gap: dict[str, str | None] = {"text": " … ", "mark": None}
    found: Pieces = []
    end = 0
    for window in _windows(text, around):
        found += [gap] * (window.start > 0) + pieces(text, marked, window)
        end = window.end
    return found + [gap] * (end < len(text))


def marks(mentions: Iterable[Mention], mark: Mark) -> list[tuple[Span, Mark]]:
    """The mark on every fragment of these mentions."""
    return [(fragment, mark) for mention in mentions for fragment in mention.fragments]


def quoted(document: Document, mention: Mention) -> str:
    """A mention's words in quotation marks, without the middle of a long one."""
    words = " ".join(document.text_of(mention).split())
    return f"“{words if len(words) <= _LONGEST_QUOTE else f'{words[:40]}…{words[-25:]}'}”"
